"""The data items of a copybook."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...diagnostics import Location
from ...frozen import frozen
from ..writer import Value

Reference = tuple[str, ...]  # a name in upper case, then what it is OF


@frozen
class Occurs:
    least: int
    most: int
    depending: Reference = ()


@dataclass(eq=False)
class Item:
    level: int
    name: str  # empty for FILLER
    at: Location
    comment: str = ""
    picture: str = ""
    usage: str = ""
    sign: str = ""  # as a `zoned` field spells it
    is_synchronized: bool = False
    is_blank_when_zero: bool = False
    occurs: Occurs | None = None
    redefines: str = ""
    renames: tuple[Reference, ...] = ()  # the first and, after THRU, the last
    values: list[tuple[str, str]] = field(default_factory=list)  # from and to, of an 88
    children: list[Item] = field(default_factory=list)
    conditions: list[Item] = field(default_factory=list)  # level 88
    aliases: list[Item] = field(default_factory=list)  # level 66
    # From the layout:
    form: dict[str, Value] = field(default_factory=dict)  # of an elementary item
    is_operand: bool = False  # expressions can read its value
    areas: list[Area] = field(default_factory=list)  # of a group
    offset: int = 0  # in the record, with every table at its longest
    size: int = 0  # of one occurrence, at its longest

    @property
    def title(self) -> str:
        return self.name or "FILLER"

    @property
    def extent(self) -> int:
        return self.size * (self.occurs.most if self.occurs else 1)

    @property
    def depends(self) -> bool:
        return bool(self.occurs and self.occurs.depending)

    @property
    def has_data(self) -> bool:
        views = [view for area in self.areas for view in area.views]
        return any(it.has_data for it in views) if views else bool(self.name)

    def walk(self) -> Iterator[Item]:
        """Itself, and all that the layout has put in it."""
        yield self
        for area in self.areas:
            for view in area.views:
                yield from view.walk()


@dataclass(eq=False)
class Area:
    """Bytes of a group: an item, and those that redefine it."""

    views: list[Item]

    @property
    def size(self) -> int:
        return max(it.extent for it in self.views)


def slack(size: int, at: Location, why: str) -> list[Area]:
    return [Area([Item(49, "", at, why, size=size)])] if size else []
