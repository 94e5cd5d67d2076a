"""Print what the runtime needs to deal with damage: the kinds, and searches as patterns."""

from __future__ import annotations

from itertools import groupby
from typing import Any

from ....runtime.binary.rules import ANY_FILL, NO_FILL, VOUCHING_BITS, Kind
from ...code import constant
from ...names import identifier
from ..fields.codec import Codec
from ..fields.endings import Terminated
from ..fields.storage import Pins
from ..libraries import runtime
from ..plan.evidence import condition_bits, has_checksum, is_open_ended
from ..plan.layout import Loop, walk_steps
from ..plan.records import Plan, Record
from ..plan.search import LINE_END, LONG_LINE, TEXT, Search
from ..program import Program
from ..read.mapping import FromRecord

_CONTAINERS = runtime("binary.bounded.containers")
_ENDS = runtime("binary.bounded.ends")
_LINES = runtime("binary.bounded.lines")
_MOST_PASSES = 4


def recovery(plan: Plan) -> dict[str, Any]:
    """For the template of the row module."""
    structures = plan.definition.occurring
    discards = any(it.discard for it in structures)
    recovers = (
        discards
        or plan.announced
        or plan.stream_cells
        or not plan.detected
        or any(it.structure.full_condition for it in plan.detected)
        or any(it.length or not it.fixed for it in structures)
    )
    is_whole = any(it.is_whole_input for it in structures)
    lines = _lines(plan)
    parts = {
        _LINES.LineFilling: lines,
        _ENDS.Whole: is_whole,
        _ENDS.Ending: plan.placed("end"),
        _ENDS.Headed: not is_whole and _depends_on_header(plan),
        _CONTAINERS.Containing: plan.stream_cells,
        runtime("binary.actions").Discarding: discards,
        "Syncing" if plan.sync else "Recovering": recovers,
        "NullCounting": plan.null_cells,
        "BlockChecking": plan.blocks,
        "FillSkipping": any(it.structure.fill for it in plan.records),
    }
    return {
        "bases": [name for name, needed in parts.items() if needed]
        or ["StructureParser"],
        "lines": lines,
        "largest_input": plan.definition.max_record if is_whole else 0,
        "nulls": {
            cell: f"bad value in {'.'.join((name, *path))}"
            for (name, path), cell in plan.null_cells.items()
        },
        "kinds": [call_source(_kind(plan, record)) for record in plan.records],
        "entry": search_source(plan.entry_search) if recovers else "",
        "pace": min((_pace(it) for it in plan.records), default=1),
        "sync_searches": _sync_searches(plan),
        "streams": [*map(_stream, plan.levels)] if plan.stream_cells else [],
    }


def _depends_on_header(plan: Plan) -> bool:
    header = plan.placed("start")
    return bool(header and any(it.variable.lasts for it in header.structure.updates))


def cannot_fail(program: Program) -> bool:
    """Whether the input is one structure of fixed size over and over, which any bytes fit."""
    plan = program.plan
    if len(plan.records) != 1 or program.faults or plan.cells:
        return False
    kind = _kind(plan, plan.records[0])
    return recovery(plan)["bases"] == ["StructureParser"] and kind == Kind(kind.size)


def scan_name(plan: Plan) -> str:
    """Of the function that scans this level."""
    if not plan.level:
        return "_scan"
    return f"_scan{plan.levels.index(plan)}_{identifier(plan.level)}"


def entry_text(plan: Plan) -> str:
    if not plan.level:
        return "_ENTRY"
    arguments = search_source(plan.entry_search).removeprefix("Search")
    hint = f"ENTRY_{identifier(plan.level).upper()}"
    return constant(hint, _CONTAINERS.BodySearch + arguments)


def _stream(plan: Plan) -> str:
    bodies = {it: it.structure.body for it in plan.occurring if it.structure.body}
    names = [it.name for it, body in bodies.items() if body.records == plan.level]
    container = "the container" if len(names) > 1 else "".join(f"`{n}`" for n in names)
    inner = {plan.levels.index(plan.inside(it)) for it in plan.met if it in bodies}
    facts = (
        container,
        plan.stream_cells.get(plan.level, -1),
        plan.announced_cell if plan.announced else -1,
        tuple(sorted(inner)),
    )
    arguments = [scan_name(plan), entry_text(plan), *map(repr, facts)]
    return f"{_CONTAINERS.Stream}({', '.join(arguments)})"


def _lines(plan: Plan) -> str:
    body = plan.detected[0].structure.body if plan.detected else None
    if not (body and body.width):
        return ""
    assert isinstance(body.item, Codec) and isinstance(body.item.storage, Terminated)
    ends = plan.placed("start"), plan.placed("end")
    sources = (source for it in plan.records for source in it.sources)
    facts = (
        body.item.storage.terminator,
        body.width[0],
        bytes(body.width[1:]),
        *(it.structure.min_size if it else 0 for it in ends),
        tuple(it.kind for it in (plan.detected[0], *ends) if it),
        any(isinstance(it, FromRecord) and it.fact == "offset" for it in sources),
    )
    return f"{_LINES.Lines}{facts!r}"


def _lists(record: Record) -> list[Loop]:
    return [it for it in walk_steps(record.layout.steps) if isinstance(it, Loop)]


def _pace(record: Record) -> int:
    """Roughly, the bytes that the row scan walks in 0.3 microseconds."""
    if _lists(record):
        return 1
    checksums = [it.checksum for it in record.structure.fields if it.checksum]
    # The standard library has these two.
    native = ("crc16", 0x1021, False), ("crc32", 0x04C11DB7, True)
    if any((it.algorithm, it.polynomial, it.reflect) not in native for it in checksums):
        return 3
    return 64


def _sync_searches(plan: Plan) -> list[str]:
    """The arguments of the runtime's `Sync`, after its test."""
    *followed, tags = plan.sync_searches
    if not followed:
        return [_split_source(tags)]
    values = bytes(sorted({byte for pins in tags.patterns for byte in pins[tags.lead]}))
    return [search_source(tags), _split_source(followed[0]), repr(values)]


def _kind(plan: Plan, record: Record) -> Kind:
    structure = record.structure
    fill, length = structure.fill, structure.length
    return Kind(
        size=structure.min_size if structure.fixed else 0,
        has_length=bool(length),
        skips_tail=bool(length and (length.skip_tails or structure.discard)),
        is_skipped=bool(length and length.skip_types and record.is_frame),
        is_open_ended=is_open_ended(structure),
        has_checksum=has_checksum(structure),
        has_uneven_list=any(not it.stride or it.extent.until for it in _lists(record))
        or any(it.extent and it.extent.measured for it in record.layout.slots.values()),
        tag_bits=condition_bits(structure.condition),
        evidence=plan.evidence(record),
        doubt=_doubt_after_unknown(plan) if record.is_frame else record.doubt,
        counted=_counting_cell(plan, record),
        fill=NO_FILL if fill is None else ANY_FILL if fill.byte is None else fill.byte,
        align=fill.align if fill else 0,
    )


def _counting_cell(plan: Plan, record: Record) -> int:
    """That of a block which counts all other records, if they have nothing but short tags."""
    if len(plan.blocks) != 1 or plan.stream_cells:
        return -1
    cells, block = plan.blocks[0], plan.blocks[0].block
    members = [
        it for it in plan.occurring if it.name not in (block.header, block.trailer)
    ]
    if record not in members or not all(
        0 < plan.evidence(it) < VOUCHING_BITS
        and it.doubt == 2
        and not it.structure.length
        for it in members
    ):
        return -1
    ones = {(it.name, None) for it in members}
    totals = zip(cells.totals, block.totals)
    return next((cell for cell, it in totals if set(it.terms) == ones), -1)


def _doubt_after_unknown(plan: Plan) -> int:
    """Any bytes are a record of unknown type, so it does not clear the one before."""
    checked = (it.is_sealed or has_checksum(it.structure) for it in plan.occurring)
    return 0 if all(checked) else 1


def call_source(value: Any) -> str:
    """The call that makes a named tuple, without the defaults."""
    given = (
        f"{k}={v!r}"
        for k, v in value._asdict().items()
        if v != value._field_defaults.get(k)
    )
    return f"{type(value).__name__}({', '.join(given)})"


def search_source(search: Search) -> str:
    lead, width = search.lead, search.width
    if len(search.patterns) == 1 and not search.then:
        allowed = [search.patterns[0].get(at, frozenset()) for at in range(lead, width)]
        if all(len(it) == 1 for it in allowed):
            return f"Search({bytes(min(it) for it in allowed)!r}, {lead}, {width}, literal=True)"
    return f'Search(rb"{_pattern(search)}", {lead}, {width})'


def _split_source(search: Search) -> str:
    """With a pattern for each first byte, if there are but a few."""
    lead, patterns = search.lead, search.patterns
    firsts = sorted({byte for pins in patterns for byte in pins.get(lead, range(256))})
    if not 1 < len(firsts) <= _MOST_PASSES:
        return search_source(search)
    each = "".join(f'rb"{_pattern(search, first)}", ' for first in firsts)
    return f"{runtime('binary.damage.patterns').SplitSearch}(({each}), {lead}, {search.width})"


def _pattern(search: Search, first: int | None = None) -> str:
    """With `first`, only of what starts with that byte."""
    successors = [_fixed(pins, 0, 0) for pins in search.then]
    if search.after_line:
        text, tags = _one_of(TEXT), [_fixed(pins, 0, 0) for pins in search.after_line]
        short = f"{text}{{0,{LONG_LINE - 2}}}{_one_of(LINE_END)}{_alternatives(tags)}"
        successors.append(f"(?={text})(?:{text}{{{LONG_LINE}}}|{short})")
    then = _alternatives(successors)
    lead, sizes = search.lead, search.sizes or [0] * len(search.patterns)
    only = {} if first is None else {lead: frozenset([first])}
    each = [
        _fixed(pins | only, lead, size) + (then if size else "")
        for pins, size in zip(search.patterns, sizes)
        if first is None or first in pins[lead]
    ]
    return _alternatives(each)


def _alternatives(patterns: list[str]) -> str:
    distinct = list(dict.fromkeys(patterns))
    if len(distinct) > 1:
        return f"(?:{'|'.join(distinct)})"
    return distinct[0] if distinct else "(?!)"


def _fixed(pins: Pins, start: int, size: int) -> str:
    """From `start` to the last pin, or to `size`."""
    text = ""
    for at in sorted(pins):
        text += _gap(at - start) + _one_of(pins[at])
        start = at + 1
    return text + _gap(size - start)


def _gap(size: int) -> str:
    return f".{{{size}}}" if size > 4 else "." * size


def _one_of(allowed: frozenset[int]) -> str:
    ranges = []
    for _, pairs in groupby(enumerate(sorted(allowed)), lambda pair: pair[1] - pair[0]):
        first, *others = (f"\\x{byte:02x}" for _, byte in pairs)
        ranges.append(f"{first}-{others[-1]}" if others else first)
    return ranges[0] if len(allowed) == 1 else f"[{''.join(ranges)}]"
