"""Each place that takes an expression, and the record that its value leads to there."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

from .meaning import Bad, Unspecified


class Place(NamedTuple):
    kind: str  # of the expressions that fit
    xml: str  # after the operands; `@` stands for the expression
    reason: str | None  # of the drop if it cannot be computed
    outcome: (
        Callable  # from a value and its type: the bytes that follow, and the field `v`
    )
    when: str = ""  # more of the structure's
    group: str = "{}"


def _require(test):
    if not test:
        raise Bad


def _computed(value, type):
    if type.scale and value is not None:
        return b"", Decimal(value).scaleb(-type.scale)
    return b"", value


def _narrow(value, type):
    _require(value is None or -(2**31) <= value < 2**31)
    return b"", value if value is None else int(value)


def _but_3(value, type):
    _require(value != 3)
    return _computed(value, type)


def _optional_value(value, type):
    return b"", 5 if value else None


def _optional(value, type):
    return (b"\5", 5) if value else (b"", None)


def _tested(value, type):
    _require(value)
    return b"\5", 5


def _sized(value, type):
    _require(value is not None and 0 <= value <= 300)
    return bytes(int(value)), bytes(int(value))


def _counted(value, type):
    return _sized(value, type)[0], [0] * value


def _ended(value, type):
    _require(value)
    return b"\5", [5]


def _switched(value, type):
    if value is None or type.scale:
        raise Unspecified
    return (b"\5", 5) if value in (0, 1) else (b"\5\1", 261)


def _stored(value, type):
    if value is None:
        raise Unspecified
    _require(-(2**63) <= value < 2**63)
    return SHOW, int(value)


def _unknown(value, type):
    raise Unspecified


def _v(attributes, inside=""):
    return f'<field name="v" {attributes}>{inside}</field>'


SHOW = b"\xfe\xfe"
SHOWING = """<variable name="kept" type="int64" value="0"/><structure name="show" when="tag == 0xFEFE">
<field name="tag" type="uint16"/><field name="v" value="kept"/></structure>"""
_STEP = '<field name="step" value="@"/>'
_BYTE = _v('type="uint8"')
_CASES = '<case value="0, 1" type="uint8"/><default type="uint16"/>'
PLACES = [
    *(Place(kind, _v('value="@"'), "bad-value", _computed) for kind in "IIINNNBBBTY"),
    *(
        Place(kind, _STEP + _v('value="step"'), "bad-value", _computed)
        for kind in "INT"
    ),
    Place("I", _v('value="@" valid="v != 3"'), "bad-value", _but_3),
    Place("A", _v('value="5" when="@"'), None, _optional_value),
    Place("I", _v('value="@" type="int32"'), "bad-value", _narrow),
    Place("I", _v('value="@" bad="null" valid="v != 3"'), None, _but_3),
    Place("N", _v('value="@" type="int64" scale="3"'), None, _unknown),
    Place("A", _v('type="uint8" when="@"'), "bad-length", _optional),
    Place("B", _v('type="uint8" valid="@"'), "bad-value", _tested),
    Place("I", _v('type="blob" size="@" max="300"'), "bad-length", _sized),
    Place("I", _v('type="uint8" count="@" max="300"'), "bad-length", _counted),
    Place("B", _v('type="uint8" until="@" max="1"'), None, _ended),
    Place("I", _v('switch="@"', _CASES), None, _switched),
    Place("B", _BYTE, None, _tested, when=" and (@)"),
    Place("B", _BYTE, None, _tested, group='<group when="@">{}</group>'),
    Place("I", '<action><store value="@" as="kept"/></action>', "bad-value", _stored),
    Place(
        "I", '<action><store value="1" as="gains" index="@"/></action>', None, _unknown
    ),
    Place("B", _v('type="uint16" endian="big if @ else little"'), None, _unknown),
]
