"""A field of each kind that an expression can read, with values at its edges."""

import math
import re
import struct
from typing import NamedTuple


class Type(NamedTuple):
    kind: str  # int, float, bool, text, blob, list, record or none
    scale: int = 0  # an int's value is its stored integer
    signed: bool = False
    encoding: str = ""
    item: "Type | None" = None


class Operand(NamedTuple):
    type: Type
    element: str
    samples: list  # of bytes and their value


def packed(form, *values):
    stored = [struct.pack(f"<{form}", it) for it in values]
    return [(it, *struct.unpack(f"<{form}", it)) for it in stored]


def field(attributes, inside=""):
    return f'<field name="NAME" {attributes}>{inside}</field>'


def counted(attributes, samples):
    """After a byte with its size or count."""
    first = '<field name="NAME_n" type="uint8"/>'
    return first + field(attributes), samples


INT, SIGNED, FLOAT, BOOL = (
    Type("int"),
    Type("int", 0, True),
    Type("float"),
    Type("bool"),
)
TEXT, BLOB, RECORD = Type("text", encoding="utf-8"), Type("blob"), Type("record")
_BYTES = packed("b", -128, -7, -1, 0, 0, 1, 2, 3, 63, 64, 127)
_FLOATS = 0.0, -0.0, 0.1, 1.5, -2.5, 3.0, 2.0**53, 2.0**63, -(2.0**63), 2.0**64, 1e30
_FLOATS += math.nan, math.inf, -math.inf
_LONG = 0, 1, 3, 2**31, 2**32, 2**53 + 1, 2**62, 2**63 - 1
_POINTS = [(bytes([y]), {"y": y, "z": y - 9}) for y in (0, 1, 9, 255)]
OPERANDS = {
    "a": Operand(SIGNED, field('type="int8"'), _BYTES),
    "b": Operand(INT, field('type="uint16"'), packed("H", 0, 1, 2, 7, 63, 256, 65535)),
    "w": Operand(INT, field('type="uint32"'), packed("I", 0, 1, 2**31, 2**32 - 1)),
    "i": Operand(
        SIGNED, field('type="int64"'), packed("q", *_LONG, *(~it for it in _LONG))
    ),
    "u": Operand(INT, field('type="uint64"'), packed("Q", *_LONG, 2**63, 2**64 - 1)),
    "x": Operand(FLOAT, field('type="float64"'), packed("d", *_FLOATS, 1e308, 5e-324)),
    "f": Operand(FLOAT, field('type="float32"'), packed("f", *_FLOATS)),
    "flag": Operand(BOOL, field('type="boolean"'), [*packed("?", 0, 1), (b"\2", True)]),
    "price": Operand(
        Type("int", 2, True),
        field('type="int16" scale="2"'),
        packed("h", -32768, -150, -1, 0, 10, 100, 150, 32767),
    ),
    "total": Operand(
        Type("int", 3, True),
        field('type="int64" scale="3"'),
        packed("q", -(2**63), -1500, 0, 100, 1500, 2**53 + 1, 2**63 - 1),
    ),
    "tens": Operand(
        SIGNED, field('type="int8" scale="-1"'), [(it, n * 10) for it, n in _BYTES]
    ),
    "digits": Operand(
        INT,
        field('type="bcd" size="1" nullFill="0xFF" bad="null"'),
        [(b"\0", 0), (b"\1", 1), (b"\x99", 99), (b"\xff", None), (b"\x1c", None)],
    ),
    "maybe": Operand(
        INT, field('type="uint8" null="7"'), [*packed("B", 0, 1, 255), (b"\7", None)]
    ),
    "high": Operand(
        SIGNED,
        field('type="int8" bits="5"') + '<field type="uint8" bits="3"/>',
        [(b"\0", 0), (b"\xff", -1)],
    ),
    "side": Operand(
        INT, field('type="uint8"', '<enum name="buy" value="1"/>'), packed("B", 0, 1, 2)
    ),
    "day": Operand(INT, field('type="uint16" unit="d"'), packed("H", 0, 1, 65535)),
    "host": Operand(INT, field('type="ipv4" endian="big"'), [(b"\n\0\0\1", 0xA000001)]),
    "count": Operand(
        INT,
        field('type="uleb128"'),
        [(b"\0", 0), (b"\3", 3), (b"\x80\1", 128), (b"\xff" * 8 + b"\x7f", 2**63 - 1)],
    ),
    "twice": Operand(
        SIGNED,
        '<field name="once" type="int8"/>' + field('value="once * 2"'),
        [(it, n * 2) for it, n in _BYTES],
    ),
    "name": Operand(
        TEXT,
        field('type="rstring" size="2" trim=" "'),
        [(it.encode().ljust(2), it) for it in ("", "a", "ab", "é", "A")],
    ),
    "old": Operand(
        Type("text", encoding="cp037"),
        field('type="rstring" size="1" encoding="cp037"'),
        [(it.encode("cp037"), it) for it in "aA1é"],
    ),
    "magic": Operand(
        BLOB,
        field('type="blob" size="2"'),
        [(it, it) for it in (b"ab", b"\0\0", b"\xff\x80")],
    ),
    "here": Operand(RECORD, field('structure="point"'), _POINTS),
    "opt": Operand(
        SIGNED,
        *counted(
            'type="int8" when="NAME_n"',
            [(b"\1" + it, n) for it, n in _BYTES[::2]] + [(b"\0", None)] * 3,
        ),
    ),
    "there": Operand(
        RECORD,
        *counted(
            'structure="point" when="NAME_n"',
            [(b"\1" + it, point) for it, point in _POINTS] + [(b"\0", None)] * 2,
        ),
    ),
    "items": Operand(
        Type("list", item=SIGNED),
        *counted(
            'type="int8" count="NAME_n"',
            [(b"\0", []), (b"\1\0", [0]), (b"\3\1\xff\x80", [1, -1, -128])],
        ),
    ),
    "points": Operand(
        Type("list", item=RECORD),
        field('structure="point" count="2"'),
        [(b"\0\xff", [_POINTS[0][1], _POINTS[3][1]])],
    ),
    "text": Operand(
        TEXT,
        *counted(
            'type="rstring" size="NAME_n"',
            [(b"\0", ""), (b"\1a", "a"), (b"\3buy", "buy"), (b"\2\xc3\xa9", "é")],
        ),
    ),
    "data": Operand(
        BLOB,
        *counted(
            'type="blob" size="NAME_n"',
            [(b"\0", b""), (b"\2ab", b"ab"), (b"\3\0\xff\1", b"\0\xff\1")],
        ),
    ),
}
MEMBERS = {"y": INT, "z": SIGNED}
VARIABLES = {
    "mode": (SIGNED, -7),
    "label": (TEXT, "a"),
    "swapped": (BOOL, True),
    "gains": (BLOB, b"\5" * 4),
}
DECLARATIONS = """<variable name="mode" type="int32" value="-7"/>
<variable name="label" type="rstring" value="a"/><variable name="swapped" type="boolean" value="true"/>
<variable name="gains" type="uint8" count="4" value="5"/>"""
POINT = """<structure name="point" when="false"><field name="y" type="uint8"/>
<field name="z" value="y - 9"/></structure>"""


def named_in(text):
    """Only these go into a case's structure, which keeps it quick."""
    words = set(re.findall("[a-z]+", text))
    return [name for name in OPERANDS if name in words]
