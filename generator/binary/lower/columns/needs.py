"""What columns need besides their own calls: marks, passes over the data, kernels and zeros."""

from __future__ import annotations

from .... import types
from ...columns import (
    Bits,
    Characters,
    Column,
    Gathered,
    Level,
    Mark,
    Notes,
    Part,
    Pass,
    Places,
    Read,
    Vector,
)
from ...expressions import Constant, Expression, FieldRef, domain, parts
from ...fields.storage import Storage
from ...fields.text import Text
from ...plan.layout import Loop
from ...plan.records import Plan, Record

_MOST_KERNELS = 24  # each takes a moment to compile; the scan computes the rest


class Needs:
    """Of all tables."""

    def __init__(self, plan: Plan) -> None:
        self.notes = {record: Notes() for record in plan.records}
        self.levels: list[Level] = []
        self.has_holes = False
        self._shapes: set[tuple[object, ...]] = set()

    def mark(
        self, record: Record, loop: Loop | None, it: Expression, is_wide: bool = False
    ) -> Mark:
        own = self.notes[record].levels
        if loop not in own:
            own[loop] = Level(len(self.levels))
            self.levels.append(own[loop])
        if it not in (marks := own[loop].marks):
            marks.append(it)
        return Mark(own[loop].number, marks.index(it), is_wide)

    def gets_kernel(self, value: Expression) -> bool:
        """Values that differ only in their fields and floats share one."""
        shape = tuple(map(_shape, parts(value)))
        if len(self._shapes) < _MOST_KERNELS:
            self._shapes.add(shape)
        return shape in self._shapes


def _shape(it: Expression) -> object:
    if isinstance(it, FieldRef):
        return FieldRef, domain(it)
    if isinstance(it, Constant) and domain(it) != "float":
        return it
    return type(it), getattr(it, "op", ""), getattr(it, "values", ())


class Passes:
    """Of one table. `column` and `field` are those that are being lowered."""

    def __init__(self, needs: Needs, smallest_record: int) -> None:
        self.column, self.field = 0, ""
        self._needs, self._smallest_record = needs, smallest_record
        self._passes: dict[Vector, Pass] = {}
        self._text_sizes: dict[Vector, int] = {}
        self._numbers: dict[Part, int] = {}  # computed fields may need one again

    def plain(
        self,
        storage: Storage,
        places: Places,
        level: Loop | None = None,
        is_optional: bool = False,
    ) -> Column:
        """The plain values, by a pass if one can give them."""
        if form := storage.bit_form:
            is_boolean = storage.domain == "bool"
            flags = types.Integer(8 if form.width <= 8 else 64, False)
            part = Part(places, Bits(flags if is_boolean else storage.type, form))
            return self._gathered(part, is_boolean)
        # Room for text is set aside for every row, so short rows must not get much.
        least = level.field.item_min_size if level else self._smallest_record
        is_sparse = is_optional and storage.size > least
        options = storage.text_form(is_sparse or bool(places.shifts))
        if options is not None and isinstance(places.size, int):
            taken = self._text_sizes.get(places.at, 0) + places.size
            if taken <= 64 + 8 * least:
                self._text_sizes[places.at] = taken
                is_recoded = isinstance(storage, Text) and storage.encoding != "utf-8"
                text = Characters(self.field, tuple(options), is_recoded)
                return self._gathered(Part(places, text))
        self._needs.has_holes |= places.has_holes  # a pass does without the zeros
        return Read(storage, places)

    def _gathered(self, part: Part, is_boolean: bool = False) -> Gathered:
        by = self._passes.setdefault(part.places.at, Pass(part.places.at))
        index = len(by.parts)
        if isinstance(part.content, Bits):
            index = self._numbers.setdefault(part, index)
        if index == len(by.parts):
            by.parts.append(part)
            by.users.append(set())
        by.users[index].add(self.column)
        return Gathered(by, index, is_boolean)
