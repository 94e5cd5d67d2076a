"""The Jinja environment. Users' text reaches source code only through its filters."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..runtime.drops import printable
from . import types
from .records import class_fields, type_aliases

if TYPE_CHECKING:
    import jinja2

_LONGEST_UNION = 200


def literal(value: object) -> str:
    """Source text for a plain value."""
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    return repr(value)


def comment(text: str) -> str:
    """One line that can follow a `#`."""
    return printable(" ".join(text.split()))


def docstring(text: str) -> str:
    return '"""' + comment(text).replace("\\", "\\\\").replace('"', '\\"') + '"""'


def any_of(names: Iterable[str]) -> str:
    """A union of types. Python reads one by recursion, so a long one is in groups."""
    terms = list(names)
    if len(terms) <= _LONGEST_UNION:
        return " | ".join(terms)
    starts = range(0, len(terms), _LONGEST_UNION)
    return any_of(f"({any_of(terms[at : at + _LONGEST_UNION])})" for at in starts)


class _Printed(str):
    __repr__ = str.__str__


class _ArrowPrinter:
    """Stands in for pyarrow in `Type.arrow`, and gives the calls as source text."""

    def __getattr__(self, name: str) -> Callable[..., str]:
        return lambda *args: _Printed(f"pa.{name}({', '.join(map(repr, args))})")


def arrow_type(type: types.Type) -> str:
    return str(type.arrow(_ArrowPrinter()))


def number_inputs(inputs: Iterable[types.Member]) -> dict[str, tuple[str, str]]:
    """For the runtime's `InputChecking`."""
    numbers = {}
    for it in inputs:
        match it.type:
            case types.Integer(bits, signed) as whole:
                code = {8: "b", 16: "h", 32: "i", 64: "q"}[bits]
                words = f"{whole.spl}, from {whole.range[0]} to {whole.range[-1]}"
                numbers[it.name] = f"<{code if signed else code.upper()}", words
            case types.Float(bits):
                numbers[it.name] = "<f" if bits == 32 else "<d", it.type.spl
    return numbers


@cache
def _environment() -> jinja2.Environment:
    import jinja2  # slow, and checking a definition needs only the filters

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent.parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    spellings = literal, comment, docstring, any_of, arrow_type
    for filter in (*spellings, class_fields, type_aliases, number_inputs):
        environment.filters[filter.__name__] = filter
    return environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(**values)
