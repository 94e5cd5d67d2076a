"""What an encoder knows of its records' fields: enough to build one, and to explain a failure.

The generated packing checks values as cheaply as it can and may fail with any exception.
`explain_failure` then goes through the fields one by one.
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from typing import Any, NamedTuple

from .values import Misfit, ValueWriter

# The default of a field that has none.
REQUIRED: Any = object()


class EncodeError(ValueError):
    """A record cannot be written so that it reads back. `field` is empty if none is to blame."""

    structure = ""
    number = 0  # of the record in its stream, from 1

    def __init__(self, problem: str, field: str = "") -> None:
        super().__init__(problem, field)
        self.problem = problem
        self.field = field

    @property
    def message(self) -> str:
        """The text without the record's number."""
        names = [f"`{name}`" for name in (self.field, self.structure) if name]
        return " ".join(filter(None, (" of ".join(names), self.problem)))

    def __str__(self) -> str:
        return f"record {self.number}: {self.message}" if self.number else self.message


class SequenceError(EncodeError):
    """The record cannot come at this place in the stream, or the stream cannot end here."""


class Mistaken(Exception):
    """A structure that is tried earlier would match. It tests the byte at `offset`."""

    def __init__(self, rival: str, offset: int, by_variables: bool) -> None:
        kind = SequenceError if by_variables else EncodeError
        self.error = kind(f"would make the record read back as `{rival}`")
        self.offset = offset


class FieldForm(NamedTuple):
    name: str
    item: ValueWriter | RecordForm
    default: Any = REQUIRED
    offset: int = -1  # given where a condition of another structure may test it
    listed: bool = False
    optional: bool = False
    ignored: bool = False  # it is filled in, whatever its value
    lenient: bool = False  # the parser gives None for a bad value


class RecordForm(NamedTuple):
    cls: Any
    fields: tuple[FieldForm, ...]


class Announcement(NamedTuple):
    counted: tuple[type, ...]  # the announced records
    within: tuple[type, ...]  # what those hold
    path: tuple[int, ...]  # to the count, through nested records
    adjust: int


class Encodable(NamedTuple):
    name: str
    # Takes a record and the stream's state, or None for a record by itself.
    pack: Callable[[Any, list[Any] | None], bytes]
    form: RecordForm
    announces: Announcement | None = None


def as_tuple(value: Any) -> Any:
    if not isinstance(value, tuple):
        raise Misfit("is not a record")
    return value


def as_list(value: Any) -> Any:
    """Takes arrays too, but nothing whose items are not what a user would mean."""
    if type(value) is not list and (
        isinstance(value, str | Mapping)
        or not (isinstance(value, Sized) and hasattr(value, "__getitem__"))
    ):
        raise Misfit("is not a list")
    return value


def wrong_amount(
    field: str, amount: int, unit: str, low: int, high: int
) -> EncodeError:
    allowed = f"{low} to {high}" if low != high else low
    if amount == 1:
        unit = re.sub("^(byte|item)s", r"\1", unit)
    return EncodeError(f"has {amount} {unit}, but may have {allowed}", field)


def amount_differs(amount: int, unit: str, expression: str, wanted: int) -> str:
    result = f"gives {wanted}" if wanted >= 0 else "gives no size or count"
    return f"has {amount} {unit[:-1] if amount == 1 else unit}, but `{expression}` {result}"


def require_given(field: str, given: int, wanted: int) -> None:
    if given != wanted:
        problem = f"must be given as {wanted}: an expression needs it before it could be filled in"
        raise EncodeError(problem, field)


def wrong_size(field: str, size: int, low: int, high: int) -> EncodeError:
    return EncodeError(
        f"makes a record of {size} bytes, but {low} to {high} fit", field
    )


def wrong_units(field: str, size: int, unit: int) -> EncodeError:
    problem = f"counts units of {unit} bytes, so it cannot give {size} bytes"
    return EncodeError(problem, field)


def wrong_total(field: str, total: int) -> EncodeError:
    return EncodeError(f"cannot hold the total {total}", field)


def find_encodable(known: Mapping[type, Encodable], cls: type) -> Encodable:
    if cls not in known:
        name = getattr(cls, "__name__", cls)
        raise EncodeError(f"`{name}` is not a class of this module's structures")
    return known[cls]


def explain_failure(
    known: Mapping[type, Encodable], record: Any, cause: Exception, number: int = 0
) -> EncodeError:
    error = cause if isinstance(cause, EncodeError) else None
    try:
        name, _, form, _ = find_encodable(known, type(record))
    except EncodeError as unknown:
        unknown.number = number
        return unknown
    if isinstance(cause, Mistaken):
        error = cause.error
        error.field = _field_at(form, cause.offset)
    error = error or next(_misfits(form, record, ""), None)
    error = error or EncodeError(f"cannot be written: {cause!r}")
    error.structure, error.number = name, number
    return error


def _field_at(form: RecordForm, offset: int) -> str:
    for it in reversed(form.fields):
        if 0 <= it.offset <= offset:
            inner = (
                _field_at(it.item, offset) if isinstance(it.item, RecordForm) else ""
            )
            return f"{it.name}.{inner}" if inner else it.name
    return ""


def _misfits(form: RecordForm, record: Sequence[Any], at: str) -> Iterator[EncodeError]:
    for it, value in zip(form.fields, record):
        path = at + it.name
        if it.ignored or (it.optional and value is None):
            continue
        if not it.listed:
            yield from _item_misfits(it.item, value, path, it.lenient)
        elif errors := list(_item_misfits(as_list, value, path)):
            yield from errors
        else:
            for number, item in enumerate(value):
                yield from _item_misfits(it.item, item, f"{path}[{number}]", it.lenient)


def _item_misfits(
    item: ValueWriter | RecordForm, value: Any, path: str, lenient: bool = False
) -> Iterator[EncodeError]:
    try:
        if not isinstance(item, RecordForm):
            item(value)
        elif len(as_tuple(value)) == len(item.fields):
            yield from _misfits(item, value, f"{path}.")
        else:
            raise Misfit(f"is not a record of {len(item.fields)} fields")
    except (ArithmeticError, TypeError, ValueError) as error:
        why = error if isinstance(error, Misfit) else "has the wrong type"
        problem = f"does not fit: {_shown(value)} {why}"
        if lenient and value is None:
            problem = "is None for a bad value, whose bytes are lost: give it a value"
        yield EncodeError(problem, path)


def _shown(value: Any) -> str:
    if isinstance(value, int) and value.bit_length() > 256:
        return "the value"
    if hasattr(value, "isoformat") or hasattr(value, "adjusted"):
        return str(value)[:60]
    return reprlib.repr(value)


def build_record(form: RecordForm, values: Mapping[str, Any], at: str = "") -> Any:
    names = form.cls._fields
    for name in values:
        if name not in names:
            raise EncodeError("is not a field", f"{at}{name}")
    items = []
    for name, it in zip(names, form.fields):
        value, path = values.get(name, it.default), at + it.name
        if isinstance(it.item, RecordForm):
            if not it.listed:
                value = _built(it.item, {} if value is REQUIRED else value, path)
            elif isinstance(value, list):
                value = [
                    _built(it.item, v, f"{path}[{n}]") for n, v in enumerate(value)
                ]
        if value is REQUIRED:
            raise EncodeError("is missing", path)
        items.append(value)
    return form.cls._make(items)


def _built(form: RecordForm, value: Any, path: str) -> Any:
    return build_record(form, value, f"{path}.") if isinstance(value, dict) else value
