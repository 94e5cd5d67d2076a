"""Column types as the configuration spells them, and conversions that change no value."""

from __future__ import annotations

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Vector, to_arrow, to_numpy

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
    if _has_items(type):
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
        if _of.is_struct(array.type) and _of.is_map(type):
            return _dicts_exactly(array, type)
        if _has_items(array.type) and _has_items(type):
            return _lists_exactly(array, type)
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


def _part(values: pa.Array, field: pa.Field, absent: int = 0) -> pa.Array | None:
    """Of a nested value. `absent` of the nulls are those of that value as a whole."""
    is_lacking = values.null_count > absent and not field.nullable
    return None if is_lacking else exactly(values, field.type)


def _struct_exactly(array: pa.Array, type: pa.DataType) -> pa.Array | None:
    given = dict(zip((field.name for field in array.type), array.flatten()))
    members = [
        _part(given.pop(field.name, pa.nulls(len(array))), field, array.null_count)
        for field in type
    ]
    if given or any(member is None for member in members):
        return None
    return pa.StructArray.from_arrays(members, fields=list(type), mask=array.is_null())


def _lists_exactly(array: pa.Array, type: pa.DataType) -> pa.Array | None:
    """A map is a list of structs, each with a `key` and a `value`."""
    if _of.is_map(array.type):
        pair = pa.struct({"key": array.type.key_type, "value": array.type.item_type})
        array = array.cast(pa.list_(pair))
    if (items := _part(array.flatten(), type.field(0))) is None:
        return None
    # A null may cover items, which `flatten` leaves out: the offsets do not carry over.
    lengths = to_numpy(array.value_lengths().cast(pa.int64()), np.int64)
    return _lists(items, lengths * _present(array), array, type)


def _dicts_exactly(array: pa.Array, type: pa.DataType) -> pa.Array | None:
    """Python's dicts come as a struct, with nulls for the keys that one of them lacks."""
    members = [exactly(member, type.item_type) for member in array.flatten()]
    names = exactly(pa.array([field.name for field in array.type]), type.key_type)
    if names is None or any(member is None for member in members):
        return None
    values = pa.concat_arrays([pa.nulls(0, type.item_type), *members])
    present = _present(values).reshape(len(members), len(array)).T
    rows, keys = np.nonzero(present)
    pairs = names.take(to_arrow(keys)), values.take(to_arrow(keys * len(array) + rows))
    items = pa.StructArray.from_arrays(pairs, fields=list(type.field(0).type))
    return _lists(items, present.sum(axis=1), array, type)


def _lists(
    items: pa.Array, lengths: Vector, like: pa.Array, type: pa.DataType
) -> pa.Array:
    """They are null where `like` is."""
    offsets = to_arrow(np.r_[0, lengths.cumsum()]).cast(pa.int32())
    buffers = [to_arrow(_present(like)).buffers()[1], offsets.buffers()[1]]
    plain = type if _of.is_map(type) else pa.list_(type.field(0))
    lists = pa.Array.from_buffers(plain, len(like), buffers, children=[items])
    return lists if plain == type else lists.cast(type)


def _present(array: pa.Array) -> Vector:
    return to_numpy(array.is_valid(), np.bool_)


def _has_items(type: pa.DataType) -> bool:
    """Whether it is a map or any kind of list."""
    return type.num_fields == 1 and not (_of.is_struct(type) or _of.is_union(type))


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
