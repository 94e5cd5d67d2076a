"""The canonical description of a binary definition. Field types describe themselves."""

from __future__ import annotations

from collections.abc import Sequence

from .. import types
from ..canonical import Node, node, unless
from . import model
from .conditions import Condition, Logic
from .expressions import Formula
from .expressions.description import describe_formula
from .read import mapping


def describe_parser(
    definition: model.Definition,
    tables: Sequence[types.Tuple],
    sources: Sequence[Sequence[mapping.Source | None]],
    inputs: Sequence[types.Member],
) -> list[object]:
    """`sources` has, for each structure, what feeds each attribute of its table."""
    return [
        describe_definition(definition),
        list(tables),
        [[it and _source(it) for it in feeding] for feeding in sources],
        [node("Member", name=it.name, type=it.type) for it in inputs],
    ]


def describe_definition(it: model.Definition) -> Node:
    return node(
        "Definition",
        structures=[_structure(structure) for structure in it.structures],
        variables=unless([], [_variable(variable) for variable in it.variables]),
        sync=unless((), it.sync),
        confirm=unless(3, it.confirm),
        blocks=unless([], [_block(block) for block in it.blocks]),
        frame=unless(None, it.frame),
        max_record=unless(16 << 20, it.max_record),
        streams=unless([], [_stream(stream) for stream in it.streams]),
    )


def _stream(it: model.Stream) -> Node:
    return node("Stream", structure=it.name, frame=it.frame)


def _structure(it: model.Structure) -> Node:
    return node(
        "Structure",
        name=it.name,
        fields=[_field(field) for field in it.fields],
        detected=unless(True, it.detected),
        condition=unless(None, it.condition and _condition(it.condition)),
        group=unless(None, it.group and _group(it.group)),
        actions=unless([], [_action(action) for action in it.actions]),
        fill=unless(None, it.fill and _fill(it.fill)),
        length=unless(None, it.length and _length(it.length)),
        stream=unless("", it.stream),
        at=unless("", it.place),
    )


def _group(it: model.Group) -> Node:
    condition = it.condition and _condition(it.condition)
    return node("Group", name=it.name, condition=condition)


def _fill(it: model.Fill) -> Node:
    return node("Fill", byte=it.byte, align=unless(0, it.align))


def _length(it: model.Length) -> Node:
    return node(
        "Length",
        source=_operand(it.source),
        unit=it.unit,
        adjust=it.adjust,
        max=it.max,
        skip_types=unless(False, it.skip_types),
        skip_tails=unless(False, it.skip_tails),
        counts_rest=unless(False, it.counts_rest),
    )


def _field(it: model.Field) -> Node:
    if isinstance(it.item, model.Nested):
        fields = [_field(field) for field in it.item.fields]
        length = unless(None, it.item.length and _length(it.item.length))
        zeros = unless(False, it.item.omits_zeros)
        item = node(
            "Nested", name=it.item.name, fields=fields, length=length, omits_zeros=zeros
        )
        if isinstance(union := it.item, model.Union):
            item.parts.update(_union(union).parts)
    else:
        item = it.item.canonical()
    return node(
        "Field",
        name=it.name,
        item=item,
        size=unless(None, it.size and _extent(it.size)),
        count=unless(None, it.count and _extent(it.count)),
        condition=unless(None, it.condition and _condition(it.condition)),
        checksum=unless(None, it.checksum and it.checksum.canonical()),
        value=unless(None, it.value and _condition(it.value)),
        lenient=unless(False, it.lenient),
        valid=unless(None, it.valid and _condition(it.valid)),
        records=unless("", it.records),
        width=unless(None, it.width),
    )


def _union(it: model.Union) -> Node:
    """What it has beyond a nested structure. Its cases' conditions tell of the selector."""
    return node(
        "Union",
        kind="overlay" if it.is_overlay else "switch",
        partial=unless(False, it.is_partial),
        shared=unless(False, it.shared is not None),
        room=unless(0, it.room),
    )


def _extent(it: model.Extent) -> Node:
    return node(
        "Extent",
        min=it.min,
        max=it.max,
        source=unless(None, it.source and _operand(it.source)),
        adjust=unless(0, it.adjust),
        rest=unless(False, it.rest),
        in_bytes=unless(False, it.in_bytes),
        measured=unless(False, it.measured),
        until=unless(None, it.until and _condition(it.until)),
        align=unless(0, it.align),
        formula=unless(None, it.formula and _condition(it.formula)),
    )


def _condition(it: Condition) -> Node:
    if isinstance(it, Formula):
        return describe_formula(it, _operand)
    if isinstance(it, Logic):
        return node("Logic", op=it.op, terms=[_condition(term) for term in it.terms])
    return node(
        "Compare",
        op=it.op,
        operand=_operand(it.operand),
        values=unless((), it.values),
        other=unless(None, it.other and _operand(it.other)),
        mask=unless(None, it.mask),
    )


def _operand(it: model.Operand) -> Node:
    if isinstance(it, model.Variable):
        return _variable(it)
    return node(
        "FieldRef", path=it.path, codec=it.codec.canonical(), up=unless(0, it.up)
    )


def _variable(it: model.Variable) -> Node:
    codec = it.codec.canonical()
    return node("Variable", name=it.name, codec=codec, initial=it.initial)


def _action(it: model.Action) -> Node:
    match it:
        case model.SetVariable(variable=variable, value=value):
            return node("SetVariable", variable=_variable(variable), value=value)
        case model.Store(variable=variable, source=source):
            return node("Store", variable=_variable(variable), source=_operand(source))
        case model.Update():
            return node(
                "Update",
                variable=_variable(it.variable),
                value=_condition(it.value),
                index=unless(None, it.index and _condition(it.index)),
            )
        case model.Discard():
            return node("Discard", reason=it.reason, search=unless(False, it.search))
        case model.Submit():
            return node("Submit")
        case model.Expect():
            count, hold = _extent(it.count), unless(True, it.hold)
            named = {"records" if it.detects else "structure": it.structure}
            return node("Expect", **named, count=count, hold=hold)


def _block(it: model.Block) -> Node:
    return node(
        "Block",
        header=it.header,
        trailer=it.trailer,
        members=it.members,
        required=unless(True, it.required),
        totals=unless([], [_total(total) for total in it.totals]),
    )


def _total(it: model.Total) -> Node:
    return node(
        "Total",
        target=_operand(it.target),
        terms=[(name, term and _operand(term)) for name, term in it.terms],
        adjust=unless(0, it.adjust),
    )


def _source(it: mapping.Source) -> Node:
    match it:
        case mapping.FromField():
            return node("FromField", path=it.path, type=it.type)
        case mapping.FromVariable():
            return node("FromVariable", variable=_variable(it.variable))
        case mapping.FromConstant():
            return node("FromConstant", plain=it.plain, type=it.type)
        case mapping.FromRecord():
            type = unless(types.Integer(64, False), it.type)
            return node("FromRecord", fact=it.fact, type=type)
        case mapping.FromInput():
            return node("FromInput", name=it.name, type=it.type)
