"""What the elements say before any is read: their names, their defaults, and who needs whom."""

from __future__ import annotations

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from ....diagnostics import Report
from ....document import Element
from ...literals import Problem, reporting
from ..codec import is_big, read_encoding
from ..conditions import has_when
from ..orders import ORDER
from ..vocabulary import DEFAULTS

MAX_STRUCTURES = 4096


def by_name(root: Element, tag: str, report: Report) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in root.all(tag):
        name = element.get("name")
        if found.setdefault(name, element) is not element:
            message = f"the {tag} `{name}` is defined twice"
            note = f"first at {found[name].location}"
            report.error("duplicate-name", message, element.location, note=note)
    return found


def defaults(element: Element, report: Report) -> dict[str, str]:
    """The attributes that are inherited, without the wrong ones."""
    kept = {}
    for name, value in element.attributes.items():
        with reporting(report, element.location):
            if check := {"endian": is_big, "encoding": read_encoding}.get(name):
                check("big" if name == "endian" and ORDER.fullmatch(value) else value)
            if name in (*DEFAULTS, "align", "fill"):
                kept[name] = value
    return kept


def in_dependency_order(
    root: Element, elements: dict[str, Element], report: Report
) -> list[str]:
    if len(elements) > MAX_STRUCTURES:
        message = f"the document has more than {MAX_STRUCTURES} structures"
        report.error("too-large", message, root.location)
        return []
    needs = {name: lenders_of(it) & elements.keys() for name, it in elements.items()}
    while True:
        try:
            graph = {name: sorted(lenders) for name, lenders in needs.items()}
            return [it for it in TopologicalSorter(graph).static_order() if it in needs]
        except CycleError as error:
            cycle = error.args[1]
            message = "structures contain themselves: " + ", ".join(
                f"`{n}`" for n in cycle
            )
            report.error("cycle", message, elements[cycle[0]].location)
            needs = {
                name: lenders for name, lenders in needs.items() if name not in cycle
            }


def only_nested(elements: Collection[Element]) -> set[str]:
    nested = {name for it in elements for name in lenders_of(it)}
    nested -= {name for it in elements for name in spellings(it, "base")}
    actions = (action for it in elements for action in it.all("action"))
    nested -= {it.get("structure") for action in actions for it in action.children}
    return nested - {
        it.get("name") for it in elements if has_when(it) or spellings(it, "group")
    }


def spellings(element: Element, what: str) -> set[str]:
    """The names given for a base or group, as an attribute or as a child."""
    names = {element.attributes.get(what)}
    for child in element.all(what):
        names |= {child.attributes.get("name"), child.text.strip() or None}
    return {name for name in names if name is not None}


def reference(element: Element, what: str) -> str | None:
    names = spellings(element, what)
    if len(names) > 1 or (element.first(what) and not names):
        raise Problem("bad-value", f"a structure names one {what}, not {len(names)}")
    return next(iter(names), None)


def lenders_of(element: Element) -> set[str]:
    nested = (
        it.get("structure")
        for field in element.all("field")
        for it in (field, *field.children)
        if "structure" in it.attributes
    )
    return {*spellings(element, "base"), *nested}
