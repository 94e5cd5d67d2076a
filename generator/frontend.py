"""What the compiler needs from each kind of document."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any, Protocol, cast

from . import types
from .diagnostics import Location, Report
from .document import Element
from .options import Options
from .records import Table
from .spl import SplError, parse_tuple
from .vocabulary import Rule

# By root element. Each package has a module `frontend`.
KINDS = {
    "structures": "binary",
    "text": "text",
    "mappings": "text.mappings",
    "serializer": "serializer",
}

# Keywords of `read`, which input attributes share.
_OPTION_NAMES = (
    *("self", "source", "chunk", "chunks", "encoding"),
    *("structure", "columns", "threads", "order"),
    *("on_drop", "on_metrics", "metrics_mode", "metrics_threshold"),
)


class Plan(Protocol):
    @property
    def tables(self) -> Sequence[Table]: ...

    @property
    def meaning(self) -> Any:
        """The canonical description, which `diff` compares."""


class FrontEnd(Protocol):
    """The rendered text names what it uses in import statements; `bundle.py` does the rest."""

    VOCABULARY: Rule

    def plan(self, root: Element, options: Options, report: Report) -> Plan | None:
        """Check a conformed document. None means that `report` has errors."""

    def render_rows(self, plan: Any, options: Options) -> str: ...

    def render_arrow(self, plan: Any, options: Options) -> str: ...


def front_end(root_tag: str) -> FrontEnd:
    return cast(FrontEnd, import_module(f".{KINDS[root_tag]}.frontend", __package__))


def read_attributes(text: str, at: Location, report: Report) -> types.Tuple | None:
    """SPL attributes from an option or a document."""
    try:
        return parse_tuple(text)
    except SplError as error:
        report.error("bad-type", str(error), at, error.help)
        return None


def read_inputs(
    options: Options, report: Report, *own_options: str
) -> tuple[types.Member, ...]:
    """The input attributes. They are plain values, so that a checkpoint can hold them.

    They are passed as keywords, so none may be named like an option of the parser.
    """
    at = Location("--input", 0, options.input or "")
    declared = options.input and read_attributes(options.input, at, report)
    if not declared:
        return ()
    plain = types.Boolean | types.Integer | types.Float | types.String | types.Blob
    for member in declared.members:
        if not isinstance(member.type, plain):
            message = f"the input attribute `{member.name}` is a `{member.type.spl}`"
            help = "use a boolean, an integer, a float, a string or a blob"
            report.error("bad-type", message, at, help)
        if member.name in (*_OPTION_NAMES, *own_options):
            message = f"`{member.name}` is an option of the parser"
            report.error("bad-name", message, at, "rename the input attribute")
    return declared.members
