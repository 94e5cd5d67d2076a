"""Column types as the configuration spells them, and conversions that change no value."""

from __future__ import annotations

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

_of = pa.types
_SPL_NAMES = {"rstring": "string", "ustring": "string", "blob": "binary"}
_DECIMAL = re.compile(r"decimal(128|256)? *\( *(\d{1,2}) *, *(\d{1,2}) *\)")
_ZONED = re.compile(r"timestamp\[ *(s|ms|us|ns) *, *(?:tz *= *)?([^\]]+?) *\]")
_NESTED = re.compile(r"(optional|list|struct|map) *<(.*)>", re.DOTALL)
_DEEPEST = 64


def parse_type(text: str) -> pa.DataType:
    """Raises ValueError."""
    text = text.strip()
    if match := _DECIMAL.fullmatch(text.lower()):
        is_wide = match[1] == "256" or int(match[2]) > 38
        return (pa.decimal256 if is_wide else pa.decimal128)(
            *map(int, match.groups()[1:])
        )
    if match := _ZONED.fullmatch(text):
        return pa.timestamp(match[1], match[2])
    if match := _NESTED.fullmatch(text):
        kind, items = match[1], _items(match[2])
        if kind == "struct":
            members = (item.partition(":") for item in items)
            return pa.struct([(n.strip(), parse_type(type)) for n, _, type in members])
        types = list(map(parse_type, items))
        if len(types) == (2 if kind == "map" else 1):
            if kind == "optional":
                return types[0]
            return pa.map_(*types) if kind == "map" else pa.list_(*types)
    if text.lower() == "timestamp":
        return pa.timestamp("ns", "UTC")
    with suppress(ValueError):
        return pa.type_for_alias(_SPL_NAMES.get(text.lower(), text))
    raise ValueError(
        f'expected a type such as "int64", "float64", "string" or "decimal(12, 2)", not {text!r}'
    )


def _items(text: str) -> list[str]:
    """Split at the commas outside of brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "<[(") - (character in ">])")
        if depth > _DEEPEST:
            raise ValueError(f"a type may be nested {_DEEPEST} deep")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return items


def type_text(type: pa.DataType) -> str:
    """For `parse_type`. Where only nulls were seen, it guesses at text."""
    if _of.is_struct(type):
        return f"struct<{', '.join(f'{f.name}: {type_text(f.type)}' for f in type)}>"
    if _of.is_map(type):
        return f"map<{type_text(type.key_type)}, {type_text(type.item_type)}>"
    if _is_list(type):
        return f"list<{type_text(type.value_type)}>"
    if _of.is_dictionary(type):
        return type_text(type.value_type)
    if _of.is_floating(type):
        return f"float{type.bit_width}"
    if _of.is_fixed_size_binary(type):
        return "binary"
    return "string" if _of.is_null(type) else str(type).replace("128(", "(")


def is_open(type: pa.DataType) -> bool:
    """Whether some part of it has held nothing but nulls, and so has no type yet."""
    parts = (type.field(number).type for number in range(type.num_fields))
    return _of.is_null(type) or any(map(is_open, parts))


def exactly(array: pa.Array, type: pa.DataType) -> pa.Array | None:
    """The same values in another type, or None if one of them would change."""
    if array.type == type:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), type)
    if _of.is_dictionary(array.type):
        return exactly(array.dictionary_decode(), type)
    with suppress(pa.ArrowException):
        if _of.is_struct(array.type) and _of.is_struct(type):
            return _struct_exactly(array, type)
        if _is_list(array.type) and _is_list(type):
            if (items := exactly(array.flatten(), type.value_type)) is None:
                return None
            array = pa.concat_arrays([array.cast(pa.list_(array.type.value_type))])
            lists = pa.ListArray.from_arrays(array.offsets, items, mask=array.is_null())
            return lists.cast(type)
        if _kind(array.type) == _kind(type):
            converted = _cast(array, type)
            back = _cast(converted, array.type)
            if back.equals(array) or _equal_floats(back, array):
                return converted
    return None


def _cast(array: pa.Array, type: pa.DataType) -> pa.Array:
    """Through text, 1.2 is the decimal 1.2, and a small int64 fits a small decimal."""
    if _of.is_decimal(array.type) != _of.is_decimal(type) and not _of.is_integer(type):
        array = array.cast(pa.string())
    return array.cast(type)


def _equal_floats(one: pa.Array, other: pa.Array) -> bool:
    """NaN is no change."""
    if not _of.is_floating(one.type):
        return False
    return bool(pc.all(pc.or_(pc.equal(one, other), pc.is_nan(other))).as_py())


def _struct_exactly(array: pa.Array, type: pa.DataType) -> pa.Array | None:
    given = dict(zip((field.name for field in array.type), array.flatten()))
    members = [exactly(given.pop(f.name, pa.nulls(len(array))), f.type) for f in type]
    if given or any(member is None for member in members):
        return None
    return pa.StructArray.from_arrays(members, fields=list(type), mask=array.is_null())


def _is_list(type: pa.DataType) -> bool:
    return bool(
        _of.is_list(type) or _of.is_large_list(type) or _of.is_fixed_size_list(type)
    )


def _kind(type: pa.DataType) -> str:
    """Values keep their meaning only within one kind: "3" is no 3, and 3 is no time."""
    if _of.is_dictionary(type):
        return _kind(type.value_type)
    if _of.is_integer(type) or _of.is_floating(type) or _of.is_decimal(type):
        return "number"
    if _of.is_timestamp(type):
        return "instant" if type.tz else "local time"
    name = re.split(r"[^a-z_]", str(type))[0]
    return name.removeprefix("large_").removeprefix("fixed_size_").removesuffix("_view")
