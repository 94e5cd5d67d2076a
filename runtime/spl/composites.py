"""The binary encoding of tuples, optional values, lists, sets and maps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, Generic, TypeVar

from .wire import (
    WireShortfall,
    WireType,
    count_width,
    pack_size,
    unpack_size,
    unpack_unsigned,
)

WireValues = TypeVar("WireValues")


class WireTuple(WireType, Generic[WireValues]):
    """Two generated functions do the work. `members` are for finding a fault.

    `names` are the record's attributes, where the members are a selection of them.
    """

    def __init__(
        self,
        pack: Callable[[Any], bytes],
        unpack: Callable[[bytes, int], tuple[WireValues, int]],
        members: dict[str, WireType],
        names: Sequence[str] = (),
    ) -> None:
        self.pack = pack  # type: ignore[assignment]
        self.unpack = unpack  # type: ignore[assignment]
        self._members = members
        self._names = names or list(members)
        self.least = sum(member.least for member in members.values())
        self.expects = f"a tuple of {len(self._names)} values"

    def blank(self) -> bytes:
        return b"".join(member.blank() for member in self._members.values())

    def parts_of(self, value: Any) -> Iterable[tuple[str, WireType, Any]]:
        if isinstance(value, tuple):
            by_name = dict(zip(self._names, value, strict=True))
            for name, member in self._members.items():
                yield f".{name}", member, by_name[name]

    def parts_at(
        self, data: bytes, at: int
    ) -> tuple[int, Iterable[tuple[str, WireType]]]:
        return at, ((f".{name}", member) for name, member in self._members.items())


class WireOptional(WireType):
    def __init__(self, item: WireType) -> None:
        self._item = item

    def pack(self, value: Any) -> bytes:
        return b"\0" if value is None else b"\1" + self._item.pack(value)

    def unpack(self, data: bytes, at: int) -> tuple[Any, int]:
        if at >= len(data):
            raise WireShortfall(at + 1)
        return self._item.unpack(data, at + 1) if data[at] else (None, at + 1)

    def parts_of(self, value: Any) -> Iterable[tuple[str, WireType, Any]]:
        return [("", self._item, value)]

    def parts_at(
        self, data: bytes, at: int
    ) -> tuple[int, Iterable[tuple[str, WireType]]]:
        return at + 1, [("", self._item)] if at < len(data) else []


class WireList(WireType):
    _KIND = "a list"
    _FLAGGED = False  # whether a flag for each slot follows a bounded value's slots

    def __init__(self, item: WireType, bound: int | None = None) -> None:
        self._item = item
        self._bound = bound
        # Items that take no bytes get a limit, as the payload's length sets them none.
        self._limit = bound or (0xFFFFFFFF if item.least else 0xFFFF)
        self.expects = self._KIND
        if self._limit < 0xFFFFFFFF:
            self.expects += f" of at most {self._limit} items"
        if bound:
            self.least = count_width(bound) + bound * (item.least + self._FLAGGED)

    def pack(self, value: Any) -> bytes:
        items = self._items(value)
        return self._frame(len(items), self._item.pack_many(items))

    def unpack(self, data: bytes, at: int) -> tuple[Any, int]:
        count, at = self._count(data, at)
        items, at = self._item.unpack_many(data, at, self._bound or count)
        if not self._bound:
            return items, at
        if not self._FLAGGED:
            return items[:count], at
        stop = at + self._bound
        if stop > len(data):
            raise WireShortfall(stop)
        return list(compress(items, data[at:stop])), stop

    def blank(self) -> bytes:
        return self._frame(0, b"")

    def parts_of(self, value: Any) -> Iterable[tuple[str, WireType, Any]]:
        return ((f"[{i}]", self._item, v) for i, v in enumerate(self._items(value)))

    def parts_at(
        self, data: bytes, at: int
    ) -> tuple[int, Iterable[tuple[str, WireType]]]:
        count, at = self._count(data, at)
        return at, ((f"[{i}]", self._item) for i in range(self._bound or count))

    def _items(self, value: Any) -> Any:
        # A str or dict would pass for its characters or keys, and an iterator runs out.
        if isinstance(value, (str, dict)) or not hasattr(value, "__len__"):
            raise TypeError
        return value

    def _frame(self, count: int, items: bytes) -> bytes:
        if count > self._limit:
            raise ValueError
        if not self._bound:
            return pack_size(count) + items
        free = self._bound - count
        head = count.to_bytes(count_width(self._bound), "big")
        filler = self._item.blank() * free if free else b""
        flags = b"\1" * count + bytes(free) if self._FLAGGED else b""
        return b"".join((head, items, filler, flags))

    def _count(self, data: bytes, at: int) -> tuple[int, int]:
        """The used items and where they start, once it is clear that they can be there."""
        if self._bound:
            count, start = unpack_unsigned(data, at, count_width(self._bound))
            stop = at + self.least
        else:
            count, start = unpack_size(data, at)
            stop = start + count * self._item.least
        if count > self._limit:
            raise ValueError(f"the count {count} is above the bound {self._limit}")
        if stop > len(data):
            raise WireShortfall(stop, f"a value of {self._bound or count} items")
        return count, start


class WireSet(WireList):
    """Reads a `set`, or a list of distinct items where Python cannot hash them."""

    _KIND = "a set"
    _FLAGGED = True

    def __init__(
        self, item: WireType, bound: int | None = None, *, hashable: bool = True
    ) -> None:
        super().__init__(item, bound)
        self._hashable = hashable

    def pack(self, value: Any) -> bytes:
        items = sorted(set(map(self._item.pack, self._items(value))))
        return self._frame(len(items), b"".join(items))

    def unpack(self, data: bytes, at: int) -> tuple[Any, int]:
        items, at = super().unpack(data, at)
        if self._hashable:
            return set(items), at
        return list({self._item.pack(item): item for item in items}.values()), at


def _wire_pair(key: WireType, value: WireType) -> WireTuple[tuple[Any, Any]]:
    def pack(pair: tuple[Any, Any]) -> bytes:
        first, second = pair
        return key.pack(first) + value.pack(second)

    def unpack(data: bytes, at: int) -> tuple[tuple[Any, Any], int]:
        first, at = key.unpack(data, at)
        second, at = value.unpack(data, at)
        return (first, second), at

    return WireTuple(pack, unpack, {"key": key, "value": value})


class WireMap(WireList):
    """Reads a `dict`, or a list of pairs where Python cannot hash the keys."""

    _KIND = "a map (with keys that differ once encoded)"
    _FLAGGED = True

    def __init__(
        self,
        key: WireType,
        value: WireType,
        bound: int | None = None,
        *,
        hashable: bool = True,
    ) -> None:
        super().__init__(_wire_pair(key, value), bound)
        self._key = key
        self._value = value
        self._hashable = hashable

    def pack(self, value: Any) -> bytes:
        pairs = self._items(value)
        pack_key, pack_value = self._key.pack, self._value.pack
        entries = {pack_key(k): pack_value(v) for k, v in pairs}
        if len(entries) < len(pairs):
            raise ValueError  # a reader would keep only one of them
        return self._frame(len(entries), b"".join([k + v for k, v in entries.items()]))

    def unpack(self, data: bytes, at: int) -> tuple[Any, int]:
        pairs, at = super().unpack(data, at)
        firsts: dict[Any, Any] = {}
        if self._hashable:
            for key, value in pairs:
                firsts.setdefault(key, value)
            return firsts, at
        for pair in pairs:
            firsts.setdefault(self._key.pack(pair[0]), pair)
        return list(firsts.values()), at

    def _items(self, value: Any) -> Any:
        return value.items() if self._hashable else super()._items(value)
