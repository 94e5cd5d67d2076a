"""A writer of the runtime, together with the source text that makes the same one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....runtime.encode.values import Remembered, ValueWriter
from ...code import constant, helper
from ...frozen import frozen
from ...render import literal


@frozen
class Writer:
    write: ValueWriter
    source: str
    hint: str

    @classmethod
    def of(cls, function: ValueWriter) -> Writer:
        return cls(function, helper(function), function.__name__)

    @classmethod
    def made(cls, factory: Callable[..., ValueWriter], *given: Any) -> Writer:
        values = (it.write if isinstance(it, Writer) else it for it in given)
        texts = (it.source if isinstance(it, Writer) else literal(it) for it in given)
        name = factory.__name__
        hint = name.removesuffix("_writer") if "_" in name else given[0].hint
        return cls(factory(*values), f"{helper(factory)}({', '.join(texts)})", hint)

    @property
    def name(self) -> str:
        is_call = self.source.endswith(")")
        return constant(self.hint, self.source) if is_call else self.source

    def applied(self, value: str) -> str:
        indexed = isinstance(self.write, Remembered)
        return f"{self.name}[{value}]" if indexed else f"{self.name}({value})"
