"""Conditions as unions of boxes, to prove that one never holds or that others cover it.

A box says for some operands which bands their value may lie in, as the bits of an integer.
Operands that overlap in the data are taken for independent, and work is capped. Both can only
hide a finding, never invent one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

from ...frozen import frozen
from ..conditions import Compare, Condition, operands, terms_of
from ..expressions import Constant, Formula, full_path
from ..fields.endings import Terminated
from ..fields.integers import Bits, Bool, Int
from ..fields.storage import Pins, Storage, Value
from ..fields.text import Blob, Text
from ..model import Operand, Variable
from ..plan.evidence import holds
from ..plan.layout import Layout, Path

Box = dict[Hashable, int]
_MOST_BOXES = 64
_FEW_BANDS = 32
_BYTE = (1 << 256) - 1


class TooHard(Exception):
    pass


@frozen
class Context:
    """Where a condition's fields are."""

    layout: Layout | None = None
    within: Path = ()

    def place(self, operand: Operand) -> tuple[Hashable, Storage]:
        if isinstance(operand, Variable):
            return operand.name, operand.codec.storage
        assert self.layout
        slot = self.layout.front.slots[full_path(operand, self.within)]
        skipped, storage = slot.codec.storage.narrowed()
        return (slot.anchor, slot.offset + skipped), storage

    def places(self, formula: Formula) -> Hashable:
        return tuple(map(self.place, operands(formula)))


def comparisons(condition: Condition | None) -> Iterator[Compare]:
    return (it for it in terms_of(condition) if isinstance(it, Compare))


class _Scale:
    """Band 2n + 1 is the nth literal, with the gaps between. The last is NaN or a bad digit."""

    def __init__(self, literals: Iterable[Value]) -> None:
        self.literals: list[Any] = sorted(set(literals))
        self.band = {value: 2 * n + 1 for n, value in enumerate(self.literals)}
        self.unordered = 2 << 2 * len(self.literals)

    def only(self, values: Iterable[Value]) -> int:
        return sum({1 << self.band[value] for value in values})

    def possible(self, storage: Storage, mask: int | None, sized: bool) -> int:
        bands = self.unordered - 1
        if storage.domain == "bool":
            return self.only((False, True))
        if storage.checked or storage.domain == "float":
            bands |= self.unordered
        if storage.domain == "int":
            top = storage.range.stop if mask is None else mask + 1
            edges = [storage.range.start - 1, *self.literals, top]
            for gap, (low, high) in enumerate(pairwise(edges)):
                if high - low < 2 or low + 1 >= top:
                    bands &= ~(1 << 2 * gap)
        absent = (v for v in self.literals if sized and not can_be(v, storage, mask))
        return bands & ~self.only(absent)

    def matching(self, comparison: Compare) -> int:
        op, values = comparison.op, comparison.values
        if op in ("==", "in"):
            return self.only(values)
        band, ordered = 1 << self.band[values[0]], self.unordered - 1
        if op == "between":
            return (2 << self.band[values[1]]) - 1 & -band
        if op == "!=":
            nan = comparison.operand.codec.storage.domain == "float"
            return ordered & ~band | (self.unordered if nan else 0)
        below = band - 1 if op in ("<", ">=") else 2 * band - 1
        return below if "<" in op else ordered & ~below


def can_be(value: Value, storage: Storage, mask: int | None) -> bool:
    """Whether a field can have this stored value."""
    if isinstance(value, bytes) and isinstance(storage, Terminated):
        fits = not storage.size or len(value) <= storage.size
        return fits and storage.read(value) == value
    if isinstance(value, bytes) and isinstance(storage, Text):
        return len(value) <= storage.size and storage.read(value) == value
    if isinstance(value, bytes):
        return len(value) == storage.size
    return mask is None or not int(value) & ~mask


@lru_cache(1024)
def _matching_bytes(comparison: Compare, storage: Storage) -> int:
    values = _byte_values(storage)
    return sum(1 << byte for byte, it in enumerate(values) if holds(comparison, it))


@lru_cache(64)
def _byte_values(storage: Storage) -> list[Value]:
    return [storage.read(bytes([byte])) for byte in range(256)]


def _is_byte(operand: Operand, storage: Storage) -> bool:
    """Fields of one byte are compared as that byte, whatever their types."""
    simple = isinstance(storage, Int | Bits | Bool | Text | Blob)
    return simple and storage.size == 1 and not isinstance(operand, Variable)


class Space:
    """The operands of some conditions. `settings` has the only values of some variables."""

    def __init__(
        self,
        conditions: Iterable[tuple[Condition | None, Context]],
        settings: Mapping[str, Sequence[Value]],
    ) -> None:
        literals: dict[Any, list[Value]] = defaultdict(list)
        for condition, context in conditions:
            for it in comparisons(condition):
                place, storage = context.place(it.operand)
                if not (it.other or _is_byte(it.operand, storage)):
                    literals[place, storage, it.mask] += it.values
        self._scales: dict[Hashable, _Scale] = {}
        self._possible: dict[Hashable, int] = defaultdict(lambda: _BYTE)
        for key, values in literals.items():
            place, storage, mask = key
            known = [
                v if mask is None else int(v) & mask for v in settings.get(place, ())
            ]
            truths = [False, True] if storage.domain == "bool" else []
            scale = self._scales[key] = _Scale([*values, *known, *truths])
            sized = not isinstance(place, str) or mask is not None
            self._possible[key] = scale.only(known) or scale.possible(
                storage, mask, sized
            )

    def boxes(
        self, condition: Condition | None, context: Context, wanted: bool = True
    ) -> list[Box]:
        """Where the condition has the `wanted` result. Raises TooHard."""
        if condition is None:
            return [{}] if wanted else []
        if isinstance(condition, Compare):
            key, bands = self._bands(condition, context)
            bands = self._possible[key] & (bands if wanted else ~bands)
            return [{key: bands}] if bands else []
        if isinstance(condition, Formula):
            if isinstance(known := condition.expression, Constant):
                return [{}] if known.value == wanted else []
            fact = condition.inside(context.within), context.places(condition)
            return [{fact: 1 if wanted else _BYTE - 1}]  # of its own, true in one band
        if condition.op == "not":
            return self.boxes(condition.terms[0], context, not wanted)
        every = (condition.op == "and") == wanted
        result: list[Box] = [{}] if every else []
        for term in condition.terms:
            boxes = self.boxes(term, context, wanted)
            result = meet(result, boxes) if every else _joined(result, boxes)
            if len(result) > _MOST_BOXES:
                raise TooHard
        return result

    def _bands(self, comparison: Compare, context: Context) -> tuple[Hashable, int]:
        place, storage = context.place(comparison.operand)
        if comparison.other:  # a fact of its own, true in one band
            return (place, storage, comparison.op, context.place(comparison.other)), 1
        if _is_byte(comparison.operand, storage):
            return place, _matching_bytes(comparison, storage)
        key = (place, storage, comparison.mask)
        return key, self._scales[key].matching(comparison)

    def without(self, box: Box, cover: Box) -> list[Box]:
        if any(not box.get(key, bands) & bands for key, bands in cover.items()):
            return [box]
        pieces, inside = [], dict(box)
        for key, bands in cover.items():
            own = inside.get(key, self._possible[key])
            if own & ~bands:
                pieces.append({**inside, key: own & ~bands})
            inside[key] = own & bands
        return pieces


def pinned(pins: Pins) -> Box:
    return {(0, at): sum(1 << byte for byte in allowed) for at, allowed in pins.items()}


def meet(these: Sequence[Box], those: Sequence[Box]) -> list[Box]:
    boxes = (
        one | {key: bands & one.get(key, bands) for key, bands in other.items()}
        for one in these
        for other in those
    )
    return [box for box in boxes if all(box.values())]


def _joined(these: list[Box], those: list[Box]) -> list[Box]:
    """A list of alternatives for one operand stays one box."""
    if these and len(those) == len(those[:1] and those[0]) == 1:
        ((key, bands),) = those[0].items()
        if these[-1].keys() == {key}:
            return [*these[:-1], {key: these[-1][key] | bands}]
    return these + those


def _bits(number: int) -> Iterator[int]:
    while number:
        yield (lowest := number & -number).bit_length() - 1
        number ^= lowest


class Covers:
    """The boxes of earlier structures, indexed by band so that few need be looked at."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._boxes: list[tuple[Box, int]] = []
        self._narrow: dict[Hashable, int] = defaultdict(int)  # sets of boxes
        self._by_band: dict[Hashable, dict[int, int]] = defaultdict(dict)

    def add(self, boxes: Sequence[Box], owner: int) -> None:
        for box in boxes:
            member = 1 << len(self._boxes)
            self._boxes.append((box, owner))
            for key, bands in box.items():
                if bands.bit_count() <= _FEW_BANDS:
                    self._narrow[key] |= member
                    index = self._by_band[key]
                    for band in _bits(bands):
                        index[band] = index.get(band, 0) | member

    def owners(self, boxes: Sequence[Box]) -> list[int]:
        """Those whose boxes together cover these; none if that is not proven."""
        owners: set[int] = set()
        for box in boxes:
            if not (found := self._cover(box)):
                return []
            owners.update(found)
        return sorted(owners)

    def near(self, boxes: Sequence[Box]) -> list[int]:
        """Those whose boxes may overlap these."""
        indexes = (index for box in boxes for index in _bits(self._near(box)))
        return sorted({self._boxes[index][1] for index in indexes})

    def _near(self, box: Box) -> int:
        near = (1 << len(self._boxes)) - 1
        for key, bands in box.items():
            if bands.bit_count() <= _FEW_BANDS and key in self._narrow:
                sharing = ~self._narrow[key]
                for band in _bits(bands):
                    sharing |= self._by_band[key].get(band, 0)
                near &= sharing
        return near

    def _cover(self, box: Box) -> list[int]:
        left, owners = [box], []
        for index in islice(_bits(self._near(box)), _FEW_BANDS):
            cover, owner = self._boxes[index]
            if not self._space.without(box, cover):
                return [owner]
            if len(left) <= _FEW_BANDS:
                rest = [
                    it for piece in left for it in self._space.without(piece, cover)
                ]
                owners += [owner] if rest != left else []
                left = rest
        return [] if left else owners
