"""Print the encoder that `--encoder` adds to the row module of a binary definition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .... import types
from ....code import PRELUDE, Block, Code, link, source_text
from ....render import literal, render
from ...carrier.traffic import Traffic
from ...libraries import FORMS, runtime
from ...plan.layout import Derived, Loop, Nest, Node, Slot, UnionNest, When, walk
from ...plan.records import Plan, Record
from ...program import Program
from .containers import ENCODING, announced_by, index_path, place_text, with_named_body
from .detection import Detection
from .fields import Functions
from .fills import Fills
from .records import RecordEncoder
from .scalars import Scalars, refuse

_CAPTURES = runtime("encode.captures")


def render_encoder(program: Program, traffic: Traffic | None = None) -> str:
    """With `traffic`, it writes a capture of that."""
    plan = program.plan
    detections = {
        name: Detection(view, str(number or ""))
        for number, (name, view) in enumerate(plan.views.items())
    }
    has_seams = any(it.has_seams for it in detections.values())
    for it in detections.values():
        it.has_seams = has_seams
    functions, structures, places = Functions(), [], {}
    levels = {
        it: level for level in (*program.inner, program) for it in level.procedures
    }

    def packing(record: Record) -> tuple[Code, Fills]:
        level = levels[plan.records[record.kind]]
        scalars = Scalars(plan, record)
        detection = detections[record.structure.stream]
        return RecordEncoder(level, scalars, detection, functions).code(), scalars.fills

    for record in plan.records:
        if not (type := record.own_type):
            continue
        (code, fills), closing = packing(record), ""
        if record.structure.body:
            alone = refuse("holds records, so it needs an Encoder")
            code.insert(0, Block("if cells is None", alone))
            whole = packing(with_named_body(record))[0]
            closing = functions.add(f"whole_{record.name}", whole)
        forms = _Forms(fills, bool(detections[record.structure.stream].rivals))
        arguments = [literal(record.name), functions.add(record.name, code)]
        arguments.append(forms.record(record.layout.members, type))
        arguments += _announcement(plan, record)
        structures.append((record.name, type, ", ".join(arguments)))
        if (
            traffic
            or plan.definition.streams
            or plan.placed("start")
            or plan.placed("end")
        ):
            places[type.python] = place_text(plan, record, closing)
    base = ENCODING.ContainerEncoder if places else "StreamEncoder"
    text = render(
        "binary/encoder.py.j2",
        plan=plan,
        structures=structures,
        base=_CAPTURES.CaptureEncoder if traffic else base,
        route=traffic and f"{_CAPTURES.Route}{traffic.example()}",
        places=places,
        has_seams=has_seams,
        rivals={k: v for it in detections.values() for k, v in it.rivals.items()},
        detectors={
            name: source_text(code, 1)
            for it in detections.values()
            for name, code in it.functions().items()
        },
        functions={
            name: source_text(code, 1) for name, code in functions.bodies.items()
        },
        outer=functions.outer,
        prelude=PRELUDE,
        required=[it for it in plan.blocks if it.block.required],
    )
    return link(text, prefix="_enc_")


@dataclass
class _Forms:
    """What `build` and error messages know of a structure's fields."""

    fills: Fills
    has_rivals: bool

    def record(self, members: Sequence[Node], type: types.Type) -> str:
        fields = (self._field(*pair) for pair in zip(members, type.parts))
        return f"{FORMS.RecordForm}({type.python}, ({''.join(f'{it}, ' for it in fields)}))"

    def _field(self, node: Node, type: types.Type, name: str = "") -> str:
        if isinstance(node, Derived):
            return f"{FORMS.FieldForm}({node.field.name!r}, repr, default=None, ignored=True)"
        options: dict[str, object] = {}
        first = next((it for it in walk(node) if isinstance(it, Slot | Loop)), None)
        if self.has_rivals and first and first.anchor == 0:
            options["offset"] = first.offset
        if isinstance(type, types.Optional):
            options["default"] = None
        if isinstance(node, When):
            node, type, options["optional"] = node.item, types.required(type), True
        if isinstance(node, Loop):
            node, type, options["listed"] = (
                node.item,
                types.required(type).parts[0],
                True,
            )
        if isinstance(node, UnionNest) and node.union.shared:
            if not any(isinstance(it, types.Tuple) for it in type.walk()):
                given = ", default=None" if "default" in options else ""
                return f"{FORMS.FieldForm}({node.field.name!r}, repr{given})"
            return self._field(node.members[0], type, node.field.name)
        if isinstance(node, Nest):
            item = self.record(node.members, types.required(type))
        else:
            assert isinstance(node, Slot)
            item = node.codec.writer.name
            if node in self.fills.defaults:
                options["default"] = self._default(node)
            if node in self.fills.ignored:
                options["ignored"] = True
        given = "".join(f", {name}={value}" for name, value in options.items())
        return f"{FORMS.FieldForm}({name or node.field.name!r}, {item}{given})"

    def _default(self, slot: Slot) -> str:
        codec, stored = slot.codec, self.fills.defaults[slot]
        if codec.valid_counts and stored not in codec.valid_counts:
            return FORMS.REQUIRED
        value = codec.meant(stored)
        if value is None or isinstance(value, int | float | str | bytes):
            return literal(value)
        return codec.value(f"({stored!r})")


def _announcement(plan: Plan, record: Record) -> list[str]:
    expect = record.structure.expect
    if not (expect and expect.count.source):
        return []
    path = index_path(record.layout.members, expect.count.source.path)
    announced = announced_by(plan, record)[0].own_type
    assert announced
    return [f"{FORMS.Announcement}({announced.python}, {path}, {expect.count.adjust})"]
