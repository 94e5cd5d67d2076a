"""Print the Arrow companion of a binary definition."""

from __future__ import annotations

from ...code import Block, Code, source_text
from ...names import Namespace, identifier
from ...render import comment, render
from ..fields.storage import Constants
from ..model import Store
from ..plan.dispatch import kinds_in
from ..plan.layout import Run, walk_steps
from ..plan.records import Plan, Record
from .columns import ColumnPrinter
from .detection import always_chooses
from .kernel import KernelScanPrinter, is_uint64
from .rows.module import print_scan

_MIB = 1 << 20


def render_companion(plan: Plan) -> str:
    constants = Constants()
    columns = ColumnPrinter(plan, constants)
    names = Namespace()
    builders = [
        (
            table,
            names.take(f"_{identifier(table.name)}_columns"),
            source_text(columns.function(table), 1),
        )
        for table in plan.tables
    ]
    printer = KernelScanPrinter(plan, constants, columns.levels)
    printer.faults = print_scan(plan)[0].faults  # the row module's table numbers them
    detect = printer.choose(
        plan.dispatch, lambda it: [f"return {it.kind}"], "return -UNDECIDED"
    )
    if not always_chooses(plan.dispatch):
        detect.append("return -NO_MATCH")
    if plan.announced:
        cell = plan.announced_cell or 0
        detect.insert(0, Block(f"if cells[{cell}]", f"return cells[{cell + 1}]"))
    bodies = _bodies(plan, printer)
    emitting = [record.structure for record in plan.records if record.table]
    return render(
        "binary/companion.py.j2",
        plan=plan,
        builders=builders,
        faults=list(printer.faults.values()),
        kinds={
            it.table.name: it.kind
            for it in plan.records
            if it.table and len(plan.tables) > 1
        },
        constants=constants.by_source,
        detect=source_text(detect, 1),
        bodies=source_text(bodies, 2),
        leads=[record.layout.lead.size for record in plan.records],
        smallest=min((it.min_size for it in emitting), default=_MIB),
        most_submits=max((it.submits for it in emitting), default=0),
        cells=_cell_letters(plan),
        literals=printer.literals,
        most_stores=max(map(_byte_stores, plan.records)),
        has_holes=columns.has_holes,
        levels=[len(level.marks) for level in columns.levels.values()],
        padding=64
        + max(
            it.size
            for r in plan.records
            for it in walk_steps(r.layout.steps)
            if isinstance(it, Run)
        ),
        chunk_size=_chunk_size(plan),
    )


def _bodies(plan: Plan, printer: KernelScanPrinter) -> Code:
    """Structures that need the same code share it, which keeps compilation short."""
    shared: dict[str, tuple[Code, list[Record]]] = {}
    for record in (
        *plan.announced,
        *(plan.records[kind] for kind in kinds_in(plan.dispatch)),
    ):
        body = printer.body(record)
        shared.setdefault(source_text(body), (body, []))[1].append(record)
    groups = sorted(
        shared.values(), key=lambda group: (not group[1][0].table, -len(group[1]))
    )
    shapes = {
        record.kind: shape
        for shape, (_, records) in enumerate(groups)
        for record in records
    }
    code: Code = []
    if len(groups) > 1:
        table = printer.constants.name(
            "SHAPES", f"kind_table({shapes}, {len(plan.records)}, -1)"
        )
        code.append(f"shape = {table}[kind]")
    for shape, (body, records) in enumerate(groups):
        body = [f"# For: {comment(', '.join(it.name for it in records))[:72]}", *body]
        code += (
            [Block(f"if shape == {shape}", *body)] if shape < len(groups) - 1 else body
        )
    return code


def _cell_letters(plan: Plan) -> str:
    letters = {"int": "q", "float": "d", "bool": "?", "bytes": "s"}
    storages = (variable.codec.storage for variable in plan.definition.variables)
    return "".join(
        "Q" if is_uint64(it) else letters[it.domain] for it in storages
    ).ljust(len(plan.cells), "q")


def _byte_stores(record: Record) -> int:
    stores = (it for it in record.structure.actions if isinstance(it, Store))
    return sum(it.variable.codec.storage.domain == "bytes" for it in stores)


def _chunk_size(plan: Plan) -> int:
    """Small enough for the cache, unless the fixed cost of many columns weighs more."""
    columns = sum(len(list(table.type.walk())) for table in plan.tables)
    return _MIB * min(16, 2 + columns // 128)
