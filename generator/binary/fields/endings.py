"""Field types that show their own end: text, blobs and filler with a terminator, and varints."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, replace
from random import Random
from typing import Any, NamedTuple

from ....runtime.binary.values import endings
from ....runtime.encode.endings import fit_terminated, terminated_writer, varint_writer
from ... import types
from ...canonical import Node, node
from ...code import Block, Code, helper
from ...frozen import frozen
from ..libraries import columnar
from ..literals import Problem
from .integers import Integral
from .storage import Declaration, Domain, Pins, Sampler, Spelling, Storage, literal_pins
from .text import Blob, Filler, Text, Utf16, padding_text
from .writing import Writer

_ENDINGS = columnar("endings")
_LONGEST_TERMINATOR = 8


class Measurable(Storage):
    """Its size can be found from its bytes, as `runtime/binary/values/endings.py` describes."""

    @property
    @abstractmethod
    def unended(self) -> str:
        """What is wrong if it has no end within its greatest size, to precede its name."""

    @abstractmethod
    def measure(self, data: bytes, at: int, limit: int) -> int: ...

    @abstractmethod
    def measure_in_rows(self, size: str, limit: str, item: str, careful: Code) -> Code:
        """Move the local `at` past a value, and set `item`, unless that is empty.

        Where the end is in doubt, set `size` and leave the move to `careful`.
        """

    def taken(self, item: str) -> str:
        """The stored value, from such an item."""
        return item

    @abstractmethod
    def measure_in_kernels(self, limit: str) -> str: ...


class Stretchable(Storage):
    """Where its size varies, zeros after the value's bytes change nothing."""

    def stretched(self, raw: str, least: str, most: str) -> str:
        """Text for the written bytes, at a size in that range if they can have one."""
        return f"{raw}.ljust({least}, {bytes(1)!r})"


@frozen
class Terminated(Measurable, Stretchable):
    """The value is what comes before the terminator, as `inner` reads that."""

    _: KW_ONLY
    inner: Storage  # its size varies
    terminator: bytes  # empty for text of a fixed size that keeps its NULs
    alone: bool  # nothing else gives the field's size, so its last bytes are the terminator
    unended = "has no terminator within the `max` of"

    @property
    def _unit(self) -> int:
        return 2 if isinstance(self.inner, Utf16) else 1

    @property
    def _word(self) -> str:
        """How kernels are told the terminator."""
        padded = self.terminator.ljust(8, b"\0")
        word = int.from_bytes(padded, "little", signed=True)
        return f"{word}, {len(self.terminator)}"

    def canonical(self) -> Node:
        inner, mark = self.inner.canonical(), self.terminator
        return node("Terminated", size=self.size, inner=inner, terminator=mark)

    def details(self) -> Iterator[str]:
        yield from self.inner.details()
        yield (
            f"terminator 0x{self.terminator.hex()}"
            if self.terminator
            else "no terminator"
        )

    def measure(self, data: bytes, at: int, limit: int) -> int:
        return endings.terminated_size(data, at, limit, self.terminator, self._unit)

    def measure_in_rows(self, size: str, limit: str, item: str, careful: Code) -> Code:
        mark = self.terminator
        if self._unit > 1:
            measure = helper(endings.terminated_size)
            code: Code = [f"{size} = {measure}(data, at, {limit}, {mark!r}, 2)"]
            taken = [f"{item} = data[at : at + {size}]"] if item else []
            return [*code, *taken, *careful]
        sought = mark[0] if len(mark) == 1 else repr(mark)
        found = [f"{item} = data[at:mark]"] if item else []
        return [
            f"mark = data.find({sought}, at, {limit})",
            Block("if mark < 0", f"{size} = {limit} - at + 1", *careful),
            *found,
            f"at = mark + {len(mark)}",
        ]

    def measure_in_kernels(self, limit: str) -> str:
        arguments = f"data, at, {limit}, {self._word}, {self._unit}"
        return f"{_ENDINGS.size_with_terminator}({arguments})"

    def _cut(self, raw: bytes) -> bytes:
        return endings.before_terminator(raw, self.terminator, self._unit)

    def _cut_in_rows(self, raw: str) -> str:
        if not self.terminator:
            return raw
        if self.alone:
            return f"{raw}[:-{len(self.terminator)}]"
        if self._unit == 1:
            return f"{raw}.partition({self.terminator!r})[0]"
        cut = helper(endings.before_terminator)
        return f"{cut}({raw}, {self.terminator!r}, {self._unit})"

    def sampler(self, random: Random) -> Sampler:
        draw, ending = self.inner.sampler(random), len(self.terminator)

        def sample(size: int) -> Any:
            if not ending:
                return draw(self.size)
            if self.size or not size:
                size = random.randint(0, min(self.size or 16, 64))
            return self._cut(draw(max(size - ending, 0)))

        return sample

    def array(self, places: str) -> str:
        if self.alone:
            cut = f"{_ENDINGS.without_last}({places}, {len(self.terminator)})"
        else:
            cut = f"{_ENDINGS.up_to_terminator}({places}, {self._word}, {self._unit})"
        return self.inner.array(cut)

    def text_form(self, has_holes: bool) -> list[str] | None:
        return None

    def writer(self) -> Writer:
        text, pad = self.inner, b""
        if isinstance(text, Text):
            pad = text.trim[:1]
        elif isinstance(text, Utf16):
            pad = text.trim[:1].encode(text.encoding)
        form = self.terminator, self._unit, self.size, pad
        return Writer.made(terminated_writer, self.inner.writer(), *form)

    def stretched(self, raw: str, least: str, most: str) -> str:
        return f"{helper(fit_terminated)}({raw}, {self.terminator!r}, {least}, {most})"

    def quick_write(self, value: str, item: str, written: str) -> Code:
        return [f"{item} = {written}"]


class _TerminatedBytes(Terminated):
    """Conditions see the bytes before the terminator."""

    @property
    def domain(self) -> Domain:
        return "bytes" if self.size or self.alone else ""

    @property
    def _pads(self) -> tuple[bytes, bytes]:
        text = self.inner
        return (text.trim, text.trim_start) if isinstance(text, Text) else (b"", b"")

    def read(self, raw: bytes) -> Any:
        return self.inner.read(self._cut(raw))

    def stored(self, items: Sequence[str]) -> str:
        return self.inner.stored([self._cut_in_rows(items[0])])

    def taken(self, item: str) -> str:
        return self.inner.stored([item])

    def load(self, at: str) -> str:
        return self.load_varying(at, str(self.size))

    def load_varying(self, at: str, size: str) -> str:
        padding = padding_text(*self._pads)
        arguments = f"data, {at}, {at} + {size}, {self._word}, {padding}"
        return f"data, {_ENDINGS.terminated_span}({arguments})"

    def pins(self, value: bytes, mask: int | None) -> Pins:
        return {} if self._pads[1] else literal_pins(value[: self.size])


@frozen
class TerminatedText(_TerminatedBytes, Text):
    pass


@frozen
class TerminatedBlob(_TerminatedBytes, Blob):
    pass


@frozen
class TerminatedFiller(Terminated, Filler):
    pass


@frozen
class TerminatedUtf16(Terminated, Utf16):
    @property
    def checked(self) -> bool:
        return not (self.size or self.alone)

    def plain(self, stored: bytes) -> Any:
        return self.inner.plain(self._cut(stored))

    def decoded(self, stored: str) -> str:
        return self.inner.decoded(self._cut_in_rows(stored))


_TERMINATED: dict[type[Storage], Callable[..., Storage]] = {
    Text: TerminatedText,
    Blob: TerminatedBlob,
    Filler: TerminatedFiller,
    Utf16: TerminatedUtf16,
}


def with_terminator(storage: Storage, text: str, alone: bool) -> Storage:
    if type(storage) not in _TERMINATED:
        message = "`terminator` does not go with `bits` or `pattern`"
        raise Problem("not-applicable", message)
    if storage.name == "filler" and not alone:
        raise Problem("not-applicable", "filler with a size needs no `terminator`")
    mark = b"" if text.strip() == "none" else _read_terminator(text.strip())
    if not mark and (alone or storage.name != "rstring"):
        message = 'terminator="none" is for text with a size'
        raise Problem("not-applicable", message, "nothing else ends at NUL by itself")
    if not (mark or storage.size):
        return storage  # whose size varies, so that it keeps its NULs anyway
    if isinstance(storage, Utf16):
        if len(mark) == 1:
            mark = chr(mark[0]).encode(storage.encoding)
        if len(mark) % 2:
            message = "the terminator of UTF-16 text is one byte, or whole characters"
            raise Problem("bad-value", message)
    is_nul = isinstance(storage, Text | Utf16) and mark == "\0".encode(storage.encoding)
    if is_nul and storage.size:
        return storage  # which ends there anyway
    inner = replace(storage, size=0)
    return _TERMINATED[type(storage)](
        **vars(storage), inner=inner, terminator=mark, alone=alone
    )


def _read_terminator(text: str) -> bytes:
    if re.fullmatch("[0-9]{1,3}", text) and int(text) < 256:
        return bytes([int(text)])
    if re.fullmatch(f"0[xX]([0-9a-fA-F]{{2}}){{1,{_LONGEST_TERMINATOR}}}", text):
        return bytes.fromhex(text[2:])
    help = f"write 1 to {_LONGEST_TERMINATOR} bytes in hex, such as `0x00` or `0x0D0A`"
    raise Problem("bad-literal", f"`{text}` is no terminator", help)


class _Form(NamedTuple):
    take: Callable[[bytes, int, int], tuple[int, int]]
    pair: str = ""  # the number that two bytes hold, from the first and `byte`
    signed: str = ""  # the value, from that number and its highest bit


_LOW_FIRST = "{0} - 128 + byte * 128"
_FORMS = {
    "uleb128": _Form(endings.take_uleb128, _LOW_FIRST),
    "sleb128": _Form(endings.take_sleb128, _LOW_FIRST, "({0} ^ {1}) - {1}"),
    "zigzag": _Form(endings.take_zigzag, _LOW_FIRST, "{0} >> 1 ^ -({0} & 1)"),
    "vlq": _Form(endings.take_vlq, "({0} - 128) * 128 + byte"),
    "berlength": _Form(endings.take_berlength),
}


@frozen
class Varint(Integral, Measurable):
    """An integer of up to 64 bits, of which the small ones take few bytes."""

    form: str
    domain = "int"
    stored_bits = 8  # at least
    zero_is_default = True
    sizes = range(1, endings.NO_VARINT)

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield from (Spelling(name, 0, ("scale", "unit")) for name in _FORMS)

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(0, it.name)

    @property
    def name(self) -> str:
        return self.form

    @property
    def type(self) -> types.Type:
        return types.Integer(64, bool(_FORMS[self.form].signed))

    @property
    def unended(self) -> str:
        return f"has no `{self.form}` of up to 64 bits in"

    @property
    def _in_kernels(self) -> str:
        return getattr(_ENDINGS, self.form.upper())  # type: ignore[no-any-return]

    def canonical(self) -> Node:
        return node("Varint", form=self.form)

    @property
    def range(self) -> range:
        low = -(1 << 63) if _FORMS[self.form].signed else 0
        return range(low, low + (1 << 64))

    def measure(self, data: bytes, at: int, limit: int) -> int:
        return _FORMS[self.form].take(data, at, limit)[0]

    def measure_in_rows(self, size: str, limit: str, item: str, careful: Code) -> Code:
        form, item = _FORMS[self.form], item or "_number"

        def taken(count: int) -> Code:
            signed = form.signed.format(item, 1 << 7 * count - 1)
            moves: Code = [f"{size} = {count}", f"at += {count}"]
            return [f"{item} = {signed}", *moves] if signed else moves

        code: Code = [
            Block(f"if at < {limit} and ({item} := data[at]) < 128", *taken(1))
        ]
        if form.pair:
            is_pair = f"at + 1 < {limit} and (byte := data[at + 1]) < 128"
            code.append(
                Block(
                    f"elif {is_pair}", f"{item} = {form.pair.format(item)}", *taken(2)
                )
            )
        longer = f"{size}, {item} = {helper(form.take)}(data, at, {limit})"
        return [*code, Block("else", longer, *careful)]

    def measure_in_kernels(self, limit: str) -> str:
        return f"{_ENDINGS.varint_size}(data, at, {limit}, {self._in_kernels})"

    def read(self, raw: bytes) -> int:
        return _FORMS[self.form].take(raw, 0, len(raw))[1]

    def stored(self, items: Sequence[str]) -> str:
        return f"{helper(_FORMS[self.form].take)}({items[0]}, 0, len({items[0]}))[1]"

    def load(self, at: str) -> str:
        return f"{_ENDINGS.load_varint}(data, {at}, {self._in_kernels})"

    def pins(self, value: int, mask: int | None) -> Pins:
        return {}

    def array(self, places: str) -> str:
        return f"{_ENDINGS.varint_array}({places}, {self._in_kernels})"

    def writer(self) -> Writer:
        return Writer.made(varint_writer, self.form, self.range[0], self.range[-1])


TYPES: list[type[Storage]] = [Varint]
