"""Text, blobs and filler: the types whose size can vary."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from random import Random
from string import ascii_letters, digits

from ....runtime.encode.values import blob_writer, text_writer
from ... import types
from ...canonical import Node, node, unless
from ...code import Block, Code, constant
from ...frozen import frozen
from ..libraries import CHARACTERS, CODECS, READING, columnar
from ..literals import Problem, bad_literal, encode_text, quoted
from .storage import (
    MOST_PINS,
    Comparable,
    Declaration,
    Domain,
    Fallible,
    Pins,
    Sampler,
    Spelling,
    Storage,
    literal_pins,
    order_words,
)
from .writing import Writer

_LONGEST_CODE = 8  # in bytes
# The spellings of encodings that Python need not look up.
_QUICK_ENCODINGS = {"utf-8": "utf-8", "ascii": "ascii", "iso8859-1": "latin-1"}
_LONGEST_SAMPLE = 60


def random_word(
    random: Random, most: int, exactly: int = 0, symbols: str = ascii_letters + digits
) -> str:
    """Of up to `most` characters or, if that is 0, of `exactly` as many."""
    length = 1 + int(random.random() * min(most, _LONGEST_SAMPLE)) if most else exactly
    return "".join(random.choices(symbols, k=length))


def _trimmed(text: str, end: str | bytes, start: str | bytes) -> str:
    text = f"{text}.rstrip({end!r})" if end else text
    return f"{text}.lstrip({start!r})" if start else text


def padding_text(end: bytes, start: bytes) -> str:
    return constant("PADDING", f"{READING.padding_table}({end!r}, {start!r})")


def _details(encoding: str, end: str, start: str) -> Iterator[str]:
    if encoding != "utf-8":
        yield encoding
    pads = {"trim": end, "trimStart": start}
    yield from (f"{name} {quoted(pad)}" for name, pad in pads.items() if pad)


@frozen
class Blob(Comparable):
    name = "blob"
    type = types.Blob()
    zero_is_default = True

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("blob", 0, ("sizeField", "terminator"), in_variables=True)

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size)

    def canonical(self) -> Node:
        return node("Blob", size=self.size)

    @property
    def domain(self) -> Domain:
        return "bytes" if self.size else ""

    def literal(self, text: str, what: str) -> bytes:
        if not re.fullmatch("(0[xX])?([0-9a-fA-F]{2})*", text := text.strip()):
            raise bad_literal(text, "hex bytes", what)
        return bytes.fromhex(text.lower().removeprefix("0x"))

    def pins(self, value: bytes, mask: int | None) -> Pins:
        return literal_pins(value[: self.size])

    def read(self, raw: bytes) -> bytes:
        return raw

    def sampler(self, random: Random) -> Sampler:
        return lambda size: random.randbytes(self.size or size)

    def stored(self, items: Sequence[str]) -> str:
        return items[0]

    def load(self, at: str) -> str:
        return self.load_varying(at, str(self.size))

    def load_varying(self, at: str, size: str) -> str:
        return f"data, {READING.make_span}({at}, {size})"

    def array(self, places: str) -> str:
        return f"{columnar('text').blob_array}({places})"

    def text_form(self, has_holes: bool) -> list[str] | None:
        return None if has_holes else ["pad=-1"]

    def writer(self) -> Writer:
        return Writer.made(blob_writer, self.size)

    def quick_write(self, value: str, item: str, written: str) -> Code:
        sized = f" and len({value}) == {self.size}" if self.size else ""
        return [f"{item} = {value} if type({value}) is bytes{sized} else {written}"]


@frozen
class Filler(Blob):
    """A blob that nothing reads."""

    name = "filler"
    domain = ""

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("filler", 0, ("sizeField", "terminator", "align", "bits"))

    def canonical(self) -> Node:
        return node("Filler", size=self.size)


@frozen
class Text(Comparable):
    """In UTF-8 or a one-byte encoding. Its stored value is the bytes after cut and trim."""

    encoding: str = "utf-8"
    trim: bytes = b""
    trim_start: bytes = b""
    name = "rstring"
    type = types.String()
    zero_is_default = True

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        attributes = (
            "sizeField",
            "terminator",
            "encoding",
            "trim",
            "trimStart",
            "pattern",
        )
        yield Spelling("rstring", 0, attributes, in_variables=True)

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        pads = it.settings.get("trim", ""), it.settings.get("trimStart", "")
        if it.encoding.startswith("utf") and not "".join(pads).isascii():
            message = f"the pad characters of {it.encoding} text must be ASCII"
            raise Problem("bad-value", message)
        if it.encoding.startswith("utf-16"):
            return Utf16.declared(it)
        return cls(it.size, it.encoding, *(encode_text(p, it.encoding) for p in pads))

    def canonical(self) -> Node:
        return node(
            "Text",
            size=self.size,
            encoding=unless("utf-8", self.encoding),
            trim=unless(b"", self.trim),
            trim_start=unless(b"", self.trim_start),
        )

    def details(self) -> Iterator[str]:
        return _details(self.encoding, *map(self.plain, (self.trim, self.trim_start)))

    @property
    def domain(self) -> Domain:
        return "bytes" if self.size else ""

    def literal(self, text: str, what: str) -> bytes:
        return encode_text(text, self.encoding)

    def pins(self, value: bytes, mask: int | None) -> Pins:
        if self.trim_start:
            return {}
        pins = literal_pins(value[: self.size])
        if len(value) < min(self.size, MOST_PINS):
            pins[len(value)] = frozenset((0, *self.trim))
        return pins

    def read(self, raw: bytes) -> bytes:
        raw = raw.partition(b"\0")[0] if self.size else raw
        return raw.rstrip(self.trim).lstrip(self.trim_start)

    def plain(self, stored: bytes) -> str:
        return stored.decode(self.encoding, "surrogateescape")

    def sampler(self, random: Random) -> Sampler:
        most, encoding = self.size, self.encoding
        return lambda size: random_word(random, most, size).encode(encoding, "ignore")

    def stored(self, items: Sequence[str]) -> str:
        (raw,) = items
        text = f'{raw}.partition(b"\\0")[0]' if self.size else raw
        # Codes and padded text seldom have a NUL, and to look is quicker than to cut.
        is_full = 1 < self.size <= _LONGEST_CODE or (self.size and self.trim)
        if is_full and raw.isidentifier():
            text = f"({text} if 0 in {raw} else {raw})"
        return _trimmed(text, self.trim, self.trim_start)

    def decoded(self, stored: str) -> str:
        if name := _QUICK_ENCODINGS.get(self.encoding):
            return f'{stored}.decode({name!r}, "surrogateescape")'
        table = constant(
            "CHARACTERS", f"{CHARACTERS.decoding_table}({self.encoding!r})"
        )
        return f'{CODECS.charmap_decode}({stored}, "strict", {table})[0]'

    def load(self, at: str) -> str:
        padding = padding_text(self.trim, self.trim_start)
        return f"data, {READING.text_span}(data, {at}, {self.size}, {padding})"

    def load_varying(self, at: str, size: str) -> str:
        padding = padding_text(self.trim, self.trim_start)
        return f"data, {READING.trimmed_span}(data, {at}, {at} + {size}, {padding})"

    def array(self, places: str) -> str:
        pads = self.trim, self.trim_start
        form = f"{self.encoding!r}, {bool(self.size)}, {padding_text(*pads) if any(pads) else None}"
        return f"{columnar('text').text_array}({places}, {form})"

    @property
    def _trims_simply(self) -> bool:
        return len(self.trim) <= 1 and not self.trim_start

    def text_form(self, has_holes: bool) -> list[str] | None:
        options = [] if self.encoding == "utf-8" else [repr(self.encoding)]
        options += [f"pad={byte}" for byte in self.trim]
        return options if self._trims_simply else None

    def writer(self) -> Writer:
        pads = map(self.plain, (self.trim, self.trim_start))
        return Writer.made(text_writer, self.size, self.encoding, *pads)

    @property
    def repeats(self) -> bool:
        return 0 < self.size <= 2

    def quick_write(self, value: str, item: str, written: str) -> Code:
        """`struct` pads with NUL."""
        name = _QUICK_ENCODINGS.get(self.encoding)
        if not name or self.repeats or not self._trims_simply:
            return super().quick_write(value, item, written)
        code: Code = [
            f"{item} = {value}.encode({'' if name == 'utf-8' else repr(name)})"
        ]
        unfit = [f"len({item}) > {self.size}", f"0 in {item}"] if self.size else []
        unfit += [f"{item}[-1:] == {self.trim!r}"] if self.trim else []
        if unfit:
            code.append(Block(f"if {' or '.join(unfit)}", "raise ValueError"))
        if self.trim and self.size:
            code.append(f"{item} = {item}.ljust({self.size}, {self.trim!r})")
        return [Block("try", *code), Block("except ValueError", f"{item} = {written}")]


@frozen
class Utf16(Fallible):
    big: bool = False
    trim: str = ""
    trim_start: str = ""
    name = "rstring"
    type = types.String()
    fault = "has an odd number of bytes"
    zero_is_default = True

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield from ()  # it is an `rstring` in this encoding

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        if it.size % 2:
            raise Problem("bad-size", "UTF-16 text needs an even size")
        big = it.big if it.encoding == "utf-16" else it.encoding == "utf-16-be"
        return cls(
            it.size, big, it.settings.get("trim", ""), it.settings.get("trimStart", "")
        )

    def canonical(self) -> Node:
        return node(
            "Utf16",
            size=self.size,
            big=unless(False, self.big),
            trim=unless("", self.trim),
            trim_start=unless("", self.trim_start),
        )

    def details(self) -> Iterator[str]:
        return _details("utf-16", self.trim, self.trim_start)

    @property
    def byte_order(self) -> str:
        return order_words(self.big)

    @property
    def encoding(self) -> str:
        return "utf-16-be" if self.big else "utf-16-le"

    @property
    def checked(self) -> bool:
        return not self.size

    def read(self, raw: bytes) -> bytes:
        return raw

    def plain(self, stored: bytes) -> str:
        text = stored.decode(self.encoding, "surrogatepass")
        text = text.partition("\0")[0] if self.size else text
        return text.rstrip(self.trim).lstrip(self.trim_start)

    def sampler(self, random: Random) -> Sampler:
        most = self.size // 2
        return lambda size: random_word(random, most, size // 2).encode(self.encoding)

    def stored(self, items: Sequence[str]) -> str:
        return items[0]

    def decoded(self, stored: str) -> str:
        decode = CODECS.utf_16_be_decode if self.big else CODECS.utf_16_le_decode
        if self.size:
            text = f'{decode}({stored}, "surrogatepass", True)[0].partition("\\0")[0]'
        else:  # where the size is odd the record is dropped, but the text is made first
            text = f'{decode}({stored}, "surrogatepass", len({stored}) % 2 == 0)[0]'
        return _trimmed(text, self.trim, self.trim_start)

    def is_bad(self, stored: bytes) -> bool:
        return len(stored) % 2 == 1

    def bad(self, stored: str) -> str:
        return f"len({stored}) % 2"

    def load_bad(self, at: str, size: str) -> str:
        return f"{size} % 2 != 0"

    def array(self, places: str) -> str:
        padding = padding_text(self.trim.encode(), self.trim_start.encode())
        return f"{columnar('utf16').utf16_array}({places}, {self.big}, {bool(self.size)}, {padding})"

    def writer(self) -> Writer:
        pads = self.trim, self.trim_start
        return Writer.made(text_writer, self.size, self.encoding, *pads)


TYPES: list[type[Storage]] = [Text, Utf16, Blob, Filler]
