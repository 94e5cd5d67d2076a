"""Numbers that are laid out by a COBOL picture, such as `$$,$$9.99CR`.

A picture gives few *shapes*: texts with a 9 for each digit that is shown. The writer fills one in,
and both back ends accept a field only if it has one.
"""

from __future__ import annotations

from typing import Any

from .digits import BAD_NUMBER, NumberReader

OVERPUNCHED = "{ABCDEFGHI", "}JKLMNOPQR"  # the digits with a plus, and with a minus


class Picture:
    """`symbols` is a valid picture without repeat counts."""

    def __init__(
        self,
        symbols: str,
        encoding: str = "utf-8",
        point: str = ".",
        currency: str = "$",
        blank_when_zero: bool = False,
    ) -> None:
        self.encoding, self._point, self._currency = encoding, point, currency
        self.overpunched = symbols.startswith("S")
        self._suffix = symbols[-2:] if symbols.endswith(("CR", "DB")) else ""
        body = symbols.removeprefix("S").removesuffix(self._suffix)
        self._whole = len(body.partition("V" if "V" in body else point)[0])
        self._body = body = body.replace("V", "")
        self._floating = next((it for it in "$+-" if body.count(it) > 1), "")
        kinds = "9Z*" + self._floating
        places = [at for at, symbol in enumerate(body) if symbol in kinds]
        self._first = places[0]
        # The first of the floating symbols never makes way for a digit.
        self._places = places[1:] if self._floating else places
        self._blanks = blank_when_zero or "9" not in body
        self.size = len(body) + len(self._suffix)
        self.digits = len(self._places)
        self.decimals = sum(at >= self._whole for at in self._places)
        self.signed = any(it in symbols for it in ("S", "+", "-", "CR", "DB"))

    def shape(self, count: int, negative: bool, plus: str = "") -> str:
        """Of a number with `count` digits. `plus` replaces the sign of a positive one."""
        body, fill = self._body, "*" if "*" in self._body else " "
        if self._blanks and not count:
            kept = self._point if fill == "*" else ""
            return "".join(it if it == kept else fill for it in body + self._suffix)
        shown = self._places[-count] if count else len(body)
        start = min(shown, self._whole, (body + "9").index("9"))
        marks = {"$": self._currency, "B": " ", "+": plus or "+", "-": plus or " "}
        if negative:
            marks["+"] = marks["-"] = "-"
        text = [marks.get(it, it) for it in body]
        for at in self._places:
            text[at] = "9"
        text[self._first : start] = fill * (start - self._first)
        if self._floating:
            text[start - 1] = marks[self._floating]
        return "".join(text) + (self._suffix if negative else " " * len(self._suffix))

    def signs(self) -> dict[bytes, int]:
        """1 or -1 for each shape. A last digit with a sign on it is `{` or `}`."""
        signs: dict[str, int] = {}
        for count in range(self.digits + 1):
            for plus in " +":
                signs[self.shape(count, False, plus)] = 1
            if self.overpunched:
                before, last, after = self.shape(count, False).rpartition("9")
                if last:
                    signs[f"{before}{{{after}"], signs[f"{before}}}{after}"] = 1, -1
            elif self.signed:
                signs.setdefault(self.shape(count, True), -1)
        return {shape.encode(self.encoding): sign for shape, sign in signs.items()}

    def digit_bytes(self) -> dict[int, tuple[int, int]]:
        """For each byte that is a digit: what stands for it in `signs`, and its value."""
        rows = {"9": "0123456789"}
        if self.overpunched:
            rows |= {row[0]: row for row in OVERPUNCHED}
        return {
            byte: (symbol.encode(self.encoding)[0], digit)
            for symbol, row in rows.items()
            for digit, byte in enumerate(row.encode(self.encoding))
        }


def edited_reader(*form: Any) -> NumberReader:
    """Takes the arguments of a `Picture`."""
    picture = Picture(*form)
    signs, digits = picture.signs(), picture.digit_bytes()
    to_shape = bytes(digits[b][0] if b in digits else b for b in range(256))
    to_digits = bytes(0x30 + digits[b][1] if b in digits else 0 for b in range(256))
    others = bytes(b for b in range(256) if b not in digits)

    def read(raw: bytes) -> int:
        if sign := signs.get(raw.translate(to_shape)):
            return sign * int(raw.translate(to_digits, others) or 0)
        return BAD_NUMBER

    return read
