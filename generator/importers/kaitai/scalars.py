"""Fields of Kaitai's built-in types: numbers, bits, text and bytes."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass

from ...diagnostics import Location
from ..source import malformed, unsupported
from ..writer import Node, node
from .frames import Reach, Value, known_amount
from .schema import Attribute, Enum, Type
from .syntax import checked_text
from .tree import Tree, integer

_ORDERS = {"be": "big", "le": "little"}


@dataclass
class Part:
    """A field or a case, so far without its name."""

    node: Node | None  # None for what has neither bytes nor a value
    value: Value | None
    reach: Reach
    bits: int = 0  # if it is a bit field


def members(enum: Enum | None, held: range, at: Location) -> list[Node]:
    items = enum.members.items() if enum else ()
    return [node("enum", at, value=v, name=name) for name, v in items if v in held]


def enum_of(attribute: Attribute, owner: Type) -> Enum | None:
    tree = attribute.keys.get("enum")
    return owner.find_enum(tree.text, tree.at) if tree else None


def _order(suffix: str | None, key: str, owner: Type) -> str | None:
    tree = owner.meta.get(key)
    if suffix or not tree:
        return suffix and _ORDERS[suffix]
    if isinstance(tree.content, dict):
        help = "import a copy of the schema for each order"
        raise unsupported("a byte order with `switch-on`", tree.at, help)
    if tree.text not in _ORDERS:
        raise malformed(f"`{key}` is `be` or `le`", tree.at)
    return _ORDERS[tree.text]


def number(
    spelled: re.Match[str], attribute: Attribute, owner: Type, is_aligned: bool
) -> Part:
    at, enum = attribute.at, enum_of(attribute, owner)
    if spelled[5]:
        order = _order(spelled[7], "bit-endian", owner) or "big"
        return _bits(int(spelled[6]), order, enum, is_aligned, at)
    size = int(spelled[2] or spelled[4])
    order_ = _order(spelled[7], "endian", owner) if size > 1 else None
    if size > 1 and not order_:
        help = f"write `{spelled[0]}le` or `{spelled[0]}be`, or give `meta` an `endian`"
        raise malformed(f"`{spelled[0]}` has no byte order", at, help)
    if enum and spelled[3]:
        raise malformed("an `enum` needs an integer", at)
    stem = {"u": "uint", "s": "int", "f": "float"}[spelled[0][0]]
    low = -(1 << size * 8 - 1) if stem == "int" else 0
    labels = members(enum, range(low, low + (1 << size * 8)), at)
    field = node("field", at, *labels, type=f"{stem}{size * 8}", endian=order_)
    return Part(field, Value("float" if spelled[3] else "int", enum=enum), Reach(size))


def _bits(
    width: int, order: str, enum: Enum | None, aligned: bool, at: Location
) -> Part:
    if width > 64:
        raise unsupported("a bit field of more than 64 bits", at)
    field = node("field", at, *members(enum, range(1 << width), at))
    value = Value("int" if width > 1 or enum else "bool", enum=enum)
    if aligned and width % 8 == 0:
        field.set(type=f"uint{width}", endian=order if width > 8 else None)
        return Part(field, value, Reach(width // 8, opens_with_bits=True))
    holder = next(it for it in (8, 16, 32, 64) if width <= it)
    field.set(type="boolean" if value.kind == "bool" else f"uint{holder}", bits=width)
    field.set(bitOrder="lsb" if order == "little" else None)
    return Part(field, value, Reach(opens_with_bits=True), width)


def contents(tree: Tree) -> bytes:
    if not isinstance(tree.content, list):
        return checked_text(tree.text, tree.at).encode()
    return b"".join(
        checked_text(it.text, it.at).encode()
        if integer(it.text) is None
        else bytes([it.byte])
        for it in tree.items
    )


def _encoding(attribute: Attribute, owner: Type) -> str:
    tree = attribute.keys.get("encoding") or owner.meta.get("encoding")
    if not tree:
        raise malformed("text needs an `encoding`", attribute.at)
    try:
        name = codecs.lookup(tree.text).name
    except (LookupError, ValueError):
        name = ""
    if name in ("", "utf-16"):  # whose order is in a mark
        raise unsupported(f"the encoding `{tree.text}`", tree.at)
    return name


def string(type: str, attribute: Attribute, owner: Type, size: Value | None) -> Part:
    """`type` is `str`, `strz`, or empty for bytes."""
    keys, at = attribute.keys, attribute.at
    encoding = _encoding(attribute, owner) if type else ""
    value = Value("str" if type else "bytes", encoding=encoding)
    fixed = known_amount(size)
    if fixed == 0:
        return Part(node("field", at, value="''" if type else "b''"), value, Reach(0))
    end = keys["terminator"].byte if "terminator" in keys else None
    if encoding.startswith("utf-16") and keys.keys() & {"terminator", "pad-right"}:
        raise unsupported("`terminator` or `pad-right` on UTF-16", at)
    end = 0 if end is None and type == "strz" else end
    if end is None and not size:
        raise malformed("this needs a `size`, `size-eos` or `terminator`", at)
    if end is not None and attribute.flag("include"):
        raise unsupported("`include: true`", keys["include"].at)
    if not size and not attribute.flag("consume", True):
        raise unsupported("`consume: false`", keys["consume"].at)
    field = node(
        "field",
        at,
        type="rstring" if type else "blob",
        size=size.text if size else None,
    )
    field.set(encoding=None if encoding in ("", "utf-8") else encoding)
    # Text of ours ends at NUL if the compiler finds its size to be a constant.
    if type and size and end is None and size.text != "rest":
        field.set(terminator="none")
    elif end is not None and not (type and fixed and end == 0):
        field.set(terminator=f"0x{end:02X}")
    if size and "pad-right" in keys and keys["pad-right"].byte != end:
        field.set(trim=_pad(keys["pad-right"], encoding, end))
    return Part(field, value, Reach(fixed))


def _pad(tree: Tree, encoding: str, end: int | None) -> str:
    if not encoding:
        raise unsupported("`pad-right` on bytes", tree.at)
    if end is not None:  # Kaitai keeps the pads before a terminator
        raise unsupported("`pad-right` beside another `terminator`", tree.at)
    try:
        pad = bytes([tree.byte]).decode(encoding)
    except (LookupError, ValueError):
        pad = ""
    if not (pad and pad.isprintable()):
        help = (
            f"if the text itself never has that byte, write `terminator: {tree.byte}`"
        )
        raise unsupported(f"`pad-right: {tree.byte}`", tree.at, help)
    return pad
