"""Records to bytes, beside Construct's compiled builders."""

import io
import random
from binascii import crc_hqx
from collections.abc import Callable, Iterator
from socket import inet_aton

import construct as c

import recordsmith

from ..harness import ROOT, Row, cases, race
from ..inputs import calls

TITLE = "Encoding"
NOTE = (
    "A whole stream, with every check of ours on. Construct runs compiled, into one stream, "
    "from dicts made beforehand. Its padded strings and checksums do not compile, so a line "
    "of Python does that work for it, unchecked. The rows without a target spare it even "
    "that: it is handed the finished bytes of each text field."
)
COUNT = 20_000
_INTEGERS = {"B": c.Int8ub, "H": c.Int16ub, "I": c.Int32ub, "Q": c.Int64ub}
_LEGS = b"""<structures endian="big">
  <structure name="leg">
    <field name="cell" type="uint32"/><field name="seconds" type="uint16"/>
  </structure>
  <structure name="trip">
    <length field="length"/>
    <field name="length" type="uint16"/>
    <field name="id" type="uint64"/>
    <field name="size" type="uint8"/>
    <field name="name" type="rstring" sizeField="size"/>
    <field name="n" type="uint8"/>
    <field name="legs" structure="leg" countField="n"/>
    <field name="crc" type="uint16"><checksum algorithm="crc16"/></field>
  </structure>
</structures>"""


def builder(fields: str) -> Callable:
    """`name:code` pairs. A number is that many bytes, and `x` before it padding."""

    def member(name: str, code: str) -> c.Construct:
        if code[0] == "x":
            return c.Const(bytes(int(code[1:])))
        if code in ("d", "u48"):
            return name / (c.Float64b if code == "d" else c.BytesInteger(6))
        return name / (_INTEGERS.get(code) or c.Bytes(int(code)))

    compiled = c.Struct(*(member(*it.split(":")) for it in fields.split())).compile()
    return compiled.build_stream


def compare(module, records, jobs) -> Iterator[Row]:
    """`jobs` has for each record its builder, its dict, and what turns text into bytes."""
    prepared = [(build, values | convert(values)) for build, values, convert in jobs]

    def from_text() -> bytes:
        stream = io.BytesIO()
        for build, values, convert in jobs:
            build(values | convert(values), stream)
        return stream.getvalue()

    def from_bytes() -> bytes:
        stream = io.BytesIO()
        for build, values in prepared:
            build(values, stream)
        return stream.getvalue()

    assert module.encode_all(records) == from_text() == from_bytes()
    best = race(
        {
            "ours": lambda: module.encode_all(records),
            "text": from_text,
            "bytes": from_bytes,
        }
    )
    ours, text, raw = (1e9 * seconds / len(records) for seconds in best.values())
    yield Row("", ours, "ns/record", "Construct", text, at_least=8)
    yield Row("text ready-made", ours, "ns/record", "Construct", raw)


def call_records() -> Iterator[Row]:
    module = recordsmith.load(calls.STRUCTURE, encoder=True)
    records = list(module.read(calls.data(COUNT)))
    call = "kind:B id:Q start:I caller:16 callee:16"
    voice = builder(f"{call} cell:12 imsi:Q duration:I charge:d cause:B")
    sms = builder(f"{call} length:H parts:B cause:B")

    def sms_text(it: dict) -> dict:
        return {
            "caller": it["caller"].encode().ljust(16, b"\0"),
            "callee": it["callee"].encode().ljust(16, b"\0"),
        }

    def voice_text(it: dict) -> dict:
        return {
            "caller": it["caller"].encode().ljust(16, b"\0"),
            "callee": it["callee"].encode().ljust(16, b"\0"),
            "cell": it["cell"].encode().ljust(12, b"\0"),
        }

    ways = {calls.VOICE: (voice, voice_text), calls.SMS: (sms, sms_text)}
    jobs = [(ways[it.kind][0], it._asdict(), ways[it.kind][1]) for it in records]
    return compare(module, records, jobs)


def itch_orders() -> Iterator[Row]:
    module = recordsmith.load(ROOT / "examples/itch50/structure.xml", encoder=True)
    draw = random.Random(1).randrange
    stocks = [f"S{number:<7}" for number in range(5000)]
    records = [
        module.AddOrderRecord(
            *(36, "A", draw(5000), 0, draw(10**13), number),
            *("BS"[draw(2)], draw(1000), stocks[draw(5000)], draw(10**7)),
        )
        for number in range(COUNT)
    ]
    names = module.AddOrderRecord._fields
    codes = ("H", "1", "H", "H", "u48", "Q", "1", "I", "8", "I")
    build = builder(" ".join(map(":".join, zip(names, codes))))
    kind, side, stock = names[1], names[6], names[8]

    def text(it: dict) -> dict:
        return {kind: b"A", side: it[side].encode(), stock: it[stock].encode()}

    return compare(module, records, [(build, it._asdict(), text) for it in records])


def netflow() -> Iterator[Row]:
    module = recordsmith.load(ROOT / "examples/netflow5/structure.xml", encoder=True)
    draw = random.Random(2).randrange
    hosts = [f"10.{draw(256)}.{draw(256)}.{draw(256)}" for _ in range(2000)]
    header = builder(
        "version:H count:H uptime:I unix_secs:I unix_nsecs:I sequence:I "
        "engine_type:B engine_id:B sampling:H"
    )
    flow = builder(
        "src_addr:4 dst_addr:4 next_hop:4 input:H output:H packets:I octets:I first:I last:I "
        "src_port:H dst_port:H :x1 tcp_flags:B protocol:B tos:B src_as:H dst_as:H "
        "src_mask:B dst_mask:B :x2"
    )

    def addresses(it: dict) -> dict:
        return {
            "src_addr": inet_aton(it["src_addr"]),
            "dst_addr": inet_aton(it["dst_addr"]),
            "next_hop": inet_aton(it["next_hop"]),
        }

    records, jobs = [], []
    for number in range(COUNT // 31):
        records.append(module.HeaderRecord(5, 30, *[number] * 4, 0, 0, 0))
        jobs.append((header, records[-1]._asdict(), lambda _: {}))
        for _ in range(30):
            ends = (hosts[draw(2000)] for _ in range(3))
            numbers = [draw(60000) for _ in range(8)] + [draw(256) for _ in range(7)]
            records.append(module.FlowRecord(*ends, *numbers))
            jobs.append((flow, records[-1]._asdict(), addresses))
    return compare(module, records, jobs)


def lists_and_checksums() -> Iterator[Row]:
    module = recordsmith.load(_LEGS, encoder=True)
    draw = random.Random(3).randrange
    records = [
        module.build(
            module.TripRecord,
            id=number,
            name=f"trip {draw(10**6)}",
            legs=[{"cell": draw(10**6), "seconds": draw(999)} for _ in range(draw(8))],
        )
        for number in range(COUNT // 2)
    ]
    dicts = [
        {**it._asdict(), "legs": [leg._asdict() for leg in it.legs]} for it in records
    ]
    trip = c.Struct(
        "length"
        / c.Rebuild(c.Int16ub, 14 + c.len_(c.this.name) + 6 * c.len_(c.this.legs)),
        "id" / c.Int64ub,
        "size" / c.Rebuild(c.Int8ub, c.len_(c.this.name)),
        "name" / c.Bytes(c.this.size),
        "n" / c.Rebuild(c.Int8ub, c.len_(c.this.legs)),
        "legs" / c.Array(c.this.n, c.Struct("cell" / c.Int32ub, "seconds" / c.Int16ub)),
    ).compile()

    def theirs() -> bytes:
        built = (trip.build(it | {"name": it["name"].encode()}) for it in dicts)
        return b"".join([it + crc_hqx(it, 0xFFFF).to_bytes(2, "big") for it in built])

    assert module.encode_all(records) == theirs()
    best = race({"ours": lambda: module.encode_all(records), "theirs": theirs})
    ours, peer = (1e9 * seconds / len(records) for seconds in best.values())
    yield Row("", ours, "ns/record", "Construct", peer, at_least=8)


def run() -> Iterator[Row]:
    return cases(
        {
            "call records": call_records,
            "ITCH orders": itch_orders,
            "NetFlow v5": netflow,
            "lists and a CRC": lists_and_checksums,
        }
    )
