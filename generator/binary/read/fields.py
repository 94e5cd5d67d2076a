"""From a structure's `<field>` elements to its fields."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ...diagnostics import Report
from ...document import Element
from ..fields.bit_lists import BitItem
from ..fields.codec import Codec
from ..fields.integers import Bits
from ..literals import Problem, reporting
from ..model import AFTER_HEADER, Field, Nested, Union
from .checksums import read_checksum
from .codec import as_bit_item, read_field_codec
from .computed import read_computed, with_valid
from .conditions import read_when
from .containers import read_width, uncarriable
from .endings import read_extents, without_list_size
from .extents import folded
from .orders import read_switched
from .scope import Member, Scope, members
from .unions import UnionReader, is_union
from .unused import warn_of_limits, warn_of_unused

_ON_NESTED = (
    *("name", "structure", "when", "valid", "bad", "description"),
    *("size", "sizeField", "stride", "zeros"),
    *("count", "countField", "until", "adjust", "min", "max"),
)
# These stand in until the earlier fields are known, which their expressions may name.
_COMPUTED, _NESTED = Nested("value", ()), Nested("structure", ())
_UNION = Nested("union", ())


@dataclass
class FieldReader:
    defaults: Mapping[str, str]
    nested: Callable[[str, Scope], Nested]
    max_record: int
    report: Report
    scope: Scope  # of the structure, before it has fields

    def read(
        self, elements: Sequence[Element], inherited: Sequence[Field], broken: set[str]
    ) -> tuple[Field, ...]:
        """The inherited fields and the own. Names of those with a mistake go to `broken`."""
        fields, elements = list(inherited), [folded(it) for it in elements]
        known: dict[str, Member | None] = {**members(fields), **dict.fromkeys(broken)}
        places = {field.name: field.location for field in fields}
        for element, item in zip(elements, self._items(elements)):
            name = element.get("name")
            if name and name in places:
                message = f"the field `{name}` is defined twice"
                note = f"first at {places[name]}"
                self.report.error(
                    "duplicate-name", message, element.location, note=note
                )
                continue
            places[name] = element.location
            count = len(fields)
            with reporting(self.report, element.location):
                if item:
                    scope = replace(self.scope, fields=known, what="earlier field")
                    fields.append(self._whole(element, item, scope, fields))
                    known.update(members(fields[-1:]))
            if len(fields) == count:
                known[name] = None
                broken.add(name)
        self._check_cases(fields, len(inherited))
        return tuple(fields)

    def _check_cases(self, fields: Sequence[Field], inherited: int) -> None:
        """A case goes by `union.case`, which a name with a dot could be too."""
        owners: dict[str, Field] = {}
        for index, field in enumerate(fields):
            for name in _dotted_names(field, field.name):
                first = owners.setdefault(name, field)
                if first is not field and index >= inherited:
                    message = f"`{name}` names two things, one of them a case or a view"
                    note = f"first at {first.location}"
                    at = field.location
                    self.report.error("duplicate-name", message, at, note=note)

    def _whole(
        self,
        element: Element,
        item: Codec | Nested,
        scope: Scope,
        before: Sequence[Field],
    ) -> Field:
        def case(part: Element) -> Field:
            part, inner = folded(part), replace(scope, union=element.get("name"))
            return self._whole(part, self._item(part), inner, ())

        if item is _UNION:
            field = UnionReader(scope, case, self.max_record, self.report).field(
                element
            )
        else:
            field = self._field(element, item, scope, before)
        if field.records == AFTER_HEADER and any(
            it.rest or it.records for it in before
        ):
            raise uncarriable("a field with `rest` or `records`")
        varying = (it for it in reversed(before) if not it.fixed)
        if not field.fixed and any(it.rest for it in islice(varying, 1)):
            raise Problem(
                "bad-size",
                "only fields of fixed size can follow one that takes the rest",
            )
        lenient = element.get("bad") == "null"
        if lenient and (field.checksum or not field.name):
            what = "a checksum" if field.checksum else "filler"
            raise Problem("not-applicable", f"`bad` does not apply to {what}")
        if lenient and isinstance(field.item, Codec):
            field = replace(field, item=replace(field.item, lenient=True))
        return replace(with_valid(field, element, scope), lenient=lenient)

    def _items(self, elements: Sequence[Element]) -> list[Codec | Nested | None]:
        items: list[Codec | Nested | None] = [None] * len(elements)
        for index, element in enumerate(elements):
            with reporting(self.report, element.location):
                items[index] = self._item(element)
        self._place_bits(elements, items)
        return items

    def _item(self, element: Element) -> Codec | Nested:
        if not element.get("name") and element.get("type").strip() != "filler":
            raise Problem("missing-attribute", "`<field>` needs the attribute `name`")
        if is_union(element):
            return _UNION
        if "value" in element.attributes:
            return _COMPUTED
        element = without_list_size(element)
        if "structure" not in element.attributes:
            if "type" not in element.attributes:
                raise Problem(
                    "missing-attribute", "`<field>` needs the attribute `type`"
                )
            codec = read_switched(element, self.defaults, self.scope.variables)
            if not codec:
                codec = read_field_codec(element, self.defaults)
                warn_of_unused(element, codec.storage, self.report)
            return as_bit_item(codec, element)
        extras = [name for name in element.attributes if name not in _ON_NESTED]
        for extra in (*extras, *filter(element.first, ("enum", "null"))):
            raise Problem(
                "not-applicable", f"`{extra}` does not apply to a nested structure"
            )
        return _NESTED

    def _place_bits(
        self, elements: Sequence[Element], items: list[Codec | Nested | None]
    ) -> None:
        """Tell each bit field which bytes it shares, and where in them it lies."""
        pending: list[tuple[int, Codec, Bits]] = []
        used = 0
        for index, item in enumerate([*items, None]):
            if item is _COMPUTED:
                continue
            if (
                isinstance(item, Codec)
                and isinstance(bits := item.storage, Bits)
                and not isinstance(bits, BitItem)
            ):
                pending.append((index, item, replace(bits, first=used)))
                used += bits.width
                if used % 8:
                    continue
            problem = ""
            if used % 8:
                problem = (
                    f"these bit fields end {8 - used % 8} bits short of a whole byte"
                )
            elif len({part.big for _, _, part in pending}) > 1:
                problem = "bit fields that share a byte differ in `bitOrder`"
            if problem and None not in items:
                self.report.error(
                    "bad-bits", problem, elements[pending[-1][0]].location
                )
            for at, codec, part in pending:
                items[at] = replace(codec, storage=replace(part, size=(used + 7) // 8))
            pending, used = [], 0

    def _field(
        self,
        element: Element,
        item: Codec | Nested,
        scope: Scope,
        before: Sequence[Field],
    ) -> Field:
        if item is _COMPUTED:
            return read_computed(element, scope, self.report)
        if item is _NESTED:
            item = self.nested(element.get("structure"), scope)
        item, size, count = read_extents(element, item, scope, before, self.max_record)
        field = Field(
            "" if element.get("type").strip() == "filler" else element.get("name"),
            item,
            size,
            count,
            read_when(element, scope, self.report),
            description=element.get("description"),
            location=element.location,
            records=element.get("records"),
            width=read_width(element, self.max_record),
        )
        varying = [extent for extent in (size, count) if extent and not extent.fixed]
        for name in ("min", "max", "adjust"):
            if name in element.attributes and not any(
                it.source or name != "adjust" for it in varying
            ):
                raise Problem(
                    "not-applicable", f"`{name}` needs a size or count that varies"
                )
        if extent := count or size:
            warn_of_limits(element, extent, self.report)
        if size and count and not (size.measured or field.is_bounded):
            help = "make the items a nested structure"
            raise Problem(
                "not-applicable",
                "the items of a list cannot take their size from outside",
                help,
            )
        if (
            "bits" in element.attributes
            and not field.bit_item
            and (count or field.condition)
        ):
            help = "put whole bytes of them in a nested structure"
            raise Problem(
                "not-applicable", "this bit field cannot be a list or optional", help
            )
        if count and not field.item_min_size:
            raise Problem("bad-size", "the items of a list need at least one byte")
        if checksum := element.first("checksum"):
            field = replace(field, checksum=read_checksum(checksum, field, before))
        return field


def _dotted_names(field: Field, name: str) -> Iterator[str]:
    if field.name:
        yield name
        for case in field.item.fields if isinstance(field.item, Union) else ():
            yield from _dotted_names(case, f"{name}.{case.name}")
