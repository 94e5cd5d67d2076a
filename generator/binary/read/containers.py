"""Containers: which structures are detected in which stream, and where in it they may stand."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from ...diagnostics import Location, Report
from ...document import Element
from ..conditions import operands
from ..literals import Problem, integer_attribute, reporting
from ..model import AFTER_HEADER, Definition, Stream, Structure, Variable
from .scope import look_up

MAX_DEPTH = 8
_ENDS = ("size", "sizeField", "terminator")
_ON_BODY = ("name", "records", *_ENDS, "adjust", "min", "max", "when", "width", "fill")


def as_filler(element: Element, report: Report) -> Element:
    """To its container, a field with `records` is bytes that give no value."""
    if "records" not in element.attributes:
        return element
    kept = {k: v for k, v in element.attributes.items() if k in _ON_BODY[1:]}
    others = [it for it in element.attributes if it not in (*_ON_BODY, "description")]
    others += [it.tag for it in element.children if it.tag != "condition"]
    if others:
        message = f"`{others[0]}` does not apply to a field with `records`"
        report.error("not-applicable", message, element.location)
    if "terminator" in kept and len(kept.keys() & _ENDS) > 1:
        message = "a field with `records` has a size or a `terminator`, not both"
        report.error("bad-size", message, element.location)
    if not kept.keys() & _ENDS:
        help = 'give it a `size`; size="rest" takes what a `<length>` leaves'
        message = "a field with `records` needs a size"
        report.error("bad-size", message, element.location, help)
        kept["size"] = "1"
    children = tuple(element.all("condition"))
    return replace(element, attributes={**kept, "type": "filler"}, children=children)


def read_width(element: Element, most: int) -> tuple[int, int] | None:
    given = element.attributes.keys()
    if given.isdisjoint(("width", "fill")):
        return None
    if not given >= {"width", "records", "terminator"} or given & {"max", "when"}:
        message = "a `width` needs `records` and a `terminator`, and no `max` or `when`"
        raise Problem("not-applicable", message)
    width = integer_attribute(element, "width", 0, 1, most - 8)
    return width, integer_attribute(element, "fill", 0x20, 0, 0xFF)


def streams_named(root: Element) -> set[str]:
    """Such a base needs no fields."""
    inner = (name for it in root.children for name in streams_named(it))
    return {root.get("records"), *inner}


def ancestry(name: str, bases: Mapping[str, str | None]) -> Iterator[str]:
    """The structure, its base, and so on."""
    at: str | None = name
    while at is not None:
        yield at
        at = bases.get(at)


def in_streams(
    structures: Mapping[str, Structure | None],
    bases: Mapping[str, str | None],
    report: Report,
) -> dict[str, Structure | None]:
    """Each belongs to the nearest of its bases, itself first, that a `records` names."""
    named = set()
    for it in filter(None, structures.values()):
        for name, location in _streams_of(it):
            with reporting(report, location):
                named.add(look_up(structures, name, "structure").name)

    def placed(it: Structure) -> Structure:
        # The subtypes of a carried header come after it, like all other records.
        other = AFTER_HEADER if AFTER_HEADER in named and not it.is_header else ""
        streams = filter(named.__contains__, ancestry(it.name, bases))
        return replace(it, stream=next(streams, other))

    return {name: it and placed(it) for name, it in structures.items()}


def _streams_of(it: Structure) -> Iterator[tuple[str, Location]]:
    yield from ((field.records, field.location) for field in it.fields if field.records)
    if it.expect and it.expect.detects:
        yield it.expect.structure, it.expect.location


def with_streams(
    definition: Definition, frames: Mapping[str, str | None], report: Report
) -> Definition:
    """`frames` has each stream's."""
    for it in definition.occurring:
        with reporting(report, it.location):
            _check_structure(it, definition)
    with reporting(report, definition.structures[0].location):
        streams = [Stream(name, frames.get(name)) for name in _in_order(definition)]
        definition = replace(definition, streams=tuple(streams))
        _check_announcers(definition, report)
    return definition


def _check_structure(it: Structure, definition: Definition) -> None:
    if sum(bool(field.records) for field in it.fields) > 1:
        help = "make the others fields of a structure in the first one"
        message = f"`{it.name}` has more than one field with `records`"
        raise Problem("not-applicable", message, help)
    if it.body and it.body.width:
        _check_line(it, definition)
    if not it.place:
        return
    first = next(other for other in definition.structures if other.place == it.place)
    if first is not it:
        message = f"`{first.name}` is at the {it.place} already"
        raise Problem("not-applicable", message, "nest one in the other")
    if it.stream:
        message = (
            f"`{it.name}` is among the records of `{it.stream}`, so it has no `at`"
        )
        raise Problem("not-applicable", message, "make it fields of the container")
    if it.is_whole_input and any(one.place == "end" for one in definition.structures):
        message = f"`{it.name}` takes the rest of the input, so no trailer can follow"
        raise Problem("not-applicable", message, "make the trailer its last field")
    if it.place == "start":
        return
    if not it.fixed or it.length or it.fill or it.expect or it.body:
        message = f"`{it.name}` is at the end, so its size must be fixed"
        help = "it can have no `<length>`, fill, `<expect>` or `records` either"
        raise Problem("not-applicable", message, help)
    if any(isinstance(term, Variable) for term in operands(it.full_condition)):
        message = f"`{it.name}` is at the end, so its condition can test no variable"
        raise Problem("not-applicable", message)


def _check_line(line: Structure, definition: Definition) -> None:
    """The parser cuts its input into lines before it looks at any."""
    others = [it for it in definition.met_in("") if it is not line]
    has_more = len(line.fields) > 1 or line.fill or line.expect or line.full_condition
    if line.stream or line.place or has_more or not all(it.place for it in others):
        message = f"`{line.name}` has a `width`, so the input must be such lines alone"
        help = "give it no other field and no condition, and put all records inside it"
        raise Problem("not-applicable", message, help)
    for it in others:
        if not it.fixed or it.length or it.fill or it.expect or it.full_condition:
            message = (
                f"`{it.name}` is beside lines, so it needs a fixed size and no `when`"
            )
            raise Problem("not-applicable", message)


def _inner_streams(definition: Definition, stream: str) -> set[str]:
    met = definition.met_in(stream, families=False)
    return {name for it in met for name, _ in _streams_of(it)}


def _in_order(definition: Definition) -> list[str]:
    """The streams, each after those whose records hold or announce it."""
    names = dict.fromkeys(["", *(it.stream for it in definition.structures)])
    inner = {name: sorted(_inner_streams(definition, name)) for name in names}
    try:
        order = list(TopologicalSorter(inner).static_order())[::-1]
    except CycleError as error:
        listed = ", ".join(f"`{name}`" for name in error.args[1])
        raise Problem("cycle", f"records contain themselves: {listed}") from None
    depths = {"": 0}
    for name in order:
        if name not in depths:
            raise Problem("no-structure", f"no record that occurs holds a `{name}`")
        if depths[name] > MAX_DEPTH:
            message = f"containers are nested more than {MAX_DEPTH} deep"
            raise Problem("too-deep", message)
        depths |= {it: max(depths.get(it, 0), depths[name] + 1) for it in inner[name]}
    return list(filter(None, order))


def _check_announcers(definition: Definition, report: Report) -> None:
    """A parser keeps one count of announced records."""
    announcing: set[str] = set()  # the streams in which, however deep, some are
    bodies = {it.body.records for it in definition.occurring if it.body}
    for stream in reversed(["", *(it.name for it in definition.streams)]):
        for it in definition.met_in(stream):
            problem = ""
            holds = it.body and it.body.records in announcing
            is_announced = it.stream not in ("", *bodies) or not it.detected
            if holds and (it.expect or (is_announced and not it.place)):
                problem = "announces or is announced, so its records can announce none"
            elif it.expect and is_announced and not it.place:
                problem = "is announced, so it cannot have an `<expect>`"
            elif it.expect and it.expect.detects and it.expect.structure in bodies:
                problem = "announces the records of a container"
            if problem:
                report.error("not-applicable", f"`{it.name}` {problem}", it.location)
                return
            if holds or it.expect:
                announcing.add(stream)


def uncarriable(part: str) -> Problem:
    message = f"the header has {part}, so nothing can carry it"
    help = 'detect it by a condition, in place of at="start"'
    return Problem("not-applicable", message, help)


def carried(inner: Definition, outer: Definition, stream: str) -> Definition:
    """`outer`, with all of `inner` in place of its structure `stream`. No names may clash."""
    for it in inner.structures:
        if it.body and it.body.width:
            message = f"`{it.name}` has a `width`, so nothing can carry it"
            raise Problem("not-applicable", message)
        if it.is_carried_header and it.expect:
            raise uncarriable("an `<expect>`")
        if it.place:
            message = (
                f"`{it.name}` is at the {it.place} of a file, so nothing can carry it"
            )
            help = 'make it a structure with a field size="rest" records="..."'
            raise Problem("not-applicable", message, help)
    own = [it for it in outer.structures if it.name != stream]
    moved = [replace(it, stream=it.stream or stream) for it in inner.structures]
    streams = [
        Stream(stream, inner.frame) if it.name == stream else it for it in outer.streams
    ]
    return replace(
        outer,
        structures=(*moved, *own),
        variables=(*inner.variables, *outer.variables),
        groups=(*inner.groups, *outer.groups),
        blocks=(*inner.blocks, *outer.blocks),
        streams=(*streams, *inner.streams),
        description=inner.description,
    )
