"""Payloads of Streams' Serializer and Deserializer: a type list, then the values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any, Generic

from .composites import WireTuple, WireValues
from .scalars import WireString
from .wire import WIRE_FAULTS, WireType, find_damage, find_misfit


class DeserializeError(ValueError):
    """A payload cannot be read. `attribute` is a path, or empty for the payload itself."""

    def __init__(self, message: str, offset: int = 0, attribute: str = "") -> None:
        super().__init__(message)
        self.offset = offset
        self.attribute = attribute


class TypeListError(DeserializeError):
    """The payload's type list, `found`, is not the `expected` one."""

    expected = ""
    found = ""


class PayloadFormat(Generic[WireValues]):
    """The payloads of one class of record."""

    def __init__(self, wire: WireTuple[WireValues], type_list: str) -> None:
        self.wire = wire
        self.type_list = type_list
        self.header = WireString().pack(type_list)

    def write(self, record: Any, listed: bool) -> bytes:
        try:
            return (self.header if listed else b"\0") + self.wire.pack(record)
        except WIRE_FAULTS:
            raise find_misfit(self.wire, record) from None

    def read(self, payload: Any, allow_trailing: bool) -> WireValues:
        data = payload if type(payload) is bytes else bytes(memoryview(payload))
        start = 1 if data and not data[0] else self.skip_type_list(data)
        try:
            record: WireValues
            record, at = self.wire.unpack(data, start)
        except WIRE_FAULTS:
            raise _payload_error(self.wire, data, start) from None
        if at < len(data) and not allow_trailing:
            extra = len(data) - at
            message = f"offset {at}: {extra} trailing byte{'s' if extra > 1 else ''}"
            raise DeserializeError(f"{message} after the last attribute", at)
        return record

    def skip_type_list(self, data: bytes) -> int:
        if data.startswith(self.header):
            return len(self.header)
        found, at = _read_type_list(data)
        if found and found != self.type_list:
            raise _type_list_error(self.type_list, found)
        return at


def identify_payload(
    formats: Mapping[type, PayloadFormat[Any]], payload: Any
) -> PayloadFormat[Any]:
    """The one format that has the payload's type list."""
    data = payload if type(payload) is bytes else bytes(memoryview(payload))
    classes = [c for c, format in formats.items() if data.startswith(format.header)]
    if len(classes) != 1:
        found = _read_type_list(data)[0]
        classes = [c for c, format in formats.items() if format.type_list == found]
        if not found:
            classes = list(formats)
        if not classes:
            known = (format.type_list for format in formats.values())
            raise _type_list_error(_nearest_type_list(known, found), found)
    # An empty type list says nothing, even where a class has no attributes.
    if len(classes) > 1 or not formats[classes[0]].type_list:
        cause = "several classes have this" if data[0] else "the payload has no"
        names = ", ".join(c.__name__ for c in (classes if data[0] else formats))
        message = f"offset 0: {cause} type list; pass record_class, one of {names}"
        raise DeserializeError(message)
    return formats[classes[0]]


def _read_type_list(data: bytes) -> tuple[str, int]:
    if not data:
        raise DeserializeError("offset 0: the payload is empty")
    try:
        return WireString().unpack(data, 0)
    except WIRE_FAULTS:
        raise _payload_error(WireString(), data, 0) from None


def _payload_error(wire: WireType, data: bytes, at: int) -> DeserializeError:
    offset, attribute, cause, needed = find_damage(wire, data, at)
    if needed:
        cause = f"the payload is cut short: {cause}, found {len(data) - offset}"
    place = f"attribute {attribute!r}" if attribute else "type list"
    return DeserializeError(f"offset {offset}, {place}: {cause}", offset, attribute)


_TYPE_LIST_QUOTE = 2000  # characters of a type list that a message shows


def _type_list_entries(text: str) -> list[str]:
    entries = []
    start = depth = 0
    for at, character in enumerate(text):
        depth += (character in "<{") - (character in ">}")
        if character == "," and not depth:
            entries.append(text[start:at])
            start = at + 1
    return [*entries, text[start:]]


def _nearest_type_list(known: Iterable[str], found: str) -> str:
    entries = set(found[:_TYPE_LIST_QUOTE].split(","))
    return max(known, key=lambda text: len(entries.intersection(text.split(","))))


def _type_list_error(expected: str, found: str) -> TypeListError:
    relevant = found[: len(expected) + _TYPE_LIST_QUOTE]
    pairs = zip_longest(_type_list_entries(expected), _type_list_entries(relevant))
    number, ours, theirs = next(
        (n, a, b) for n, (a, b) in enumerate(pairs, 1) if a != b
    )

    def quoted(text: str | None) -> str:
        if text is None:
            return "nothing more"
        more = "..." if len(text) > _TYPE_LIST_QUOTE else ""
        return repr(text[:_TYPE_LIST_QUOTE]) + more

    error = TypeListError(
        f"offset 0: the type list differs at attribute {number}: "
        f"expected {quoted(ours)}, found {quoted(theirs)}\n"
        f"  expected: {quoted(expected)}\n"
        f"  found:    {quoted(found)}",
        attribute=(ours or theirs).rpartition(" ")[2],
    )
    error.expected, error.found = expected, found
    return error
