"""The fields of other records in expressions: of a container, an announcer or the file's header.

Each becomes a hidden variable, which that record stores.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from ....diagnostics import Location, Report
from ....document import Element
from ...expressions import Expression, Fact, FieldRef, Formula, IsGood, Item, Variable
from ...expressions.formula import TRUE, every
from ...expressions.tree import domain, substituted
from ...fields.codec import Codec
from ...fields.storage import Storage, Value
from ...fields.text import Blob, Text
from ...literals import Problem, reporting
from ...model import Definition, Store, Structure
from ..computed import widened
from ..containers import ancestry
from ..orders import order_variables

_NOTHING: dict[str, Value] = {"int": 0, "float": 0.0, "bool": False, "bytes": b""}


def lasting_variables(root: Element) -> set[str]:
    """Those that describe the whole file, so that damage does not reset them."""
    setters = defaultdict(set)
    for structure in root.all("structure"):
        for action in (it for each in structure.all("action") for it in each.children):
            setters[action.get("as")].add(structure.get("at"))
    once = (name for name, places in setters.items() if places == {"start"})
    return {*once, *order_variables(root)}


def _held(storage: Storage) -> Storage:
    """Any size but 0 will do for text and blobs."""
    if isinstance(storage, Text | Blob):
        return Text(2, storage.encoding) if isinstance(storage, Text) else Blob(2)
    return widened(storage)


class Enclosing:
    def __init__(self) -> None:
        self._stores: dict[str, dict[FieldRef, Store]] = defaultdict(dict)
        self._uses: dict[tuple[str, str], Location] = {}  # by user and owner

    def carried(self, it: Formula, owner: str, user: str, at: Location) -> Formula:
        """A formula of the owner's, for the user."""
        self._uses.setdefault((user, owner), at)

        def swap(part: Expression) -> Expression | None:
            if isinstance(part, Fact | Item | Variable):
                message = f"of `{owner}`, only single values that are always there can be read"
                raise Problem("unusable-field", message, "`<store>` it in a variable")
            if isinstance(part, IsGood):
                return TRUE  # a stored field is checked
            return (
                self._store(owner, part).variable
                if isinstance(part, FieldRef)
                else None
            )

        present, sound = (
            every(g and substituted(g, swap)) for g in (it.present, it.sound)
        )
        return replace(
            it, value=substituted(it.value, swap), present=present, sound=sound
        )

    def _store(self, owner: str, field: FieldRef) -> Store:
        codec = Codec(_held(field.codec.storage), field.codec.meaning)
        name, initial = f"{owner}.{field.name}", _NOTHING[domain(field)]
        variable = Variable(name, codec, initial, lasts=True, is_hidden=True)
        return self._stores[owner].setdefault(field, Store(variable, field))

    def lend(self, lenders: Iterable[str], user: str, at: Location) -> None:
        """What a nested structure reads, the record around it reads."""
        names = set(lenders)
        for owner in [owner for lender, owner in self._uses if lender in names]:
            self._uses.setdefault((user, owner), at)

    def applied(
        self, definition: Definition, bases: Mapping[str, str | None], report: Report
    ) -> Definition:
        if not self._uses:
            return definition
        families = {owner: _Family(owner, definition, bases) for _, owner in self._uses}
        for (user, owner), at in self._uses.items():
            for it in definition.occurring:
                if user in ancestry(it.name, bases):
                    with reporting(report, at):
                        families[owner].add_reader(it)

        def storing(it: Structure) -> Structure:
            owners = (name for name in ancestry(it.name, bases) if name in self._stores)
            owners = (name for name in owners if families[name].is_stored_by(it))
            stores = [store for name in owners for store in self._stores[name].values()]
            return replace(it, actions=(*it.actions, *stores)) if stores else it

        hidden = [it.variable for each in self._stores.values() for it in each.values()]
        return replace(
            definition,
            structures=tuple(map(storing, definition.structures)),
            variables=(*definition.variables, *hidden),
        )


class _Family:
    """A structure whose fields other records read, with those that derive from it."""

    def __init__(
        self, owner: str, definition: Definition, bases: Mapping[str, str | None]
    ) -> None:
        self._owner, self._definition = owner, definition
        self._names = {name for name in bases if owner in ancestry(name, bases)}
        headers = {it.name for it in definition.structures if it.place == "start"}
        self._has_header = bool(headers & self._names)
        self._occurring = {it.name for it in definition.occurring}
        self._readers: set[str] = set()
        self._sources: set[str] = set()  # the members whose values those get
        self._nearest = cache(self._find_nearest)

    def add_reader(self, it: Structure) -> None:
        self._readers.add(it.name)
        nearest = set() if self._has_header else self._nearest(it.name)
        if nearest is None or it.place == "start":
            message = f"a `{it.name}` can come without a `{self._owner}`, so it cannot read its fields"
            raise Problem("unusable-field", message, "`<store>` them in variables")
        self._sources |= nearest
        for inner in sorted(self._sources):
            for outer in sorted(self._around(inner) & self._sources):
                message = (
                    f"`{self._owner}` means both `{outer}` and the `{inner}` in it"
                )
                raise Problem("unusable-field", message, "name one of these instead")

    def is_stored_by(self, it: Structure) -> bool:
        """One that only shares the base must not replace the values of a container or header."""
        if not self._has_header:
            return it.name in self._sources or not self._around(it.name) & self._sources
        is_repeat = self._readers.isdisjoint(self._names)
        is_plain = it.name in self._occurring and not (it.place or it.body or it.expect)
        return is_repeat or not is_plain

    def _around(self, name: str) -> set[str]:
        nearest = self._nearest(name) or set()
        return nearest.union(*map(self._around, nearest))

    def _find_nearest(self, name: str) -> set[str] | None:
        """The members that hold or announce this structure. None if it can come without one."""
        it = self._definition.by_name[name]
        around = [one.name for one in self._definition.occurring if _leads_to(one, it)]
        if not around or (it.detected and not it.stream):
            return None
        each = [{one} if one in self._names else self._nearest(one) for one in around]
        return None if None in each else set[str]().union(*filter(None, each))


def _leads_to(one: Structure, it: Structure) -> bool:
    if (expect := one.expect) and expect.structure == (
        it.stream if expect.detects else it.name
    ):
        return True
    return bool(it.detected and one.body and one.body.records == it.stream)
