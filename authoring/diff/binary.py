"""What differs between two binary definitions in how they read data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ...generator.binary.plan.records import Plan
from ...generator.canonical import Node, fingerprint
from .changes import Change, data_if, described, readers_if, was
from .detection import detection_changes
from .nodes import by_name, differences, part, rewritten, same, without
from .structures import STRUCTURE_PARTS, Pair, Structure
from .wording import Wording, block_words, variable_words

_DOCUMENT_PARTS = ("structures", "variables", "blocks", "sync", "confirm", "frame")
_NAMING_STRUCTURES = (
    *("structure", "records", "stream", "sync", "frame"),
    *("header", "trailer", "members", "terms"),
)
_USUAL_CONFIRM, _USUAL_MAX_RECORD = 3, 16 << 20


class _Side:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        document, _, sources, self.inputs = plan.meaning
        self.variables = by_name(part(document, "variables", []))
        self.max_record = part(document, "max_record", _USUAL_MAX_RECORD)
        self.document = rewritten(document, partial(_said_once, most=self.max_record))
        structures = part(self.document, "structures")
        sources = rewritten(sources, partial(_said_once, most=self.max_record))
        self._sources = dict(zip(by_name(structures), sources))
        self._read = _read_as(self.document)

    @property
    def structures(self) -> dict[str, Node]:
        """Those that data is read as."""
        everything = by_name(part(self.document, "structures"))
        return {name: it for name, it in everything.items() if name in self._read}

    def structure(self, node: Node) -> Structure:
        name, plan = part(node, "name"), self.plan
        attributes = () if plan.tagged else plan.tables[0].type.members
        sources = {
            it.name: source for it, source in zip(attributes, self._sources[name])
        }
        return Structure(node, Wording(plan, name), sources, plan.tagged)

    def skips_types(self, stream: str) -> bool:
        frame = self.plan.views[stream].frame if stream in self.plan.views else None
        length = frame and frame.structure.length
        return bool(length and length.skip_types)


def _said_once(it: Node, most: int) -> Node:
    """Without what repeats a declaration, so that one change gives one message."""
    if it.word in ("FieldRef", "Variable"):
        return without(it, "codec", "initial")
    if it.word in ("FromField", "FromConstant", "FromInput"):
        return without(it, "type")
    if it.word in ("Extent", "Length") and part(it, "max") == most != part(it, "min"):
        return without(it, "max")
    return it


def _read_as(document: Node) -> set[str]:
    """All structures but those that only lend their fields."""
    named: set[str] = set()

    def note(it: Node) -> Node:
        named.update(_texts(list(without(it, "name", "path").parts.values())))
        has_role = part(it, "detected", True) or without(it, *STRUCTURE_PARTS).parts
        if it.word == "Structure" and has_role:
            named.add(part(it, "name"))
        return it

    rewritten(document, note)
    return named


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)


def binary_changes(old_plan: Plan, new_plan: Plan) -> Iterator[Change]:
    old, new = _Side(old_plan), _Side(new_plan)
    renamed = _renamed(old.structures, new.structures)
    old.document = rewritten(old.document, partial(_with_names, names=renamed))
    before, after = old.structures, new.structures
    lasting = old.variables.keys() & new.variables.keys()
    pairs = []
    for name, node in before.items():
        if partner := after.pop(renamed.get(name, name), None):
            pairs.append(Pair(old.structure(node), new.structure(partner), lasting))
        else:
            yield Change(f"structure `{name}`", "is gone", "data")
    for name in after:
        what = f"is new, with {Wording(new_plan, name).size}"
        stream = part(after[name], "stream", "")
        takes = old.skips_types(stream) and part(after[name], "detected", True)
        if takes:
            what += ": records that were skipped are now dropped unless they fit it"
        if place := part(after[name], "at"):
            what += f", at the {place} of the input"
        yield Change(f"structure `{name}`", what, data_if(takes or place))
    for pair in pairs:
        yield from pair.changes()
    for stream, view in old_plan.views.items():
        if now := new_plan.views.get(renamed.get(stream, stream)):
            staying = [it for it in pairs if it.streams == (now.level,) * 2]
            yield from detection_changes(view, now, staying, old.skips_types(stream))
    yield from _variable_changes(old, new)
    yield from _block_changes(old, new, {it.new.name for it in pairs})
    yield from _document_changes(old, new)


def _renamed(before: Mapping[str, Node], after: Mapping[str, Node]) -> dict[str, str]:
    def nameless(
        these: Mapping[str, Node], those: Mapping[str, Node]
    ) -> dict[str, str]:
        own = (name for name in these if name not in those)
        return {fingerprint(without(these[name], "name")): name for name in own}

    gone, added = nameless(before, after), nameless(after, before)
    return {name: added[shape] for shape, name in gone.items() if shape in added}


def _with_names(it: Node, names: Mapping[str, str]) -> Node:
    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return names.get(value, value) if isinstance(value, str) else value

    naming = {k: changed(v) for k, v in it.parts.items() if k in _NAMING_STRUCTURES}
    return Node(it.word, it.parts | naming)


def _variable_changes(old: _Side, new: _Side) -> Iterator[Change]:
    before, after = variable_words(old.plan), variable_words(new.plan)
    for name in {**old.variables, **new.variables}:
        subject = f"variable `{name}`"
        if name not in old.variables or name not in new.variables:
            yield Change(subject, "is new" if name in new.variables else "is gone")
            continue
        nodes = old.variables[name], new.variables[name]
        for what in described("declaration", *nodes, (before[name], after[name])):
            yield Change(subject, what, "data")


def _block_changes(old: _Side, new: _Side, known: set[str]) -> Iterator[Change]:
    def among_known(it: Node) -> Node:
        """Old data has no record of a new structure, so it adds nothing to a total."""
        if it.word == "Total":
            terms = [term for term in part(it, "terms") if term[0] in known]
            return Node(it.word, it.parts | {"terms": terms})
        if it.word == "Block":
            members = sorted(known.intersection(part(it, "members")))
            return Node(it.word, it.parts | {"members": members})
        return it

    def blocks(side: _Side) -> dict[str, str]:
        nodes = rewritten(part(side.document, "blocks", []), among_known)
        return dict(zip(map(fingerprint, nodes), block_words(side.plan)))

    before, after = blocks(old), blocks(new)
    for shape, words in before.items():
        if shape not in after:
            yield Change("block", f"no longer checked: {words}")
    for shape, words in after.items():
        if shape not in before:
            yield Change("block", f"now checked: {words}", "data")


def _document_changes(old: _Side, new: _Side) -> Iterator[Change]:
    documents = old.document, new.document
    before, after = (part(it, "sync", []) for it in documents)
    if set(before) != set(after):
        lists = (", ".join(f"`{name}`" for name in it) for it in (before, after))
        yield Change(
            "sync", was("structures", *lists), data_if(set(before) - set(after))
        )
    confirms = [part(it, "confirm", _USUAL_CONFIRM) for it in documents]
    if before and after and not same(*confirms):
        yield Change("sync", "`confirm`: {} -> {}".format(*confirms))
    frames = [part(it, "frame") for it in documents]
    if frames[0] != frames[1]:
        what = was("the length of unknown types", *(it and f"`{it}`" for it in frames))
        yield Change("document", what, data_if(frames[0]))
    if old.max_record != new.max_record:
        what = was("`maxRecordSize`", old.max_record, new.max_record)
        yield Change("document", what, data_if(new.max_record < old.max_record))
    for it in differences(old.inputs, new.inputs):
        if it.owners:
            subject = f"input `{part(it.owners[0], 'name')}`"
            yield Change(subject, it.what, readers_if(it.old is not None))
    rests = (without(it, "max_record", *_DOCUMENT_PARTS) for it in documents)
    for what in described("", next(rests), next(rests)):
        yield Change("document", what, "data")
