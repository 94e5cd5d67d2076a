"""Kaitai Struct's `.ksy` schemas. This part decides which types are the records."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import takewhile

from ...diagnostics import Location, Report
from ..options import ImportOptions
from ..source import SchemaFile, SchemaProblem, unsupported
from ..writer import Node, filler, node
from .expressions import NUMBER_TYPE
from .frames import Frame
from .schema import Attribute, Type, read_schema
from .structures import Structures

_LARGEST_RECORD = 256 << 20


def convert(schema: SchemaFile, options: ImportOptions, report: Report) -> Node:
    top = read_schema(schema)
    type = top.find_type(options.root, Location("--root")) if options.root else top
    if type.params:
        help = "import a schema that uses this one, and gives the arguments"
        raise unsupported("`params` of the top-level type", type.params[0].at, help)
    structures, frame = Structures(type, report), Frame(type, start=0)
    frame.root = None if type.around else frame
    structures.reserve(frame)
    title = top.meta["title"].text if "title" in top.meta else None
    root = node("structures", top.at, description=title)
    try:
        if not options.whole and type.seq and _streams(type.seq[-1]):
            _add_stream(structures, frame)
        elif _add_record(structures, frame, options.whole):
            root.set(maxRecordSize=_LARGEST_RECORD)
    except RecursionError:
        message = "with the instances that they read, expressions are nested too deep"
        raise SchemaProblem("too-deep", message, type.at) from None
    root.children = structures.nodes
    _share_byte_order(root)
    return root


def _streams(last: Attribute) -> bool:
    """A record has whole bytes, and is always there."""
    tree = last.keys.get("type")
    number = tree and isinstance(tree.content, str) and NUMBER_TYPE.fullmatch(tree.text)
    has_bits = number and int(number[6] or 0) % 8
    return last.text("repeat") == "eos" and "if" not in last.keys and not has_bits


def _add_record(structures: Structures, frame: Frame, whole: bool) -> bool:
    """Returns whether the record is the whole input."""
    structures.read(frame, frame.type.seq)
    if frame.reach.size == 0:
        frame.fields.append(filler("rest", frame.type.at))
    whole = whole or frame.reach.takes_rest or frame.reach.size == 0
    structures.add(frame).set(at="start" if whole else None)
    return whole


def _add_stream(structures: Structures, header: Frame) -> None:
    type = header.type
    *leading, last = type.seq
    structures.read(header, leading)
    if header.fields and header.reach.size == 0:
        help = "import it with `--whole`"
        raise unsupported("instances beside nothing but a `repeat: eos`", type.at, help)
    item = replace(last, keys={k: v for k, v in last.keys.items() if k != "repeat"})
    alone = Type(last.name, last.at, None, type.files, last.text("doc"), seq=[item])
    record, first = Frame(alone), len(structures.nodes)
    structures.read(record, [item], header)
    before, reach = header.reach, record.reach
    if before.takes_rest or reach.takes_rest or not record.members:
        raise unsupported("records that are empty or run to the stream's end", last.at)
    if reach.opens_with_bits and (reach.ends_inside_byte or before.ends_inside_byte):
        raise unsupported("records that start inside a byte", last.at)
    own = record.fields[0].attributes
    inner = record.members[last.name].frame
    newest = structures.nodes[first:][-1:]
    is_new = newest and newest[0].attributes["name"] == own.get("structure")
    if inner and is_new and not (own.get("size") or record.name):
        structure, record = newest[0], inner
    else:
        structure = structures.add(record)
    if header.fields:
        structures.add(header).set(at="start")
    structures.nodes += _detect_by_magic(structure, record)


def _detect_by_magic(structure: Node, frame: Frame) -> list[Node]:
    """As a condition, `contents` also finds the next record after damage."""
    plain = takewhile(lambda it: "type" in it.attributes, frame.fields)
    magic = (it for it in plain if it in frame.magic)
    tests = [str(it.attributes.pop("valid")) for it in magic]
    structure.set(when=" and ".join(tests) or None)
    named = node("structure", structure.at, name=structure.attributes["name"])
    return [node("sync", structure.at, named)] if tests else []


def _share_byte_order(root: Node) -> None:
    ordered = [it for it in root.walk() if it.attributes.get("endian")]
    for order, _ in Counter(it.attributes["endian"] for it in ordered).most_common(1):
        root.set(endian=order)
        for it in ordered:
            if it.attributes["endian"] == order:
                it.set(endian=None)
