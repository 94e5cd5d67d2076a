"""Print the row module of a binary definition."""

from __future__ import annotations

import re

from ....code import Block, Code, source_text
from ....render import render
from ...plan.dispatch import Candidate
from ...plan.records import Plan
from ..detection import always_chooses
from ..searches import call_source, recovery
from .scan import RowScanPrinter


def print_scan(plan: Plan) -> tuple[RowScanPrinter, Code]:
    printer = RowScanPrinter(plan)
    loop = _announced(printer) + printer.choose(
        plan.dispatch,
        lambda it: printer.body(plan.records[it.kind], repeats=_is_alone(plan, it)),
        "return Stop(UNDECIDED, pos, last)",
    )
    if not always_chooses(plan.dispatch):
        loop.append("return Stop(NO_MATCH, pos, last)")
    if printer.decodes_strictly:
        printer.declarations["decode"] = "Callable[[bytes], str] = bytes.decode"
        loop = [
            Block("try", *loop),
            Block("except UnicodeDecodeError", "decode = decode_escaping"),
        ]
    scan: Code = [Block("while pos < stop", *loop)]
    if counters := printer.counters:
        added = (f"counts[{kind}] += {name}" for kind, name in counters.items())
        scan = [
            " = ".join([*counters.values(), "0"]),
            Block("try", *scan),
            Block("finally", *added),
        ]
    declared = (f"{name}: {text}" for name, text in printer.declarations.items())
    return printer, [*declared, "last = -1", *scan]


def render_module(plan: Plan) -> str:
    printer, scan = print_scan(plan)
    required = [printer.missing_trailer(it) for it in plan.blocks if it.block.required]
    variables = {
        it.name: it.codec.value(f"cells[{plan.cell(it)}]", printer.constants)
        for it in plan.definition.variables
    }
    return render(
        "binary/module.py.j2",
        plan=plan,
        classes=plan.classes,
        tables=plan.tables,
        tagged=plan.tagged,
        scan=_with_locals(printer, scan),
        sync=_with_locals(printer, _sync(printer)) if plan.sync else "",
        variables=variables,
        constants=printer.constants.by_source,
        faults={name: call_source(fault) for fault, name in printer.faults.items()},
        required=required,
        chunk_size=_chunk_size(plan),
        **recovery(plan),
    )


def _is_alone(plan: Plan, candidate: Candidate) -> bool:
    return plan.dispatch == [candidate] and not candidate.condition


def _announced(printer: RowScanPrinter) -> Code:
    plan, code = printer.plan, Code()
    for record in plan.announced:
        test = f"cells[{plan.announced_cell}]"
        if len(plan.announced) > 1:
            test += f" and cells[{(plan.announced_cell or 0) + 1}] == {record.kind}"
        code.append(Block(f"if {test}", *printer.body(record, repeats=True)))
    return code


def _sync(printer: RowScanPrinter) -> Code:
    plan = printer.plan
    listed = [Candidate(it.kind, it.layout, it.structure.condition) for it in plan.sync]
    code = printer.choose(
        listed,
        lambda candidate: [
            f"return {plan.confirmations(plan.records[candidate.kind])}"
        ],
        "return -UNDECIDED",
    )
    return code if always_chooses(listed) else [*code, "return -NO_MATCH"]


def _with_locals(printer: RowScanPrinter, code: Code) -> str:
    """The body of a function, after the locals that it uses."""
    bound = {"new": "tuple.__new__"}
    bound |= {
        name: f"cells[{printer.plan.cell(it)}]"
        for it, name in printer.variable_names.items()
    }
    words = set(re.findall(r"\w+", source_text(code)))
    return source_text(
        [*(f"{k} = {v}" for k, v in bound.items() if k in words), *code], 1
    )


def _chunk_size(plan: Plan) -> int:
    """For 400 records, too few to start the garbage collector, or what values the cache holds."""
    sizes = [
        it.structure.min_size * min(400, 4000 // (1 + len(it.sources)) + 1)
        for it in plan.records
        if it.table
    ]
    return min(max(sum(sizes) // max(len(sizes), 1), 4096), 1 << 16)
