"""The document: its records, and what stands between and around them in the file."""

from __future__ import annotations

from collections.abc import Iterator

from ...diagnostics import Location, Report
from ..options import ImportOptions
from ..source import SchemaProblem, unsupported
from ..writer import Node, filler, node
from .conditions import translated
from .names import Names
from .records import Choice, Record
from .structures import Fields, Structures, varies

_LENGTH, _SEGMENT = "RDW-LENGTH", "RDW-SEGMENT"
_ZOS = "LL00"
# The top bit marks the extended form, in which all the other bits are the length.
_ZOS_BLOCK = "(BDW & 0x7FFFFFFF if BDW >= 0x80000000 else BDW >> 16) - 4"


class Framing:
    def __init__(
        self, choice: Choice, options: ImportOptions, is_ebcdic: bool, report: Report
    ) -> None:
        self._choice, self._options, self._report = choice, options, report
        self._is_ebcdic = is_ebcdic
        self._at = choice.records[0].item.at
        self._groups = Structures()
        tables_vary = any(varies(it.item) for it in choice.records)
        self._is_compact = tables_vary and options.occurs == "unpadded"
        # A container keeps the damage of a short line or a bad count within one record.
        self._is_boxed = options.records == "lines" or (
            options.records == "fixed" and tables_vary and not self._is_compact
        )
        base = "RDW" if options.has_rdw else "CONTENT" if self._is_boxed else None
        self._base = base and self._groups.names.take(base)

    def structures(self) -> list[Node]:
        choice, names = self._choice, self._groups.names
        ends = {
            place: it for place, it in choice.ends.items() if isinstance(it, Record)
        }
        titles = {
            it.item: names.take(it.item.title)
            for it in (*choice.records, *ends.values())
        }
        records = [
            self._record(it, titles[it.item], self._is_boxed) for it in choice.records
        ]
        records += [self._end(it, titles[it.item], place) for place, it in ends.items()]
        return [
            *self._around(),
            *records,
            *self._unknown(),
            *self._groups.nodes.values(),
        ]

    def _record(self, record: Record, name: str, is_boxed: bool) -> Node:
        item, options = record.item, self._options
        if not item.has_data:
            raise unsupported(f"`{item.title}`, which has only FILLER", item.at)
        names = Names(item, (_LENGTH, _SEGMENT) if options.has_rdw else ())
        fields = Fields(names, self._choice.views, self._groups, options, self._report)
        tests = [translated(it, item, names, options.encoding) for it in record.whens]
        when = " and ".join(f"({it})" if len(tests) > 1 else it for it in tests)
        it = node("structure", item.at, *fields.read(), name=name, base=self._base)
        spare = self._choice.size - item.size
        is_padded = options.occurs or options.records == "lines"
        if is_boxed and (spare or (varies(item) and is_padded)):
            it.children.append(filler("rest", item.at))
        elif options.records == "fixed" and spare and not self._is_compact:
            why = "Up to the longest record"
            it.children.append(filler(spare, item.at, description=why))
        return it.set(when=when or None, description=item.comment)

    def _end(self, record: Record, name: str, place: str) -> Node:
        item = record.item
        if self._options.records in ("bdw", "lines") or varies(item):
            what = f"`{item.title}` as a header or trailer of such a file"
            raise unsupported(what, item.at, "tell it from other records with `--when`")
        it = self._record(record, name, False).set(base=None, at=place)
        if self._options.has_rdw:
            rdw = filler(len(self._options.rdw), item.at, description="The RDW")
            it.children.insert(0, rdw)
        return it

    def _around(self) -> Iterator[Node]:
        at, names = self._at, self._groups.names
        for place, size in self._choice.ends.items():
            if isinstance(size, int):
                name = names.take("FILE-HEADER" if place == "start" else "FILE-TRAILER")
                parts = node("action", at), filler(size, at)
                yield node("structure", at, *parts, name=name, at=place)
        if self._options.records == "bdw":
            block = node("action", at), *self._block()
            yield node("structure", at, *block, name=names.take("BLOCK"))
        if self._is_boxed:
            yield from self._box()
        if self._options.has_rdw:
            yield node(
                "structure", at, *self._descriptor(_LENGTH, _SEGMENT), name=self._base
            )

    def _box(self) -> Iterator[Node]:
        at, names = self._at, self._groups.names
        is_line = self._options.records == "lines"
        body = node("field", at, name="BODY", records=self._base)
        if is_line:
            end, fill = ("0x15", "0x40") if self._is_ebcdic else ("0x0A", None)
            body.set(terminator=end, width=self._choice.size, fill=fill)
        else:
            body.set(size=self._choice.size)
        name = names.take("LINE" if is_line else "SLOT")
        yield node("structure", at, node("action", at), body, name=name)
        yield node("structure", at, name=self._base)

    def _block(self) -> Iterator[Node]:
        at, size = self._at, "rest"
        if (self._options.rdw, self._options.rdw_counts) == (_ZOS, "record"):
            valid = "BDW >= 0x80000000 or BDW & 0xFFFF == 0"
            yield node("field", at, name="BDW", type="uint32", valid=valid)
            size = _ZOS_BLOCK
        else:
            yield from self._descriptor("BDW-LENGTH", "BDW-RESERVED")
        yield node("field", at, name="BODY", size=size, records=self._base)

    def _descriptor(self, length: str, zeros: str) -> Iterator[Node]:
        at, form = self._at, self._options.rdw
        adjust = len(form) if self._options.rdw_counts == "rest" else None
        yield node("length", at, field=length, adjust=adjust)
        bits, endian = 8 * len(form.strip("0")), None if "L" in form else "little"
        fields = [node("field", at, name=length, type=f"uint{bits}", endian=endian)]
        if "0" in form:
            valid = f"{zeros.replace('-', '_')} == 0"
            other = node("field", at, name=zeros, type="uint16", valid=valid)
            other.set(description="Not 0 in the segments of a spanned record")
            fields.insert(0 if form.startswith("0") else 1, other)
        yield from fields

    def _unknown(self) -> Iterator[Node]:
        """Where no length says so, this tells how far a record of no known type goes."""
        if (
            self._options.has_rdw
            or self._is_compact
            or not self._choice.records[-1].whens
        ):
            return
        at, name = self._at, self._groups.names.take("UNKNOWN")
        drop = node("drop", at, reason="unknown-type", message="matches no `when`")
        body = filler("rest" if self._is_boxed else self._choice.size, at)
        yield node(
            "structure", at, node("action", at, drop), body, name=name, base=self._base
        )


def check_options(options: ImportOptions) -> None:
    is_given = (options.rdw, options.rdw_counts) != (_ZOS, "record")
    if is_given and not options.has_rdw:
        message = "the form of an RDW needs `--records rdw` or `--records bdw`"
        raise SchemaProblem("not-applicable", message, Location("--rdw"))
