"""Zeek's tab-separated logs. Each header says what the rows after it hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import Any, ClassVar

from ...checkpoints import restored_like
from ...parser import Item
from ..cells import (
    Cell,
    ChoiceCell,
    Column,
    FloatCell,
    IntegerCell,
    TextCell,
    byte_unescaper,
)
from ..columns import SplitLayout
from ..lines import LineParser, Mismatch
from ..times import EpochCell

MAX_ZEEK_COLUMNS = 4096
unescape_zeek = byte_unescaper({b"\\": b"\\"})
CellMaker = Callable[..., Cell]  # takes the options of `Cell`


# Zeek's types, as SPL types and cells. All others are text.
_ZEEK_TYPES: dict[str, tuple[str, CellMaker]] = {
    "bool": ("boolean", partial(ChoiceCell, choices={"T": True, "F": False})),
    "count": ("uint64", partial(IntegerCell, low=0, high=2**64 - 1)),
    "int": ("int64", partial(IntegerCell, low=-(2**63), high=2**63 - 1)),
    "port": ("uint16", partial(IntegerCell, low=0, high=65535)),
    "time": ("timestamp(us)", partial(EpochCell, precise=False)),
    "interval": ("float64", partial(FloatCell, bits=64)),
    "double": ("float64", partial(FloatCell, bits=64)),
}
_ZEEK_TEXT: tuple[str, CellMaker] = (
    "rstring",
    partial(TextCell, unescape=unescape_zeek),
)
_ZEEK_MARKERS = {
    "separator": "\t",
    "set_separator": ",",
    "empty_field": "(empty)",
    "unset_field": "-",
}


class ListCell(Cell):
    kind = "list"

    def __init__(
        self, item: Cell, separator: str, empty: str, unset: str, collect: type
    ) -> None:
        self.item, self.separator, self.empty = item, separator, empty
        self.collect = collect
        self.expected = f"items that are each {item.expected}"
        super().__init__(item.name, blanks={unset: None})

    def convert(self, text: str) -> Any:
        items = () if text == self.empty else text.split(self.separator)
        return self.collect(map(self.item.read, items))

    def read_all(self, cells: Column) -> Column:
        empty, (unset,), convert = self.empty, self.blanks, self.convert
        if self.collect is list and empty != unset:
            return [
                [] if c == empty else None if c == unset else convert(c) for c in cells
            ]
        return list(map(self.read, cells))


class ZeekLayout(SplitLayout):
    unset = "-"
    types: Sequence[tuple[str, str, bool]] = ()  # name, SPL type, whether a list of it


class ZeekParser(LineParser[Item]):
    RECORD: ClassVar[type]
    # Name, whether required, cell, `list`, `set` or None, and default. Without any, all are read.
    COLUMNS: ClassVar[Sequence[tuple[str, bool, CellMaker, type | None, Any]]] = ()
    HEADER: ClassVar[bool] = True

    def _record_class(self, members: tuple[tuple[str, str], ...]) -> type:
        """The class for columns of these names and SPL types."""
        return self.RECORD

    def _reset(self) -> None:
        super()._reset()
        self._header = dict(_ZEEK_MARKERS)
        self._unusable: str = ""  # what the header lacks

    def _save(self) -> Any:
        return [super()._save(), self._header]

    def _load(self, state: Any) -> None:
        super()._load(state[0])
        saved = dict(state[1])
        self._header = {
            key: restored_like("", saved[key]) for key in _ZEEK_MARKERS | saved
        }
        if not self._header["separator"]:
            raise ValueError("the checkpoint is damaged")

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        used = super()._consume(data, end, final, out)
        if final and self._layout is None and not any(self._counts):
            with suppress(LookupError):  # a log without rows still has its columns
                self._layout = self._bind()
        return used

    def _parse_line(self, line: str) -> Any:
        if line.startswith("#"):
            self._read_header(line[1:])
            return None
        if self._layout is None:
            if not self._unusable:
                try:
                    self._layout = self._bind()
                except LookupError as error:
                    self._unusable = error.args[0]
            if self._unusable:
                is_json = line.startswith("{")
                hint = " (for JSON logs use the format `jsonl`)" if is_json else ""
                raise Mismatch(0, None, self._unusable + hint).because("header")
        layout: Any = self._layout
        cells = line.split(layout.separator)
        if line.endswith(" "):
            cells[-1] = self._without_padding(cells[-1])
        gap = len(layout.separator)
        starts = [0, *accumulate(len(cell) + gap for cell in cells)]
        starts[-1] = len(line)
        layout.require_width(cells, starts)
        return layout.read(cells, starts, self._inputs)

    def _without_padding(self, last: str) -> str:
        """Editors leave spaces at a line's end, but text may have its own."""
        layout, bare = self._layout, last.rstrip(" ")
        cells = (cell for at, cell in layout.fields if at == layout.width - 1)
        is_text = any(getattr(cell, "item", cell).kind == "text" for cell in cells)
        is_marker = bare in (self._header["empty_field"], layout.unset)
        return last if is_text and not is_marker else bare

    def _read_header(self, line: str) -> None:
        if line[:10] in ("separator ", "separator\t"):
            separator = unescape_zeek(line[10:].strip(" ") or line[10:])
            self._header = {**_ZEEK_MARKERS, "separator": separator or "\t"}
        else:
            key, _, value = line.partition(self._header["separator"])
            if " " not in self._header["separator"]:  # editors leave some
                value = value.rstrip(" ") or value
            if key == "fields":
                self._header.pop("types", None)
            elif key != "types" and (key not in _ZEEK_MARKERS or key == "separator"):
                return
            self._header[key] = unescape_zeek(value) if key in _ZEEK_MARKERS else value
        self._layout, self._unusable = None, ""

    def _bind(self) -> ZeekLayout:
        """Raises LookupError with what is needed."""
        header, separator = self._header, self._header["separator"]
        if "\n" in separator or not (separator and header["set_separator"]):
            raise LookupError("a header with usable separators")
        if "fields" in header:
            names = header["fields"].split(separator)
        elif not self.HEADER:
            names = [column[0] for column in self.COLUMNS]
        else:
            raise LookupError("a `#fields` line before the rows")
        if any("\ud800" <= letter <= "\udfff" for letter in "".join(names)):
            raise LookupError("a header whose names are UTF-8")
        places = {name: index for index, name in enumerate(names) if name}
        if not 0 < len(places) == len(names) - names.count("") <= MAX_ZEEK_COLUMNS:
            raise LookupError(f"a header with 1 to {MAX_ZEEK_COLUMNS} distinct names")
        columns, types = list(self.COLUMNS), []
        if not columns:
            written = header.get("types", separator * (len(names) - 1)).split(separator)
            if len(written) != len(names):
                raise LookupError("a header with as many `#types` as `#fields`")
            for name, index in places.items():
                outer, _, inner = written[index].removesuffix("]").partition("[")
                many = outer in ("set", "vector", "table")
                spl, make = _ZEEK_TYPES.get(inner if many else outer, _ZEEK_TEXT)
                columns.append(
                    (name, True, partial(make, name), list if many else None, None)
                )
                types.append((name, spl, many))
        for name, required, *_ in columns:
            if required and name not in places:
                raise LookupError(f"a header with the column `{name}`")
        members = tuple(
            (name, f"optional<list<optional<{spl}>>>" if many else f"optional<{spl}>")
            for name, spl, many in types
        )
        layout = ZeekLayout(
            self._record_class(members),
            [(places.get(column[0]), self._cell(*column[2:])) for column in columns],
            width=len(names),
            separator=separator,
            comment="#",
            suspects=[" \n"],
        )
        layout.unset, layout.types = header["unset_field"], types
        return layout

    def _cell(self, make: CellMaker, collect: type | None, default: Any) -> Cell:
        empty, unset = self._header["empty_field"], self._header["unset_field"]
        blanks = {empty: ""} if make().kind == "text" else {}
        cell = make(blanks={**blanks, unset: default}, absent=default)
        if collect is None:
            return cell
        return ListCell(cell, self._header["set_separator"], empty, unset, collect)
