"""What is known of one use of a type while it becomes a structure.

A type is translated anew for each use, since `_parent`, `_io` and parameters differ between them.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ...frozen import frozen
from ..source import SchemaProblem
from ..writer import Node
from .schema import Enum, Type
from .syntax import ATOM, Constant


@frozen
class Value:
    """An expression in our language, with its type in Kaitai's."""

    kind: str  # int, float, bool, str, bytes, list, structure, switch or stream
    text: str = ""  # empty for a structure or stream that is still being read
    rank: int = ATOM
    constant: Constant | None = None
    enum: Enum | None = None
    encoding: str = ""  # of text that is read
    size: int | None = None  # in the data, where that is always the same
    frame: Frame | None = None  # of a structure or stream
    item: Value | None = None  # of a list
    cases: tuple[tuple[str, Value], ...] = ()  # of a switch
    is_field: bool = False

    def within(self, rank: int) -> str:
        return self.text if self.rank >= rank else f"({self.text})"


def known_amount(amount: Value | None) -> int | None:
    return amount.constant if amount and isinstance(amount.constant, int) else None


@dataclass
class Reach:
    """How a field, or a run of them, meets its neighbours."""

    size: int | None = 0
    takes_rest: bool = False
    # Kaitai's bit fields go on in a byte that another type has begun; ours cannot.
    opens_with_bits: bool = False
    ends_inside_byte: bool = False
    may_be_absent: bool = False


@dataclass(eq=False)
class Frame:
    type: Type
    outer: Frame | None = None  # the structure that it is nested in
    parent: Frame | None = None  # what `_parent` means
    root: Frame | None = None
    start: int | None = None  # in its stream
    stream_size: int | None = None
    name: str = ""  # given early only if an expression needs it
    fields: list[Node] = field(default_factory=list)
    members: dict[str, Value] = field(default_factory=dict)
    reach: Reach = field(default_factory=lambda: Reach(may_be_absent=True))
    bits: int = 0  # of a byte that is begun
    bit_order: str | None = None
    kept_back: int = 0  # the bytes that its `rest` field leaves to later ones
    reading: tuple[str, Frame] | None = None  # the attribute that is under way
    computing: set[str] = field(default_factory=set)
    refused: dict[str, SchemaProblem] = field(default_factory=dict)  # instances
    magic: list[Node] = field(default_factory=list)  # `contents` at fixed offsets

    @property
    def outwards(self) -> list[Frame]:
        return [self, *(self.outer.outwards if self.outer else ())]

    @property
    def position(self) -> int | None:
        if self.start is None or self.reach.size is None or self.bits:
            return None
        return self.start + self.reach.size
