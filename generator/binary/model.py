"""A structure document once it is checked: names resolved, literals read, bases folded in.

Extents and lengths keep their spelling, and each gives its `expression`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property
from typing import ClassVar

from .. import types
from ..frozen import frozen
from .conditions import Condition, all_of, conjuncts
from .expressions import (
    Amount,
    Constant,
    Expression,
    Formula,
    Placed,
    add,
    times,
)
from .expressions import FieldRef as FieldRef  # noqa: PLC0414
from .expressions import Operand as Operand  # noqa: PLC0414
from .expressions import Variable as Variable  # noqa: PLC0414
from .expressions.formula import TRUE, every, within
from .fields.bit_lists import BitItem
from .fields.checksums import Checksum as Checksum  # noqa: PLC0414
from .fields.codec import Codec
from .fields.digits import Digits
from .fields.integers import Bool
from .fields.storage import Value

DEFAULT_MAX_RECORD = 16 << 20
AFTER_HEADER = "capture.after_header"  # the stream of the records in a header's payload


@frozen
class Extent:
    """A size or count: in a field, or computed, or fixed (`min == max`), or the rest of the record."""

    min: int
    max: int
    source: FieldRef | None = None
    adjust: int = 0
    rest: bool = False
    formula: Formula | None = None
    in_bytes: bool = False  # it is a list's count, but the above is said of its size
    # Or it shows as the field is read:
    measured: bool = False  # by the field's type
    until: Condition | None = None  # which the last item meets
    align: int = 0  # up to a multiple of this from the structure's start

    @property
    def open(self) -> bool:
        """Whether it depends on where the field stands, or on its own bytes."""
        return bool(self.rest or self.measured or self.until or self.align)

    @property
    def fixed(self) -> bool:
        return not (self.source or self.formula or self.open)

    @property
    def expression(self) -> Expression | None:
        """None if it is open."""
        if self.formula:
            return self.formula.expression
        if self.source:
            return add(Amount(self.source), self.adjust)
        return None if self.open else Constant(self.min)


@frozen
class Nested:
    name: str
    fields: tuple[Field, ...]
    length: Length | None = field(default=None, kw_only=True)
    omits_zeros: bool = field(default=False, kw_only=True)  # its size may cut them off


@frozen
class Union(Nested):
    """The cases of a switch, or the views of an overlay. Each has a condition, and names fields
    as the union's neighbours do."""

    selector: Formula | None = None  # of a switch
    is_partial: bool = False  # its last case stands for the values that have none
    shared: types.Type | None = None  # its type, unless it is a record of its cases
    room: int = 0  # its size, if that is fixed
    ALWAYS: ClassVar[Formula] = Formula(TRUE, Codec(Bool(1)), text="True")

    @property
    def is_overlay(self) -> bool:
        return self.selector is None

    @cached_property
    def bare(self) -> list[Field]:
        """The cases as they are once they are chosen."""
        cases = self.fields[:-1] if self.is_partial else self.fields
        return [replace(it, condition=None) for it in cases]


def case_path(union: tuple[str, ...], name: str) -> tuple[str, ...]:
    """No longer than the union's own, so that names in both mean the same."""
    return *union[:-1], f"{union[-1]}.{name}"


@frozen
class Field(Placed):
    name: str  # empty for filler
    item: Codec | Nested
    size: Extent | None = None  # where the item's size varies
    count: Extent | None = None  # of a list
    condition: Condition | None = None
    checksum: Checksum | None = None
    value: Formula | None = None  # of a computed field, which takes no bytes
    valid: Condition | None = None
    lenient: bool = False  # an item that is bad is None
    description: str = field(default="", compare=False)
    records: str = field(default="", kw_only=True)  # the stream that its bytes are
    # The switch that `value` copies: to expressions, that is the stored value of its case.
    copied: Formula | None = field(default=None, compare=False, kw_only=True)
    # Of a line of records: its full size, and the byte that it is filled up with.
    width: tuple[int, int] | None = field(default=None, kw_only=True)

    @property
    def is_bounded(self) -> bool:
        """Whether it is a nested structure that a size or its length ends."""
        if isinstance(self.item, Union):
            return False
        return isinstance(self.item, Nested) and bool(self.size or self.item.length)

    @cached_property
    def item_fixed(self) -> bool:
        if isinstance(self.item, Union):
            return bool(self.item.room)
        if self.is_bounded:
            return False
        if isinstance(self.item, Nested):
            return all(inner.fixed for inner in self.item.fields)
        return self.size is None

    @cached_property
    def item_min_size(self) -> int:
        if isinstance(self.item, Union):
            least = min(it.min_size for it in self.item.bare)
            return self.size.min if self.size else self.item.room or least
        if isinstance(self.item, Nested):
            return self.size.min if self.size else min_size(self.item.fields)
        if self.value:
            return 0
        return self.size.min if self.size else self.item.storage.advance

    @property
    def fixed(self) -> bool:
        """Whether it always takes `min_size` bytes."""
        return (
            self.item_fixed
            and not self.condition
            and (not self.count or self.count.fixed)
        )

    @property
    def min_size(self) -> int:
        if self.count and self.count.in_bytes and not self.condition:
            return self.count.min
        return 0 if self.condition else self.span(self.count.min if self.count else 1)

    def span(self, items: int) -> int:
        """The least bytes that so many items take."""
        return (
            self.bit_item.span(items) if self.bit_item else self.item_min_size * items
        )

    @property
    def bit_item(self) -> BitItem | None:
        storage = self.item.storage if isinstance(self.item, Codec) else None
        return storage if isinstance(storage, BitItem) else None

    @property
    def rest(self) -> bool:
        if isinstance(self.item, Union) and not (self.size or self.item.room):
            return any(it.rest for it in self.item.fields)
        return any(extent and extent.rest for extent in (self.size, self.count))

    @cached_property
    def type(self) -> types.Type:
        item = self.item
        type = (
            tuple_type(item.name, item.fields)
            if isinstance(item, Nested)
            else item.type
        )
        if isinstance(item, Union) and item.shared:
            type = item.shared
        if self.lenient:
            type = types.optional(type)
        if self.count:
            type = types.List(type)
        absent = self.condition or (self.value and self.value.present)
        return types.optional(type) if absent else type


def min_size(fields: Sequence[Field]) -> int:
    return sum(it.min_size for it in fields)


def tuple_type(
    name: str, fields: Sequence[Field], description: str = ""
) -> types.Tuple:
    members = (
        types.Member(it.name, it.type, it.description) for it in fields if it.name
    )
    return types.Tuple(tuple(members), name, description)


@frozen
class SetVariable(Placed):
    variable: Variable
    value: Value


@frozen
class Store(Placed):
    variable: Variable
    source: FieldRef

    @property
    def known(self) -> Expression | None:
        """A varint that other records read is kept as an int64: checkpoints depend on that."""
        storage = self.variable.codec.storage
        if not self.variable.is_hidden or storage.domain != "int":
            return None
        return within(self.source, storage.range[0], storage.range[-1])

    @property
    def expressions(self) -> list[Expression]:
        return [self.known] if self.known else []


@frozen
class Update(Placed):
    """A variable, or the entry `index` of a table, becomes a computed value."""

    variable: Variable
    value: Formula
    index: Formula | None = None

    @property
    def known(self) -> Expression | None:
        """Unless this holds, the record has a bad value."""
        return every(self.value.known, self.index.known if self.index else None)

    @property
    def expressions(self) -> list[Expression]:
        index = self.index.value if self.index else None
        return [it for it in (self.known, self.value.value, index) if it]


@frozen
class Discard(Placed):
    reason: str
    message: str
    search: bool = False  # the drop goes on as far as the next good records


@frozen
class Submit:
    pass


@frozen
class Expect(Placed):
    structure: str
    count: Extent
    hold: bool = True
    detects: bool = False  # `structure` names a stream


Action = SetVariable | Store | Update | Discard | Submit | Expect


@frozen
class Fill:
    """What is skipped after a record: a run of `byte`, which `align` may end."""

    byte: int | None  # None: any
    align: int = 0


@frozen
class Length(Placed):
    """The record's size is `source` times `unit` plus `adjust`."""

    source: FieldRef
    unit: int
    adjust: int
    max: int
    skip_types: bool = False
    skip_tails: bool = False
    counts_rest: bool = False  # of a varint, which `adjust` takes to be one byte long

    @property
    def expression(self) -> Expression:
        return add(times(Amount(self.source), self.unit), self.adjust)


@frozen
class Group(Placed):
    name: str
    condition: Condition | None


@frozen
class Structure(Placed):
    name: str
    fields: tuple[Field, ...]
    detected: bool = True  # else it is announced, or only lends its layout
    condition: Condition | None = None
    group: Group | None = None
    actions: tuple[Action, ...] = ()
    fill: Fill | None = None
    length: Length | None = None
    description: str = field(default="", compare=False)
    stream: str = ""  # in which it is detected; empty for the input itself
    place: str = ""  # start or end, if it comes there and nowhere else

    @property
    def is_tested(self) -> bool:
        """Whether its condition plays a part."""
        return self.detected or bool(self.place)

    @property
    def body(self) -> Field | None:
        """Of a container."""
        return next((it for it in self.fields if it.records), None)

    @property
    def is_carried_header(self) -> bool:
        """It holds the rest of its payload, but its fill and `align` know nothing of that."""
        return bool(self.body and self.body.records == AFTER_HEADER)

    @property
    def is_header(self) -> bool:
        return self.place == "start" or self.is_carried_header

    @property
    def declared(self) -> Structure:
        """Without the field that a carrier adds to a header."""
        is_added = self.is_carried_header
        return replace(self, fields=self.fields[:-1]) if is_added else self

    @cached_property
    def fixed(self) -> bool:
        return all(it.fixed for it in self.fields)

    @cached_property
    def min_size(self) -> int:
        return min_size(self.fields)

    @cached_property
    def has_rest(self) -> bool:
        return any(it.rest for it in self.fields)

    @property
    def is_whole_input(self) -> bool:
        return self.place == "start" and self.has_rest and not self.length

    @property
    def full_condition(self) -> Condition | None:
        """Its group's and its own."""
        shared = self.group.condition if self.group else None
        return all_of([*conjuncts(shared), *conjuncts(self.condition)])

    @property
    def submits(self) -> int:
        return self.actions.count(Submit())

    @property
    def updates(self) -> list[Store | Update]:
        return [it for it in self.actions if isinstance(it, Store | Update)]

    @property
    def discard(self) -> Discard | None:
        return next((it for it in self.actions if isinstance(it, Discard)), None)

    @property
    def expect(self) -> Expect | None:
        return next((it for it in self.actions if isinstance(it, Expect)), None)

    @property
    def type(self) -> types.Tuple:
        return tuple_type(self.name, self.fields, self.description)


@frozen
class Total(Placed):
    """A trailer's field, and what each structure adds to it: a field, or 1 for None."""

    target: FieldRef
    terms: tuple[tuple[str, FieldRef | None], ...]
    adjust: int = 0

    @property
    def decimal_modulus(self) -> int | None:
        """A sum in a decimal field keeps only the digits that fit."""
        storage, is_sum = self.target.codec.storage, any(it for _, it in self.terms)
        return storage.modulus if is_sum and isinstance(storage, Digits) else None


@frozen
class Block(Placed):
    header: str | None
    trailer: str
    members: tuple[str, ...]
    required: bool = True
    totals: tuple[Total, ...] = ()


@frozen
class Stream:
    """The structures that a `records` chooses among: a base and its subtypes."""

    name: str
    frame: str | None = None  # as in `Definition`


@frozen
class Definition:
    structures: tuple[Structure, ...]
    variables: tuple[Variable, ...] = ()
    groups: tuple[Group, ...] = field(default=(), compare=False)
    sync: tuple[str, ...] = ()
    confirm: int = 3
    blocks: tuple[Block, ...] = ()
    frame: str | None = None  # the base whose length passes over unknown types
    max_record: int = DEFAULT_MAX_RECORD
    description: str = field(default="", compare=False)
    streams: tuple[Stream, ...] = ()  # outermost first

    @cached_property
    def by_name(self) -> dict[str, Structure]:
        return {structure.name: structure for structure in self.structures}

    @cached_property
    def frames(self) -> dict[str, str]:
        """By stream."""
        streams = Stream("", self.frame), *self.streams
        return {it.name: it.frame for it in streams if it.frame is not None}

    def met_in(self, stream: str, families: bool = True) -> list[Structure]:
        """Those of a stream and what they announce, which may be the `families` of others."""
        own = {
            it.name: it
            for it in self.structures
            if it.stream == stream and it.is_tested
        }
        expects = [it.expect for it in own.values() if it.expect]
        names = {*own, *(it.structure for it in expects if not it.detects)}
        bases = {it.structure for it in expects if it.detects and families}
        return [
            it
            for it in self.structures
            if it.name in names or (it.detected and it.stream in bases)
        ]

    @cached_property
    def occurring(self) -> tuple[Structure, ...]:
        """The structures that can stand in a stream as records."""
        streams = {it.stream for it in self.structures}
        names = {it.name for name in streams for it in self.met_in(name)}
        return tuple(it for it in self.structures if it.name in names)
