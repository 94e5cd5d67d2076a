"""The fields of other records in expressions: of a container, an announcer or the file's header.

Each becomes a hidden variable, which that record stores.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

from ....diagnostics import Location, Report
from ....document import Element
from ...expressions import Expression, Fact, FieldRef, Formula, IsGood, Item, Variable
from ...expressions.formula import FALSE, TRUE, every
from ...expressions.tree import domain, substituted
from ...fields.codec import Codec
from ...fields.integers import Bool
from ...fields.storage import Storage, Value
from ...fields.text import Blob, Text
from ...literals import Problem
from ...model import Action, Definition, SetVariable, Store, Structure, Update
from ..computed import widened
from ..containers import ancestry
from ..orders import order_variables
from .rebinding import rebound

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
        self._lent: set[tuple[str, str]] = set()  # those through a nested structure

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
            if (user, owner) not in self._uses:
                self._uses[user, owner] = at
                self._lent.add((user, owner))

    def applied(
        self, definition: Definition, bases: Mapping[str, str | None], report: Report
    ) -> Definition:
        if not self._uses:
            return definition
        families = {
            owner: _Family(owner, [*self._stores[owner].values()], definition, bases)
            for _, owner in self._uses
        }
        for (user, owner), at in self._uses.items():
            for it in definition.occurring:
                if user not in ancestry(it.name, bases):
                    continue
                if families[owner].add_reader(it):
                    continue
                message = f"a `{it.name}` can come without a `{owner}`"
                help = "`<store>` them in variables"
                if (user, owner) in self._lent:
                    message += ", and what reads its fields is then a bad value"
                    report.warning("uncomputable-value", message, at, help)
                else:
                    message += ", so it cannot read its fields"
                    report.error("unusable-field", message, at, help)

        def settled(it: Structure) -> Structure:
            for family in families.values():
                it = family.reading(it)
            own = (name for name in ancestry(it.name, bases) if name in families)
            owners = dict.fromkeys((*own, *families))
            stores = [one for name in owners for one in families[name].actions(it)]
            return replace(it, actions=(*it.actions, *stores)) if stores else it

        hidden = [it.variable for each in self._stores.values() for it in each.values()]
        relayed = [it for family in families.values() for it in family.relayed]
        return replace(
            definition,
            structures=tuple(map(settled, definition.structures)),
            # `migrate_checkpoint` counts on this order.
            variables=(*relayed, *definition.variables, *hidden),
        )


class _Family:
    """A structure whose fields other records read, with those that derive from it.

    One set of variables mostly does. Where a reader's nearest member depends on the way to it,
    each place has a set of its own, which the container or announcer fills or hands on.
    """

    def __init__(
        self,
        owner: str,
        stores: Sequence[Store],
        definition: Definition,
        bases: Mapping[str, str | None],
    ) -> None:
        self._owner, self._stores, self._definition = owner, stores, definition
        self._names = {name for name in bases if owner in ancestry(name, bases)}
        headers = {it.name for it in definition.structures if it.is_header}
        self._has_header = bool(headers & self._names)
        self._occurring = {it.name for it in definition.occurring}
        self._readers: dict[str, Structure] = {}
        self._leaders: dict[str, list[Structure]] = defaultdict(list)  # by place
        for it in definition.occurring:
            for place in _places_in(it):
                self._leaders[place].append(it)
        self._nearest = cache(self._find_nearest)

    def add_reader(self, it: Structure) -> bool:
        """Whether a member is sure to come before it."""
        self._readers[it.name] = it
        return None not in self._sources_of(it)

    def _sources_of(self, reader: Structure) -> set[str | None]:
        if self._has_header:
            return {None} if reader.is_header else set()
        return self._nearest(_place_of(reader))

    def _find_nearest(self, place: str) -> set[str | None]:
        """The members that hold or announce its records. None stands for a way past them all."""
        each = (
            {it.name} if it.name in self._names else self._nearest(_place_of(it))
            for it in self._leaders[place]
        )
        return set[str | None]().union(*each) or {None}

    @cached_property
    def _sources(self) -> set[str | None]:
        each = map(self._sources_of, self._readers.values())
        return set[str | None]().union(*(it for it in each if it != {None}))

    def _is_in_source(self, name: str) -> bool:
        around = self._nearest(_place_of(self._definition.by_name[name]))
        return any(it in self._sources or self._is_in_source(it) for it in around if it)

    @cached_property
    def _sets(self) -> dict[str, list[Variable]]:
        """By place, if one will not do. The first variable says whether the others have values."""
        if not any(it is None or self._is_in_source(it) for it in self._sources):
            return {}
        flag = Variable(self._owner, Codec(Bool(1)), False, is_hidden=True)
        own = [flag, *(it.variable for it in self._stores)]
        places = [*map(_place_of, self._readers.values())]
        for place in places:
            outer = (it for it in self._leaders[place] if it.name not in self._names)
            places += sorted(set(map(_place_of, outer)) - set(places))
        return {
            place: [
                replace(it, name=f"{it.name} in {place}", lasts=False) for it in own
            ]
            for place in places
            if self._nearest(place) != {None}
        }

    @property
    def relayed(self) -> list[Variable]:
        return [it for each in self._sets.values() for it in each]

    def reading(self, it: Structure) -> Structure:
        if it.name not in self._readers:
            return it
        named = [store.variable for store in self._stores]
        if self._sources_of(it) == {None}:
            return rebound(it, dict(zip(named, named)), FALSE)
        if not self._sets:
            return it
        flag, *own = self._sets[_place_of(it)]
        return rebound(it, dict(zip(named, own)), flag)

    def actions(self, it: Structure) -> Iterator[Action]:
        if not self._sets and it.name in self._names and self._is_stored_by(it):
            yield from self._stores
        for flag, *own in filter(None, map(self._sets.get, _places_in(it))):
            if it.name in self._names:
                yield SetVariable(flag, True)
                yield from map(Store, own, (store.source for store in self._stores))
            elif outer := self._sets.get(_place_of(it)):
                values = (Formula(one, one.codec) for one in outer)
                yield from map(Update, (flag, *own), values)
            else:
                yield SetVariable(flag, False)

    def _is_stored_by(self, it: Structure) -> bool:
        """One that only shares the base must not replace the values of a container or header."""
        if not self._has_header:
            return it.name in self._sources or not self._is_in_source(it.name)
        is_repeat = self._names.isdisjoint(self._readers)
        is_plain = it.name in self._occurring and not (it.place or it.body or it.expect)
        return is_repeat or not is_plain


def _place_of(it: Structure) -> str:
    """The stream that it is detected in, or its name if it is announced."""
    return it.stream if it.detected else it.name


def _places_in(it: Structure) -> list[str]:
    names = it.body and it.body.records, it.expect and it.expect.structure
    return [name for name in names if name]
