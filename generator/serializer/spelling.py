"""Types and names as Streams spells them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from .. import types
from ..names import Namespace


def _spl_name(name: str) -> str:
    name = re.sub(r"[^\w$]", "_", name, flags=re.ASCII)
    return f"f_{name}" if not name or name[0].isdigit() else name


def spl_names(names: Sequence[str]) -> list[str]:
    """Distinct SPL identifiers. A name that is one already stays as it is."""
    space = Namespace(name for name in names if _spl_name(name) == name)
    return [n if _spl_name(n) == n else space.take(_spl_name(n)) for n in names]


def _respelled(type: types.Type) -> types.Type:
    if isinstance(type, types.Enum):
        return types.Enum(tuple(spl_names(type.members)))
    if isinstance(type, types.Tuple):
        names = spl_names([member.name for member in type.members])
        members = (replace(m, name=name) for m, name in zip(type.members, names))
        type = types.Tuple(tuple(members))
    return type.with_parts(_respelled)


def type_list(type: types.Tuple) -> str:
    """The text that heads a payload, such as `rstring name,uint8 age`."""
    return _respelled(type.vendor()).spl.removeprefix("tuple<").removesuffix(">")
