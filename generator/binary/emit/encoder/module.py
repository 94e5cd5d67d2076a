"""Print the encoder that `--encoder` adds to the row module of a binary definition."""

from __future__ import annotations

from collections.abc import Sequence

from .... import types
from ....code import source_text
from ....render import literal, render
from ...plan.layout import Loop, Nest, Node, Slot, When, walk
from ...plan.records import Plan, Record
from .records import RecordPrinter
from .scalars import CellsPrinter
from .values import python_value


def render_encoder(plan: Plan) -> str:
    printer = RecordPrinter(plan)
    detectors = printer.detection.functions(CellsPrinter(plan, printer.constants))
    structures = []
    for record in plan.records:
        if type := record.own_type:
            arguments = [literal(record.name), printer.encoder(record)]
            arguments.append(_record_form(printer, record.layout.members, type))
            arguments += _announcement(plan, record)
            structures.append((record.name, type, ", ".join(arguments)))
    return render(
        "binary/encoder.py.j2",
        plan=plan,
        structures=structures,
        detection=printer.detection,
        detectors={name: source_text(code, 1) for name, code in detectors.items()},
        functions={name: source_text(code, 1) for name, code in printer.functions},
        constants=printer.constants.by_source,
        required=[it for it in plan.blocks if it.block.required],
    )


def _record_form(
    printer: RecordPrinter, members: Sequence[Node], type: types.Type
) -> str:
    fields = (_field_form(printer, *pair) for pair in zip(members, type.parts))
    return f"RecordForm({type.python}, ({''.join(f'{it}, ' for it in fields)}))"


def _field_form(printer: RecordPrinter, node: Node, type: types.Type) -> str:
    options: dict[str, object] = {}
    first = next((it for it in walk(node) if isinstance(it, Slot | Loop)), None)
    if printer.detection.rivals and first and first.anchor == 0:
        options["offset"] = first.offset
    if isinstance(type, types.Optional):
        options["default"] = None
    if isinstance(node, When):
        node, type, options["optional"] = node.item, types.required(type), True
    if isinstance(node, Loop):
        node, type, options["listed"] = node.item, type.parts[0], True
    if isinstance(node, Nest):
        item = _record_form(printer, node.members, type)
    else:
        assert isinstance(node, Slot)
        item = printer.writer(node.codec)
        if node in printer.fills.defaults:
            options["default"] = _default(printer, node)
        if node in printer.fills.ignored:
            options["ignored"] = True
    given = "".join(f", {name}={value}" for name, value in options.items())
    return f"FieldForm({node.field.name!r}, {item}{given})"


def _default(printer: RecordPrinter, slot: Slot) -> str:
    codec, stored = slot.codec, printer.fills.defaults[slot]
    if codec.valid_counts and stored not in codec.valid_counts:
        return "REQUIRED"
    value = python_value(codec, stored)
    if value is None or isinstance(value, int | float | str | bytes):
        return literal(value)
    return codec.value(f"({stored!r})", printer.constants)


def _announcement(plan: Plan, record: Record) -> list[str]:
    expect = record.structure.expect
    if not (expect and expect.count.source):
        return []
    path, members = [], record.layout.members
    for name in expect.count.source.path:
        path.append([it.field.name for it in members].index(name))
        members = getattr(members[path[-1]], "members", [])
    announced = plan.by_name[expect.structure].own_type
    assert announced
    return [f"Announcement({announced.python}, {tuple(path)}, {expect.count.adjust})"]
