"""What each structure is for: detected, announced, a frame, a place to resume, or only a lender."""

from __future__ import annotations

from dataclasses import replace

from ....diagnostics import Report
from ....document import Element
from ... import model
from ...literals import Problem, integer_attribute, reporting
from ..conditions import has_when
from ..containers import ancestry
from ..endings import is_fixed_but_for_length
from ..scope import look_up
from .limits import check_as_record
from .outline import lenders_of


class Roles:
    def __init__(
        self,
        root: Element,
        elements: dict[str, Element],
        bases: dict[str, str | None],
        report: Report,
    ) -> None:
        self._root, self._elements = root, elements
        self._bases, self._report = bases, report

    def settled(
        self, structures: dict[str, model.Structure | None]
    ) -> tuple[model.Structure, ...]:
        """Settle which structures are detected, and check those that are announced."""
        lenders = {name for it in self._elements.values() for name in lenders_of(it)}
        read = [it for it in structures.values() if it]
        bodies = {it.body.records for it in read if it.body}
        if "carrier" in self._root.attributes:
            bodies.add("")
        announced = set()
        for expect in (it.expect for it in read if it.expect):
            if expect.detects:
                continue
            with reporting(self._report, expect.location):
                target = look_up(structures, expect.structure, "structure")
                announced.add(target.name)
                if target.condition or target.group or target.expect:
                    message = f"`{target.name}` is announced, so it cannot have a condition, a group or an `<expect>`"
                    raise Problem("not-applicable", message)
                if target.place or target.name == target.stream:
                    message = f"`{target.name}` has a place of its own, so it cannot be announced"
                    raise Problem("not-applicable", message)
        for it in read:
            base = self._bases[it.name]
            if base in announced and it.condition:
                message = f"`{it.name}` is not detected among the announced `{base}`"
                help = f'for that, write records="{base}" on the `<expect>`'
                self._report.warning("shadowed-structure", message, it.location, help)
        announced |= {it.name for it in read if it.place}
        settled = []
        for it in read:
            tested = has_when(self._elements[it.name]) or it.group
            detected = bool(tested) or not (it.name in lenders or it.name in announced)
            # A stream without subtypes has only its base.
            detected |= it.name == it.stream and it.name not in self._bases.values()
            detected |= it.is_carried_header
            detected &= not it.place and it.name != model.AFTER_HEADER
            settled.append(replace(it, detected=detected))
            if (detected or it.name in announced) and not self._report.errors:
                with reporting(self._report, it.location):
                    check_as_record(it, it.stream in bodies)
            elif not (detected or it.name in announced):
                self._check_as_lender(it.name)
        return tuple(settled)

    def _check_as_lender(self, name: str) -> None:
        action = self._elements[name].first("action")
        if not (action and action.children):
            return
        message = f"`{name}` only lends its fields, so its `<action>` never runs"
        help = "move it to the structures that have these fields"
        self._report.warning("unused-part", message, action.location, help)

    def frames(self, definition: model.Definition) -> dict[str, str]:
        """By stream: the base whose `<length>` is the only one there."""
        owners = {name for name, it in self._elements.items() if it.first("length")}
        frames = {}
        for stream in {it.stream for it in definition.structures}:
            met = definition.met_in(stream, families=False)
            lines = (ancestry(it.name, self._bases) for it in met)
            names = owners & {name for line in lines for name in line}
            frame = definition.by_name.get(min(names)) if len(names) == 1 else None
            if frame and is_fixed_but_for_length(frame) and frame not in met:
                frames[stream] = frame.name
        for name in sorted(owners - set(frames.values())):
            it = definition.by_name.get(name)
            if it and it.length and it.length.skip_types and not self._report.errors:
                message = "`unknownTypes` needs the document's only `<length>`, in a base of fixed size that is never detected"
                self._report.error("not-applicable", message, it.length.location)
        return frames

    def with_sync(self, definition: model.Definition) -> model.Definition:
        sync = self._root.first("sync")
        if sync is None:
            return definition
        names = []
        known = {name: definition.by_name.get(name) for name in self._elements}
        for element in sync.children:
            with reporting(self._report, element.location):
                structure = look_up(known, element.get("name"), "structure")
                if not structure.detected:
                    raise Problem(
                        "not-applicable", f"`{structure.name}` is never detected"
                    )
                if structure.stream:
                    message = f"`{structure.name}` is among the records of `{structure.stream}`, where no search is made"
                    raise Problem("not-applicable", message)
                names.append(structure.name)
        with reporting(self._report, sync.location):
            if not sync.children:
                raise Problem("no-structure", "`<sync>` lists no structure")
            confirm = integer_attribute(sync, "confirm", definition.confirm, 0, 1000)
            return replace(definition, sync=tuple(names), confirm=confirm)
        return definition
