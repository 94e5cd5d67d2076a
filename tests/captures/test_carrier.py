"""Any definition, out of the UDP payloads of captures that the tests write."""

from functools import cache
from itertools import product
from random import Random
from struct import pack

import pytest

import recordsmith

from support.agreement import by_table, comparable, parsed_result
from support.captures import (
    COOKED,
    COOKED2,
    ETHERNET,
    LOOPBACK,
    RAW,
    Blocks,
    frame,
    ipv4,
    ipv6,
    pcap,
    pcapng,
    udp,
)
from support.reference.values import Time

NUMBERS = b"""<structures endian="big" carrier="pcap">
  <structure name="number"><field name="n" type="uint16"/></structure>
</structures>"""
FACTS = ("time", "source", "destination", "source_port", "destination_port")
ALL_FACTS = "".join(
    (
        '<mapping><attribute name="n"/>',
        *(
            f'<attribute name="{it}"><from variable="capture_{it}"/></attribute>'
            for it in FACTS
        ),
        "</mapping>",
    )
).encode()
START = 1_700_000_000 * 10**9
V4, V6 = ("10.0.0.1", "10.0.0.2"), ("2001:db8::1", "ff02::2")


def number(n, **ports):
    return udp(pack(">H", n), **ports)


def usual(n):
    return frame(ipv4(number(n)))


@cache
def module(back_end):
    load = recordsmith.load if back_end == "rows" else recordsmith.load_arrow
    return load(NUMBERS, mapping=ALL_FACTS)


@pytest.fixture(params=["rows", "arrow"])
def check(request):
    """`records` are (n, time, hosts). Gives the counts of structures."""

    def check(data, records, reasons=()):
        pairs = [
            ("Record", (n, Time(t), *hosts, 1000, 2055)) for n, t, hosts in records
        ]
        is_arrow = request.param == "arrow"
        for size, restores in (len(data), 0), (None, 0.2):
            result = parsed_result(
                module(request.param),
                [data],
                Random(1),
                chunk_size=size,
                restores=restores,
            )
            assert [drop[2] for drop in result["drops"]] == list(reasons)
            if is_arrow:
                assert [*result["records"].values()] == [
                    *by_table(pairs, as_arrow=True).values()
                ]
            else:
                assert [row for _, row in result["records"]] == comparable(
                    [row for _, row in pairs]
                )
        return result["counts"]

    return check


def at(index, unit=1000):
    return START + index * 10**9 + 123_456 * unit


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_every_form_of_file_and_packet(check, write):
    hop_by_hop, whole_fragment = bytes([44, 1]) + bytes(14), bytes([17]) + bytes(7)
    packets = [
        (ipv4(number(0)), V4),
        (ipv4(number(1), options=bytes(12)), V4),
        (ipv6(number(2)), V6),
        (ipv6(hop_by_hop + whole_fragment + number(3), protocol=0), V6),
        (ipv4(number(4), fragment=0), V4),
    ]
    tags = (), (0x8100,), (0x88A8, 0x8100)
    links = [*product((ETHERNET, COOKED, COOKED2), tags), (RAW, ()), (LOOPBACK, ())]
    for (link, vlans), order, fine in product(links, "<>", (False, True)):
        frames = [frame(it, link, vlans=vlans) for it, _ in packets]
        wanted = [
            (n, at(n, 1 if fine else 1000), it) for n, (_, it) in enumerate(packets)
        ]
        check(write(frames, link, order, nanoseconds=fine), wanted)


def test_each_interface_has_its_own_link_and_clock(check):
    clocks = [  # resolution, offset, ticks, nanoseconds
        (None, None, 5_000_001, 5_000_001_000),
        (9, None, START + 7, START + 7),
        (3, 1_700_000_000, 1_500, START + 1_500_000_000),
        (0, -3600, 1_700_003_600, START),
        (0x8A, None, 3 * 1024 + 512, 3_500_000_000),
        (0xA0, None, (1_700_000_000 << 32) + (3 << 30), START + 750_000_000),
        (12, 1_700_000_000, 1_234_567, START + 1_234),
    ]
    data, wanted = b"", []
    for blocks, some in (
        (Blocks("<"), clocks),
        (Blocks(">"), clocks[::-1]),
        (Blocks("<"), clocks[::-1]),
    ):
        links = [(ETHERNET, RAW, ETHERNET, COOKED)[n % 4] for n in range(len(some))]
        data += blocks.section()
        for link, (resolution, offset, _, _) in zip(links, some):
            data += blocks.interface(link, resolution=resolution, offset=offset)
        data += blocks.block(4, bytes(4)) + blocks.block(0x40000BAD, b"custom")
        for n, (link, (_, _, ticks, time)) in enumerate(zip(links, some)):
            packet = frame(ipv4(number(n)), link)
            data += blocks.packet(packet, ticks, n, comment=b"hello")
            data += blocks.packet(packet, ticks, n, obsolete=True)
            wanted += [(n, time, V4)] * 2
        data += blocks.simple_packet(usual(9))
        wanted.append((9, 0, V4))
    check(data, wanted)


def test_files_may_follow_each_other(check):
    data = (
        pcap([usual(1)])
        + pcap([ipv4(number(2))], RAW, ">")
        + pcapng([usual(3)])
        + pcap([usual(4)])
    )
    check(data, [(n, at(0), V4) for n in (1, 2, 3, 4)])


def test_a_datagram_ends_its_records(check):
    payloads = b"\0\1\0\2\0", b"", b"\0\3"
    data = pcap([frame(ipv4(udp(it))) for it in payloads])
    check(data, [(1, at(0), V4), (2, at(0), V4), (3, at(2), V4)], ["truncated"])


def test_other_traffic_is_counted(check):
    frames = [
        frame(ipv4(bytes(300), protocol=6)),
        frame(b"\0\1" + bytes(26), ether_type=0x0806),
        frame(ipv6(bytes(8), protocol=58)),
        frame(ipv4(bytes(8), protocol=1, fragment=0x2000)),
        usual(4),
    ]
    assert check(pcap(frames, snapshot=96), [(4, at(4), V4)])["capture.other"] == 4


def test_fragments_are_dropped(check):
    first, later = bytes([17, 0, 0, 1]) + bytes(4), bytes([17, 0, 0, 16]) + bytes(4)
    packets = [
        ipv4(udp(bytes(24))[:16], fragment=0x2000),
        ipv4(number(7), fragment=2),
        ipv6(first + udp(bytes(24))[:16], protocol=44),
        ipv6(later + number(7), protocol=44),
        ipv4(number(4)),
    ]
    check(pcap(list(map(frame, packets))), [(4, at(4), V4)], ["fragment"] * 4)


def test_a_packet_that_is_cut_anywhere_is_dropped(check):
    for packet in (
        ipv4(udp(bytes(20))),
        ipv4(udp(bytes(20)), options=bytes(4)),
        ipv6(udp(bytes(2))),
    ):
        whole = frame(packet, vlans=() if len(packet) == 48 else (0x8100,))
        data = b"".join(pcap([whole], snapshot=size) for size in range(1, len(whole)))
        check(data, [], ["cut-packet"] * (len(whole) - 1))
    blocks = Blocks()
    data = (
        blocks.section()
        + blocks.interface(snapshot=43)
        + blocks.simple_packet(usual(1), 43)
    )
    check(data, [], ["cut-packet"])


def test_padding_is_never_taken_for_payload(check):
    too_long = frame(ipv4(udp(bytes(6))[:10]))
    check(pcap([too_long, usual(1)]), [(1, at(1), V4)], ["bad-length"])


def test_what_cannot_be_read_is_named(check):
    check(pcap([usual(0)], link=105), [], ["unknown-link"])
    check(b"\0\5" * 100, [], ["not-a-capture"])
    check(
        b"listening on eth0\n" + pcap([usual(0)]), [(0, at(0), V4)], ["not-a-capture"]
    )


@pytest.mark.parametrize("write", [pcap, pcapng])
@pytest.mark.parametrize("order", "<>")
def test_parsing_resumes_after_damage_to_the_file(check, write, order):
    frames = [usual(n) for n in range(8)]
    data, middle = write(frames, order=order), len(write(frames[:3], order=order))
    wanted = [(n, at(n), V4) for n in range(8)]
    check(
        data[:middle] + b"\xff" * 20 + data[middle + 20 :],
        wanted[:3] + wanted[4:],
        ["bad-length"],
    )
    check(data[:-9], wanted[:7], ["truncated"])
    check(data + bytes(100), wanted, ["bad-length"])


@pytest.mark.parametrize(
    ("terms", "wanted"),
    [
        ("port 53", [1, 2, 4]),
        ("udp and dst port 53", [1, 4]),
        ("src port 1-60, 5000 and host 10.0.0.9", [2]),
        ("dst net 10.0.0.0/29,ff02::/16", [0, 1, 3, 4]),
        ("src host 2001:db8::1 dst port 2055", [3]),
    ],
)
def test_traffic_is_narrowed(terms, wanted):
    packets = [
        ipv4(number(0)),
        ipv4(number(1, destination=53)),
        ipv4(number(2, source=53), destination="10.0.0.9"),
        ipv6(number(3)),
        ipv6(number(4, destination=53)),
    ]
    parser = recordsmith.load(NUMBERS, carrier=f"pcap {terms}")
    for vlans in (), (0x8100,):
        records = parser.read(
            pcap([frame(it, vlans=vlans) for it in packets]), on_drop=pytest.fail
        )
        assert [it.n for it in records] == wanted


def test_only_the_wanted_traffic_is_dropped():
    ours, theirs = udp(bytes(99), destination=53), udp(bytes(99))
    packets = [ipv4(it[:16], fragment=0x2000) for it in (theirs, ours)]
    packets += ipv4(theirs[16:], fragment=2), ipv4(theirs), ipv4(ours)
    drops, data = [], pcap(list(map(frame, packets)), snapshot=70)
    assert not list(
        recordsmith.load(NUMBERS, carrier="pcap port 53").read(
            data, on_drop=drops.append
        )
    )
    assert [it.reason for it in drops] == ["fragment", "cut-packet"]


def test_expressions_can_read_the_facts():
    document = b"""<structures carrier="pcap">
      <structure name="query" when="capture_destination_port == 53 and capture_source == '10.0.0.1'">
        <field name="n" type="uint16" endian="big"/>
        <field name="seen" value="capture_time"/>
        <field name="server" value="capture_destination"/>
      </structure>
      <structure name="unknown"><action/><field type="filler" size="rest" min="1"/></structure>
    </structures>"""
    assert recordsmith.validate(document) == ()
    data = pcap([usual(0), frame(ipv4(number(1, destination=53)))])
    (record,) = recordsmith.load(document).read(data, on_drop=pytest.fail)
    assert comparable(record) == comparable((1, Time(at(1)), "10.0.0.2"))


@pytest.mark.parametrize(
    ("carrier", "message"),
    [
        ("pacp", "there is no carrier `pacp`"),
        ("pcap tcp port 80", "`tcp port 80` names no `host`, `net` or `port`"),
        ("pcap port 70000", "`70000` is no port from 0 to 65535, and no range of them"),
        ("pcap host router", "`router` is no IP address or network"),
        ("pcap dst port 1 dst port 2", "no datagram meets all of these terms"),
    ],
)
def test_mistakes(carrier, message):
    assert [it.message for it in recordsmith.validate(NUMBERS, carrier=carrier)] == [
        message
    ]
