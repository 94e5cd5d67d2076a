"""How a parameter is stored."""

from __future__ import annotations

from ...document import Element
from ...frozen import frozen
from ..elements import below, child, choice, integer, natural
from ..source import malformed, unsupported
from ..writer import Node, node
from .formulas import Operands, amount

_SIGNED = ("twosComplement", "twosCompliment", "signed")
# Read as unsigned `x`, of which `top` is the sign bit.
_SIGN_RULES = {
    "signMagnitude": "{x} if {x} < {top} else -({x} & {mask})",
    "onesComplement": "{x} if {x} < {top} else ({x} & {mask}) - {mask}",
}
_SIGN_RULES["onesCompliment"] = _SIGN_RULES["onesComplement"]
_IEEE = {16: "float16", 32: "float32", 64: "float64"}
_MIL = {32: "milfloat32", 48: "milfloat48"}
_FLOATS = {"IEEE754_1985": _IEEE, "IEEE754": _IEEE, "IEEE-754": _IEEE}
_FLOATS |= {"MILSTD_1750A": _MIL, "MIL-1750A": _MIL}
_ORDERS = {"mostSignificantByteFirst": None, "leastSignificantByteFirst": "little"}


@frozen
class Stored:
    field: Node  # without a name
    bits: int | None  # None: whole bytes, whose number varies
    kind: type
    sign_rule: str = ""  # gives the raw value of the field `{x}`
    prefix: Node | None = None  # the field before it that holds its size


def encoding_of(type: Element) -> Element:
    for it in (*type.children, *below(type, "Encoding", "*")):
        if it.tag.endswith("DataEncoding"):
            return it
    construct = f"`{type.get('name')}`, which has no data encoding"
    raise unsupported(construct, type.location)


def check_plain(encoding: Element) -> None:
    at = encoding.location
    if encoding.get("bitOrder") == "leastSignificantBitFirst":
        raise unsupported("the bit order `leastSignificantBitFirst`", at)
    for tag in ("ByteOrderList", "FromBinaryTransformAlgorithm"):
        if found := encoding.first(tag):
            raise unsupported(f"`<{tag}>`", found.location)
    if encoding.get("byteOrder", "mostSignificantByteFirst") not in _ORDERS:
        raise unsupported(f"the byte order `{encoding.get('byteOrder')}`", at)


def stored(encoding: Element, is_aligned: bool, operands: Operands) -> Stored:
    at = encoding.location
    check_plain(encoding)
    if encoding.tag == "IntegerDataEncoding":
        return _integer(encoding, natural(encoding, "sizeInBits", 8), is_aligned)
    if encoding.tag == "FloatDataEncoding":
        bits, name = natural(encoding, "sizeInBits", 32), encoding.get("encoding")
        if not (type := _FLOATS.get(name or "IEEE754", {}).get(bits)):
            raise unsupported(f"a float of {bits} bits in `{name or 'IEEE754'}`", at)
        return Stored(_number(encoding, type, bits, is_aligned), bits, float)
    if encoding.tag == "BinaryDataEncoding":
        return _binary(encoding, is_aligned, operands)
    if encoding.tag != "StringDataEncoding":
        raise malformed(f"`<{encoding.tag}>` is no data encoding", at)
    if not is_aligned:
        raise unsupported("a string that starts inside a byte", at)
    return _string(encoding, operands)


def _number(encoding: Element, type: str, bits: int, is_whole: bool) -> Node:
    endian = choice(encoding, "byteOrder", _ORDERS, "mostSignificantByteFirst")
    if endian and bits > 8 and not is_whole:
        construct = "a little-endian number that does not fill whole bytes"
        raise unsupported(construct, encoding.location)
    field = node("field", encoding.location, type=type, bits=None if is_whole else bits)
    return field.set(endian=endian if bits > 8 else None)


def _integer(encoding: Element, bits: int, is_aligned: bool) -> Stored:
    at, name = encoding.location, encoding.get("encoding", "unsigned")
    if name not in ("unsigned", *_SIGNED, *_SIGN_RULES):
        raise unsupported(f"the integer encoding `{name}`", at)
    is_whole = is_aligned and bits % 8 == 0
    if not 0 < bits <= (128 if is_whole else 64):
        raise unsupported(f"an integer of {bits} bits", at)
    width = bits if is_whole else max(8, 1 << (bits - 1).bit_length())
    type = f"int{width}" if name in _SIGNED else f"uint{width}"
    top = 1 << bits - 1
    rule = _SIGN_RULES.get(name, "").format(x="{x}", top=top, mask=top - 1)
    return Stored(_number(encoding, type, bits, is_whole), bits, int, rule)


def _binary(encoding: Element, is_aligned: bool, operands: Operands) -> Stored:
    at, holder = encoding.location, child(encoding, "SizeInBits")
    bits = amount(holder, operands)
    if isinstance(bits, int) and bits <= 64 and (bits % 8 or not is_aligned):
        return _integer(encoding, bits, False)
    if not is_aligned:
        raise unsupported("binary data that starts inside a byte", at)
    field = node("field", at, type="blob", size=amount(holder, operands, 8))
    return Stored(field, bits if isinstance(bits, int) else None, bytes)


def _string(encoding: Element, operands: Operands) -> Stored:
    at, codec = encoding.location, encoding.get("encoding", "UTF-8").lower()
    field = node("field", at, type="rstring", size=None)
    field.set(encoding=None if codec == "utf-8" else codec)
    if codec == "utf-16":
        field.set(endian=_ORDERS.get(encoding.get("byteOrder")))
    holder = encoding.first("Variable") or child(encoding, "SizeInBits")
    sized = holder.first("Fixed") or holder
    size = None
    if any(map(sized.first, ("FixedValue", "DynamicValue", "DiscreteLookupList"))):
        size = amount(sized, operands, 8)
    if leading := holder.first("LeadingSize"):
        bits = natural(leading, "sizeInBitsOfSizeTag", 16)
        if size is not None or bits not in (8, 16, 24, 32):
            construct = "a `<LeadingSize>` beside another size, or not of 1 to 4 bytes"
            raise unsupported(construct, leading.location)
        return Stored(
            field, None, str, prefix=_number(encoding, f"uint{bits}", bits, True)
        )
    if end := holder.first("TerminationChar"):
        terminator = "0x" + (end.text.strip().removeprefix("0x") or "00")
        integer(terminator, end.location)
        field.set(terminator=terminator)
    elif size is None:
        raise malformed("the string has no size and no terminator", holder.location)
    return Stored(
        field.set(size=size), 8 * size if isinstance(size, int) else None, str
    )
