"""Print the row module of a binary definition."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

from ....code import PRELUDE, Block, Code, link, source_text
from ....names import identifier
from ....render import render
from ...conditions import operands
from ...expressions import parts
from ...fields.text import Blob
from ...libraries import CHARACTERS, RULES
from ...plan.layout import Loop, Nest, Slot
from ...plan.records import Plan, Record
from ...program import Procedure, Program
from ...read.mapping import FromVariable
from ..detection import Chooser
from ..kinds import kind_text
from ..python import constant_text, load
from ..searches import call_source, cannot_fail, recovery, scan_name
from .functions import DECODER, FOR_FUNCTIONS, Functions, words_in
from .scan import RowEmitter, stop_text
from .values import Scope

_LONGEST_SCAN = 500
_FEW_COUNTERS = 3


def render_module(program: Program, for_tools: bool = False) -> str:
    """A tool's parser is a `StructureParser` even where less would do, and stores no checkpoints."""
    plan = program.plan
    variables = [it for it in plan.definition.variables if not it.is_hidden]
    functions: list[str] = []
    scans = {
        scan_name(it.plan): _scan(it, functions) for it in (program, *program.inner)
    }
    if functions:
        functions.insert(0, FOR_FUNCTIONS)
    text = render(
        "binary/module.py.j2",
        plan=plan,
        classes=plan.classes,
        tables=plan.tables,
        tagged=plan.tagged,
        prelude="\n\n\n".join([PRELUDE, *functions]),
        scans=scans,
        sync=_sync(program) if plan.sync else "",
        variables={
            it.name: it.codec.value(f"cells[{plan.cell(it)}]") for it in variables
        },
        fleeting=len(
            list(takewhile(lambda it: not it.lasts, plan.definition.variables))
        ),
        relayed=sum(it.is_hidden and not it.lasts for it in plan.definition.variables),
        faults={constant_text(n): call_source(it) for it, n in program.faults.items()},
        required=list(map(constant_text, program.required)),
        chunk_size=_chunk_size(plan),
        uniform=is_uniform(program) and not for_tools,
        fingerprint="" if for_tools else plan.fingerprint,
        **recovery(plan),
    )
    return link(text)


def is_uniform(program: Program) -> bool:
    """Whether the runtime's `UniformParser` will do, which gives a scan little but the bytes."""
    context = {"final", "excused", "origin", "number", "inputs", "cells", "sizes"}
    return cannot_fail(program) and not context & words_in(_scan(program, []))


def _scan(program: Program, functions: list[str]) -> str:
    """Its body. If that would be too long to read, `functions` gets one for each structure."""
    plan, scope = program.plan, _scope(program.plan)
    is_long = sum(_lines(*it) for it in program.procedures.items()) > _LONGEST_SCAN
    if is_long or plan.stream_cells:
        scope.variables = {it: f"cells[{plan.cell(it)}]" for it in scope.variables}
    apart = Functions(program, scope)

    def body(record: Record) -> Code:
        return RowEmitter(plan, record, scope).body(program.procedures[record])

    loop: Code = []
    chooser = _chooser(plan, scope, body, lambda it: f"return {stop_text(it)}")
    if is_long:
        chooser = replace(chooser, chosen=apart.chosen, looked_up=apart.looked_up)
    for record, choices in program.announcements.items():
        test = f"cells[{plan.announced_cell}]"
        if len(program.announcements) > 1:
            test += (
                f" and cells[{(plan.announced_cell or 0) + 1}] == {kind_text(record)}"
            )
        loop.append(Block(f"if {test}", *chooser.code(choices)))
    loop += chooser.code(program.detection)
    if scope.decodes_strictly:
        scope.declarations["decode"] = f"{DECODER} = bytes.decode"
        retry = f"decode = {CHARACTERS.decode_escaping}"
        loop = [Block("try", *loop), Block("except UnicodeDecodeError", retry)]
    code: Code = [Block("while pos < stop", *loop)]
    handlers: Code = []
    if apart.definitions:
        functions += apart.definitions
        carried = f"result: {RULES.Stop} = stopped.args[0]", "return result"
        handlers.append(Block("except _Stopped as stopped", *carried))
    if counters := scope.counters:
        added: Code = [f"counts[{kind_text(it)}] += {n}" for it, n in counters.items()]
        if len(added) > _FEW_COUNTERS:  # a short chunk has only some of the structures
            added = [Block(f"if {n}", it) for n, it in zip(counters.values(), added)]
        handlers.append(Block("finally", *added))
    if handlers:
        code = [Block("try", *code), *handlers]
    if counters:
        code.insert(0, " = ".join([*counters.values(), "0"]))
    declared = (f"{name}: {text}" for name, text in scope.declarations.items())
    return _function(plan, scope, [*declared, "last = -1", *code])


def _lines(record: Record, it: Procedure) -> int:
    """About how many a structure takes in the scan, once that is formatted."""
    tests = len(it.enter) + 3 * len(it.measure) + len(it.walk) + len(it.checks)
    return 13 + 2 * len(record.read) + 6 * tests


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
        read.update(operands(record.structure.full_condition))
        read.update(part for it in record.expressions for part in parts(it))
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
    words = words_in(source_text(code))
    return source_text(
        [*(f"{k} = {v}" for k, v in bound.items() if k in words), *code], 1
    )


def _chunk_size(plan: Plan) -> int:
    """For 400 records, too few to start the garbage collector, or what values the cache holds."""
    emitting = [it for it in plan.records if it.table]
    if emitting and all(map(_is_crowded, emitting)):
        return 2048
    sizes = [
        _usual_size(it) * min(400, 8000 // (1 + len(it.sources)) + 1) for it in emitting
    ]
    return min(max(sum(sizes) // max(len(sizes), 1), 4096), 1 << 16)


def _is_crowded(record: Record) -> bool:
    """Whether every few bytes make a nested record. A length spares a cut one a second walk."""
    lists = (it for it in record.output if isinstance(it, Loop) and not it.stride)
    is_nested = any(isinstance(it.item, Nest) for it in lists)
    return is_nested and bool(record.structure.length)


def _usual_size(record: Record) -> int:
    """A guess. A blob whose size varies is mostly a payload, and such a filler mostly empty."""
    slots = (it for it in record.layout.steps if isinstance(it, Slot))
    blobs = (it.extent for it in slots if type(it.codec.storage) is Blob)
    return record.structure.min_size + sum(min(it.max, 256) for it in blobs if it)
