"""Decoders for the constructed types. Each accounts for every byte of its element."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from .elements import Element, children, leaves, tag_text

Decode = Callable[[bytes, Element, Counter[str]], Any]  # the counter takes notes
Tags = frozenset[int] | None  # that a type may start with; None for any


class Member(NamedTuple):
    name: str
    tags: Tags
    decode: Decode
    is_required: bool = False
    default: Any = None


class BadMember(ValueError):
    """Its message starts with the path of the member."""


def _within(name: str, error: Exception) -> BadMember:
    return BadMember(f"{name}{'.' if isinstance(error, BadMember) else ': '}{error}")


def _unexpected(element: Element, why: str = "is not expected there") -> ValueError:
    return ValueError(f"{tag_text(element[0])} at byte {element[2]} {why}")


def checked(tags: Tags, decode: Decode) -> Decode:
    def decode_checked(data: bytes, element: Element, notes: Counter[str]) -> Any:
        if tags is not None and element[0] not in tags:
            raise _unexpected(element)
        return decode(data, element, notes)

    return decode_checked


def explicit(inner: Decode) -> Decode:
    def decode(data: bytes, element: Element, notes: Counter[str]) -> Any:
        within = children(data, element)
        if len(within) != 1:
            raise _unexpected(element, f"holds {len(within)} values, not one")
        return inner(data, within[0], notes)

    return decode


def repeated(item: Decode) -> Decode:
    return lambda data, element, notes: [
        item(data, child, notes) for child in children(data, element)
    ]


def pieces(data: bytes, element: Element, tag: int) -> list[bytes]:
    """Of a string, which may be constructed of shorter ones with the universal `tag`."""
    found = leaves(data, element)
    for leaf in found if element[1] else ():
        if leaf[0] != tag << 8:
            raise _unexpected(leaf)
    return [data[leaf[3] : leaf[4]] for leaf in found]


def anything(data: bytes, element: Element, notes: Counter[str]) -> bytes:
    return data[element[2] : element[5]]


def choice(members: list[Member]) -> Decode:
    by_tag = {tag: member for member in members for tag in member.tags or ()}
    other = next((member for member in members if member.tags is None), None)

    def decode(data: bytes, element: Element, notes: Counter[str]) -> dict[str, Any]:
        if (member := by_tag.get(element[0], other)) is None:
            raise _unexpected(element, "is no alternative that the grammar has")
        try:
            return {member.name: member.decode(data, element, notes)}
        except (ValueError, OverflowError) as error:
            raise _within(member.name, error) from None

    return decode


def structure(members: list[Member], is_ordered: bool, is_extensible: bool) -> Decode:
    """A SEQUENCE or a SET. Members with tags of their own may come in any order."""
    untagged = [n for n, member in enumerate(members) if member.tags is None]
    places: dict[int, list[int]] = {}
    for number, member in enumerate(members):
        for tag in member.tags or ():
            places[tag] = sorted({*places.get(tag, untagged), number})
    required = {member.name for member in members if member.is_required}
    defaults = {m.name: m.default for m in members if m.default is not None}

    def place_behind(element: Element, values: dict[str, Any]) -> int | None:
        """For an element that no later member takes. None if it is an extension."""
        known = places.get(element[0], ())
        # An extension of a SEQUENCE may well have the universal tag of an earlier member.
        if is_extensible and not (known and (element[0] & 0xC0 or not is_ordered)):
            return None
        for number in known:
            if members[number].name not in values:
                return number
        raise _unexpected(element, "comes twice" if known else "is no member")

    def decode(data: bytes, element: Element, notes: Counter[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        last = -1
        for child in children(data, element):
            number: int | None
            for number in places.get(child[0], untagged):
                if number > last:
                    last = number
                    break
            else:
                if (number := place_behind(child, values)) is None:
                    leaves(data, child)
                    notes["extensions"] += 1
                    notes["extension_bytes"] += child[5] - child[2]
                    continue
            member = members[number]
            try:
                values[member.name] = member.decode(data, child, notes)
            except (ValueError, OverflowError) as error:
                raise _within(member.name, error) from None
        if not values.keys() >= required:
            raise ValueError(f"`{min(required - values.keys())}` is missing")
        return defaults | values if defaults else values

    return decode
