"""Lines of JSON or CSV from Python records, a column at a time. Needs no pyarrow."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from json.encoder import encode_basestring
from math import isfinite
from typing import Any

from ..generator import types
from ..runtime.times import LOST_MACHINE_IDS
from .base import Rows
from .layout import LineLayout

FORMULAS = "formula_cells"  # the key of the count in a writer's notes

# From a column's values to what `%s` prints as its cells.
Cells = Callable[[Sequence[Any]], Iterable[Any]]

_dumps = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, separators=(",", ":")
).encode
_FORMULA = re.compile(r"[ \t\r\n]*(?:[=@]|[+-][0-9. ]*[^0-9. ])")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]|\A(?:\\\.)?\Z')  # PostgreSQL stops at a bare \.
_FORMULA_LINE = re.compile(r"\n[ \t]*(?:[=@]|[+-][0-9. ]*[^0-9. \n])")
_MINUTE = timedelta(minutes=1)
_SURROGATE = re.compile("[\ud800-\udfff]")


class _UtcTime(types.Time):
    def __init__(self, unit: str, notes: Counter[str]) -> None:
        super().__init__(unit)
        self._notes = notes

    def to_json(self) -> types.Convert:
        return self._counted_text if self.unit == "ns" else utc_text

    def _counted_text(self, moment: datetime) -> str:
        if getattr(moment, "machine_id", 0):
            self._notes[LOST_MACHINE_IDS] += 1
        return utc_text(moment)


def utc_text(moment: datetime) -> str:
    """What UTC puts outside the years 1 to 9999 gets the least offset that brings it back."""
    if not moment.utcoffset():
        return moment.isoformat()
    try:
        return moment.astimezone(UTC).isoformat()
    except OverflowError:
        early = moment.year == 1
        edge = (datetime.min if early else datetime.max).replace(tzinfo=UTC)
        excess = -(-abs(moment - edge) // _MINUTE) * _MINUTE
        zone = timezone(excess if early else -excess)
        edge = edge.replace(tzinfo=zone)
        return (edge + (moment - edge)).isoformat()


class _ScaledDecimal(types.FixedDecimal):
    def to_json(self) -> types.Convert:
        return f"{{:z.{self.scale}f}}".format


def _as_in_arrow(type: types.Type, notes: Counter[str]) -> types.Type:
    """Arrow keeps neither a time's offset nor a zero's sign, so rows must not show them."""
    if isinstance(type, types.Time):
        return _UtcTime(type.unit, notes)
    if isinstance(type, types.FixedDecimal):
        return _ScaledDecimal(type.digits, type.scale)
    return type.with_parts(lambda part: _as_in_arrow(part, notes))


def is_nested(type: types.Type) -> bool:
    return isinstance(
        type, types.List | types.Set | types.Map | types.Tuple | types.Complex
    )


def scalar_cells(type: types.Type, quote: str, notes: Counter[str]) -> Cells:
    """For any type but text. `quote` surrounds what JSON holds as a string."""
    convert = _as_in_arrow(type, notes).to_json()
    if isinstance(type, types.Boolean):
        return lambda values: map(("false", "true").__getitem__, values)
    if convert is None:
        return lambda values: values
    if isinstance(type, types.Float):
        return lambda values: (
            values
            if isfinite(sum(values))
            else [v if isfinite(v) else f"{quote}{convert(v)}{quote}" for v in values]
        )
    if isinstance(type, types.Blob):
        return lambda values: [
            f"{quote}{v.hex()}{quote}" if v else '""' for v in values
        ]
    return lambda values: [f"{quote}{convert(value)}{quote}" for value in values]


def _with_nulls(cells: Cells, null: str) -> Cells:
    def optional_cells(values: Sequence[Any]) -> Iterable[Any]:
        present = [value for value in values if value is not None]
        rest = iter(cells(present))
        if len(present) == len(values):
            return rest
        return [null if value is None else next(rest) for value in values]

    return optional_cells


class RowText:
    """Formats records by a layout, and counts in `notes` and `escaped` what it changes."""

    def __init__(
        self, layout: LineLayout, notes: Counter[str], escaped: Counter[str]
    ) -> None:
        self._layout = layout
        self._notes = notes
        self._escaped = escaped
        pieces = (*layout.before, layout.end)
        self._template = "%s".join(piece.replace("%", "%%") for piece in pieces)
        self._columns = [self._cells(m.type, m.name) for m in layout.type.members]

    def lines(self, records: Rows) -> Iterable[str]:
        if not self._columns:
            return [self._layout.end] * len(records)
        columns = [cells(values) for cells, values in zip(self._columns, zip(*records))]
        return map(self._template.__mod__, zip(*columns))

    def header(self) -> str:
        names = [member.name for member in self._layout.type.members]
        return ",".join(self._csv_text(name, name) for name in names) + "\n"

    def _cells(self, type: types.Type, field: str) -> Cells:
        layout = self._layout
        if isinstance(type, types.Optional):
            return _with_nulls(self._cells(type.item, field), layout.null)
        if is_nested(type):
            convert = _as_in_arrow(type, self._notes).to_json()

            def texts(values: Sequence[Any]) -> Iterable[str]:
                return map(_dumps, map(convert, values) if convert else values)

            if layout.json:
                return texts
            return lambda values: [
                self._csv_text(text, field, json=True) for text in texts(values)
            ]
        if type.python != "str":
            return scalar_cells(type, '"' if layout.json else "", self._notes)
        if layout.json:
            return lambda values: map(encode_basestring, values)
        return lambda values: self._csv_texts(values, field)

    def _csv_texts(self, texts: Sequence[str], field: str) -> Sequence[str]:
        # Most columns need nothing, which a look at all their text at once can tell.
        lines = "\n" + "\n".join(texts)
        if (
            lines.count("\n") > len(texts)
            or any(special in lines for special in (",", '"', "\r", "\\"))
            or (not lines.isascii() and _SURROGATE.search(lines))
            or (
                self._layout.guard
                and any(start in lines for start in "=@+-")
                and _FORMULA_LINE.search(lines)
            )
        ):
            return [t if t.isalnum() else self._csv_text(t, field) for t in texts]
        return texts if all(texts) else [text or '""' for text in texts]

    def _csv_text(self, text: str, field: str, json: bool = False) -> str:
        if not text.isascii() and _SURROGATE.search(text):
            self._escaped[field] += 1
            text = spell_undecoded(text, json)
        if self._layout.guard and _FORMULA.match(text):
            self._notes[FORMULAS] += 1
            text = f"'{text}"
        if _NEEDS_QUOTES.search(text):
            return '"' + text.replace('"', '""') + '"'
        return text


def spell_undecoded(text: str, json: bool) -> str:
    """As batches have it: a byte that did not decode as \\xNN, half a pair as \\uNNNN."""

    def spell(match: re.Match[str]) -> str:
        code = ord(match[0])
        escape = f"x{code & 255:02x}" if code >> 8 == 0xDC else f"u{code:04x}"
        return f"\\\\{escape}" if json else f"\\{escape}"

    return _SURROGATE.sub(spell, text)


def encode_lines(lines: Iterable[str]) -> bytes:
    """A surrogate that is left stands in a JSON string, where \\uNNNN is its escape."""
    return "".join(lines).encode("utf-8", "backslashreplace")
