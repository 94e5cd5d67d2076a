"""Numbers that are laid out for people, by a COBOL picture."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ....runtime.binary.values.digits import NumberReader
from ....runtime.binary.values.edited import Picture, edited_reader
from ....runtime.encode.digits import edited_writer
from ...canonical import Node, node, unless
from ...code import constant, helper
from ...frozen import frozen
from ...render import arrow_type
from ...vocabulary import is_true
from ..libraries import columnar
from ..literals import Problem, encode_text, quoted
from .digits import Digits
from .storage import Declaration, Spelling, Storage
from .writing import Writer

_KERNELS = columnar("edited")
_LONGEST = 255
_REPEAT = re.compile(r"(.)\(0*([1-9][0-9]{0,17})\)")
# Without the symbols that are only inserted. Z stands for all that make way for digits.
_DIGITS = r"(?:Z*9*(?:[.V]9*)?|Z*[.V]Z+)"
_ORDER = re.compile(rf"S{_DIGITS}|[+-]?\$?{_DIGITS}\$?|\$?{_DIGITS}\$?(?:[+-]|CR|DB)")


def _symbols(text: str, point: str) -> str:
    """Of a valid picture."""
    symbols = text.strip().upper()
    if len(symbols) <= _LONGEST:
        symbols = _REPEAT.sub(lambda it: it[1] * min(int(it[2]), _LONGEST + 1), symbols)
    if len(symbols) > _LONGEST:
        raise Problem("bad-size", f"the picture has more than {_LONGEST} symbols")
    if strange := re.search(r"[^9Z*$+\-.,/BVS]", re.sub("(CR|DB)$", "", symbols)):
        help = "use 9 Z * $ + - CR DB . , / B V and S; for P, give a `scale`"
        raise Problem("bad-value", f"a picture cannot have `{strange[0]}`", help)
    inserted = "," if point == "." else "."
    core = re.sub(f"[{inserted}/]|(?<!D)B", "", symbols).replace(point, ".")
    floating = [it for it in "$+-" if core.count(it) > 1]
    leading = [*floating, *(it for it in "Z*" if it in core)]
    for symbol in leading:
        core = core.replace(symbol, "Z")
    is_sound = (
        len(leading) <= 1 and core.count("$") <= 1 and bool(_ORDER.fullmatch(core))
    )
    if floating:  # it needs a place before the point, and is the only sign
        signs = "" if floating == ["$"] else "|[-+CDS]"
        is_sound = is_sound and not re.search(f"^[^Z]*[.V]{signs}", core)
    if not (is_sound and re.search("[9Z]", core)):
        help = "examples are `Z,ZZ9.99-`, `$$$9.99CR` and `+9(5)V99`"
        raise Problem("bad-value", f"`{text}` is no picture of a number", help)
    return symbols


@frozen
class Edited(Digits):
    symbols: str
    encoding: str = "utf-8"
    point: str = "."
    currency: str = "$"
    blank_when_zero: bool = False
    name = "edited"
    fault = "does not fit its picture"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        own = "picture", "point", "currency", "blankWhenZero"
        yield Spelling("edited", 0, ("scale", "encoding", *own))

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        element = it.element
        if "picture" not in element.attributes:
            raise Problem("missing-attribute", "an `edited` field needs a `picture`")
        point, currency = element.get("point", "."), element.get("currency", "$")
        if (
            len(encode_text(currency, it.encoding)) != 1
            or currency in "0123456789+-*.,/ {}"
        ):
            message = f"`{currency}` is no currency sign of one byte in {it.encoding}"
            raise Problem("bad-value", message, "check the `encoding`")
        blank = is_true(element.get("blankWhenZero", "false"))
        form = (
            _symbols(element.get("picture"), point),
            it.encoding,
            point,
            currency,
            blank,
        )
        picture = Picture(*form)
        if it.size not in (0, picture.size):
            message = f"the picture has {picture.size} bytes, not {it.size}"
            raise Problem("bad-size", message)
        return cls(picture.size, *form).limited()

    @property
    def _arguments(self) -> tuple[str, str, str, str, bool]:
        return (
            self.symbols,
            self.encoding,
            self.point,
            self.currency,
            self.blank_when_zero,
        )

    @cached_property
    def _picture(self) -> Picture:
        return Picture(*self._arguments)

    @property
    def digits(self) -> int:
        return self._picture.digits

    @property
    def decimals(self) -> int:
        return self._picture.decimals

    @property
    def signed(self) -> bool:
        return self._picture.signed

    def canonical(self) -> Node:
        return node(
            "Edited",
            size=self.size,
            picture=self.symbols,
            encoding=unless("utf-8", self.encoding),
            point=unless(".", self.point),
            currency=unless("$", self.currency),
            blank_when_zero=unless(False, self.blank_when_zero),
        )

    def details(self) -> Iterator[str]:
        yield f"picture {quoted(self.symbols)}"
        if self.encoding != "utf-8":
            yield self.encoding
        if self.point != ".":
            yield "decimal comma"
        if self.currency != "$":
            yield f"currency {quoted(self.currency)}"
        if self.blank_when_zero:
            yield "blank when zero"

    @cached_property
    def _read(self) -> NumberReader:
        return edited_reader(*self._arguments)

    def read(self, raw: bytes) -> int:
        return self._read(raw)

    def stored(self, items: Sequence[str]) -> str:
        read = constant("edited", f"{helper(edited_reader)}{self._arguments}")
        return f"{read}({items[0]})"

    @property
    def _form(self) -> str:
        return constant("SHAPES", f"{_KERNELS.shape_table}{self._arguments}")

    def load(self, at: str) -> str:
        return f"{_KERNELS.load_edited_number}(data, {at}, {self.size}, {self._form})"

    def load_bad(self, at: str, size: str) -> str:
        return f"not {_KERNELS.load_edited}(data, {at}, {self.size}, {self._form})[0]"

    def array(self, places: str) -> str:
        return (
            f"{_KERNELS.edited_array}({places}, {arrow_type(self.type)}, {self._form})"
        )

    def writer(self) -> Writer:
        return Writer.made(edited_writer, *self._arguments)


TYPES: list[type[Storage]] = [Edited]
