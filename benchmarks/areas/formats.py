"""The example formats beside the packages made for them, and each field type in both back ends."""

import os
import random
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import recordsmith

from ..harness import Row, cases
from ..inputs import layouts
from ..inputs.field_types import FIELD_TYPES, Maker
from ..parsers import EXAMPLES, NS, checked_arrow, drain, per_record, repeated

_HAS_CPP = find_spec("itchcpp") is not None
TITLE = "Real formats and field types"
NOTE = f"""
The definitions are those of `examples/`. itchfeed leaves text as bytes. Its C++ back end, the package itchcpp, needs a
compiler that has `<format>`, and is measured only where it is installed{"" if _HAS_CPP else ", which it was not"}. On Debian 12:
`apt-get install clang-19 libc++-19-dev libc++abi-19-dev`, then `CC=clang-19 CXX=clang++-19 CXXFLAGS=-stdlib=libc++ pip install itchcpp`.
The `netflow` package gets its datagrams already cut, and gives addresses as numbers.
A field case has four fields of its type, or a count and what it counts, or 32 bytes and a checksum.
"""


def _itch_parsers() -> dict[str, object]:
    os.environ["ITCH_NO_CPP"] = "1"
    from itch.parser import MessageParser

    parsers = {"itchfeed, Python back end": MessageParser()}
    if _HAS_CPP:
        from itchcpp.parser import MessageParser as NativeParser

        parsers["itchfeed, C++ back end"] = NativeParser()
    return parsers


def itch(way: str) -> Iterator[Row]:
    definition, count = EXAMPLES / "itch50/structure.xml", 100_000
    few, data = layouts.itch(3000), layouts.itch(count)
    module, parsers = recordsmith.load(definition), _itch_parsers()
    for parser in parsers.values():
        for ours, theirs in zip(
            module.read(few), parser.parse_stream(few), strict=True
        ):
            for name, value in zip(ours._fields[1:], ours[1:]):
                stored = value.encode() if isinstance(value, str) else value
                assert stored == getattr(theirs, name), name
    if way == "records":
        arrow = recordsmith.load_arrow(definition)
        assert list(arrow.records(data)) == list(module.read(data))
        contestants = {"ours": (lambda: drain(arrow.records(data)), count)}
    elif way == "arrow":
        arrow = checked_arrow(definition, few)
        large, total = repeated(data, count)
        contestants = {"ours": (lambda: drain(arrow.batches(large)), total)}
    else:
        contestants = {"ours": (lambda: drain(module.read(data)), count)}
    for name, parser in parsers.items():
        contestants[name] = (lambda p=parser: drain(p.parse_stream(data)), count)
    times = per_record(contestants, 3)
    targets = {"rows": (2, None), "records": (2, 1), "arrow": (50, None)}
    for name, target in zip(parsers, targets[way]):
        yield Row("", times["ours"], NS, name, times[name], target)


def netflow(by_records: bool) -> Iterator[Row]:
    from netflow.v5 import V5ExportPacket

    datagrams = layouts.netflow(2500)
    data = b"".join(datagrams)
    wanted = []
    for packet in map(V5ExportPacket, datagrams):
        wanted.append(tuple(packet.header.to_dict().values()))
        wanted += [tuple(flow.data.values()) for flow in packet.flows]
    definition = (EXAMPLES / "netflow5/structure.xml").read_bytes()
    as_text, as_numbers = (
        recordsmith.load_arrow(it).records if by_records else recordsmith.load(it).read
        for it in (definition, definition.replace(b'"ipv4"', b'"uint32"'))
    )
    assert list(as_numbers(data)) == wanted
    assert [tuple(map(_undotted, record)) for record in as_text(data)] == wanted
    count = len(wanted)
    del wanted
    times = per_record(
        {
            "addresses as numbers": (lambda: drain(as_numbers(data)), count),
            "addresses as text": (lambda: drain(as_text(data)), count),
            "theirs": (lambda: drain(map(V5ExportPacket, datagrams)), count),
        }
    )
    theirs = times.pop("theirs")
    for case, ours in times.items():
        yield Row(case, ours, NS, "netflow", theirs, 5)


def _undotted(value: int | str) -> int:
    if isinstance(value, int):
        return value
    return int.from_bytes(bytes(map(int, value.split("."))), "big")


def ccsds() -> Iterator[Row]:
    from space_packet_parser import XtcePacketDefinition, ccsds_generator
    from space_packet_parser.xtce import (
        containers,
        encodings,
        parameter_types,
        parameters,
    )

    def parameter(name: str, bits: int, is_float: bool = False) -> object:
        if is_float:
            kind = parameter_types.FloatParameterType(
                name, encodings.FloatDataEncoding(bits)
            )
        else:
            encoding = encodings.IntegerDataEncoding(bits, "unsigned")
            kind = parameter_types.IntegerParameterType(name, encoding)
        return parameters.Parameter(name, kind)

    entries = [parameter(*field) for field in layouts.JPSS_HEADER.items()]
    for name in layouts.JPSS_BODY:
        kind = layouts.JPSS[name]
        entries.append(parameter(name, kind.itemsize * 8, kind.kind == "f"))
    xtce = XtcePacketDefinition([containers.SequenceContainer("CCSDSPacket", entries)])

    def theirs() -> Iterator[dict]:
        return map(xtce.parse_bytes, ccsds_generator(few))

    module = recordsmith.load(EXAMPLES / "jpss/structure.xml")
    few, data = layouts.jpss(2000), layouts.jpss(100_000)
    assert [record._asdict() for record in module.read(few)] == list(
        map(dict, theirs())
    )
    times = per_record(
        {
            "ours": (lambda: drain(module.read(data)), 100_000),
            "theirs": (lambda: drain(theirs()), 2000),
        },
        3,
    )
    yield Row("", times["ours"], NS, "space_packet_parser", times["theirs"], 10)


def field_type(definition: bytes, make: Maker) -> Iterator[Row]:
    rng, count = random.Random(3), 10_000
    records = [make(rng) for _ in range(count)]
    data = b"".join(records)
    arrow = checked_arrow(definition, b"".join(records[:500]))
    large, total = repeated(data, count, 16_000_000)
    assert sum(map(len, arrow.read(large))) == total
    times = per_record(
        {
            "arrow": (lambda: drain(arrow.read(large)), total),
            "rows": (lambda: drain(arrow.rows.read(data)), count),
        },
        3,
    )
    yield Row("", times["arrow"], NS, "our rows", times["rows"], 20)


def run() -> Iterator[Row]:
    formats = {
        "ITCH as rows": partial(itch, "rows"),
        "ITCH by `records`": partial(itch, "records"),
        "ITCH to Arrow": partial(itch, "arrow"),
        "NetFlow as rows": partial(netflow, by_records=False),
        "NetFlow by `records`": partial(netflow, by_records=True),
        "CCSDS (JPSS) as rows": ccsds,
    }
    fields = {
        f"Field to Arrow: {name}": partial(field_type, *case)
        for name, case in FIELD_TYPES.items()
    }
    return cases(formats | fields)
