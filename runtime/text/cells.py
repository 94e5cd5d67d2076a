"""From the text of a cell to its value: one at a time, or a whole column at once.

Python's own conversions take too much (`1_000`, other scripts' digits), so each is guarded.
"""

from __future__ import annotations

import binascii
import json
import math
import re
import sys
from array import array
from collections.abc import Callable, Mapping, Sequence
from decimal import Context, Decimal, Inexact, InvalidOperation
from itertools import compress, repeat
from typing import Any

from .lines import Mismatch
from .numerals import NUMBER_WORDS, WORDS_FOR_NONE, as_plain_number, number_advice

CELL_ERRORS = (ValueError, KeyError, ArithmeticError)
NUMBER_PATTERN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_REAL_PATTERN = rf"{NUMBER_PATTERN}|[+-]?(?i:inf(?:inity)?|nan)"
_A_NUMBER = "a number such as 1234.5"
_load_json = json.JSONDecoder().raw_decode
_AS_ONES = bytes.maketrans(b"23456789", b"11111111")
Column = Sequence[Any]


def convert_column(
    convert: Callable[[Column], Column], cells: Column, doubts: set[int], first: int = 0
) -> Column:
    """Convert what can be, and put the indexes of the rest in `doubts`."""
    try:
        return convert(cells)
    except CELL_ERRORS:
        if len(cells) == 1:
            doubts.add(first)
            return [None]
    step = -(-len(cells) // 6) if len(cells) > 12 else 1
    values: list[Any] = []
    for at in range(0, len(cells), step):
        values += convert_column(convert, cells[at : at + step], doubts, first + at)
    return values


def shapes_of(cells: Column) -> list[str]:
    """The cells, which hold no LF, with ones for all digits but zero. A column has few."""
    joined = "\n".join(cells).encode("utf-8", "surrogatepass")
    return joined.translate(_AS_ONES).decode("utf-8", "surrogatepass").split("\n")


def require_only(characters: bytes, cells: Column) -> bytes:
    joined = "".join(cells).encode()
    if joined.translate(None, characters):
        raise ValueError
    return joined


class Cell:
    """`blanks` gives the value of each text that means none, `absent` that of a missing cell.

    `typed` is for numbers that people may have typed or formatted.
    """

    kind = ""  # tells the Arrow companion how to convert
    pattern = "(?s:.*)"
    fraction = ""  # a pattern for what may follow `pattern`, and changes nothing
    longest = sys.maxsize  # of its texts, where the format bounds them
    expected = "text"

    def __init__(
        self,
        name: str,
        *,
        trim: str = "",
        blanks: Mapping[str, Any] | None = None,
        absent: Any = None,
        typed: bool = False,
    ) -> None:
        self.typed = typed
        self.name = name
        self.trim = trim
        self.absent = absent
        self.blanks = blanks or {}
        self.is_number = self.expected.startswith(NUMBER_WORDS)
        self.fullmatch = re.compile(self.pattern).fullmatch
        self._disguised = [text for text in self.blanks if self.fullmatch(text)]
        self._met_blanks = False  # in the latest column; only a hint of what is quicker

    def convert(self, text: str) -> Any:
        """The value of text that fits `pattern`."""
        return text

    def read(self, text: str) -> Any:
        text = text.strip(self.trim)
        if text in self.blanks:
            return self.blanks[text]
        if not self.fullmatch(text):
            text = as_plain_number(text) if self.typed else text
            if self.fraction:
                text = re.sub(f"(?:{self.fraction})\\Z", "", text, count=1)
            if not self.fullmatch(text):
                raise ValueError
        return self.convert(text)

    def read_at(self, text: str, at: int) -> Any:
        try:
            return self.read(text)
        except CELL_ERRORS:
            expected = self.expected_for(text)
            if not text.strip():
                expected = f"{self.expected} (for empty cells use `optional<...>`)"
            elif self.typed and text.strip().lower() in WORDS_FOR_NONE:
                expected += f' (use `optional<...>` and undefined="{text.strip()}")'
            raise Mismatch(at, self.name, expected, text) from None

    def expected_for(self, text: str) -> str:
        """`expected`, with the cause or the remedy where the text shows it."""
        return self.expected + number_advice(self.expected, text.strip())

    def convert_all(self, cells: Column) -> Column:
        """What `read` gives each of the cells, faster. It may refuse any that it doubts."""
        return self._read_distinct(cells)

    def read_all(self, cells: Column) -> Column:
        if len(cells) == 1:
            return [self.read(cells[0])]
        failed = None
        if not (self._met_blanks or any(map(cells.__contains__, self._disguised))):
            try:
                return self.convert_all(cells)
            except CELL_ERRORS:
                failed = cells
        cells = self._trimmed(cells)
        holes = {text: cells.count(text) for text in self.blanks}
        self._met_blanks = any(holes.values())
        if self._met_blanks:
            return self._read_around(list(cells), holes)
        if cells is failed:
            raise ValueError
        return self.convert_all(cells)

    def read_column(self, cells: Column, doubts: set[int]) -> Column:
        """Read what can be, and put the indexes of the rest in `doubts`."""
        try:
            return self.read_all(cells)
        except CELL_ERRORS:
            cells = list(self._trimmed(cells))
        # A look at one cell of each shape finds most, and sooner than dividing the column.
        shapes = shapes_of(cells)
        models = dict(zip(shapes, cells))
        misfits = {
            shape
            for shape, text in models.items()
            if not (self.fullmatch(text) or text in self.blanks)
        }
        if len(misfits) == len(models):
            doubts.update(range(len(cells)))
            return cells
        bad = set(compress(range(len(cells)), map(misfits.__contains__, shapes)))
        doubts |= bad
        stand_in = next(it for n, it in enumerate(cells) if n not in bad)
        for index in bad:
            cells[index] = stand_in
        return convert_column(self.read_all, cells, doubts)

    def _read_around(self, cells: list[str], holes: dict[str, int]) -> Column:
        """`holes` counts each blank text. Another cell stands in for those meanwhile."""
        if 2 * sum(holes.values()) > len(cells):
            distinct = list(set(cells).difference(holes))
            known = dict(zip(distinct, self.convert_all(distinct) if distinct else ()))
            return list(map({**known, **self.blanks}.__getitem__, cells))
        stand_in = next(text for text in cells if text not in holes)
        places: dict[str, list[int]] = {}
        for text, count in holes.items():
            at = -1
            places[text] = [at := cells.index(text, at + 1) for _ in range(count)]
            for at in places[text]:
                cells[at] = stand_in
        values = list(self.convert_all(cells))
        for text, found in places.items():
            blank = self.blanks[text]
            for at in found:
                values[at] = blank
        return values

    def _read_distinct(self, cells: Column) -> Column:
        values = {text: self.read(text) for text in set(cells)}
        return list(map(values.__getitem__, cells))

    def _trimmed(self, cells: Column) -> Column:
        if self.trim and any(map("".join(cells).__contains__, self.trim)):
            return list(map(str.strip, cells, repeat(self.trim)))
        return cells


class TextCell(Cell):
    kind = "text"

    def __init__(
        self, name: str, unescape: Callable[[str], str] | None = None, **options: Any
    ) -> None:
        super().__init__(name, **options)
        self.unescape = unescape  # for text with a backslash

    def read(self, text: str) -> Any:
        text = text.strip(self.trim)
        if text in self.blanks:
            return self.blanks[text]
        return self.unescape(text) if self.unescape and "\\" in text else text

    def read_all(self, cells: Column) -> Column:
        cells = self._trimmed(cells)
        if self.unescape or self.blanks:
            joined = "".join(cells)
            if self.unescape and "\\" in joined:
                blank = self.blanks.get
                return [self.read(c) if "\\" in c else blank(c, c) for c in cells]
            for text in self.blanks:
                if text[:1] in joined and text in cells:
                    return list(map(self.blanks.get, cells, cells))
        return cells


class IntegerCell(Cell):
    kind = "integer"
    fraction = r"\.(?:0{4,}|00?)(?![0-9])"  # `1.000` may be a thousand

    def __init__(self, name: str, low: int, high: int, **options: Any) -> None:
        self.low, self.high = low, high
        self.pattern = "[+-]?[0-9]+" if low else "[0-9]+"
        self.expected = f"an integer from {low} to {high}"
        self._characters = b",0123456789+-" if low else b",0123456789"
        super().__init__(name, **options)
        self._disguised += [text for text in self.blanks if text.endswith(".0")]
        if " " in self.trim and not self._disguised:  # `int` takes them as they are
            self._characters += b" "

    def convert(self, text: str) -> int:
        if not self.low <= (value := int(text)) <= self.high:
            raise ValueError
        return value

    def convert_all(self, cells: Column) -> Column:
        joined = ",".join(cells)
        if others := joined.encode().translate(None, self._characters):
            if others.strip(b".") or " ." in joined:
                raise ValueError
            cells = list(map(str.removesuffix, cells, repeat(".0")))
            if "." in (joined := ",".join(cells)):
                raise ValueError
        signed = "-" in joined
        try:  # quicker than `int`, but it takes no `+1` and no `01`
            values: list[int] = _load_json(f"[{joined}]")[0]
        except ValueError:
            values = []
        if len(values) != len(cells):
            values = list(map(int, cells))
        if self.longest < len(str(self.high)):
            return values
        if signed and min(values) < self.low:
            raise ValueError
        if (signed or sum(values) > self.high) and max(values) > self.high:
            raise ValueError
        return values


class FloatCell(Cell):
    """A number too large for its type does not fit."""

    kind = "float"
    pattern = _REAL_PATTERN
    expected = _A_NUMBER

    def __init__(self, name: str, bits: int, **options: Any) -> None:
        self.bits = bits
        super().__init__(name, **options)

    def convert(self, text: str) -> float:
        value = float(text) if self.bits == 64 else array("f", [float(text)])[0]
        if math.isinf(value) and "n" not in text.lower():
            raise ValueError
        return value

    def convert_all(self, cells: Column) -> Column:
        require_only(b"0123456789+-.eE", cells)
        return finite_floats(list(map(float, cells)), self.bits)


def finite_floats(values: Column, bits: int) -> Column:
    if bits == 32:
        values = array("f", values).tolist()
    if not math.isfinite(sum(values)):
        raise ValueError
    return values


class DecimalCell(Cell):
    """Exact. With `digits` and `scale`, a number that would need rounding does not fit."""

    pattern = _REAL_PATTERN
    expected = _A_NUMBER

    def __init__(
        self, name: str, digits: int = 0, scale: int = 0, **options: Any
    ) -> None:
        self._step = Decimal(1).scaleb(-scale) if digits else None
        self._context = Context(digits or None, traps=[Inexact, InvalidOperation])
        if digits:
            self.kind, self.pattern = "decimal", NUMBER_PATTERN
            self.expected = f"a number of up to {digits - scale}+{scale} digits"
        super().__init__(name, **options)

    def convert(self, text: str) -> Decimal:
        value = Decimal(text, self._context)
        return self._context.quantize(value, self._step) if self._step else value

    def convert_all(self, cells: Column) -> Column:
        require_only(b"0123456789+-.eE", cells)
        values = list(map(Decimal, cells, repeat(self._context)))
        if self._step:
            return list(map(self._context.quantize, values, repeat(self._step)))
        return values


class MarkedCell(Cell):
    """A number with a decimal comma, or with one of `thousands` between groups of digits."""

    kind = "marked"

    def __init__(
        self, name: str, number: Cell, mark: str, thousands: str = "", **options: Any
    ) -> None:
        self.number, self.mark, self.thousands = number, mark, thousands
        self.pattern = number.pattern.replace(r"\.", f"[{mark}]")
        if thousands:
            gap = f"(?:{'|'.join(f'[{it}]' if it == '.' else it for it in thousands)})"
            grouped = f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}"
            self.pattern = self.pattern.replace("[0-9]+", f"(?:{grouped}|[0-9]+)", 1)
        self.expected = number.expected
        if number.fraction:
            self.fraction = f"[{mark}]0+(?![0-9])"
        elif self.expected == _A_NUMBER:
            self.expected = f"a number such as 1{thousands[:1]}234{mark}5"
        self._plain = str.maketrans(mark, ".", thousands)
        super().__init__(name, **options)

    def convert(self, text: str) -> Any:
        return self.number.convert(text.translate(self._plain))

    def convert_all(self, cells: Column) -> Column:
        joined = "\n".join(cells)
        if self.thousands or self.fraction:
            is_plain = joined.replace("\n", "").isdecimal()
            if not (is_plain or all(map(self.fullmatch, cells))):
                return self._read_distinct(cells)
        elif "." in joined:
            raise ValueError
        plain = joined.translate(self._plain).split("\n")
        if len(plain) != len(cells):
            raise ValueError
        return self.number.convert_all(plain)


class ChoiceCell(Cell):
    """A boolean or an enum."""

    kind = "choice"

    def __init__(self, name: str, choices: Mapping[str, Any], **options: Any) -> None:
        self.choices = choices
        self.pattern = "|".join(map(re.escape, sorted(choices, key=len, reverse=True)))
        self.expected = "one of " + ", ".join(f"`{c}`" for c in list(choices)[:12])
        super().__init__(name, **options)

    def convert(self, text: str) -> Any:
        return self.choices[text]

    def convert_all(self, cells: Column) -> Column:
        return list(map(self.choices.__getitem__, cells))


class BlobCell(Cell):
    def __init__(self, name: str, base64: bool, **options: Any) -> None:
        self.expected = "base64" if base64 else "pairs of hex digits"
        self._decode = from_base64 if base64 else binascii.a2b_hex
        super().__init__(name, **options)

    def convert(self, text: str) -> bytes:
        return self._decode(text.encode())


def from_base64(text: bytes) -> bytes:
    if not re.fullmatch(rb"[A-Za-z0-9+/]*={0,2}", text) or len(text) % 4:
        raise ValueError
    return binascii.a2b_base64(text)


def byte_unescaper(letters: dict[bytes, bytes]) -> Callable[[str], str]:
    """Resolves `\\xhh` and the given letters after a backslash. Other escapes are kept."""
    escape = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|(.))", re.DOTALL)

    def resolve(found: re.Match[bytes]) -> bytes:
        if found[1]:
            return binascii.a2b_hex(found[1])
        return letters.get(found[2], found[0])

    def unescape(text: str) -> str:
        raw = escape.sub(resolve, text.encode("utf-8", "surrogateescape"))
        return raw.decode("utf-8", "surrogateescape")

    return unescape
