"""What a raw value stands for: a label, a truth or a calibrated number."""

from __future__ import annotations

from itertools import pairwise

from ...document import Element
from ..elements import below, integer, real, required
from ..source import malformed, unsupported
from ..writer import Node, node
from .formulas import Operand, Operands, by_range, calibrated

_PLAIN = ("Integer", "Float", "String", "Binary", "AbsoluteTime", "RelativeTime")
_TRUTHS = {"true": 1, "false": 0}


def meaning(
    type: Element, encoding: Element, raw: Operand, operands: Operands
) -> Operand:
    """The calibrated value. An enumeration and a boolean are numbers with labels."""
    kind, at = type.tag.removesuffix("ParameterType"), type.location
    formula = calibrated(encoding, raw.text, operands)
    if own := calibrated(type, raw.text, operands):  # where XTCE 1.0 has them
        if formula:
            raise unsupported("calibrators on both a type and its encoding", at)
        formula = own
    if kind in ("Enumerated", "Boolean"):
        if formula or raw.kind is not int:
            raise unsupported(f"`<{type.tag}>` of anything but a plain integer", at)
        if kind == "Enumerated":
            return Operand(raw.text, int, _labels(type))
        truths = _TRUTHS | {
            type.get("oneStringValue", "True"): 1,
            type.get("zeroStringValue", "False"): 0,
        }
        labels = {name: [(value, value)] for name, value in truths.items()}
        return Operand(f"int({raw.text} != 0)", int, labels)
    if kind not in _PLAIN:
        raise unsupported(f"`<{type.tag}>`", at)
    if kind in ("Integer", "Float") and raw.kind is str:
        raise unsupported("a number that is stored as a string", at)
    if time := type.first("Encoding"):
        scale = real(time.get("scale", "1"), time.location)
        offset = real(time.get("offset", "0"), time.location)
        if (scale, offset) != (1, 0):
            x = f"({formula})" if formula else raw.text
            formula = f"{offset!r} + {scale!r} * {x}"
    return Operand(f"({formula})", float) if formula else raw


def _labels(type: Element) -> dict[str, list[tuple[int, int]]]:
    labels: dict[str, list[tuple[int, int]]] = {}
    for it in below(type, "EnumerationList", "Enumeration"):
        low = integer(required(it, "value"), it.location)
        high = integer(it.get("maxValue", str(low)), it.location)
        labels.setdefault(required(it, "label"), []).append((low, high))
    ranges = sorted(it for each in labels.values() for it in each)
    for (_, high), (low, _) in pairwise(ranges):
        if low <= high:
            raise malformed(f"the value {low} has two labels", type.location)
    return labels


def enum_members(value: Operand, type: Element) -> list[Node] | None:
    """None where `<enum>` cannot say it: for ranges, and labels that repeat or are numbers."""
    members = []
    for label, ((low, high), *more) in value.labels.items():
        if more or low != high or label.lstrip("+-").isdigit():
            return None
        members.append(node("enum", type.location, value=low, name=label))
    return members


def label_formula(value: Operand) -> str:
    """None for a value that has no label."""
    x = value.text
    ranges = sorted((*it, label) for label, each in value.labels.items() for it in each)
    pieces = [(low, repr(label)) for low, _, label in ranges[:1]]
    for (_, high, before), (low, _, label) in pairwise(ranges):
        if low > high + 1:
            pieces.append((high + 1, "None"))
        if low > high + 1 or label != before:
            pieces.append((low, repr(label)))
    is_named = f"{ranges[0][0]} <= {x} <= {ranges[-1][1]}"
    return f"({by_range(x, pieces)}) if {is_named} else None"
