"""Python names for the names in a definition. The rules are part of the public interface."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# A name in source text. `\w` would cut one at a combining mark, as in Hindi or Thai.
WORD = r"[\w\x80-\U0010ffff]+"


@lru_cache(maxsize=1 << 17)
def identifier(name: str) -> str:
    """`name` if Python takes it as a named tuple's field, else the nearest that it does."""
    name = unicodedata.normalize("NFKC", name)
    name = "".join(c if f"a{c}".isidentifier() else "_" for c in name)
    if name.startswith("_") or not name.isidentifier():
        name = f"f_{name.lstrip('_')}"
    return f"{name}_" if keyword.iskeyword(name) else name


def class_name(name: str) -> str:
    """`add_order` gives `AddOrderRecord`. The suffix keeps clear of the module's own names."""
    words = re.split("_+", identifier(name))
    stem = "".join(
        w.capitalize() if w.isupper() else w[:1].upper() + w[1:] for w in words
    )
    return identifier(stem if stem.endswith("Record") else f"{stem}Record")


class Namespace:
    """Hands out each name once, numbering the repeats from 2."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._last: dict[str, int] = {}

    def take(self, wanted: str) -> str:
        # As Python reads it. A change of case can undo what `identifier` did.
        name = wanted = unicodedata.normalize("NFKC", wanted)
        while name in self._taken:
            self._last[wanted] = self._last.get(wanted, 1) + 1
            name = f"{wanted}_{self._last[wanted]}"
        self._taken.add(name)
        return name


def identifiers(names: Iterable[str]) -> list[str]:
    """Distinct identifiers for distinct names. A name that needs no change never gets one."""
    names = list(names)
    space = Namespace(name for name in names if identifier(name) == name)
    return [n if identifier(n) == n else space.take(identifier(n)) for n in names]
