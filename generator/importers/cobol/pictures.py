"""From an elementary item's picture and usage to the attributes and the size of its field."""

from __future__ import annotations

import re
from itertools import groupby

from ...frozen import frozen
from ..options import ImportOptions
from ..source import SchemaProblem, malformed, unsupported
from ..writer import Value
from .items import Item

_MOST_DIGITS = 38
_LONGEST_NUMBER = 255
_BINARY = ("BINARY", "COMP", "COMP-0", "COMP-4", "COMP-5", "COMP-X")
_PACKED = ("COMP-3", "PACKED-DECIMAL", "COMP-6")
_FLOATS = {"COMP-1": 4, "COMP-2": 8, "FLOAT-SHORT": 4, "FLOAT-LONG": 8}
_WORDS = {"BINARY-CHAR": 1, "BINARY-SHORT": 2, "BINARY-LONG": 4, "BINARY-DOUBLE": 8}
USAGES = {
    "DISPLAY",
    "NATIONAL",
    "INDEX",
    "POINTER",
    *_BINARY,
    *_PACKED,
    *_FLOATS,
    *_WORDS,
}
_SYMBOL = re.compile(r"(CR$|DB$|[^()])(?:\(([0-9]{1,18})\))?")
_NUMERIC = re.compile(r"(S?)(?:V?(P+)(9+)|(9+)(P+)V?|(9*)V?(9*))")
_CURRENCIES = "£€¥"


@frozen
class Stored:
    size: int
    form: dict[str, Value]
    boundary: int = 1  # where SYNC puts it

    @property
    def is_operand(self) -> bool:
        if self.form["type"] == "rstring":
            return "encoding" not in self.form
        largest = {"zoned": 18, "edited": 18, "packed": 9, "bcd": 9, "ascii": 9}
        return self.size <= largest.get(str(self.form["type"]), 8)


@frozen
class _Number:
    digits: int
    scale: int
    is_signed: bool


class Pictures:
    def __init__(self, options: ImportOptions, is_ebcdic: bool) -> None:
        self._options, self._is_ebcdic = options, is_ebcdic
        self._is_gnu = options.dialect == "gnucobol"
        space = "0x40" if is_ebcdic else "0x20"
        self._blanks = f"{space} 0x00 0xFF"
        self._pad = {"nul": "0x00", "space": space}.get(options.pad or "")

    def stored(self, item: Item, usage: str, sign: str) -> Stored:
        """`usage` and `sign` are its own or its groups'."""
        # EBCDIC's NL is 0x15, which is two digits.
        is_text = usage in ("", "DISPLAY") or (usage in _PACKED and not self._is_ebcdic)
        if self._options.records == "lines" and not is_text:
            construct = f"{usage} in lines, as its bytes can look like a line's end"
            help = "if no line is short, add a FILLER for the end and use `--records fixed`"
            raise unsupported(construct, item.at, help)
        if usage.split(" ")[0] in (*_FLOATS, *_WORDS, "INDEX", "POINTER"):
            if item.picture:
                raise malformed(f"a {usage} item takes no picture", item.at)
            return self._without_picture(item, usage)
        if not item.picture:
            raise malformed(f"`{item.title}` has neither a picture nor items", item.at)
        runs = _runs(item)
        kinds, length = {symbol for symbol, _ in runs}, sum(n for _, n in runs)
        if kinds == {"X"} and usage in ("COMP-X", "COMP-5") and length <= 8:
            if self._is_gnu and usage == "COMP-5":
                length = 1 << (length - 1).bit_length()
            return self._integer(item, usage, length, False)
        if kinds & {"G", "U", "1"} or ("E" in kinds and "9" in kinds):
            raise unsupported(f"the picture `{item.picture}`", item.at)
        if kinds == {"N"} and usage in ("", "NATIONAL"):
            size = 2 * length
            return Stored(
                size, {"type": "rstring", "size": size, "encoding": "utf-16-be"}
            )
        if usage == "NATIONAL" or "N" in kinds:
            raise unsupported(f"the national picture `{item.picture}`", item.at)
        is_display = usage in ("", "DISPLAY")
        if is_display and kinds & {"X", "A"} and kinds <= set("XA9B0/"):
            return Stored(length, {"type": "rstring", "size": length})
        if length > _LONGEST_NUMBER:
            limits = f"{_MOST_DIGITS} digits or {_LONGEST_NUMBER} symbols"
            raise unsupported(f"a number of more than {limits}", item.at)
        symbols = "".join(symbol * count for symbol, count in runs)
        number = _number(symbols, item)
        if not is_display:
            if not number:
                raise malformed(f"{usage} needs a picture of 9, S, V and P", item.at)
            if usage in _PACKED:
                return self._packed(number, usage)
            return self._binary(item, number, usage)
        if number and not item.is_blank_when_zero:
            return self._zoned(number, sign if number.is_signed else item.sign)
        return self._edited(item, symbols)

    def _without_picture(self, item: Item, usage: str) -> Stored:
        if size := _FLOATS.get(usage):
            default = "ieee" if self._is_gnu else "ibm"
            is_ibm = (self._options.floats or default) == "ibm" and "COMP" in usage
            name = f"{'ibm' if is_ibm else ''}float{8 * size}"
            return Stored(
                size, {"type": name, "endian": self._native(item, usage)}, size
            )
        if usage == "POINTER":
            return self._integer(item, usage, 8 if self._is_gnu else 4, False)
        name, _, unsigned = usage.partition(" ")
        return self._integer(item, usage, _WORDS.get(name, 4), not unsigned)

    def _native(self, item: Item, usage: str) -> str | None:
        """The machine's byte order, where it is not the document's."""
        if not (self._is_ebcdic or self._options.dialect):
            message = f"the byte order of {usage} depends on the machine that wrote it"
            help = "give `--dialect gnucobol` for little endian, or `--dialect ibm` for big"
            raise SchemaProblem("ambiguous-schema", message, item.at, help)
        return "little" if self._is_gnu else None

    def _integer(
        self, item: Item, usage: str, size: int, is_signed: bool, scale: int = 0
    ) -> Stored:
        is_native = size > 1 and (usage == "COMP-5" or usage not in _BINARY)
        form: dict[str, Value] = {
            "type": f"{'' if is_signed else 'u'}int{8 * size}",
            "endian": self._native(item, usage) if is_native else None,
            "scale": scale or None,
        }
        boundary = size if self._is_gnu else min(size, 4)
        return Stored(size, form, boundary if size in (2, 4, 8) else 1)

    def _binary(self, item: Item, number: _Number, usage: str) -> Stored:
        digits, is_signed = number.digits, number.is_signed
        if usage == "COMP-X" or digits > 18:
            sign_bit = digits > 18 or (is_signed and not self._is_gnu)
            size = -(-((10**digits - 1).bit_length() + sign_bit) // 8)
        elif digits <= 2 and self._is_gnu:
            size = 1
        else:
            size = 2 if digits <= 4 else 4 if digits <= 9 else 8
        return self._integer(item, usage, size, is_signed, number.scale)

    def _digits(self, name: str, size: int, scale: int, **more: Value) -> Stored:
        form = {"type": name, "size": size, **more, "scale": scale or None}
        # 40, 20 and 00 are digits where there is no sign.
        blanks = "0xFF" if name == "bcd" else self._blanks
        return Stored(size, {**form, "nullFill": blanks})

    def _packed(self, number: _Number, usage: str) -> Stored:
        digits = number.digits
        if usage == "COMP-6" and not number.is_signed:
            return self._digits("bcd", (digits + 1) // 2, number.scale)
        return self._digits(
            "packed",
            digits // 2 + 1,
            number.scale,
            digits=None if digits % 2 else digits,
            sign=None if number.is_signed else "none",
        )

    def _zoned(self, number: _Number, sign: str) -> Stored:
        return self._digits(
            "zoned",
            number.digits + sign.endswith("separate"),
            number.scale,
            sign=sign or ("trailing" if number.is_signed else "none"),
            encoding=None if self._is_ebcdic else "ascii",
            pad=None if sign or number.is_signed or number.scale else self._pad,
        )

    def _edited(self, item: Item, symbols: str) -> Stored:
        currency = next((it for it in _CURRENCIES if it in symbols), None)
        symbols = symbols.replace(currency or "$", "$")
        if not re.fullmatch(r"[-+9Z*$.,/B0VSP]+(CR|DB)?", symbols):
            raise _no_picture(item)
        size = len(re.sub("[SVP]", "", symbols))
        if item.sign:
            raise unsupported("SIGN on an edited picture", item.at)
        if "0" in symbols:  # inserted zeros cannot be told from digits
            return Stored(size, {"type": "rstring", "size": size})
        point = self._point(item, symbols)
        plain = re.fullmatch(r"9+\.(9+)", symbols)
        if plain and point == "." and size < 19 and not item.is_blank_when_zero:
            # Programs other than COBOL's write these with fewer digits, at either side.
            return self._digits("ascii", size, 0, decimals=len(plain[1]), sign="none")
        picture, scale = item.picture.replace(currency or "$", "$"), 0
        if "P" in symbols:
            picture, scale = _without_p(item, symbols)
        blank_is_zero = item.is_blank_when_zero or not set("9*") & set(symbols)
        form: dict[str, Value] = {
            "type": "edited",
            "picture": picture,
            "point": "," if point == "," else None,
            "currency": currency,
            "blankWhenZero": item.is_blank_when_zero or None,
            "scale": scale or None,
            "nullFill": "0x00 0xFF" if blank_is_zero else self._blanks,
        }
        return Stored(size, form)

    def _point(self, item: Item, symbols: str) -> str:
        """DECIMAL-POINT IS COMMA stands in the program, which a copybook does not show."""
        last_group = re.search(r",([9Z*]*|\$+|\++|-+)(?:[-+B$]|CR|DB)*$", symbols)
        is_odd = last_group and (len(last_group[1]) != 3 or "." in symbols)
        if is_odd and not self._options.point:
            message = f"the comma in `{item.picture}` may be the decimal point"
            help = "give `--point ,` if the program has DECIMAL-POINT IS COMMA, else `--point .`"
            raise SchemaProblem("ambiguous-schema", message, item.at, help)
        return self._options.point or "."


def _no_picture(item: Item) -> SchemaProblem:
    return malformed(f"`{item.picture[:60]}` is no picture", item.at)


def _runs(item: Item) -> list[tuple[str, int]]:
    """Each symbol, and how often it is repeated."""
    if _SYMBOL.sub("", item.picture):
        raise _no_picture(item)
    each = [(it[1], int(it[2] or 1)) for it in _SYMBOL.finditer(item.picture)]
    if not all(count for _, count in each):
        raise _no_picture(item)
    by_symbol = groupby(each, key=lambda it: it[0])
    return [(symbol, sum(count for _, count in run)) for symbol, run in by_symbol]


def _number(symbols: str, item: Item) -> _Number | None:
    match = _NUMERIC.fullmatch(symbols)
    if not match:
        return None
    sign, p_before, _, _, p_after, _, decimals = (
        len(it or "") for it in match.groups()
    )
    digits = symbols.count("9")
    if not digits:
        raise _no_picture(item)
    if digits + p_before + p_after > _MOST_DIGITS:
        raise unsupported(f"a number of more than {_MOST_DIGITS} digits", item.at)
    scale = p_before + digits if p_before else decimals - p_after
    return _Number(digits, scale, bool(sign))


def _without_p(item: Item, symbols: str) -> tuple[str, int]:
    """An edited picture, and its scale."""
    zeros, bare = symbols.count("P"), re.sub("[PV]", "", symbols)
    if "." not in symbols and re.fullmatch(r"[^PV]*P+V?([-+]|CR|DB)?", symbols):
        return bare, -zeros
    if places := re.fullmatch(r"[-+$]?V?P+(9+)([-+]|CR|DB)?", symbols):
        return bare, zeros + len(places[1])
    raise unsupported(f"the picture `{item.picture}`", item.at)
