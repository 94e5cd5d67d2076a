"""What the runtime needs to know of where each class of record stands, and what it announces."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .....runtime.encode.containers import Contents, Place
from .....runtime.encode.forms import Announcement
from ...encoding import Call, Term, call
from ...expressions import Amount, Arithmetic, Constant, Expression, FieldRef, Local
from ...fields.codec import Codec
from ...fields.endings import Terminated, with_terminator
from ...fields.text import Blob, Text
from ...model import Field, Nested, Structure, Union
from ...plan.layout import Nest, Node, lay_out
from ...plan.records import Plan, Record

_Line = tuple[FieldRef | None, int, int]  # a field times a number, plus another


def with_named_body(container: Record) -> Record:
    """The container as a record that has its body's bytes among its values."""
    body = container.structure.body
    assert body and isinstance(body.item, Codec)
    storage = body.item.storage
    blob = Codec(Blob(storage.size))
    if isinstance(storage, Terminated):
        blob = Codec(with_terminator(Blob(0), f"0x{storage.terminator.hex()}", True))
    named = replace(body, name=f"{body.records} records", item=blob, records="")
    fields = (named if it is body else it for it in container.structure.fields)
    fill = None if container.structure.is_carried_header else container.structure.fill
    structure = replace(container.structure, fields=tuple(fields), fill=fill)
    return replace(container, structure=structure, layout=lay_out(structure))


def index_path(members: Sequence[Node], path: tuple[str, ...]) -> tuple[int, ...]:
    """To a field's value, through nested records."""
    index = [it.field.name for it in members].index(path[0])
    inner = members[index]
    if len(path) == 1:
        return (index,)
    assert isinstance(inner, Nest)
    return index, *index_path(inner.members, path[1:])


def announcement(plan: Plan, record: Record) -> list[Call]:
    """One, if a field of the record counts those that follow."""
    expect = record.structure.expect
    if not (expect and expect.count.source):
        return []
    announced = [plan.by_name[expect.structure]]
    if expect.detects:
        announced = plan.views[expect.structure].detected
    classes = _classes(announced), _classes(_held_by(plan, announced))
    path = index_path(record.layout.members, expect.count.source.path)
    return [call(Announcement, *classes, path, expect.count.adjust)]


def place(plan: Plan, record: Record, closing: Local | None) -> Call:
    """`closing` is the function that packs a container with its body."""
    structure = record.structure
    streams = tuple(it.level for it in plan.levels if record in it.met)
    takes_rest = not structure.length and structure.has_rest
    parts: dict[str, Term] = {
        "contents": closing and _contents(plan, record, closing),
        "is_last": takes_rest or structure.place == "end",
        "takes_fill": _takes_fill(plan, structure),
    }
    return call(Place, streams, **{name: it for name, it in parts.items() if it})


def _takes_fill(plan: Plan, structure: Structure) -> bool:
    """Whether a line that ends with it may be short."""
    body = plan.detected[0].structure.body if plan.detected else None
    if not (body and body.width):
        return False
    if structure.has_rest and not structure.length:
        return _rest_takes(structure.fields, body.width[1])
    fill = structure.fill
    return bool(fill and not fill.align and fill.byte == body.width[1])


def _rest_takes(fields: Sequence[Field], fill: int) -> bool:
    last = [it for it in fields if not it.value][-1]
    if isinstance(last.item, Union):
        return any(_rest_takes([it], fill) for it in last.item.bare)
    if isinstance(last.item, Nested):
        return not last.count and (last.rest or _rest_takes(last.item.fields, fill))
    storage = last.item.storage
    is_trimmed = isinstance(storage, Text) and fill in storage.trim and not last.count
    return last.rest and (is_trimmed or not last.name)


def _classes(records: Iterable[Record]) -> Term:
    return tuple(it.own_type for it in dict.fromkeys(records) if it.own_type)


def _held_by(plan: Plan, records: Sequence[Record]) -> Iterator[Record]:
    for level in dict.fromkeys(plan.inside(it) for it in records if it.structure.body):
        yield from level.met
        yield from _held_by(plan, level.met)


def _contents(plan: Plan, container: Record, closing: Local) -> Call:
    fields, body = container.structure.fields, container.structure.body
    assert body
    index = sum(bool(it.name) for it in fields[: fields.index(body)])
    announces = bool(plan.inside(container).announced)
    facts: list[Term] = [index, bool(body.condition), announces]
    if body.size and (formula := body.size.formula) and not formula.present:
        field, unit, adjust = _line(formula.value) or (None, 0, 0)
        if field and unit and field.codec.is_plain:
            path = index_path(container.layout.members, field.path)
            facts.append((path, unit, adjust))
    options: dict[str, Term] = {"width": body.width[0]} if body.width else {}
    if container.structure.is_carried_header:
        fill = container.structure.fill
        options["header_fill"] = (fill.byte or 0, fill.align) if fill else (-1, 0)
    return call(Contents, body.records, closing, *facts, **options)


def _line(it: Expression) -> _Line | None:
    """The expression as a linear function of one field, if it is one."""
    match it:
        case Constant(int(number)):
            return None, 0, number
        case (FieldRef() as field) | Amount(field):
            return field, 1, 0
        case Arithmetic(op, left, right):
            first, second = _line(left), _line(right)
            if not (first and second) or (first[0] and second[0]):
                return None
            (one, a, b), (other, c, d) = first, second
            lines = {
                "+": (a + c, b + d),
                "-": (a - c, b - d),
                "*": (a * d + b * c, b * d),
            }
            return (one or other, *lines[op]) if op in lines else None
    return None
