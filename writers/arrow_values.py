"""From Arrow back to our types and to Python values."""

from __future__ import annotations

from decimal import Decimal
from itertools import islice, pairwise
from typing import Any

import pyarrow as pa

from ..generator import types
from ..runtime.times import from_nanoseconds


def record_type(schema: pa.Schema, known: types.Tuple | None) -> types.Tuple:
    """`known` tells what Arrow cannot, for the columns that still have their first type."""
    exact = {member.name: member.type for member in known.members} if known else {}
    members = []
    for field in schema:
        type = exact.get(field.name)
        if type is None or type.arrow(pa) != field.type:
            type = _type_of(field.type)
        members.append(types.Member(field.name, type))
    return types.Tuple(tuple(members))


def _type_of(arrow: pa.DataType) -> types.Type:
    """The type that holds every value. Any that we lack, such as a date, becomes text."""
    of = pa.types
    if of.is_dictionary(arrow):
        return _type_of(arrow.value_type)
    if of.is_boolean(arrow):
        return types.Boolean()
    if of.is_integer(arrow):
        return types.Integer(arrow.bit_width, of.is_signed_integer(arrow))
    if of.is_floating(arrow):
        return types.Float(max(arrow.bit_width, 32))
    if of.is_decimal(arrow):
        return types.FixedDecimal(arrow.precision, arrow.scale)
    if of.is_timestamp(arrow):
        return types.Time("ns" if arrow.unit == "ns" else "us")
    if arrow == pa.time64("us"):
        return types.TimeOfDay()
    if arrow in (pa.binary(), pa.large_binary()) or of.is_fixed_size_binary(arrow):
        return types.Blob()
    if of.is_map(arrow):
        return types.Map(_type_of(arrow.key_type), _type_of(arrow.item_type))
    if of.is_struct(arrow):
        return record_type(arrow, None)
    if of.is_nested(arrow):
        return types.List(_type_of(arrow.value_type))
    return types.String()


def as_type(array: pa.Array, type: types.Type) -> pa.Array:
    wanted = type.arrow(pa)
    return array if array.type == wanted else array.cast(wanted)


def as_tuple(type: types.Complex) -> types.Tuple:
    part = types.Float(type.bits)
    return types.Tuple((types.Member("real", part), types.Member("imag", part)))


def python_values(array: pa.Array, type: types.Type) -> list[Any]:
    """What the row parser gives for these values, with plain tuples for records."""
    type = types.required(type)
    values = _converted(as_type(array, type), type)
    if not array.null_count:
        return values
    return [v if ok else None for v, ok in zip(values, array.is_valid().to_pylist())]


def _converted(array: pa.Array, type: types.Type) -> list[Any]:
    """Leaves it open what stands in the place of a null."""
    if isinstance(type, types.Tuple):
        columns = map(python_values, array.flatten(), type.parts)
        return list(zip(*columns)) if type.parts else [()] * len(array)
    if isinstance(type, types.Complex):
        pairs = _converted(array, as_tuple(type))
        return [None if None in pair else complex(*pair) for pair in pairs]
    if isinstance(type, types.List | types.Set | types.Map):
        return _collections(array, type)
    if isinstance(type, types.Time):
        step = 1 if type.unit == "ns" else 1000
        ticks = array.view(pa.int64()).to_pylist()
        return [from_nanoseconds((tick or 0) * step) for tick in ticks]
    values: list[Any] = array.to_pylist()
    if isinstance(type, types.WideInteger):
        return [int(value or 0) for value in values]
    if isinstance(type, types.FloatingDecimal):
        return [Decimal(value or 0) for value in values]
    return values


def _collections(
    array: pa.Array, type: types.List | types.Set | types.Map
) -> list[Any]:
    offsets = array.offsets.to_pylist()
    flat = array.values[offsets[0] : offsets[-1]]
    collect: Any = list
    if isinstance(type, types.Map):
        items: Any = zip(*map(python_values, flat.flatten(), type.parts))
        collect = dict if types.hashable(type.key) else list
    else:
        items = iter(python_values(flat, type.item))
        if isinstance(type, types.Set) and types.hashable(type.item):
            collect = set
    return [collect(islice(items, b - a)) for a, b in pairwise(offsets)]
