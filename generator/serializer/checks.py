"""Check a serializer document and turn it into a plan."""

from __future__ import annotations

import re

from .. import types
from ..canonical import Node, node
from ..diagnostics import Location, Report, suggest
from ..document import Element
from ..frontend import read_attributes, read_inputs
from ..frozen import frozen
from ..options import Options
from ..records import SINGLE, Classes, Table
from ..vocabulary import BOOLEAN, is_true

DEFAULT_COUNT = 100
MAX_COUNT = (1 << 32) - 1
MAX_SLOTS = 1 << 24


@frozen
class SerializerPlan:
    classes: Classes
    record: types.Tuple
    sent: types.Tuple  # the attributes of a payload, in their order there
    received: types.Tuple  # what `deserialize` gives: `record`, if all of it is sent
    activate: bool | str  # the type list: always, never, or as this attribute says
    count: int
    punctuated: bool
    inputs: tuple[types.Member, ...]

    @property
    def tables(self) -> tuple[Table, ...]:
        return (Table(SINGLE, self.record),)

    @property
    def meaning(self) -> Node:
        def named(word: str, members: tuple[types.Member, ...]) -> list[Node]:
            return [node(word, name=it.name, type=it.type) for it in members]

        whole = self.sent == self.record
        return node(
            "serializer",
            attributes=named("attribute", self.record.members),
            inputAttributes=None if whole else [it.name for it in self.sent.members],
            activateTypeList=self.activate,
            iterateTypeListCount=self.count,
            writePunctuations=self.punctuated,
            inputs=named("input", self.inputs),
        )


def plan(root: Element, options: Options, report: Report) -> SerializerPlan | None:
    _check_options(options, report)
    inputs = read_inputs(options, report)
    count = _read_count(root, report)
    declared = read_attributes(root.get("type"), root.location, report)
    if declared is None:
        return None
    _check_types(declared, root.location, report)
    classes = Classes()
    record = classes.name(declared, SINGLE)
    sent = received = record
    selected = _read_selection(root, declared, report)
    if len(selected) < len(record.members):
        sent = received = classes.name(types.Tuple(selected), "Selected")
    elif selected != record.members:
        named = {member.name: member for member in record.members}
        sent = types.Tuple(tuple(named[member.name] for member in selected))
    activate = _read_activation(root, record, report)
    punctuated = is_true(root.get("writePunctuations"))
    if report.errors:
        return None
    return SerializerPlan(
        classes, record, sent, received, activate, count, punctuated, inputs
    )


def _check_options(options: Options, report: Report) -> None:
    for flag, given, help in (
        ("--mapping", options.mapping, "choose attributes with `inputAttributes`"),
        ("--schema", options.schema, "the attribute `type` is the schema"),
        ("--encoder", options.encoder, "the module has a `Serializer` without it"),
        ("--encoding", options.encoding, "an `rstring` is read as UTF-8"),
    ):
        if given:
            message = f"`{flag}` does not apply to a serializer document"
            report.error("not-applicable", message, Location(flag), help)


def _slots(type: types.Type) -> int:
    """The values that a type writes even when it is empty, or can for one item."""
    return (getattr(type, "bound", None) or 1) * max(1, sum(map(_slots, type.parts)))


def _check_types(record: types.Tuple, at: Location, report: Report) -> None:
    for member in record.members:
        for part in member.type.walk():
            if not part.parts and part.vendor() != part:
                message = f"`{part.spl}` of `{member.name}` is not a type of Streams"
                report.error("bad-type", message, at, f"use `{part.vendor().spl}`")
        if _slots(member.type) > MAX_SLOTS:
            message = (
                f"the bounds of `{member.name}` make more than {MAX_SLOTS:,} slots"
            )
            help = "unused slots are written too; lower a bound or leave it out"
            report.error("too-large", message, at, help)


def _read_count(root: Element, report: Report) -> int:
    text = root.get("iterateTypeListCount", str(DEFAULT_COUNT)).strip()
    # SPL writes a uint32 literal as `100u` or `100uw`.
    number = re.fullmatch("([0-9]{1,10})(uw?)?", text)
    if number and int(number[1]) <= MAX_COUNT:
        return int(number[1])
    message = f"`{text}` is not a value of `iterateTypeListCount`"
    help = f"use a whole number from 0 (no periodic type list) to {MAX_COUNT}"
    report.error("bad-value", message, root.location, help)
    return DEFAULT_COUNT


def _read_selection(
    root: Element, record: types.Tuple, report: Report
) -> tuple[types.Member, ...]:
    if "inputAttributes" not in root.attributes:
        return record.members
    known = {member.name: member for member in record.members}
    names = re.findall(r"[^\s,]+", root.get("inputAttributes"))
    if not names:
        help = "leave it out to send every attribute"
        report.error("bad-value", "`inputAttributes` is empty", root.location, help)
    selected: dict[str, types.Member] = {}
    for name in names:
        if name in selected:
            message = f"`inputAttributes` names `{name}` twice"
            report.error("duplicate-name", message, root.location)
        elif name in known:
            selected[name] = known[name]
        else:
            message = f"`inputAttributes` names `{name}`, which `type` does not have"
            report.error("unknown-name", message, root.location, suggest(name, known))
    return tuple(selected.values())


def _read_activation(root: Element, record: types.Tuple, report: Report) -> bool | str:
    text = root.get("activateTypeList", "false").strip()
    flags = [m.name for m in record.members if m.type == types.Boolean()]
    if text in BOOLEAN:
        return is_true(text)
    if text not in flags:
        message = f"`{text}` is neither `true`, `false` nor a boolean attribute"
        help = suggest(text, ["true", "false", *flags])
        report.error("bad-value", message, root.location, help)
    return text
