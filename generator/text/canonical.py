"""The canonical description of a text definition: its elements, each attribute in one spelling."""

from __future__ import annotations

from contextlib import suppress

from ..canonical import Node, node
from ..document import Element
from ..spl import SplError, parse_type
from ..vocabulary import BOOLEAN, Rule, is_true
from .plan import TextPlan
from .vocabulary import VOCABULARY


def describe_text(root: Element, plan: TextPlan, rule: Rule = VOCABULARY) -> Node:
    inputs = [node("input", name=it.name, type=it.type) for it in plan.inputs]
    settled = {"format": plan.format, "encoding": plan.encoding, "inputs": inputs}
    return Node("text", _describe(root, rule).parts | settled)


def _describe(element: Element, rule: Rule) -> Node:
    parts: dict[str, object] = {}
    for name, text in element.attributes.items():
        parts[name] = (
            is_true(text) if rule.attributes[name].choices == BOOLEAN else text
        )
    parts.pop("description", None)
    with suppress(SplError):  # there is none, or child elements complete it
        parts["type"] = parse_type(element.get("type")).spl
    for tag, inner in rule.children.items():
        if children := [_describe(it, inner) for it in element.all(tag)]:
            if tag in rule.single:
                parts[tag] = children[0]
            else:
                parts[f"{tag}s"] = children
    return Node(element.tag, parts)
