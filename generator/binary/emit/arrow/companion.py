"""Print the Arrow companion of a binary definition."""

from __future__ import annotations

from ....code import PRELUDE, Block, Code, link, source_text
from ....names import Namespace, identifier
from ....render import comment, render
from ...carrier.pcap import is_rare
from ...columns import (
    Cases,
    Characters,
    Column,
    Columns,
    Gathered,
    Lists,
    Nullable,
    Struct,
)
from ...fields.tables import Table
from ...model import Store, Variable
from ...plan.dispatch import kinds_in
from ...plan.records import Plan, Record
from ...program import Program, Try
from ..kinds import kind_table, kind_text
from ..rows.module import is_uniform
from ..searches import scan_name
from .columns import ColumnEmitter
from .computed import ColumnKernels
from .detection import kernel_chooser
from .expressions import Heap, is_uint64
from .gaps import gap_texts
from .kernel import KernelEmitter, lead_size, omits_zeros, padding, tabled
from .long_scans import (
    LONGEST_SCAN,
    UNPACKING,
    as_function,
    calling_part,
    going_on,
    without_entering,
)

_MIB = 1 << 20


def render_companion(program: Program, columns: Columns) -> str:
    plan, heap = program.plan, Heap()
    kernels = ColumnKernels(plan)
    names = Namespace()
    builders = []  # each table, what builds it, and the body if that is a function
    for table, own in columns.tables.items():
        if isinstance(builder := ColumnEmitter(plan, kernels, table).builder(own), str):
            builders.append((table, builder, ""))
        else:
            name = names.take(f"_{identifier(table.name)}_columns")
            builders.append((table, name, source_text(builder, 1)))
    functions: list[str] = []
    parts: list[str] = []
    scans = [
        (
            scan_name(it.plan),
            source_text(_detection(it, heap), 1),
            source_text(_bodies(it, heap, columns, functions, parts), 2),
        )
        for it in (program, *program.inner)
    ]
    emitting = [record.structure for record in plan.records if record.table]
    text = render(
        "binary/companion.py.j2",
        plan=plan,
        builders=builders,
        computers=[*functions, *kernels.functions()],
        kinds={
            it.table.name: f"{kind_text(it)}, {_values_size(it, columns)}"
            for it in plan.records
            if it.table and len(plan.tables) > 1
        },
        prelude=PRELUDE,
        scans=scans,
        parts=parts,
        gaps=gap_texts(program, heap),
        unpacking=UNPACKING,
        smallest=max(1, min((it.min_size for it in emitting), default=_MIB)),
        most_submits=max((it.submits for it in emitting), default=0) * len(scans),
        cells=_cell_letters(plan),
        literals=heap.literals,
        most_stores=max(map(_byte_stores, plan.records)),
        has_holes=columns.has_holes,
        levels=[len(level.marks) for level in columns.levels],
        padding=padding(plan),
        omits_zeros=omits_zeros(plan),
        chunk_size=_chunk_size(columns),
        uniform=is_uniform(program),
    )
    return link(text)


def _detection(program: Program, heap: Heap) -> Code:
    plan = program.plan
    chooser = kernel_chooser(plan, heap, kind_text, tabled)
    code = chooser.code(program.detection)
    if not plan.announced:
        return code
    cell = plan.announced_cell or 0
    detecting = (
        Block(f"if cells[{cell + 1}] == {kind_text(record)}", *chooser.code(choices))
        for record, choices in program.announcements.items()
        if choices != [Try(record)]
    )
    return [Block(f"if cells[{cell}]", *detecting, f"return cells[{cell + 1}]"), *code]


def _bodies(
    program: Program,
    heap: Heap,
    columns: Columns,
    functions: list[str],
    parts: list[str],
) -> Code:
    """If they are long, each becomes one of the `functions`. `parts` names those of rare records."""
    plan = program.plan
    chosen = {kind for it in (plan, *plan.families) for kind in kinds_in(it.dispatch)}
    emitters = {
        it: KernelEmitter(plan, it, heap, columns.notes[it])
        for it in plan.met
        if it.kind in chosen or it in plan.announced
    }
    procedures = dict(program.procedures)
    bodies = {it: emitter.body(procedures[it]) for it, emitter in emitters.items()}
    lines = sum(it.count("\n") for it in set(map(source_text, bodies.values())))
    is_long = lines > LONGEST_SCAN
    rare = {it: bodies.pop(it) for it in emitters if is_long and is_rare(plan, it)}
    entering: dict[str, Code] = {}
    for record in bodies if is_long else ():
        procedures[record], steps = without_entering(record, procedures[record])
        emitter = emitters[record]
        bodies[record], entry = emitter.body(procedures[record]), emitter.code(steps)
        entering[source_text(entry)] = entry
    rare_groups = _sharing(rare)
    groups = [*rare_groups, *_sharing(bodies)]
    code: Code = [f"lead = {lead_size(program)}"]
    if len(groups) > 1:
        shapes = {it.kind: shape for shape, group in enumerate(groups) for it in group}
        code.append(f"shape = {kind_table(plan, 'SHAPES', shapes, -1)}[kind]")
    if rare:
        code.append(
            Block(f"if shape < {len(rare_groups)}", *calling_part(len(plan.cells)))
        )
    for shape, records in enumerate(groups):
        title = f"# For: {comment(', '.join(it.name for it in records))[:72]}"
        name = f"_take{len(functions)}"
        emitter = emitters[records[0]]
        emitter.share([emitters[it] for it in records])
        body = [title, *emitter.body(procedures[records[0]])]
        if records[0] in rare:
            functions.append(as_function(name, body, "kernel")[0])
            parts.append(name)
            continue
        test = f"if shape == {shape}"
        is_last = shape == len(groups) - 1
        if is_long:
            function, call = as_function(name, body)
            functions.append(function)
            body, test = [call], "else" if is_last else f"el{test}" if shape else test
        is_bare = is_last and not (is_long and shape)
        code += body if is_bare else [Block(test, *body)]
    if is_long:
        code += [*going_on(), *(line for it in entering.values() for line in it)]
    return code


def _sharing(bodies: dict[Record, Code]) -> list[list[Record]]:
    """Structures that need the same code share it, which keeps compilation short."""
    shared: dict[str, list[Record]] = {}
    for record, body in bodies.items():
        shared.setdefault(source_text(body), []).append(record)
    return sorted(shared.values(), key=lambda group: (not group[0].table, -len(group)))


def _cell_letters(plan: Plan) -> str:
    letters = {"int": "q", "float": "d", "bool": "?", "bytes": "s"}

    def letter(it: Variable) -> str:
        if isinstance(it.codec.storage, Table):
            return "t"
        return "Q" if is_uint64(it) else letters[it.codec.storage.domain]

    return "".join(map(letter, plan.definition.variables)).ljust(len(plan.cells), "q")


def _values_size(record: Record, columns: Columns) -> int:
    """Columns that need no marks read nothing past the first run."""
    return 0 if columns.notes[record].levels else record.layout.lead.size


def _byte_stores(record: Record) -> int:
    stores = (it for it in record.structure.actions if isinstance(it, Store))
    return sum(it.variable.codec.storage.domain == "bytes" for it in stores)


def _chunk_size(columns: Columns) -> int:
    """Small enough for the cache, unless the fixed cost of many columns weighs more."""
    width = sum(len(list(table.type.walk())) for table in columns.tables)
    costs = [sum(map(_own_calls, own)) for own in columns.tables.values()]
    calls = sum(cost + 3 for cost in costs if cost)  # 3 to put a table together
    return _MIB * min(16, 2 + width // 128 + min(6, max(0, calls - 4) // 4))


def _own_calls(it: Column) -> int:
    """About how many it takes for each chunk, besides the pass that gathers it."""
    match it:
        case Gathered(by, index):
            content = by.parts[index].content
            return 2 if isinstance(content, Characters) and content.is_recoded else 0
        case Cases(_, cases):
            return sum(1 + _own_calls(column) for _, column in cases)
        case Struct(_, members):
            return 1 + sum(map(_own_calls, members.values()))
        case Lists(_, inner) | Nullable(_, _, inner):
            return 1 + _own_calls(inner)
    return 1
