"""Two definitions for tests of datasets, with data and values that `struct` made."""

import struct
from decimal import Decimal

import recordsmith

from .binary import field, structure, structures, tagged

# Its records depend on what came before: a variable, and their number.
BLOCKS = structures(
    '<variable name="station" type="uint16" value="0"/>',
    tagged(
        "header",
        0xA1,
        '<action><store field="station" as="station"/></action>',
        field("station", "uint16"),
    ),
    tagged(
        "reading",
        0xA2,
        field("level", "uint32"),
        field("length", "uint8"),
        field("note", "rstring", 'sizeField="length" max="9"'),
    ),
    '<sync><structure name="header"/></sync>',
    attributes='endian="big"',
)
BLOCKS_MAPPING = b"""<mapping>
  <attribute name="number"><from record="number"/></attribute>
  <attribute name="station"><from variable="station"/></attribute>
  <attribute name="level"/>
  <attribute name="note"/>
</mapping>"""

# Of fixed size, with the types that some engine lacks.
WIDE = structures(
    structure(
        "wide",
        field("small", "uint8"),
        field("large", "uint64"),
        field("huge", "uint128"),
        field("pair", "uint32", 'count="2"'),
        field("amount", "packed", 'size="3" scale="2"'),
        field("time", "int64", 'unit="ns"'),
    ),
    attributes='endian="big"',
)
WIDE_VALUES = {
    "small": 255,
    "large": 2**64 - 1,
    "huge": str(2**128 - 1),
    "pair": [2**32 - 1, 7],
    "amount": Decimal("-123.45"),
}


def wide_record(nanoseconds):
    return b"\xff" * 29 + struct.pack(">I3sq", 7, b"\x12\x34\x5d", nanoseconds)


def readings(count):
    """The bytes and the rows."""
    pieces, rows = [], []
    for n in range(count):
        station, note = n // 50 + 1, "x" * (n % 7)
        if n % 50 == 0:
            pieces.append(struct.pack(">BH", 0xA1, station))
        pieces.append(struct.pack(">BIB", 0xA2, n % 100, len(note)) + note.encode())
        rows.append(
            {"number": n + 1, "station": station, "level": n % 100, "note": note}
        )
    return b"".join(pieces), rows


def blocks(source, **options):
    return recordsmith.dataset(BLOCKS, source, mapping=BLOCKS_MAPPING, **options)
