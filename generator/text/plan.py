"""What the templates print for a text definition."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .. import types
from ..diagnostics import Report
from ..records import SINGLE, Classes, Table
from .adaptive.program import Program
from .nodes import Node


@dataclass
class TextPlan:
    """`settings` become the class attributes of a subclass of the runtime's `base`."""

    format: str
    encoding: str
    inputs: tuple[types.Member, ...]
    base: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    classes: Classes = field(default_factory=Classes)
    tables: list[Table] = field(default_factory=list)
    records: list[Node] = field(default_factory=list)
    program: Program = field(default_factory=Program)
    arrow: str = "ArrowLines"  # the base of the companion's parser
    is_dynamic: bool = False  # whether headers, not the definition, give the columns
    meaning: Any = None  # the canonical description
    is_yearless: bool = False  # whether dates may come without a year
    remarks: list[str] = field(default_factory=list)

    def add_record(self, record: Node, name: str = SINGLE) -> Node:
        """Make it a table, and return it with class names."""
        assert isinstance(record.type, types.Tuple)
        type = self.classes.name(record.type, name)
        self.tables.append(Table(name, type))
        self.records.append(record.retyped(type))
        return self.records[-1]

    def check_passed(self, record: Node, report: Report) -> None:
        declared = {member.name: member.type for member in self.inputs}
        fields = {child.name: child.base for child in record.children}
        for name in record.passed:
            if name not in declared:
                help = f'declare it, as in --input "rstring {name}"'
                message = f"`{name}` in `passAttrs` is no input attribute"
                report.error("unknown-name", message, record.location, help)
            elif fields.get(name) != declared[name]:
                message = (
                    f"`passAttrs` needs a field `{name}` of type `{declared[name].spl}`"
                )
                report.error("bad-type", message, record.location)
