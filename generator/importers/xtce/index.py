"""The types, parameters and containers of a document, and what a reference names."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, replace

from ...diagnostics import Location, suggest
from ...document import Element
from ..elements import below, lookup, required
from ..source import SchemaProblem, malformed

MAX_DEPTH = 32
_SETS = {
    "type": "ParameterTypeSet",
    "parameter": "ParameterSet",
    "container": "ContainerSet",
}


@dataclass(frozen=True, eq=False)
class Item:
    element: Element
    system: str  # the path of its SpaceSystem, as `/Sat/Power`

    @property
    def name(self) -> str:
        return self.element.get("name").strip()

    @property
    def path(self) -> str:
        return f"{self.system}/{self.name}"


def description(element: Element) -> str:
    long = "".join(it.text for it in element.all("LongDescription"))
    return element.get("shortDescription") or long.strip()


def check_depth(item: Item, outer: list[Item], relation: str) -> None:
    at = item.element.location
    if item in outer:
        raise malformed(f"`{item.name}` {relation} itself", at)
    if len(outer) >= MAX_DEPTH:
        message = f"`{item.name}` is more than {MAX_DEPTH} levels deep"
        raise SchemaProblem("too-deep", message, at)


class Index:
    def __init__(self, root: Element) -> None:
        self._items: dict[str, dict[str, Item]] = {kind: {} for kind in _SETS}
        self._add(root, "")
        self.containers = list(self._items["container"].values())
        self.chains = [self._chain(it) for it in self.containers]
        self.bases = {base for chain in self.chains for base in chain[:-1]}

    def _add(self, system: Element, outer: str) -> None:
        path = f"{outer}/{system.get('name', 'system')}"
        for kind, tag in _SETS.items():
            for element in below(system, "TelemetryMetaData", tag, "*"):
                if element.tag == "ParameterRef":
                    continue
                required(element, "name")
                it = Item(element, path)
                if (first := self._items[kind].setdefault(it.path, it)) is not it:
                    where = first.element.location
                    message = f"the {kind} `{it.name}` is also declared at {where}"
                    raise malformed(message, element.location)
        for inner in system.all("SpaceSystem"):
            self._add(inner, path)

    def get(self, kind: str, reference: str, user: Item) -> Item | None:
        """A relative path is tried in the user's system, then in those around it."""
        system = user.system
        while True:
            path = posixpath.normpath(posixpath.join(system or "/", reference))
            if (found := self._items[kind].get(path)) or not system:
                return found
            system = system.rpartition("/")[0]

    def find(self, kind: str, element: Element, attribute: str, user: Item) -> Item:
        reference = required(element, attribute)
        if found := self.get(kind, reference, user):
            return found
        help = suggest(reference, (it.name for it in self._items[kind].values()))
        raise malformed(f"there is no {kind} `{reference}`", element.location, help)

    def container_called(self, name: str, at: Location) -> Item:
        by_name = {it.name: it for it in reversed(self.containers)}
        by_path = self._items["container"]
        return by_path.get(name) or lookup(by_name, name, "container", at)

    def _chain(self, container: Item) -> list[Item]:
        """Its bases from the first on, then itself."""
        chain = [container]
        while base := chain[-1].element.first("BaseContainer"):
            found = self.find("container", base, "containerRef", chain[-1])
            check_depth(found, chain, "derives from")
            chain.append(found)
        return chain[::-1]

    def type_of(self, element: Element, attribute: str, user: Item) -> Item:
        """With all that it takes from its `baseType`."""
        chain = [self.find("type", element, attribute, user)]
        while chain[-1].element.get("baseType"):
            found = self.find("type", chain[-1].element, "baseType", chain[-1])
            check_depth(found, chain, "derives from")
            chain.append(found)
        if len(chain) == 1:
            return chain[0]
        attributes = {
            k: v for it in chain[::-1] for k, v in it.element.attributes.items()
        }
        children = tuple(inner for it in chain for inner in it.element.children)
        merged = replace(chain[0].element, attributes=attributes, children=children)
        return Item(merged, chain[0].system)
