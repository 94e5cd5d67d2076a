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
from ...literals import Problem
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

    def applied(
        self, definition: Definition, bases: Mapping[str, str | None], report: Report
    ) -> Definition:
        @cache
        def family(owner: str) -> set[str]:
            return {name for name in bases if owner in ancestry(name, bases)}

        def is_only_inside(it: Structure, owner: str) -> bool:
            """It shares the base with its container, whose values it must not replace."""
            if it.body or it.expect or _has_header(definition, family(owner)):
                return False
            return not _outside(definition, family(owner), [it])

        def storing(it: Structure) -> Structure:
            owners = (name for name in ancestry(it.name, bases) if name in self._stores)
            owners = (name for name in owners if not is_only_inside(it, name))
            stores = [store for name in owners for store in self._stores[name].values()]
            return replace(it, actions=(*it.actions, *stores)) if stores else it

        if not self._uses:
            return definition
        for (user, owner), at in self._uses.items():
            users = (
                it for it in definition.occurring if user in ancestry(it.name, bases)
            )
            for name in _outside(definition, family(owner), users):
                message = f"a `{name}` can come without a `{owner}`, so it cannot read its fields"
                report.error(
                    "unusable-field", message, at, "`<store>` them in variables"
                )
        hidden = [it.variable for each in self._stores.values() for it in each.values()]
        return replace(
            definition,
            structures=tuple(map(storing, definition.structures)),
            variables=(*definition.variables, *hidden),
        )


def _has_header(definition: Definition, family: set[str]) -> bool:
    return any(
        it.place == "start" and it.name in family for it in definition.structures
    )


def _outside(
    definition: Definition, family: set[str], users: Iterable[Structure]
) -> list[str]:
    """Those that no record of the family is sure to hold, announce or precede."""
    if _has_header(definition, family):
        return [it.name for it in users if it.place == "start"]

    def leads_to(one: Structure, it: Structure) -> bool:
        if one.expect and one.expect.structure == (
            it.stream if one.expect.detects else it.name
        ):
            return True
        return bool(it.detected and one.body and one.body.records == it.stream)

    @cache
    def is_inside(name: str) -> bool:
        it = definition.by_name[name]
        around = [one.name for one in definition.occurring if leads_to(one, it)]
        is_free = not around or (it.detected and not it.stream)
        return not is_free and all(one in family or is_inside(one) for one in around)

    return [it.name for it in users if not is_inside(it.name)]
