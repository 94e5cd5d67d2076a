"""Lower a whole encoder: a function for each structure, and what the runtime knows of it."""

from __future__ import annotations

from collections.abc import Sequence

from .....runtime.encode.captures import CaptureEncoder, Route
from .....runtime.encode.containers import ContainerEncoder
from .....runtime.encode.forms import Encodable, FieldForm, RecordForm
from .....runtime.encode.stream import StreamEncoder
from .... import types
from ....names import Namespace
from ...encoding import Call, Encoding, Function, Own, Term, call
from ...expressions import Local
from ...plan.layout import Derived, Loop, Nest, Node, Slot, UnionNest, When, walk
from ...plan.records import Record
from ...program import Program
from .body import Body
from .fills import Fills
from .places import announcement, place, with_named_body
from .records import lower_fields, lower_sequence
from .rivals import Rivals


def lower_encoder(program: Program, route: Sequence[Term] | None = None) -> Encoding:
    """With a `route`, it writes a capture."""
    plan, names = program.plan, Namespace()
    views = enumerate(plan.views.items())
    rivals = {name: Rivals(view, str(number or "")) for number, (name, view) in views}
    has_seams = any(it.fill for it in plan.definition.occurring) or any(
        rivals[it.structure.stream].is_short(it) for it in plan.records
    )
    levels = {it: own for own in (*program.inner, program) for it in own.procedures}
    has_ends = plan.placed("start") or plan.placed("end")
    functions: list[Function] = []
    encodables, places = {}, {}

    def packer(record: Record, name: str) -> tuple[Local, Fills]:
        own = plan.records[record.kind]  # which a container with its body is not
        body = Body(levels[own].plan, record, functions, names)
        lower_fields(body)
        effects = levels[own].procedures[own].effects
        lower_sequence(body, effects, rivals[record.structure.stream], has_seams)
        return Local(body.finish(name).name), body.fills

    for it in (record for record in plan.records if record.own_type):
        whole = None
        if it.structure.body:
            whole, _ = packer(with_named_body(it), f"whole_{it.name}")
        pack, fills = packer(it, it.name)
        forms = _Forms(fills, bool(rivals[it.structure.stream].by_kind))
        form = forms.record(it.layout.members, it.own_type)
        encodables[it] = call(Encodable, it.name, pack, form, *announcement(plan, it))
        if route or plan.definition.streams or has_ends:
            places[it] = place(plan, it, whole)
    return Encoding(
        plan,
        functions,
        {name: own for it in rivals.values() for name, own in it.detectors.items()},
        {kind: facts for it in rivals.values() for kind, facts in it.by_kind.items()},
        has_seams,
        encodables,
        places,
        CaptureEncoder if route else ContainerEncoder if places else StreamEncoder,
        call(Route, *route) if route else None,
    )


class _Forms:
    """What `build` and error messages know of a structure's fields."""

    def __init__(self, fills: Fills, has_rivals: bool) -> None:
        self._fills, self._has_rivals = fills, has_rivals

    def record(self, members: Sequence[Node], type: types.Type | None) -> Call:
        assert isinstance(type, types.Tuple)
        return call(RecordForm, type, tuple(map(self._field, members, type.parts)))

    def _field(self, node: Node, type: types.Type, name: str = "") -> Call:
        name = name or node.field.name
        if isinstance(node, Derived):
            return call(FieldForm, name, repr, default=None, ignored=True)
        options: dict[str, Term] = {}
        first = next((it for it in walk(node) if isinstance(it, Slot | Loop)), None)
        if self._has_rivals and first and first.anchor == 0:
            options["offset"] = first.offset
        if isinstance(type, types.Optional):
            options["default"] = None
        if isinstance(node, When):
            node, type, options["optional"] = node.item, types.required(type), True
        if isinstance(node, Loop):
            node, type = node.item, types.required(type).parts[0]
            options["listed"] = True
        if isinstance(node, UnionNest) and node.union.shared:
            if any(isinstance(it, types.Tuple) for it in type.walk()):
                return self._field(node.members[0], type, node.field.name)
            options = {"default": None} if "default" in options else {}
            return call(FieldForm, name, repr, **options)
        if node.field.lenient:
            options["lenient"] = True
        if isinstance(node, Nest):
            form = self.record(node.members, types.required(type))
            return call(FieldForm, name, form, **options)
        assert isinstance(node, Slot)
        codec = node.codec
        if (stored := self._fills.defaults.get(node)) is not None:
            if codec.valid_counts and stored not in codec.valid_counts:
                options.pop("default", None)
            elif isinstance(
                value := codec.meant(stored), int | float | str | bytes | None
            ):
                options["default"] = value
            else:
                options["default"] = Own(codec.value, [stored])
        if node in self._fills.ignored:
            options["ignored"] = True
        return call(FieldForm, name, codec.writer, **options)
