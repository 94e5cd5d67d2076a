"""What the size and depth of a structure must be: as it is declared, and as a record."""

from __future__ import annotations

from collections.abc import Sequence

from ....document import Element
from ... import model
from ...literals import Problem, integer_attribute
from ..codec import MAX_RECORD
from ..endings import check_varint_length

MAX_SUBMITS = 64
MAX_NESTING = 32
MAX_LOOPS = 16  # Python compiles 20 in one another, and a scan has some of its own


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise Problem("too-deep", f"structures are nested more than {MAX_NESTING} deep")


def check_loops(fields: Sequence[model.Field]) -> None:
    if _loops(fields) > MAX_LOOPS:
        message = f"lists, switches and overlays are nested more than {MAX_LOOPS} deep"
        raise Problem("too-deep", message)


def _loops(fields: Sequence[model.Field]) -> int:
    depths = (
        bool(it.count or isinstance(it.item, model.Union))
        + (_loops(it.item.fields) if isinstance(it.item, model.Nested) else 0)
        for it in fields
    )
    return max(depths, default=0)


def check_size(element: Element, structure: model.Structure, max_record: int) -> None:
    name, size = structure.name, structure.min_size
    most = structure.length.max if structure.length else max_record
    if size > most:
        raise Problem(
            "bad-size",
            f"`{name}` has {size} bytes, more than a record may ({most})",
        )
    if "size" in element.attributes:
        declared = integer_attribute(element, "size", 0, 1, MAX_RECORD)
        if declared != size or not structure.fixed:
            actual = size if structure.fixed else f"{size} or more"
            message = (
                f"`{name}` declares {declared} bytes, but its fields add up to {actual}"
            )
            raise Problem("size-mismatch", message)
    if structure.submits > MAX_SUBMITS:
        message = f"`{name}` submits more than {MAX_SUBMITS} times"
        raise Problem("too-large", message)
    if structure.submits > 1 and _computes_in_lists(structure.fields):
        message = f"`{name}` has unions, nulls or computed fields in a list, so it can submit only once"
        raise Problem("not-applicable", message)
    if structure.submits > 1 and not structure.fixed:
        raise Problem(
            "not-applicable",
            f"the size of `{name}` varies, so it can submit only once",
        )


def check_as_record(structure: model.Structure, is_in_body: bool) -> None:
    check_varint_length(structure)
    rests = [it for it in structure.fields if it.rest and not it.condition]
    if structure.is_whole_input or (is_in_body and not structure.length and rests):
        return  # it takes what is left of the input or body, which is never nothing
    if not structure.min_size:
        raise Problem("bad-size", f"a `{structure.name}` could have no bytes at all")
    if not (structure.length or is_in_body) and structure.has_rest:
        raise Problem(
            "bad-size", f"`{structure.name}` has a `rest` field, but no `<length>`"
        )


def _computes_in_lists(fields: tuple[model.Field, ...], listed: bool = False) -> bool:
    if any(it.lenient and (listed or it.count) for it in fields):
        return True
    return any(
        _computes_in_lists(it.item.fields, listed or bool(it.count))
        if isinstance(it.item, model.Nested)
        else listed and (it.value or it.condition)
        for it in fields
    )
