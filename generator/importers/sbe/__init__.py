"""From a Simple Binary Encoding schema to a structure for each message."""

from __future__ import annotations

from dataclasses import replace

from ...diagnostics import Report
from ...document import Element
from ...names import Namespace
from ..elements import below, choice, lookup, natural, required
from ..includes import expanded
from ..options import ImportOptions
from ..source import SchemaFile, collecting, malformed
from ..writer import Node, filler, node
from .blocks import Blocks, member_names
from .types import Types

_ORDERS = {"littleEndian": "little", "bigEndian": "big"}


def convert(schema: SchemaFile, options: ImportOptions, report: Report) -> Node:
    root = expanded(schema)
    at = root.location
    messages = _messages(root, options.root)
    endian = choice(root, "byteOrder", _ORDERS, "littleEndian")
    structures = Namespace(it.get("name") for it in messages)
    types = Types(root, endian, structures)
    # Groups read the header's fields too, so no field at any depth may hide one.
    names = Namespace(name for it in messages for name in member_names(it))
    header_type = root.get("headerType", "messageHeader")
    needed = ("blockLength", "templateId")
    fields, header = types.counters(header_type, needed, at, names)
    base = node("structure", at, name=structures.take(header_type))
    packets = _frame(base, options.framing, names, structures)
    base.children += fields

    blocks = Blocks(types, header.get("version"))
    tags = {}
    if "schemaId" in header and "id" in root.attributes:
        tags[header["schemaId"]] = natural(root, "id")
    records = []
    for it in messages:
        with collecting(report):
            tests = {header["templateId"]: natural(it, "id")} | tags
            record = node("structure", it.location, *blocks.message(it, header))
            record.set(name=it.get("name"), base=base.attributes["name"])
            record.set(when=_equal(tests))
            records.append(record.set(description=it.get("description")))
    if packets and tags:
        # Bytes that are no message, such as a second packet header, must not pass for one.
        base.children[0].set(unknownTypes=None)
        other = node("structure", at, node("action", at), filler("rest", at))
        other.set(name=structures.take("other"), base=base.attributes["name"])
        records.append(other.set(when=_equal(tags)))
    document = node("structures", at, *packets, base, *records, *types.structures)
    if not packets:
        starts = (node("structure", at, name=it.attributes["name"]) for it in records)
        document.children.append(node("sync", at, *starts))
    return document.set(endian=endian, description=root.get("description"))


def _equal(values: dict[str, int]) -> str:
    return " and ".join(f"{name} == {value}" for name, value in values.items())


def _messages(root: Element, only: str | None) -> list[Element]:
    by_name: dict[str, Element] = {}
    by_id: dict[int, Element] = {}
    for it in (*root.all("message"), *below(root, "messages", "message")):
        name, number = required(it, "name"), natural(it, "id")
        if first := by_name.get(name) or by_id.get(number):
            message = f"`{name}` has the name or id of the message at {first.location}"
            raise malformed(message, it.location)
        by_name[name] = by_id[number] = replace(
            it, attributes={**it.attributes, "name": name}
        )
    if not by_name:
        raise malformed("the schema has no `<message>`", root.location)
    if only:
        return [lookup(by_name, only, "message", root.location)]
    return list(by_name.values())


def _frame(
    base: Node, framing: str, names: Namespace, structures: Namespace
) -> list[Node]:
    """Gives `base` what comes before the message header. The result stands before `base`."""
    if framing == "none":
        return []
    at = base.at

    def field(name: str, type: str, endian: str) -> Node:
        return node("field", at, name=names.take(name), type=type, endian=endian)

    packets = []
    if framing == "sofh":
        size = field("messageLength", "uint32", "big")
        fields = [size, field("encodingType", "uint16", "big")]
    else:
        size = field("MsgSize", "uint16", "little")
        stamps = [
            field("MsgSeqNum", "uint32", "little"),
            field("SendingTime", "uint64", "little"),
        ]
        packet = structures.take("packet")
        packets.append(node("structure", at, node("action", at), *stamps))
        packets[0].set(name=packet, at="start")
        copied = [it.attributes["name"] for it in stamps]
        fields = [node("field", at, name=it, value=f"{packet}.{it}") for it in copied]
        fields.append(size)
    length = node("length", at, field=size.attributes["name"])
    base.children += [length.set(unknownTypes="skip", unknownTails="skip"), *fields]
    return packets
