"""Plan the formats whose fields are found by name: CSV, Zeek and JSON lines."""

from __future__ import annotations

from ...runtime.text.jsonl import shapes
from ...runtime.text.times import EpochCell
from .. import types
from ..diagnostics import Report
from .cells import Call, Source, absent_of, cell_of, table_cell
from .checks import check_delimiter
from .nodes import Json, Node
from .plan import TextPlan


def plain_node(record: Node, name: str, type: types.Type) -> Node:
    return Node(name, name, type, record.location)


def plan_csv(record: Node, plan: TextPlan, report: Report) -> None:
    delimiter = record.literal("delimiter")
    check_delimiter(record, report)
    plan.check_passed(record, report)
    if len(record.passed) == len(record.children):
        report.error(
            "missing-element", "a CSV definition needs a `<field>`", record.location
        )
    if report.errors:
        return
    record = plan.add_record(record.with_optional_columns())
    columns = []
    for node in record.children:
        is_kept = isinstance(node.base, types.String) and not record.flag("trim")
        cell = table_cell(node, "" if is_kept else " \t")
        key = None if node.name in record.passed else node.key
        columns.append((key, not node.flag("optional"), cell))
    plan.base, plan.arrow = "CsvParser", "DelimitedLines"
    plan.settings |= {
        "RECORD": Source(record.type.python),
        "COLUMNS": columns,
        "HEADER": record.flag("header", True),
        "COMMENT": record.literal("comment"),
        **({"DELIMITERS": delimiter} if delimiter else {}),
    }


def plan_zeek(record: Node, plan: TextPlan, report: Report) -> None:
    plan.is_dynamic = not record.children
    has_header = record.flag("header", True)
    if plan.is_dynamic:
        if not has_header:
            message = "without a header, each column needs a `<field>`"
            report.error("missing-element", message, record.location)
        plan.remarks.append("the fields and their types come from each file's header")
    record = plan.add_record(record.nullable())
    columns = []
    for node in record.children:
        item = node.children[0] if node.children else node
        cell = cell_of(item, times="epoch")
        if isinstance(item.base, types.String):
            cell = cell.add(unescape=Source("unescape_zeek"))
        make = Source(f"partial({cell.function.__name__}, {cell.listed})")
        collect = Source(node.base.python.partition("[")[0]) if node.children else None
        columns.append(
            (node.key, not node.flag("optional"), make, collect, absent_of(item))
        )
    plan.base = "ZeekParser"
    plan.arrow = "HeaderLines" if plan.is_dynamic else "DelimitedLines"
    plan.settings |= {
        "RECORD": Source(record.type.python),
        "COLUMNS": columns,
        "HEADER": has_header,
    }


def plan_json(record: Node, plan: TextPlan, report: Report) -> None:
    for node in record.walk():
        if isinstance(node.base, types.Map) and not isinstance(
            node.base.key, types.String
        ):
            message = f"`{node.path}`: the keys of a JSON object are strings"
            report.error("bad-type", message, node.location)
    kinds = [node.base for node in record.walk()]
    has_decimals = any(kind.python == "Decimal" for kind in kinds)
    has_nanoseconds = types.Time("ns") in kinds  # for which a float has too few digits
    if record.children:
        record = plan.add_record(record.nullable())
        layout = _shape(record, Source("Decimal") if has_decimals else None)
    else:
        record = plan.add_record(
            record.with_children((plain_node(record, "json", Json()),))
        )
        layout = Call(shapes.AnyShape, ("json",))
    plan.base = "JsonParser"
    plan.settings |= {"RECORD": Source(record.type.python), "LAYOUT": layout}
    if any(isinstance(kind, Json) for kind in kinds):
        plan.settings["FRACTION"] = Source("str.encode")
    elif has_decimals or has_nanoseconds:
        plan.settings["FRACTION"] = Source("Decimal")
    if not has_decimals and all(map(_suits_pyarrow, record.walk())):
        plan.arrow = "ObjectLines"


def _suits_pyarrow(node: Node) -> bool:
    """Its reader also gives each key just one type."""
    is_other = isinstance(node.base, types.Map | types.Set | types.WideInteger | Json)
    return not is_other and len({it.key for it in node.children}) == len(node.children)


def _shape(node: Node, fraction: Source | None) -> Call:
    base, name = node.base, node.path
    parts = [_shape(child, fraction) for child in node.children]
    match base:
        case types.Tuple():
            members = [(child.key, part) for child, part in zip(node.children, parts)]
            return Call(shapes.ObjectShape, (name, Source(base.python), members))
        case types.Map():
            return Call(shapes.MapShape, (name, parts[1]))
        case types.List() | types.Set():
            collect = Source(base.python.partition("[")[0])
            return Call(shapes.ListShape, (name, parts[0], collect))
        case Json():
            return Call(shapes.AnyShape, (name,)).add(fraction=fraction)
        case types.String():
            shape = Call(shapes.StringShape, (name,))
        case types.Boolean():
            shape = Call(shapes.BooleanShape, (name,))
        case types.Integer() | types.WideInteger():
            shape = Call(shapes.IntegerShape, cell_of(node).arguments)
        case types.Float():
            shape = Call(shapes.FloatShape, (name, base.bits))
        case _:
            number = cell_of(node, times="epoch")
            numeric = base.python == "Decimal" or number.function is EpochCell
            cells = (cell_of(node), number) if numeric else (cell_of(node),)
            shape = Call(shapes.CellShape, cells)
    return shape.add(absent=absent_of(node))
