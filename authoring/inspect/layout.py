"""A definition's layouts as tables, for `inspect` to print and `diff` to quote."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module

from ...generator.binary import model
from ...generator.binary.fields.integers import Bits
from ...generator.binary.plan.records import Plan, Record
from ...generator.binary.read.mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromVariable,
    Source,
)
from ...generator.compiler import Checked
from ...generator.frontend import KINDS
from ...generator.frozen import frozen
from ...runtime.drops import printable
from . import words


@frozen
class Row:
    path: tuple[str, ...]  # a filler's ends in ""
    field: model.Field
    place: tuple[int, ...]  # equal for fields that start at the same bit of any record
    offset: str  # `+n` counts from the last field whose size varies, or from its item's start
    size: str
    type: str

    @property
    def name(self) -> str:
        return ".".join(self.path).rstrip(".") if self.field.name else ""


def field_rows(structure: model.Structure, most: int) -> list[Row]:
    """`most` is the size of the largest record."""
    return list(_rows(structure.fields, (), (), 0, most))


def _rows(
    fields: Sequence[model.Field],
    path: tuple[str, ...],
    anchor: tuple[int, ...],
    offset: int,
    most: int,
) -> Iterator[Row]:
    for it in fields:
        item, own = it.item, (*path, it.name)
        bit, size = 8 * offset, str(it.min_size) if it.fixed else "varies"
        if isinstance(item, model.Union):
            type = words.union_words(item)
        elif isinstance(item, model.Nested):
            type = "structure, zeros omitted" if item.omits_zeros else "structure"
        else:
            type = words.codec_words(item) if it.name or it.size else "filler"
            if isinstance(item.storage, Bits) and not it.bit_item:
                bit += item.storage.first
                size = words.amount(item.storage.width, "bit")
        if it.value:
            type = words.without_byte_order(type)
        parts = [f"records of `{it.records}`" if it.records else type]
        if isinstance(item, model.Nested) and item.length:
            parts.append(f"length {words.length_words(item.length)}")
        if it.bit_item:
            parts.append(f"{words.amount(it.bit_item.width, 'bit')} each")
        elif it.size:
            if not it.size.measured or it.size.max < most:
                what = "stride" if it.count and it.is_bounded else "size"
                parts.append(f"{what} {words.extent_words(it.size, most)}")
        elif not it.fixed and it.item_fixed:
            each = words.amount(it.item_min_size)
            parts.append(f"{each} each" if it.count else each)
        parts += [f"count {words.extent_words(it.count, most)}"] if it.count else []
        parts += [f"if {words.condition_words(it.condition)}"] if it.condition else []
        parts += [f"computed as {words.condition_words(it.value)}"] if it.value else []
        parts += [f"valid if {words.condition_words(it.valid)}"] if it.valid else []
        parts += ["null if bad"] if it.lenient else []
        parts += [words.checksum_words(it.checksum)] if it.checksum else []
        shown = f"+{bit // 8}" if anchor else str(bit // 8)
        if bit % 8:
            shown += f":{bit % 8}"
        place = (*anchor, bit, len(path))
        yield Row(own, it, place, shown, size, ", ".join(parts))
        if isinstance(item, model.Union):
            yield from _case_rows(item, own, anchor, offset, most)
        elif isinstance(item, model.Nested):
            inner = (place, 0) if it.count or it.is_bounded else (anchor, offset)
            yield from _rows(item.fields, own, *inner, most)
        anchor, offset = (
            (anchor, offset + it.min_size) if it.fixed else ((*place, -1), 0)
        )


def _case_rows(
    union: model.Union,
    path: tuple[str, ...],
    anchor: tuple[int, ...],
    offset: int,
    most: int,
) -> Iterator[Row]:
    """They all start where the union does."""
    for it in union.fields:
        row, *inner = _rows([replace(it, condition=None)], path, anchor, offset, most)
        type = row.type if it.name or row.size != "0" else "nothing"
        if union.is_partial and it is union.fields[-1]:
            type = "a bad record"
        if it.condition != union.ALWAYS:
            type += f", if {words.condition_words(it.condition)}"
        yield from (replace(row, field=it, type=type), *inner)


def size_words(structure: model.Structure) -> str:
    least = words.amount(structure.min_size)
    return least if structure.fixed else f"{least} or more"


def source_words(source: Source | None) -> str:
    if source is None:
        return "its default"
    if isinstance(source, FromField):
        return f"`{'.'.join(source.path)}`"
    if isinstance(source, FromVariable):
        return f"the variable `{source.variable.name}`"
    if isinstance(source, FromConstant):
        return f"the constant {source.plain!r}"
    return (
        "the input" if isinstance(source, FromInput) else f"the record's {source.fact}"
    )


def table(rows: Sequence[Sequence[str]], right: int = 0) -> list[str]:
    """Indented columns, of which the first `right` are aligned to the right."""
    texts = [[printable(text) for text in row] for row in rows]
    widths = [min(max(map(len, column)), 40) for column in zip(*texts)]
    pads = [str.rjust] * right + [str.ljust] * len(widths)
    return [
        "  "
        + "  ".join(pad(text, n) for pad, text, n in zip(pads, row, widths)).rstrip()
        for row in texts
    ]


def describe(checked: Checked) -> list[str]:
    """Any kind of definition. Lines that start a section are not indented."""
    if isinstance(checked.plan, Plan):
        return [printable(line) for line in _describe_binary(checked.plan)]
    family = KINDS[checked.kind].partition(".")[0]
    module = import_module(f".describe.{family}", __package__)
    return list(module.describe(checked.plan))


def _describe_binary(plan: Plan) -> list[str]:
    definition = plan.definition
    shown = {*(it.name for it in definition.occurring), *definition.frames.values()}
    sections = [_structure(plan, it) for it in plan.records if it.name in shown]
    general = [
        f"variable `{it.name}`: {words.variable_words(it)}"
        for it in definition.variables
        if not it.is_hidden
    ]
    general += [f"block {words.block_words(it)}" for it in definition.blocks]
    general += [f"sync on `{name}`" for name in definition.sync]
    sections += [general] if general else []
    if not plan.tagged:
        sections.append(["output", *table(list(_output(plan)))])
    return [line for section in sections for line in ("", *section)][1:]


def _structure(plan: Plan, record: Record) -> list[str]:
    structure, length = record.structure, record.structure.length
    when = words.condition_words(structure.condition)
    if group := structure.group:
        own = f"{when}, " if structure.condition else ""
        when = f"{own}in the group `{group.name}`: {words.condition_words(group.condition)}"
    actions = [
        words.action_words(it)
        for it in structure.actions
        if record.table or it != model.Submit()
    ]
    if record.is_frame:
        when = "no other structure matches"
        actions = ["skip" if length and length.skip_types else "drop"]
    elif structure.place:
        own = f", {when}" if structure.full_condition else ""
        when = f"once, at the {structure.place}{own}"
    elif not structure.detected:
        when = "announced"
    facts = {
        "among": structure.stream and f"the records of `{structure.stream}`",
        "when": when,
        "length": words.length_words(length),
        "then": "; ".join(actions) or "nothing",
        "fill": words.fill_words(structure.fill),
    }
    rows = field_rows(structure, plan.definition.max_record)
    texts = [(it.offset, it.size, it.name, it.type) for it in rows]
    return [
        f"{record.name}: {size_words(structure)} ({structure.location})",
        *(f"  {label}: {text}" for label, text in facts.items() if text),
        *table([("offset", "size", "field", "type"), *texts], right=2),
    ]


def _output(plan: Plan) -> Iterator[tuple[str, str, str]]:
    yield "attribute", "type", "from"
    for index, member in enumerate(plan.tables[0].type.members):
        feeders: dict[str, list[str]] = {}
        for record in (it for it in plan.records if it.table):
            feeders.setdefault(source_words(record.sources[index]), []).append(
                record.name
            )
        sources = (
            f"{source} in {', '.join(names)}" if len(feeders) > 1 else source
            for source, names in feeders.items()
        )
        yield member.name, member.type.spl, "; ".join(sources)
