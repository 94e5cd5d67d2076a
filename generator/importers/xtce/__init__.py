"""From an XTCE document to a structure for each kind of CCSDS packet."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...diagnostics import Report
from ...names import Namespace
from ..elements import below, flag
from ..includes import expanded
from ..options import ImportOptions
from ..source import SchemaFile, SchemaProblem, collecting, malformed, unsupported
from ..writer import Node, node
from .index import Index, Item, description
from .layout import Layout, Shared

_HEADER_BITS = 48
_LENGTH_BITS = 16
_USUAL_ROOT = "CCSDSPacket"


def convert(schema: SchemaFile, options: ImportOptions, report: Report) -> Node:
    system = expanded(schema)
    index = Index(system)
    root = _root(index, options.root, schema)
    packets = list(_packets([it for it in index.chains if root in it]))
    if not packets:
        message = f"`{root.name}` and all that derive from it are abstract"
        raise malformed(message, root.element.location)
    uses = Counter(it[-1].name for it in packets)
    names = [it[-1].path if uses[it[-1].name] > 1 else it[-1].name for it in packets]
    shared = Shared(index, options.raw, Namespace(names))
    top = packets[0][0]
    base_name = shared.names.take(f"{top.name}_header" if uses[top.name] else top.name)
    document = node("structures", system.location, endian="big")
    for name, chain in zip(names, packets):
        with collecting(report):
            base, packet = _structures(chain, shared)
            base.set(name=base_name)
            if not document.children:
                document.children.append(base)
            elif base.content != document.children[0].content:
                construct = f"`{name}`, whose primary header is unlike the others'"
                raise unsupported(construct, packet.at, "choose one with `--root`")
            document.children.append(packet.set(name=name, base=base_name))
    document.children += shared.structures.values()
    return document.set(description=description(system))


def _root(index: Index, wanted: str | None, schema: SchemaFile) -> Item:
    if wanted:
        return index.container_called(wanted, schema.at())
    parts = {
        index.find("container", entry, "containerRef", it)
        for it in index.containers
        for entry in below(it.element, "EntryList", "ContainerRefEntry")
    }
    roots = {
        chain[0].path: chain[0]
        for chain in index.chains
        if chain[-1] not in parts and not flag(chain[-1].element, "abstract")
    }
    usual = [it for it in roots.values() if it.name == _USUAL_ROOT]
    if len(found := usual or list(roots.values())) == 1:
        return found[0]
    if not found:
        message = "the document has no telemetry container that is not abstract"
        raise malformed(message, schema.xml.location)
    listed = ", ".join(f"`{it}`" for it in list(roots)[:12])
    message = f"packets can start with several containers: {listed}"
    at = found[1].element.location
    raise SchemaProblem("bad-schema", message, at, "choose one with `--root`")


def _packets(chains: list[list[Item]]) -> Iterator[list[Item]]:
    """In the order of trial: a container comes after those that derive from it."""
    order = {chain[-1]: number for number, chain in enumerate(chains)}
    for chain in sorted(
        chains, key=lambda it: [*(order.get(c, 0) for c in it), len(order)]
    ):
        if not flag(chain[-1].element, "abstract"):
            yield chain


def _structures(chain: list[Item], shared: Shared) -> tuple[Node, Node]:
    """The primary header, which frames every packet, and the rest of this one."""
    layout = Layout(shared)
    tests = [it for container in chain for it in layout.extend(container)]
    last = chain[-1].element
    layout.finish(last.location)
    length = layout.unsigned_at.get((_HEADER_BITS - _LENGTH_BITS, _LENGTH_BITS))
    if length is None:
        raise unsupported(
            f"`{chain[-1].name}`, which does not start with a CCSDS primary header",
            last.location,
            "bits 32 to 47 must be one unsigned parameter, the packet's length",
        )
    name, count = length
    at = chain[0].element.location
    frame = node("length", at, field=name, counts="rest", adjust=1, unknownTypes="skip")
    base = node("structure", at, frame, *layout.fields[:count])
    packet = node("structure", last.location, *layout.fields[count:], base=None)
    return base, packet.set(
        when=" and ".join(tests) or None, description=description(last)
    )
