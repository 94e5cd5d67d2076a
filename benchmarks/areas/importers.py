"""Definitions that `import` makes of copybooks, and the import itself."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random

from coboljsonifier.config.parser_type_enum import ParseType
from coboljsonifier.copybookextractor import CopybookExtractor
from coboljsonifier.parser import Parser

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from ..harness import Row, cases, race
from ..parsers import NS, drain, per_record, repeated

TITLE = "COBOL copybooks"
NOTE = (
    "The transactions are random values in EBCDIC, in fields of the sizes that AWS's CardDemo"
    " has: 350 bytes, with ten texts and three zoned numbers."
)
# The name, the picture, and how many characters or digits are in use.
FIELDS = (
    ("REFERENCE-NO", "X(16)", 16, 16),
    ("KIND", "X(02)", 2, 2),
    ("CATEGORY", "9(04)", 1, 1),
    ("ORIGIN", "X(10)", 8, 8),
    ("NARRATIVE", "X(100)", 20, 48),
    ("AMOUNT", "S9(09)V99", 3, 5),
    ("SHOP-NO", "9(09)", 9, 9),
    ("SHOP-NAME", "X(50)", 8, 36),
    ("SHOP-CITY", "X(50)", 6, 19),
    ("SHOP-POSTCODE", "X(10)", 5, 10),
    ("CARD-NO", "X(16)", 16, 16),
    ("MADE", "X(26)", 26, 26),
    ("BOOKED", "X(26)", 0, 0),
    ("FILLER", "X(20)", 0, 0),
)
SIZE, COUNT = 350, 2000


def stored_value(random: Random, picture: str, least: int, most: int) -> bytes:
    size = int(picture.partition("(")[2].partition(")")[0]) + 2 * ("V" in picture)
    length = random.randint(least, most)
    if picture.startswith("X"):
        text = "".join(random.choices("abcdefgHIJKLMN0123456789-", k=length))
        return text.ljust(size).encode("cp037")
    digits = f"{random.randrange(10**length):0{size}}".encode("cp037")
    zone = random.choice([0xCF, 0xDF]) if picture.startswith("S") else 0xFF
    return digits[:-1] + bytes([digits[-1] & zone])


def _transactions() -> Iterator[Row]:
    random = Random(0)
    few = b"".join(stored_value(random, *it[1:]) for _ in range(COUNT) for it in FIELDS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sale.cpy")
        entries = "".join(f"           05  {it[0]} PIC {it[1]}.\n" for it in FIELDS)
        path.write_text(f"       01  SALE.\n{entries}")
        document = import_schema(path, ImportOptions()).document
        layout = CopybookExtractor(str(path)).dict_book_structure
    arrow = recordsmith.load_arrow(document.encode())
    peer = Parser(layout, ParseType.BINARY_EBCDIC).build()

    def theirs() -> Iterator[dict[str, object]]:
        for at in range(0, len(few), SIZE):
            peer.parse(few[at : at + SIZE])
            yield peer.value

    columns = arrow.tables(few)["SALE"].to_pylist()
    for row, ours, other in zip(arrow.rows.read(few), columns, theirs(), strict=True):
        values = [other[name] for name, *_ in FIELDS[:-1]]
        assert (
            list(row)
            == list(ours.values())
            == ["" if it is None else it for it in values]
        )
    data, count = repeated(few, COUNT)
    some = few * 10
    times = per_record(
        {
            "Arrow": (lambda: drain(arrow.read(data)), count),
            "rows": (lambda: drain(arrow.rows.read(some)), 10 * COUNT),
            "coboljsonifier": (lambda: drain(theirs()), COUNT),
            "a copy into a new bytearray": (lambda: bytearray(data), count),
        }
    )
    for ours, other, target in (
        ("Arrow", "a copy into a new bytearray", 0.5),
        ("Arrow", "coboljsonifier", 100),
        ("rows", "coboljsonifier", 5),
    ):
        yield Row(ours, times[ours], NS, other, times[other], target)


def _large_copybook() -> Iterator[Row]:
    clauses = "X(12)", "S9(7)V99 COMP-3", "9(6)", "S9(4) COMP", "ZZ,ZZ9.99-"
    entries = (f"       05 FIELD-{n} PIC {clauses[n % 5]}.\n" for n in range(5000))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.cpy")
        path.write_text("       01 LARGE.\n" + "".join(entries))
        times = race({"ours": lambda: import_schema(path, ImportOptions())}, 3)
    yield Row("", times["ours"], "s", at_most=3)


def _large_header() -> Iterator[Row]:
    types = "int", "char", "double", "short", "void *"
    members = (f"    {types[n % 5]} f{n}; /* Member {n} */\n" for n in range(5000))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.h")
        path.write_text("struct large {\n" + "".join(members) + "};\n")
        clock = time.perf_counter  # clang has a process of its own
        times = race({"ours": lambda: import_schema(path, ImportOptions())}, 3, clock)
    yield Row("", times["ours"], "s", at_most=3)


def run() -> Iterator[Row]:
    return cases(
        {
            "Card transactions": _transactions,
            "`import` of 5,000 fields": _large_copybook,
            "`import` of 5,000 members of a C struct": _large_header,
        }
    )
