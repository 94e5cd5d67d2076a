"""The compiler's entry points for `<mappings>` documents. `--schema` gives the fields."""

from __future__ import annotations

from dataclasses import replace

from ....runtime.text.mappings import CsvMapping
from ... import types
from ...canonical import fingerprint
from ...diagnostics import Location, Report, suggest
from ...document import Element
from ...frontend import read_attributes
from ...options import Options
from ...vocabulary import BOOLEAN, Attribute, Rule
from ..canonical import describe_text
from ..cells import Call, Source, absent_of, cell_of, table_cell
from ..checks import check_delimiter, read_count
from ..frontend import begin_plan, render_arrow, render_rows
from ..nodes import Node
from ..plan import TextPlan

__all__ = ["VOCABULARY", "plan", "render_arrow", "render_rows"]

MAX_INDEX = 1 << 16
_USE_DEFAULTS = Attribute(
    "Whether an empty cell gives the type's zero.", choices=BOOLEAN
)
_ASSIGN = Rule(
    "CsvAssign",
    "Fills an attribute from a cell.",
    {
        "attribute": Attribute(
            "By default the one after that of the assignment before."
        ),
        "index": Attribute("The cell, from 0; by default the next one."),
    },
)
_MAPPING = Rule(
    "CsvMapping",
    "One kind of line. The first whose filter holds applies.",
    {
        "name": Attribute("The name, for messages.", required=True),
        "filterIndex": Attribute("The cell that the filter looks at; 0 by default."),
        "filterValue": Attribute("What that cell must be."),
        "itemCountMin": Attribute("A line with fewer cells is dropped."),
        "itemCountMax": Attribute("A line with more cells is dropped."),
        "useDefaults": _USE_DEFAULTS,
    },
    {"assign": _ASSIGN},
)
VOCABULARY = Rule(
    "CsvMappings",
    "How the cells of CSV lines fill the attributes of `--schema`.",
    {
        "useDefaults": _USE_DEFAULTS,
        "delimiter": Attribute("What separates the cells (ours)."),
    },
    {"mapping": _MAPPING},
)


def plan(root: Element, options: Options, report: Report) -> TextPlan | None:
    record = _read_schema(root, options, report)
    planned = begin_plan(root, "csv", replace(options, schema=None), report)
    if not root.children:
        report.error(
            "missing-element", "`<mappings>` needs a `<mapping>`", root.location
        )
    if record is None or report.errors:
        return None
    record = planned.add_record(record)
    mappings = [_plan_mapping(it, record, planned, report) for it in root.children]
    _check_reachable(root, report)
    check_delimiter(record, report)
    planned.base = "MappingParser"
    planned.meaning = describe_text(root, planned, VOCABULARY)
    planned.remarks += map(_in_words, root.children)
    planned.settings |= {
        "STRUCTURES": (planned.tables[0].name,),
        "FINGERPRINT": fingerprint([planned.settings["FINGERPRINT"], record.type.spl]),
        "RECORD": Source(record.type.python),
        "MAPPINGS": mappings,
    }
    if delimiter := record.literal("delimiter"):
        planned.settings["DELIMITERS"] = delimiter
    return None if report.errors else planned


def _read_schema(root: Element, options: Options, report: Report) -> Node | None:
    if not options.schema:
        message = "a CSV mapping document does not say what its attributes are"
        help = 'give them, as in --schema "rstring caller, int32 seconds"'
        report.error("missing-attribute", message, root.location, help)
        return None
    at = Location("--schema", 0, options.schema)
    if (schema := read_attributes(options.schema, at, report)) is None:
        return None
    if not schema.members:
        report.error("bad-type", "`--schema` has no attribute", at)
    fields = tuple(_node_of(it.name, it.type, at) for it in schema.members)
    return Node("", "", schema, root.location, root.attributes, children=fields)


def _node_of(name: str, type: types.Type, at: Location) -> Node:
    base = types.required(type)
    members = base.members if isinstance(base, types.Tuple) else ()
    parts = tuple(_node_of(it.name, it.type, at) for it in members)
    return Node(name, name, type, at, children=parts)


def _as_node(element: Element) -> Node:
    return Node("", "", types.Tuple(()), element.location, element.attributes)


def _plan_mapping(
    element: Element, record: Node, plan: TextPlan, report: Report
) -> Call:
    mapping = _as_node(element)
    least, most, filter_index = (
        read_count(mapping, name, 0, MAX_INDEX, report)
        for name in ("itemCountMin", "itemCountMax", "filterIndex")
    )
    if "filterIndex" in mapping.own and "filterValue" not in mapping.own:
        message = "`filterIndex` needs a `filterValue`"
        report.error("missing-attribute", message, element.location)
    indexes = _read_assignments(element, record, report)
    uses_defaults = (mapping if "useDefaults" in mapping.own else record).flag(
        "useDefaults"
    )
    inputs = {member.name: member.type for member in plan.inputs}
    fields: list[tuple[int | str | None, Call]] = []
    for node in record.children:
        absent = absent_of(node)
        if node.name not in indexes:
            source = node.name if inputs.get(node.name) == node.base else None
            fields.append((source, cell_of(node).add(absent=absent)))
            continue
        if not node.is_scalar or isinstance(node.base, types.Complex):
            message = f"`{node.path}`: a cell cannot fill a `{node.base.spl}`"
            report.error("bad-type", message, node.location)
        cell = table_cell(node, "" if isinstance(node.base, types.String) else " \t")
        cell = cell.add(blanks={"": absent}) if uses_defaults else cell
        fields.append((indexes[node.name], cell))
    fewest = max(least or 0, max(indexes.values(), default=0) + 1)
    if most is not None and most < fewest:
        message = f"`itemCountMax` is {most}, but the mapping needs {fewest} cells"
        report.error("bad-value", message, element.location)
    call = Call(CsvMapping, (element.get("name"), fields, fewest))
    call = call.add(most=most, filter_index=filter_index)
    if "filterValue" not in mapping.own:
        return call
    return replace(
        call, keywords={**call.keywords, "filter_value": mapping.get("filterValue")}
    )


def _read_assignments(element: Element, record: Node, report: Report) -> dict[str, int]:
    """The cell of each attribute."""
    names = [node.name for node in record.children]
    indexes: dict[str, int] = {}
    index = place = -1
    for assign in element.children:
        given = read_count(_as_node(assign), "index", 0, MAX_INDEX, report)
        index = index + 1 if given is None else given
        name = assign.get("attribute", "".join(names[place + 1 : place + 2]))
        if name not in names:
            message = f"`--schema` has no attribute `{name}`"
            if "attribute" not in assign.attributes:
                message = f"`--schema` has no attribute after `{names[-1]}`"
            report.error("unknown-name", message, assign.location, suggest(name, names))
        elif name in indexes:
            message = f"`{name}` is assigned twice"
            report.error("duplicate-name", message, assign.location)
        else:
            indexes[name], place = index, names.index(name)
    if not element.children:
        message = "`<mapping>` needs an `<assign>`"
        report.error("missing-element", message, element.location)
    return indexes


def _check_reachable(root: Element, report: Report) -> None:
    names: set[str] = set()
    filters: dict[tuple[str, str | None], str] = {}
    for element in root.children:
        name = element.get("name")
        own = element.get("filterIndex", "0"), element.attributes.get("filterValue")
        if name in names:
            message = f"the name `{name}` is used twice"
            report.error("duplicate-name", message, element.location)
        elif other := filters.get(own) or filters.get(("0", None)):
            message = f"`{name}` gets no line, since `{other}` takes them first"
            report.error("not-applicable", message, element.location)
        names.add(name)
        filters.setdefault(own, name)


def _in_words(mapping: Element) -> str:
    lines = "any line"
    if "filterValue" in mapping.attributes:
        index, value = mapping.get("filterIndex", "0"), mapping.get("filterValue")
        lines = f"lines whose cell {index} is `{value}`"
    return f"the mapping `{mapping.get('name')}` takes {lines}"
