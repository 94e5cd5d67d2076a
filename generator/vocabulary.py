"""Which elements and attributes a kind of document has. The checker and the XSDs both use it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .diagnostics import Report, suggest
from .document import NAMESPACE, Element
from .frozen import frozen

BOOLEAN = ("true", "false", "1", "0")


@frozen
class Attribute:
    description: str
    required: bool = False
    choices: tuple[str, ...] = ()  # the only values allowed, where given
    aliases: tuple[str, ...] = ()  # other spellings of the attribute's name


@dataclass(eq=False)
class Rule:
    """One kind of element. Rules may contain themselves, so `children` can be filled later."""

    name: str  # unique within a vocabulary; names the XSD type
    description: str
    attributes: dict[str, Attribute] = field(default_factory=dict)
    children: dict[str, Rule] = field(default_factory=dict, repr=False)
    single: tuple[str, ...] = ()  # children that may occur only once
    text: bool = False


def is_true(value: str) -> bool:
    return value in ("true", "1")


def conform(element: Element, rule: Rule, report: Report) -> Element | None:
    """Report what `rule` does not know, and return the rest under its canonical names.

    An element that lacks a required attribute is left out, so later steps can rely on those.
    """
    attributes = _conform_attributes(element, rule, report)
    if element.text.strip() and not rule.text:
        message = f"`<{element.tag}>` holds the text `{element.text.strip()[:40]}`"
        report.error("unexpected-text", message, element.location, "remove it")
    children: list[Element] = []
    seen: set[str] = set()
    for child in element.children:
        if child.tag not in rule.children:
            message = f"unknown element `<{child.tag}>` in `<{element.tag}>`"
            help = suggest(child.tag, rule.children, 20)
            if child.tag.startswith("{"):
                help = f"use the namespace {NAMESPACE}, or none"
            report.error("unknown-element", message, child.location, help)
        elif child.tag in rule.single and child.tag in seen:
            message = f"`<{element.tag}>` has more than one `<{child.tag}>`"
            report.error("repeated-element", message, child.location)
        elif conformed := conform(child, rule.children[child.tag], report):
            children.append(conformed)
        seen.add(child.tag)
    if attributes is None:
        return None
    return replace(element, attributes=attributes, children=tuple(children))


def _conform_attributes(
    element: Element, rule: Rule, report: Report
) -> dict[str, str] | None:
    canonical = {name: name for name in rule.attributes}
    canonical |= {a: name for name, it in rule.attributes.items() for a in it.aliases}
    kept: dict[str, str] = {}
    mentioned: set[str] = set()  # one mistake gives one message
    for spelling, value in element.attributes.items():
        name = canonical.get(spelling)
        if name is None:
            message = f"unknown attribute `{spelling}` on `<{element.tag}>`"
            help = suggest(spelling, rule.attributes, 30)
            report.error("unknown-attribute", message, element.location, help)
            mentioned.update(
                n for n in rule.attributes if help == f"did you mean `{n}`?"
            )
            continue
        mentioned.add(name)
        choices = rule.attributes[name].choices
        if name in kept:
            message = f"`{spelling}` repeats the attribute `{name}`"
            report.error("repeated-attribute", message, element.location)
        elif choices and value.strip() not in choices:
            message = f"`{value}` is not a value of `{spelling}`"
            report.error(
                "bad-value", message, element.location, suggest(value, choices)
            )
        else:
            kept[name] = value.strip() if choices else value
    missing = [n for n, it in rule.attributes.items() if it.required and n not in kept]
    for name in missing:
        if name not in mentioned:
            message = f"`<{element.tag}>` needs the attribute `{name}`"
            report.error("missing-attribute", message, element.location)
    return None if missing else kept
