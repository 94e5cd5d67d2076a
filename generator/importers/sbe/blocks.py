"""A message or a group's entry: a block whose length is on the wire, then groups, then data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import accumulate
from sys import maxsize

from ...document import Element
from ...names import Namespace, identifier
from ..elements import lookup, natural, required
from ..source import malformed, unsupported
from ..writer import Node, filler, node
from .types import Encoded, Types, check_unaligned, gap_before, text_encoding

_ORDER = {"field": 0, "group": 1, "data": 2}


def member_names(block: Element) -> Iterator[str]:
    """What expressions call its members, at any depth."""
    for it in block.children:
        yield identifier(it.get("name").strip())
        yield from member_names(it)


class Blocks:
    def __init__(self, types: Types, version: str | None) -> None:
        self._types, self._version = types, version

    def message(self, message: Element, header: Mapping[str, str]) -> list[Node]:
        names = Namespace((*header.values(), *member_names(message)))
        fields, rest = self._block(message, header["blockLength"], 0)
        parts = self._parts(message, message.get("name"), names, 0)
        if "numGroups" in header and (data := message.first("data")):
            # The groups of a newer version would be taken for the data.
            length = next(it for it in parts if it.at is data.location)
            length.set(valid=f"{header['numGroups']} <= {len(message.all('group'))}")
        return [*fields, rest, *parts]

    def _block(
        self, block: Element, length: str, floor: int
    ) -> tuple[list[Node], Node]:
        """The fields, and the filler after them. No version below `floor` has this block."""
        _check_order(block)
        check_unaligned(block)
        members = [
            (it, self._types.encoded(it), max(self._since(it), floor))
            for it in block.all("field")
        ]
        # A field may have been put into padding, so its bytes are as old as any later field.
        versions = (since if it.size else maxsize for _, it, since in members[::-1])
        oldest = list(accumulate(versions, min))[::-1]
        fields, end, ends = [], 0, {floor: 0}
        for (it, encoded, since), stored_since in zip(members, oldest):
            field = encoded.named(it).set(when=self._when(since, floor, it))
            if not encoded.size:
                fields.append(field)
                continue
            at, is_stored = it.location, self._when(stored_since, floor, it)
            if gap := gap_before(it, end):
                fields.append(filler(gap, at, when=is_stored))
            fields.append(field)
            if stored_since < since:
                lower = f"{stored_since} <= " if is_stored else ""
                unused = f"{lower}{self._version} < {since}"
                fields.append(filler(encoded.size, at, when=unused))
            end += gap + encoded.size
            ends[stored_since] = end
        if natural(block, "blockLength", end) < end:
            message = f"the fields take {end} bytes, which is more than `blockLength`"
            raise malformed(message, block.location)
        used = str(ends.pop(floor))
        for since, end in ends.items():
            used = f"{end} if {self._version} >= {since} else {used}"
        size = f"{length} - ({used})" if ends else f"{length} - {used}"
        return fields, filler(size.removesuffix(" - 0"), block.location)

    def _parts(
        self, block: Element, path: str, names: Namespace, floor: int
    ) -> list[Node]:
        fields = []
        for it in (*block.all("group"), *block.all("data")):
            since = max(self._since(it), floor)
            if it.tag == "group":
                part = self._group(it, f"{path}_{required(it, 'name')}", names, since)
            else:
                part = self._data(it, names)
            fields += [field.set(when=self._when(since, floor, it)) for field in part]
        return fields

    def _group(
        self, group: Element, path: str, names: Namespace, floor: int
    ) -> list[Node]:
        at = group.location
        counters, called = self._types.counters(
            group.get("dimensionType", "groupSizeEncoding"),
            ("blockLength", "numInGroup"),
            at,
            names,
            f"{group.get('name')}_",
        )
        # Where the wire counts an entry's parts, unknown ones must not pass for the next entry.
        for member, tag in (("numGroups", "group"), ("numVarDataFields", "data")):
            for it in counters:
                if member in called and it.attributes.get("name") == called[member]:
                    it.set(valid=f"{called[member]} <= {len(group.all(tag))}")
        fields, rest = self._block(group, called["blockLength"], floor)
        if parts := self._parts(group, path, names, floor):
            fields += [rest, *parts]
        entry = self._types.add_structure(path, group, fields)
        entries = node("field", at, structure=entry, count=called["numInGroup"])
        entries.set(stride=None if parts else called["blockLength"])
        return [*counters, Encoded(entries, 0).named(group)]

    def _data(self, data: Element, names: Namespace) -> list[Node]:
        at, composite = data.location, self._types.of(data)
        members = {it.get("name"): it for it in composite.children}
        if list(members) != ["length", "varData"]:
            message = "the type of `<data>` is a composite of `length` and `varData`"
            raise malformed(message, at)
        name = names.take(identifier(f"{required(data, 'name')}_length"))
        length = self._types.encoded(members["length"])
        if gap_before(members["length"], 0) or gap_before(
            members["varData"], length.size
        ):
            raise unsupported("padding in the type of `<data>`", composite.location)
        content = self._types.of(members["varData"])
        if content.get("primitiveType") not in ("char", "uint8", "int8"):
            raise unsupported("`varData` that is not of bytes", content.location)
        encoding = text_encoding(content)
        value = node("field", at, type="rstring" if encoding else "blob", size=name)
        return [
            node("field", at, name=name, type=length.field.attributes.get("type")),
            Encoded(value.set(encoding=encoding), 0).named(data),
        ]

    def _since(self, member: Element) -> int:
        type = member if member.tag == "group" else self._types.of(member)
        return max(natural(it, "sinceVersion", 0) for it in (member, type))

    def _when(self, since: int, floor: int, member: Element) -> str | None:
        if since <= floor:
            return None
        if not self._version:
            message = "`sinceVersion` needs a member `version` in the message header"
            raise malformed(message, member.location)
        return f"{self._version} >= {since}"


def _check_order(block: Element) -> None:
    reached = 0
    for it in block.children:
        rank = lookup(_ORDER, it.tag, "kind of member called", it.location)
        if rank < reached:
            message = "fields come first, then groups, then data"
            raise malformed(message, it.location)
        reached = rank
