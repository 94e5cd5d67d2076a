"""What differs between two definitions, and whether it breaks existing data or readers.

It compares canonical descriptions. A rule may take some parts of a node, to word their change
or to prove it harmless. Every other part that differs is reported as breaking data, so a new
feature of the language shows here without any work.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...generator.binary.carrier.pcap import CarriedPlan, without_carrier
from ...generator.binary.plan.records import Plan
from ...generator.canonical import Node
from ...generator.compiler import Checked
from .binary import binary_changes
from .changes import Change, data_if, was
from .nodes import Difference, differences, part
from .schemas import schema_changes


def compare(old: Checked, new: Checked) -> list[Change]:
    if old.kind != new.kind:
        changes = [Change("document", f"<{old.kind}> -> <{new.kind}>", "data")]
    elif isinstance(old.plan, Plan) and isinstance(new.plan, Plan):
        changes = [*_carrier_changes(old.plan, new.plan)]
        changes += binary_changes(without_carrier(old.plan), without_carrier(new.plan))
    else:
        changes = list(_plain_changes(old.plan.meaning, new.plan.meaning))
    return [*changes, *schema_changes(old, new)]


def _carrier_changes(old: Plan, new: Plan) -> Iterator[Change]:
    before, after = (
        it.traffic.text if isinstance(it, CarriedPlan) else "" for it in (old, new)
    )
    if before != after:
        yield Change("document", was("carrier", before, after), "data")


def _plain_changes(old: Node, new: Node) -> Iterator[Change]:
    """Of text and serializer definitions."""
    by_key = part(old, "format") == part(new, "format") == "jsonl"
    for it in differences(old, new):
        names = ".".join(part(owner, "name") for owner in it.owners)
        subject = f"{it.owners[-1].word} `{names}`" if names else "document"
        yield Change(subject, it.what, data_if(not _is_harmless(it, by_key)))


def _is_harmless(it: Difference, by_key: bool) -> bool:
    if not it.path:
        if it.old is None and it.new.word == "input":
            return True
        is_optional = str(part(it.new, "type")).startswith("optional<")
        return by_key and it.old is None and is_optional
    if it.path[0] == "order":
        return by_key or it.path[-1] in ("variables", "inputs")
    return it.path in (("activateTypeList",), ("iterateTypeListCount",))
