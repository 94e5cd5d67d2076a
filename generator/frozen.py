"""`@frozen`: our own classes' `@dataclass(frozen=True)`, at a third of the cost.

That compiles six methods for each class, which for the compiler's classes is a third of a
command's start-up. This compiles only `__init__`, and leaves it to mypy to refuse an assignment.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

_Class = TypeVar("_Class", bound=type[Any])


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: _Class) -> _Class:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works out a signature
    dataclass(cls, repr=False, eq=False)
    values = _getter([it.name for it in fields(cls) if it.compare])

    def equal(self: object, other: object) -> Any:
        if type(other) is not type(self):
            return NotImplemented
        return self is other or values(self) == values(other)

    def hashed(self: object) -> int:
        return hash(values(self))

    for name, method in ("__eq__", equal), ("__hash__", hashed), ("__repr__", _shown):
        setattr(cls, name, method)
    return cls


def _getter(names: list[str]) -> Callable[[object], tuple[object, ...]]:
    if len(names) > 1:
        return attrgetter(*names)
    if names:
        return lambda it: (getattr(it, names[0]),)
    return lambda it: ()


def _shown(self: Any) -> str:
    parts = (f"{it.name}={getattr(self, it.name)!r}" for it in fields(self) if it.repr)
    return f"{type(self).__qualname__}({', '.join(parts)})"
