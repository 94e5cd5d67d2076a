"""Print the row module of a binary definition."""

from __future__ import annotations

import re
from collections.abc import Callable

from ....code import PRELUDE, Block, Code, Library, link, outline, source_text
from ....names import identifier
from ....render import render
from ...libraries import CHARACTERS, RULES
from ...model import operands
from ...plan.layout import When, walk_steps
from ...plan.records import Plan, Record
from ...program import Program
from ...read.mapping import FromVariable
from ..detection import Chooser
from ..kinds import kind_text
from ..python import constant_text, load
from ..searches import call_source, recovery
from .scan import RowEmitter, stop_text
from .values import Scope


def render_module(program: Program) -> str:
    plan = program.plan
    variables = plan.definition.variables
    text = render(
        "binary/module.py.j2",
        plan=plan,
        classes=plan.classes,
        tables=plan.tables,
        tagged=plan.tagged,
        prelude=PRELUDE,
        scan=_scan(program),
        sync=_sync(program) if plan.sync else "",
        variables={
            it.name: it.codec.value(f"cells[{plan.cell(it)}]") for it in variables
        },
        faults={constant_text(n): call_source(it) for it, n in program.faults.items()},
        required=list(map(constant_text, program.required)),
        chunk_size=_chunk_size(plan),
        **recovery(plan),
    )
    return link(text)


def _scan(program: Program) -> str:
    plan, scope = program.plan, _scope(program.plan)

    def body(record: Record) -> Code:
        return RowEmitter(plan, record, scope).body(program.procedures[record])

    loop: Code = []
    for record in plan.announced:
        test = f"cells[{plan.announced_cell}]"
        if len(plan.announced) > 1:
            test += (
                f" and cells[{(plan.announced_cell or 0) + 1}] == {kind_text(record)}"
            )
        loop.append(Block(f"if {test}", *body(record)))
    loop += _chooser(plan, scope, body, stop_text).code(program.detection)
    if scope.decodes_strictly:
        type = f"{Library('collections.abc').Callable}[[bytes], str]"
        scope.declarations["decode"] = f"{type} = bytes.decode"
        retry = f"decode = {CHARACTERS.decode_escaping}"
        loop = [Block("try", *loop), Block("except UnicodeDecodeError", retry)]
    code: Code = [Block("while pos < stop", *loop)]
    if counters := scope.counters:
        added = (f"counts[{kind_text(it)}] += {name}" for it, name in counters.items())
        zeros = " = ".join([*counters.values(), "0"])
        code = [zeros, Block("try", *code), Block("finally", *added)]
    declared = (f"{name}: {text}" for name, text in scope.declarations.items())
    return _function(plan, scope, [*declared, "last = -1", *code])


def _sync(program: Program) -> str:
    plan, scope = program.plan, _scope(program.plan)
    chooser = _chooser(
        plan,
        scope,
        lambda record: [f"return {plan.confirmations(record)}"],
        lambda reason: f"return -{getattr(RULES, reason)}",
    )
    return _function(plan, scope, chooser.code(program.sync))


def _chooser(
    plan: Plan,
    scope: Scope,
    chosen: Callable[[Record], Code],
    stop: Callable[[str], str],
) -> Chooser:
    return Chooser(
        lambda tag: load(tag.storage, "pos", tag.offset),
        lambda record, test: RowEmitter(plan, record, scope).text(test),
        chosen,
        stop("UNDECIDED"),
        stop("NO_MATCH"),
    )


def _scope(plan: Plan) -> Scope:
    read: set[object] = set()
    for record in (*plan.detected, *plan.announced):
        steps = walk_steps(record.layout.steps)
        whens = (it.condition for it in steps if isinstance(it, When))
        for condition in (record.structure.full_condition, *whens):
            read.update(operands(condition))
        read.update(
            it.variable for it in record.sources if isinstance(it, FromVariable)
        )
    scope = Scope()
    for it in filter(read.__contains__, plan.definition.variables):
        scope.variables[it] = scope.names.take(f"v_{identifier(it.name)}")
    return scope


def _function(plan: Plan, scope: Scope, code: Code) -> str:
    """The body of a function, after the locals that it uses."""
    bound = {"new": "tuple.__new__"}
    bound |= {name: f"cells[{plan.cell(it)}]" for it, name in scope.variables.items()}
    words = set(re.findall(r"\w+", outline(source_text(code))))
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
