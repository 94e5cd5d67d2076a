"""What every type has.

`arrow` takes the pyarrow module, or the stand-in of `render.py` that prints the calls.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..frozen import frozen

Convert = Callable[[Any], Any]


@frozen
class Type:
    @property
    def spl(self) -> str:
        """The text that `spl.parse_type` reads back."""
        raise NotImplementedError

    @property
    def python(self) -> str:
        """The annotation."""
        raise NotImplementedError

    @property
    def default(self) -> str:
        """Source text for the value of an attribute that nothing feeds."""
        raise NotImplementedError

    def arrow(self, pa: Any) -> Any:
        raise NotImplementedError

    def to_json(self) -> Convert | None:
        """How a value becomes one that `json` writes; None where it already is one."""
        return None

    def from_json(self) -> Convert | None:
        """The inverse of `to_json`. Tuples come back as plain tuples."""
        return None

    def vendor(self) -> Type:
        """The nearest type that Streams has."""
        return self.with_parts(lambda part: part.vendor())

    @property
    def parts(self) -> tuple[Type, ...]:
        return ()

    def with_parts(self, change: Callable[[Type], Type]) -> Type:
        return self

    def walk(self) -> Iterator[Type]:
        """Every type within this one, innermost first."""
        for part in self.parts:
            yield from part.walk()
        yield self


def bounded(text: str, bound: int | None) -> str:
    return text if bound is None else f"{text}[{bound}]"


def quoted(name: str) -> str:
    """SPL names are identifiers. Any other name is written as a JSON string (ours)."""
    plain = re.fullmatch(r"[A-Za-z_$][\w$]*", name, re.ASCII)
    return name if plain else json.dumps(name)
