"""Plan fixed-width text: where each column lies, and which tag tells each type of record."""

from __future__ import annotations

from ...runtime.text.fixed import FixedColumn, FixedLayout, ImpliedCell
from .. import types
from ..diagnostics import Report
from ..document import Element
from .cells import Call, Number, Source, cell_of, table_cell
from .checks import check_fields, read_count
from .nodes import Node, read_records
from .plan import TextPlan
from .unused import check_unused

MAX_POSITION = 1 << 20


def plan_fixed(root: Element, plan: TextPlan, report: Report) -> None:
    records = read_records(root, report)
    for record in records.values():
        check_fields(record, "fixed", report)
    _check_tags(records, report)
    if report.errors:
        return
    for record in records.values():
        check_unused(record, "fixed", report)
    kinds = [_plan_kind(name, it, plan, report) for name, it in records.items()]
    if not plan.tables:
        message = "each alternative is skipped"
        report.error("missing-element", message, root.location)
    first = next(iter(records.values()))
    plan.base, plan.arrow = "FixedParser", "FixedLines"
    plan.settings |= {
        "KINDS": kinds,
        "COMMENT": first.literal("comment"),
        "HEADER": first.flag("header"),
    }


def _check_tags(records: dict[str, Node], report: Report) -> None:
    earlier: list[tuple[str, int, str]] = []
    for name, record in records.items():
        tag = record.literal("tag")
        start = read_count(record, "tagStart", 1, MAX_POSITION, report) or 1
        if "tagStart" in record.own and not tag:
            message = f"`{name}` has a `tagStart`, but no `tag`"
            report.error("missing-attribute", message, record.location)
        if not (tag.isascii() and tag.isprintable()):
            report.error("bad-value", "a `tag` is printable ASCII", record.location)
        if record.flag("skip") and (record.children or not tag):
            message = "an alternative that is skipped has a `tag`, and no fields"
            report.error("not-applicable", message, record.location)
        for other, at, text in earlier:
            if not text or (at >= start and tag.startswith(text, at - start)):
                message = f"`{name}` gets no line, since `{other}` takes them first"
                help = "give each its own `tag`, and put the longer one first"
                report.error("not-applicable", message, record.location, help)
                break
        earlier.append((name, start, tag))


def _plan_kind(name: str, record: Node, plan: TextPlan, report: Report) -> Call:
    if record.children:  # else it is skipped
        plan.check_passed(record, report)
        record = plan.add_record(record.with_optional_columns(), name)
    fields: list[tuple[int | str, Call]] = []
    columns: list[FixedColumn] = []
    for node in record.children:
        if node.name in record.passed:
            fields.append((node.name, cell_of(node)))
            continue
        fields.append((len(columns), _cell(node, report)))
        columns.append(
            _column(node, record, columns[-1].stop if columns else 0, report)
        )
    tag_start = int(record.get("tagStart", "1")) - 1
    length = read_count(record, "length", 1, MAX_POSITION, report)
    needed = max([tag_start + len(record.literal("tag")), *(it.stop for it in columns)])
    if needed > (length or MAX_POSITION):
        message = (
            f"`{name}` needs {needed} places, but a line has {length or MAX_POSITION}"
        )
        report.error("bad-value", message, record.location)
    if record.children and not columns:
        message = f"`{name}` needs a `<field>` that is read from the line"
        report.error("missing-element", message, record.location)
    unit, size = _unit(record, plan.encoding)
    edges = [tag_start, length or 0, *(edge for it in columns for edge in it[:2])]
    if any(edge % size for edge in edges):
        message = f"a column, tag or line ends within a character of {size} bytes"
        help = f'count the bytes of {plan.encoding}, or set widthsIn="characters"'
        report.error("bad-value", message, record.location, help)
    places = [
        Call(FixedColumn, (start // size, stop // size, *others))
        for start, stop, *others in columns
    ]
    record_class = Source(record.type.python) if record.children else None
    return Call(FixedLayout, (name, record_class, fields, places)).add(
        length=length and length // size,
        tag=record.literal("tag"),
        tag_start=tag_start // size or None,
        unit=unit,
    )


def _unit(record: Node, encoding: str) -> tuple[str, int]:
    """What the parser counts, and how many of the definition's places make one."""
    unit = record.get("widthsIn")
    wide = {"utf-16": ("code units", 2), "utf-32": ("characters", 4)}.get(encoding[:6])
    if not wide:
        return unit, 1
    return wide if unit == "bytes" else ("characters", 1)


def _column(node: Node, record: Node, previous: int, report: Report) -> FixedColumn:
    start, end, width = (
        read_count(node, name, 1, MAX_POSITION, report)
        for name in ("start", "end", "width")
    )
    start = start or (end - width + 1 if end and width else previous + 1)
    end = end or start + (width or 1) - 1
    if not {"end", "width"} & node.own.keys():
        message = f"`{node.path}` needs a `width` or an `end`"
        report.error("missing-attribute", message, node.location)
    elif not 1 <= start <= end or width not in (None, end - start + 1):
        message = f"`{node.path}`: its `start`, `end` and `width` do not agree"
        help = "positions count from 1, and `end` is the last one"
        report.error("bad-value", message, node.location, help)
    is_text = isinstance(node.base, types.String)
    has_digits = isinstance(
        node.base, Number | types.Time | types.Date | types.TimeOfDay
    )
    for name, applies, what in (
        ("trim", is_text, "strings"),
        ("align", has_digits, "numbers and times"),
    ):
        if name in node.own and not applies:
            message = f"`{node.path}`: `{name}` applies to {what} only"
            report.error("not-applicable", message, node.location)
    trim = not is_text or node.own.get("trim", record.get("trim")) not in ("false", "0")
    return FixedColumn(start - 1, end, trim, has_digits and node.get("align") != "left")


def _cell(node: Node, report: Report) -> Call:
    is_digits = isinstance(node.base, types.Integer) or "impliedDecimals" in node.own
    cell = table_cell(node, " " if is_digits else "")  # those convert with their spaces
    if not (places := read_count(node, "impliedDecimals", 0, 38, report)):
        return cell
    base, problem = node.base, ""
    if not isinstance(base, types.Float | types.FloatingDecimal | types.FixedDecimal):
        problem = "needs a float or a decimal, such as `decimal(10,2)`"
    elif isinstance(base, types.FixedDecimal) and base.scale < places:
        problem = f"is more than the scale of `{base.spl}`"
    elif node.get("thousandsSeparator"):
        problem = "excludes `thousandsSeparator`"
    if problem:
        message = f"`{node.path}`: `impliedDecimals` {problem}"
        report.error("not-applicable", message, node.location)
    return Call(ImpliedCell, (node.path, cell_of(node), places), cell.keywords)
