"""Definitions that `recordsmith import` makes of XTCE documents and SBE schemas."""

import re
import struct
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from io import BytesIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from ..harness import Row, cases
from ..parsers import EXAMPLES, NS, checked_arrow, drain, per_record

TITLE = "Imported XTCE and SBE"
NOTE = """
The schemas are those in `examples/`. The XTCE packet repeats its mode and temperature, so that it has 25 parameters, 10 of them
calibrated. Three in four SBE messages are trades, and the others books of one to four levels, in one MDP 3.0 packet. Both peers
read the same schema, and give every value.
"""
_MARKET = EXAMPLES / "sbe" / "market.xml"


def _imported(schema: Path, **options: str) -> bytes:
    return import_schema(schema, ImportOptions(**options)).document.encode()


def _longer_packets(folder: Path) -> Path:
    def ten_times(pair: re.Match[str]) -> str:
        return "".join(
            re.sub('(MODE|TEMP)"', rf'\g<1>{n}"', pair[0]) for n in range(10)
        )

    text = (EXAMPLES / "xtce" / "cubesat.xml").read_text()
    path = folder / "cubesat.xml"
    path.write_text(re.sub(r'.*"MODE".*\n.*"TEMP".*\n', ten_times, text))
    return path


def xtce_rows() -> Iterator[Row]:
    import space_packet_parser as spp

    random = Random(0)
    data = b"".join(
        struct.pack(">13H", 100, n, 19, *random.choices(range(1 << 13), k=10))
        for n in range(1000)
    )
    with TemporaryDirectory() as folder:
        schema = _longer_packets(Path(folder))
        module, definition = recordsmith.load(_imported(schema)), spp.load_xtce(schema)

    def theirs() -> Iterator[dict]:
        return map(definition.parse_bytes, spp.ccsds_generator(BytesIO(data)))

    for row, packet in zip(module.read(data), theirs(), strict=True):
        assert {name: getattr(row, name) for name in packet} == packet
    longer = 40 * data
    times = per_record(
        {
            "ours": (lambda: drain(module.read(longer)), 40_000),
            "theirs": (lambda: drain(theirs()), 1000),
        },
        rounds=3,
    )
    yield Row("", times["ours"], NS, "space_packet_parser", times["theirs"], 40)


def _messages(count: int) -> bytes:
    random = Random(0)

    def quote() -> bytes:
        numbers = random.randrange(9000), random.randint(1, 2), random.randrange(9000)
        return struct.pack("<iBH", *numbers)

    parts = []
    for _ in range(count):
        product = random.choice((b"TULIP\0", b"ROSE\0\0", b"DAHLIA"))
        if random.random() < 0.75:
            body = struct.pack("<4H", 13, 1, 7, 1) + product + quote()
        else:
            levels = random.randint(1, 4)
            body = struct.pack("<4H6sHB", 6, 2, 7, 1, product, 7, levels)
            body += b"".join(quote() for _ in range(levels))
        parts += (struct.pack("<H", len(body) + 2), body)
    return b"".join(parts)


def sbe(to_arrow: bool) -> Iterator[Row]:
    from sbedecoder import MDPMessageFactory, SBEParser, SBESchema

    header, messages = bytes(12), _messages(4000)
    schema = SBESchema(include_message_size_header=True)
    schema.parse(str(_MARKET))
    parser = SBEParser(MDPMessageFactory(schema))

    def theirs() -> Iterator[tuple[list, list]]:
        for it in parser.parse(messages):
            entries = (entry for group in it.groups for entry in group.repeating_groups)
            levels = [[field.value for field in entry.fields] for entry in entries]
            yield [field.value for field in it.fields], levels

    definition = _imported(_MARKET, framing="mdp3")
    module = recordsmith.load(definition)
    pairs = zip(module.read(header + messages), theirs(), strict=True)
    for row, (fields, levels) in pairs:
        quotes = [it[-3:] for it in getattr(row, "levels", [row])]
        assert quotes == [
            (round(Decimal(price), 2), side, stems)
            for price, side, stems in levels or [fields[-3:]]
        ]
    read = (
        checked_arrow(definition, header + messages).batches
        if to_arrow
        else module.read
    )
    copies = 200 if to_arrow else 10
    data = header + copies * messages
    times = per_record(
        {
            "ours": (lambda: drain(read(data)), copies * 4000),
            "theirs": (lambda: drain(theirs()), 4000),
        },
        rounds=3,
    )
    target = 200 if to_arrow else 10
    yield Row("", times["ours"], NS, "sbedecoder", times["theirs"], target)


def run() -> Iterator[Row]:
    return cases(
        {
            "XTCE packets to rows": xtce_rows,
            "SBE messages to rows": partial(sbe, False),
            "SBE messages to Arrow": partial(sbe, True),
        }
    )
