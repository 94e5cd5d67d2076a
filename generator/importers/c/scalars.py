"""The field types of C's numbers, enums and pointers."""

from __future__ import annotations

import re

from clang.cindex import Cursor, CursorKind, Type, TypeKind

from ...diagnostics import Location
from ..source import unsupported
from ..writer import Node, node
from .header import Header, is_a

_SIGNED = (
    *(TypeKind.CHAR_S, TypeKind.SCHAR, TypeKind.SHORT, TypeKind.INT),
    *(TypeKind.LONG, TypeKind.LONGLONG, TypeKind.INT128),
)
_UNSIGNED = (
    *(TypeKind.CHAR_U, TypeKind.UCHAR, TypeKind.USHORT, TypeKind.UINT),
    *(TypeKind.ULONG, TypeKind.ULONGLONG, TypeKind.UINT128, TypeKind.POINTER),
)
_FLOATS = (TypeKind.HALF, TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.LONGDOUBLE)
_BARE_ARM = re.compile(r"(arm|thumb)(?!.*(linux|bsd)).*-eabi(hf)?")


def scalar(header: Header, type: Type, at: Location, bits: int | None = None) -> Node:
    size = type.get_size()
    if is_a(type, TypeKind.ENUM):
        return _enum(header, type.get_declaration(), at, bits)
    if bits and bits > 64:
        raise unsupported("a bit field of more than 64 bits", at)
    width = min(8 * size, 64) if bits else 8 * size
    if is_a(type, TypeKind.BOOL) and size == 1:
        name = "boolean"
    elif is_a(type, *_SIGNED):
        name = f"int{width}"
    elif is_a(type, *_UNSIGNED):
        name = f"uint{width}"
    elif size <= 8 and (is_a(type, *_FLOATS) or type.spelling.endswith("_Float16")):
        name = f"float{width}"
    else:
        help = f"declare it as `unsigned char[{size}]`, with its alignment, to keep the bytes"
        raise unsupported(f"the type `{type.spelling}`", at, help)
    return node("field", at, type=name, bits=bits)


def _enum(header: Header, enum: Cursor, at: Location, bits: int | None) -> Node:
    header.check_name(enum)
    stored = enum.enum_type.get_canonical()
    field = scalar(header, stored, at, bits)
    size, is_signed = stored.get_size(), is_a(stored, *_SIGNED)
    members: dict[int, Cursor] = {}
    for it in enum.get_children():
        if is_a(it, CursorKind.ENUM_CONSTANT_DECL):
            # The bindings miss the sign of a type that is a typedef.
            value = it.enum_value if is_signed else it.enum_value % (1 << 8 * size)
            members.setdefault(value, it)  # later names are aliases
    if (
        _BARE_ARM.fullmatch(header.options.target or "")
        and header.options.enums is None
        and size == 4
        and all(abs(value) < 1 << 16 for value in members)
    ):
        help = "say `--enums short` for gcc's default, or `--enums int` for clang's"
        raise unsupported("an enum whose size depends on the compiler", at, help)
    width = bits or 8 * size
    least = -(1 << width - 1) if is_signed else 0
    field.children += [
        node("enum", header.at(it), value=value, name=it.spelling)
        for value, it in members.items()
        if least <= value < least + (1 << width)
    ]
    return field
