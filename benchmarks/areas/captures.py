"""Market data out of a packet capture, beside dpkt and a `struct` loop."""

import io
from collections import namedtuple
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random
from struct import Struct, pack

import dpkt

import recordsmith

from ..harness import Row, cases
from ..parsers import EXAMPLES, LARGE, drain, per_record

TITLE = "Packet captures"
NOTE = """
IEX DEEP in Ethernet, IPv4 and UDP, with the mix of messages of a day's feed and 3.3 of them to a packet. dpkt finds each
payload, and a `struct` loop makes the same named tuples, with decimals and times, though only to the microsecond.
"""
_IEX = EXAMPLES / "iex" / "structure.xml"
_PACKETS = 5000
_UNIT = "ns/packet"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SEGMENT = Struct("<BxHIIHHqqq")
_LAYOUTS = {
    kind: Struct(f"<Hc{codes}")
    for kinds, codes in {
        b"85": "Bq8sIq",
        b"TB": "Bq8sIqq",
        b"H": "cq8s4s",
        b"OE": "cq8s",
        b"P": "Bq8sc",
        b"S": "cq",
    }.items()
    for kind in kinds
}
_WEIGHTS = dict(zip(b"HOP85TBES", (1240, 1241, 1240, 146, 212, 1046, 4, 4, 3)))


def _message(random: Random, time: int) -> bytes:
    (kind,) = random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
    symbol = bytes(random.choices(range(65, 91), k=random.randint(1, 5))).ljust(8)
    deal = 0, time, symbol, random.randrange(1, 1000), random.randrange(10**7) * 100
    values = {
        b"85": deal,
        b"TB": (*deal, random.randrange(10**6)),
        b"H": (b"T", time, symbol, b"    "),
        b"OE": (b"N", time, symbol),
        b"P": (0, time, symbol, b"N"),
        b"S": (b"R", time),
    }
    layout, own = _LAYOUTS[kind], next(v for k, v in values.items() if kind in k)
    return layout.pack(layout.size - 2, bytes([kind]), *own)


def _capture(vlan: bytes = b"") -> bytes:
    random, file, time = Random(1), io.BytesIO(), 1_700_000_000 * 10**9
    writer = dpkt.pcap.Writer(file)
    for number in range(_PACKETS):
        time += 1000 * random.randrange(1, 5000)
        count = random.choices((0, 1, 2, 30), (1, 80, 11, 8))[0]
        body = b"".join(_message(random, time - 1000 * n) for n in range(count))
        head = _SEGMENT.pack(1, 0x8004, 1, 7, len(body), count, 0, number, time)
        udp = dpkt.udp.UDP(sport=1, dport=10378, ulen=48 + len(body), data=head + body)
        ip = dpkt.ip.IP(src=bytes(4), dst=b"\xe9\xd7\x15\x04", p=17, data=udp)
        writer.writepkt(bytes(12) + vlan + b"\x08\x00" + bytes(ip), time / 1e9)
    return file.getvalue()


def _by_dpkt(data: bytes) -> Iterator[tuple]:
    """Its classes have a field for each value, which is all that their speed depends on."""
    segment, level, trade, status, short, plain, event = (
        namedtuple("Record", [f"f{n}" for n in range(size)])
        for size in (9, 7, 8, 6, 6, 5, 4)
    )
    unpack = {kind: it.unpack_from for kind, it in _LAYOUTS.items()}
    epoch, microsecond, tick = _EPOCH, timedelta(microseconds=1), Decimal("0.0001")
    for _, frame in dpkt.pcap.Reader(io.BytesIO(data)):
        udp = dpkt.ethernet.Ethernet(frame).data.data
        if not isinstance(udp, dpkt.udp.UDP):
            continue
        payload, at = udp.data, 40
        *head, sent = _SEGMENT.unpack_from(payload)
        yield segment(*head, epoch + sent // 1000 * microsecond)
        for _ in range(head[5]):
            kind = payload[at + 2]
            size, type, flag, time, *rest = unpack[kind](payload, at)
            at += 2 + size
            type, time = type.decode(), epoch + time // 1000 * microsecond
            if kind == 83:
                yield event(size, type, flag.decode(), time)
                continue
            symbol = rest[0].rstrip().decode()
            if kind == 72:
                reason = rest[1].rstrip().decode()
                yield status(size, type, flag.decode(), time, symbol, reason)
            elif kind in (79, 69):
                yield plain(size, type, flag.decode(), time, symbol)
            elif kind == 80:
                yield short(size, type, flag, time, symbol, rest[1].rstrip().decode())
            elif kind in (84, 66):
                price = rest[2] * tick
                yield trade(size, type, flag, time, symbol, rest[1], price, rest[3])
            else:
                yield level(size, type, flag, time, symbol, rest[1], rest[2] * tick)


def iex_as_rows(vlan: bytes = b"") -> Iterator[Row]:
    module, data = recordsmith.load(_IEX, carrier="pcap"), _capture(vlan)
    assert list(module.read(data)) == list(_by_dpkt(data))
    times = per_record(
        {
            "ours": (lambda: drain(module.read(data)), _PACKETS),
            "dpkt": (lambda: drain(_by_dpkt(data)), _PACKETS),
        }
    )
    target = 2 if vlan else 3
    yield Row("", times["ours"], _UNIT, "dpkt and struct", times["dpkt"], target)


def iex_to_arrow() -> Iterator[Row]:
    arrow, some = recordsmith.load_arrow(_IEX, carrier="pcap"), _capture()
    rows = [
        tuple(row.values())
        for table in arrow.tables(some).values()
        for row in table.to_pylist()
    ]
    assert sorted(rows, key=_order) == sorted(_by_dpkt(some), key=_order)
    copies = LARGE // len(some)
    data, count = some + some[24:] * (copies - 1), _PACKETS * copies
    peers = {
        "dpkt and struct": (lambda: drain(_by_dpkt(some)), _PACKETS),
        "a copy into a new bytearray": (lambda: bytearray(data), count),
    }
    times = per_record({"ours": (lambda: drain(arrow.batches(data)), count), **peers})
    for name, target in zip(peers, (100, 0.3)):
        yield Row("", times["ours"], _UNIT, name, times[name], target)


def _order(row: tuple) -> list[str]:
    return [str(it.timestamp() if isinstance(it, datetime) else it) for it in row]


def run() -> Iterator[Row]:
    tag = pack(">HH", 0x8100, 7)
    return cases(
        {
            "IEX as rows": iex_as_rows,
            "IEX in a VLAN as rows": lambda: iex_as_rows(tag),
            "IEX to Arrow": iex_to_arrow,
        }
    )
