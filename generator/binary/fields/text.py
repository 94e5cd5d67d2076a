"""Text, blobs, and what is read as text: telephony BCD, addresses and written times."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ... import types
from ...canonical import Node, node, unless
from .storage import Constants, Domain, Storage


@dataclass(frozen=True)
class Blob(Storage):
    type = types.Blob()
    zero_is_default = True

    @property
    def domain(self) -> Domain:
        return "bytes" if self.size else ""

    def load(self, at: str, constants: Constants) -> str:
        return f"data, make_span({at}, {self.size})"

    def array(self, cells: str, constants: Constants) -> str:
        return f"blob_array({cells})"

    def canonical(self) -> Node:
        return node("Blob", size=self.size)


@dataclass(frozen=True)
class Text(Storage):
    """In UTF-8 or a one-byte encoding. Its stored value is the bytes after cut and trim."""

    encoding: str = "utf-8"
    trim: bytes = b""
    trim_start: bytes = b""
    type = types.String()
    zero_is_default = True

    @property
    def domain(self) -> Domain:
        return "bytes" if self.size else ""

    def stored(self, items: Sequence[str], constants: Constants) -> str:
        text = items[0]
        if self.size:
            text += '.partition(b"\\0")[0]'
        if self.trim:
            text += f".rstrip({self.trim!r})"
        if self.trim_start:
            text += f".lstrip({self.trim_start!r})"
        return text

    def decoded(self, stored: str, constants: Constants) -> str:
        if self.encoding in ("utf-8", "ascii", "iso8859-1"):
            name = self.encoding.replace(
                "iso8859", "latin"
            )  # the spelling with a fast path
            return f'{stored}.decode({name!r}, "surrogateescape")'
        characters = constants.name("CHARACTERS", f"decoding_table({self.encoding!r})")
        return f'charmap_decode({stored}, "strict", {characters})[0]'

    def _padding(self, constants: Constants) -> str:
        source = f"padding_table({self.trim!r}, {self.trim_start!r})"
        return constants.name("PADDING", source)

    def load(self, at: str, constants: Constants) -> str:
        return f"data, text_span(data, {at}, {self.size}, {self._padding(constants)})"

    def array(self, cells: str, constants: Constants) -> str:
        padding = self._padding(constants) if self.trim or self.trim_start else None
        return f"text_array({cells}, {self.encoding!r}, {bool(self.size)}, {padding})"

    def canonical(self) -> Node:
        return node(
            "Text",
            size=self.size,
            encoding=unless("utf-8", self.encoding),
            trim=unless(b"", self.trim),
            trim_start=unless(b"", self.trim_start),
        )


@dataclass(frozen=True)
class Utf16(Storage):
    big: bool = False
    trim: str = ""
    trim_start: str = ""
    type = types.String()
    fault = "has an odd number of bytes"
    zero_is_default = True

    @property
    def checked(self) -> bool:
        return not self.size

    def bad(self, stored: str) -> str:
        return f"len({stored}) % 2"

    def decoded(self, stored: str, constants: Constants) -> str:
        text = f'utf_16_{"be" if self.big else "le"}_decode({stored}, "surrogatepass", '
        # Where the size is odd the record is dropped, but the text is made first.
        text += "True)[0]" if self.size else f"len({stored}) % 2 == 0)[0]"
        if self.size:
            text += '.partition("\\0")[0]'
        if self.trim:
            text += f".rstrip({self.trim!r})"
        if self.trim_start:
            text += f".lstrip({self.trim_start!r})"
        return text

    def load_bad(self, at: str, size: str, constants: Constants) -> str:
        return f"{size} % 2 != 0"

    def array(self, cells: str, constants: Constants) -> str:
        source = f"padding_table({self.trim.encode()!r}, {self.trim_start.encode()!r})"
        padding = constants.name("PADDING", source)
        return f"utf16_array({cells}, {self.big}, {bool(self.size)}, {padding})"

    def canonical(self) -> Node:
        return node(
            "Utf16",
            size=self.size,
            big=unless(False, self.big),
            trim=unless("", self.trim),
            trim_start=unless("", self.trim_start),
        )


@dataclass(frozen=True)
class Tbcd(Storage):
    type = types.String()
    fault = "has a digit after its fill"

    def stored(self, items: Sequence[str], constants: Constants) -> str:
        return f"tbcd_text({items[0]})"

    def bad(self, stored: str) -> str:
        return f'"f" in {stored}'

    def load_bad(self, at: str, size: str, constants: Constants) -> str:
        return f"tbcd_length(data, {at}, {self.size}) < 0"

    def array(self, cells: str, constants: Constants) -> str:
        return f"tbcd_array({cells})"

    def canonical(self) -> Node:
        return node("Tbcd", size=self.size)


@dataclass(frozen=True)
class Ipv6(Storage):
    type = types.String()

    def decoded(self, stored: str, constants: Constants) -> str:
        return f"ipv6_text({stored})"

    def array(self, cells: str, constants: Constants) -> str:
        return f"ipv6_array({cells})"

    def canonical(self) -> Node:
        return node("Ipv6", size=self.size)


@dataclass(frozen=True)
class Mac(Storage):
    type = types.String()

    def decoded(self, stored: str, constants: Constants) -> str:
        return f'{stored}.hex(":")'

    def array(self, cells: str, constants: Constants) -> str:
        return f"mac_array({cells})"

    def canonical(self) -> Node:
        return node("Mac", size=self.size)


@dataclass(frozen=True)
class WrittenTime(Storage):
    """A time with a pattern. `runtime/time_patterns.py` says what a `shape` is."""

    symbols: str  # text, bcd, tbcd or packed
    shape: tuple[str, ...]
    zone: int = 0  # minutes east of UTC
    encoding: str = "utf-8"
    type = types.Time("us")
    fault = "is no valid time"

    @property
    def _arguments(self) -> str:
        return f"{self.symbols!r}, {self.shape!r}, {self.zone}, {self.encoding!r}"

    def stored(self, items: Sequence[str], constants: Constants) -> str:
        read = constants.name("read_time", f"time_reader({self._arguments})")
        return f"{read}({items[0]})"

    def bad(self, stored: str) -> str:
        return f"{stored} is BAD_TIME"

    def _form(self, constants: Constants) -> str:
        return constants.name("TIME", f"time_program({self._arguments})")

    def load_bad(self, at: str, size: str, constants: Constants) -> str:
        return f"load_time(data, {at}, {self._form(constants)}) == BAD_INT"

    def array(self, cells: str, constants: Constants) -> str:
        return f"written_time_array({cells}, {self._form(constants)})"

    def canonical(self) -> Node:
        return node(
            "WrittenTime",
            size=self.size,
            symbols=self.symbols,
            shape=self.shape,
            zone=unless(0, self.zone),
            encoding=unless("utf-8", self.encoding),
        )
