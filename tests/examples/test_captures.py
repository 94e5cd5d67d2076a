"""The examples that read packet captures, against dpkt and `struct`."""

import io
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random
from struct import unpack_from

import dpkt
import pytest

import recordsmith

from support import EXAMPLES, sample
from support.agreement import SCALE, by_table, comparable, parsed_result
from support.reference.values import Time

_IEX_TYPES = {
    "S": ("system_event", "1sq"),
    "H": ("trading_status", "1sq8s4s"),
    "O": ("halt_status", "1sq8s"),
    "P": ("short_sale_test", "Bq8s1s"),
    "E": ("security_event", "1sq8s"),
    "8": ("price_level", "Bq8sIq"),
    "5": ("price_level", "Bq8sIq"),
    "T": ("trade", "Bq8sIqq"),
    "B": ("trade_break", "Bq8sIqq"),
}


@pytest.fixture(autouse=True)
def _compile_only_at_scale(request):
    if "arrow" in request.node.name and SCALE == 1:
        pytest.skip("each takes long to compile: set RECORDSMITH_TEST_SCALE=2")


def _iex_records(file):
    for _, frame in dpkt.pcap.Reader(file):
        payload, at = dpkt.ethernet.Ethernet(frame).ip.udp.data, 40
        *head, sent = unpack_from("<BxHIIHHqqq", payload)
        yield "segment", (*head, Time(sent))
        for _ in range(head[5]):
            name, codes = _IEX_TYPES[chr(payload[at + 2])]
            values = [
                it.decode().rstrip() if isinstance(it, bytes) else it
                for it in unpack_from(f"<H1s{codes}", payload, at)
            ]
            values[3] = Time(values[3])
            if "I" in codes:
                values[6] = Decimal(values[6]).scaleb(-4)
            yield name, tuple(values)
            at += 2 + values[0]


@pytest.mark.parametrize("load", [recordsmith.load, recordsmith.load_arrow])
def test_iex(load):
    data = sample("binary/iex/deep.pcap").read_bytes()
    wanted = list(_iex_records(io.BytesIO(data)))
    assert Counter(name for name, _ in wanted)["trade"] == 1046
    module = load(EXAMPLES / "iex/structure.xml", carrier="pcap")
    result = parsed_result(module, [data], Random(0), chunk_size=50_001)
    is_arrow = load is recordsmith.load_arrow
    assert result["drops"] == []
    assert result["records"] == (
        by_table(wanted, as_arrow=True) if is_arrow else comparable(wanted)
    )


def test_netflow(parse):
    file, wanted = io.BytesIO(), []
    writer = dpkt.pcapng.Writer(file)
    for name in "small_datagrams.bin", "two_routers.bin":
        data = sample(f"binary/netflow5/{name}").read_bytes()
        while data:
            size = 24 + 48 * int.from_bytes(data[2:4], "big")
            payload, data = data[:size], data[size:]
            udp = dpkt.udp.UDP(dport=2055, ulen=8 + size, data=payload)
            writer.writepkt(
                bytes(dpkt.ethernet.Ethernet(data=dpkt.ip.IP(p=17, data=udp))), 0
            )
            wanted.append(unpack_from(">HHIIIIBBH", payload))
            for at in range(24, size, 48):
                hosts = (
                    ".".join(map(str, payload[n : n + 4]))
                    for n in range(at, at + 12, 4)
                )
                wanted.append(
                    (*hosts, *unpack_from(">HHIIIIHHxBBBHHBB", payload, at + 12))
                )
    records, drops = parse("netflow5/structure.xml", file.getvalue(), carrier="pcap")
    assert Counter(name for name, _ in records) == {"header": 14, "flow": 89}
    assert ([tuple(row.values()) for _, row in records], drops) == (wanted, [])


def _pcapng_packets(data):
    """dpkt reads each block, but its `Reader` knows only one section and no simple packets."""
    at, order, snapshots = 0, "<", []
    while at < len(data):
        if data[at : at + 4] == b"\n\r\r\n":
            order, snapshots = ">" if data[at + 8] == 0x1A else "<", []
        type, size, first, second = unpack_from(f"{order}IIII", data + bytes(4), at)
        if type == 1:
            snapshots.append(second or None)
        elif type == 3:
            yield None, None, data[at + 12 : at + 12 + first][: snapshots[0]]
        elif type == 6:
            name = "EnhancedPacketBlock" + ("LE" if order == "<" else "")
            block = getattr(dpkt.pcapng, name)(data[at : at + size])
            yield block.iface_id, block.ts_high << 32 | block.ts_low, block.pkt_data
        at += size


def test_packets(parse):
    for name in "be001", "le001", "mixed202":
        data = sample(f"binary/pcapng/{name}.pcapng").read_bytes()
        records, drops = parse("pcap/structure.xml", data)
        packets = [
            (row.get("interface"), row.get("ticks"), row["data"])
            for table, row in records
            if table.endswith("packet")
        ]
        assert (packets, drops) == (list(_pcapng_packets(data)), [])
        assert len(packets) >= 4
    data = sample("binary/iex/deep.pcap").read_bytes()
    records, drops = parse("pcap/structure.xml", data)
    wanted = [
        (
            datetime(1970, 1, 1, tzinfo=UTC)
            + timedelta(microseconds=round(time * 10**6)),
            1,
            frame,
        )
        for time, frame in dpkt.pcap.Reader(io.BytesIO(data))
    ]
    assert ([(it["time"], it["link"], it["data"]) for _, it in records], drops) == (
        wanted,
        [],
    )


@pytest.mark.parametrize("name", ["be001", "le001", "mixed202"])
def test_payloads_of_public_pcapng_files(name):
    data = sample(f"binary/pcapng/{name}.pcapng").read_bytes()
    document = b"""<structures carrier="pcap">
      <structure name="datagram"><field name="payload" type="blob" size="rest"/></structure>
    </structures>"""
    drops = []
    found = [
        it.payload for it in recordsmith.load(document).read(data, on_drop=drops.append)
    ]
    wanted, cut = [], 0
    for _, _, frame in _pcapng_packets(data):
        ip = (
            dpkt.ethernet.Ethernet(frame).data
            if frame[:4] != b"\2\0\0\0"
            else dpkt.ip.IP(frame[4:])
        )
        if isinstance(udp := getattr(ip, "data", None), dpkt.udp.UDP):
            is_whole = len(udp) == udp.ulen
            wanted += [udp.data] if is_whole else []
            cut += not is_whole
    assert wanted
    assert (found, [it.reason for it in drops]) == (wanted, ["cut-packet"] * cut)
