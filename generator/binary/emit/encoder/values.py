"""Which writer of `runtime/encode/values.py` a scalar needs, and what that gives `struct`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from ipaddress import IPv4Address
from typing import Any

from .....runtime.binary.digits import exact_product
from .....runtime.encode import values as writers
from .....runtime.times import UNIX_EPOCH, from_nanoseconds
from ....render import literal
from ...fields.meanings import (
    NANOSECONDS,
    Codec,
    Counted,
    Dotted,
    Enumerated,
    Scaled,
    Value,
)
from ...fields.numbers import Bits, Bool, Digits, Float, Int
from ...fields.storage import Constants, Storage
from ...fields.text import Blob, Ipv6, Mac, Tbcd, Text, Utf16, WrittenTime

_LONGEST_CODE = 2  # text of up to this many bytes has few values


class EncoderConstants(Constants):
    """Named apart from the parser's."""

    def name(self, hint: str, source: str) -> str:
        return super().name(f"enc_{hint}", source)


@dataclass(frozen=True)
class Writer:
    """A writer, and the source text that makes the same one."""

    write: writers.ValueWriter
    source: str
    hint: str

    def name(self, constants: Constants) -> str:
        if self.source.isidentifier():
            return self.source
        return constants.name(self.hint, self.source)

    def applied(self, value: str, constants: Constants) -> str:
        indexed = isinstance(self.write, writers.Remembered)
        return self.name(constants) + (f"[{value}]" if indexed else f"({value})")


def _plain(function: writers.ValueWriter) -> Writer:
    return Writer(function, function.__name__, function.__name__)


def _made(factory: Callable[..., writers.ValueWriter], *arguments: Any) -> Writer:
    values = (it.write if isinstance(it, Writer) else it for it in arguments)
    texts = (it.source if isinstance(it, Writer) else literal(it) for it in arguments)
    name = factory.__name__
    hint = name.removesuffix("_writer") if "_" in name else arguments[0].hint
    return Writer(factory(*values), f"{name}({', '.join(texts)})", hint)


def writable_range(storage: Storage) -> range:
    """The integers that always fit."""
    if isinstance(storage, Digits) and storage.kind == "ascii":
        return range(1 - 10 ** (storage.size - 1), 10**storage.size)
    return storage.range


def packed_as(codec: Codec) -> Storage:
    """An address is packed as the one integer that it is, however the parser unpacks it."""
    it = codec.storage
    return Int(it.size, it.signed, it.big) if isinstance(it, Int) else it


def gives_bytes(codec: Codec) -> bool:
    """Whether the writer's result is the field's bytes, and not a number."""
    if isinstance(codec.storage, Float | Bool):
        return codec.null_fill is not None
    return not isinstance(codec.storage, Int | Bits)


def storage_writer(storage: Storage) -> Writer:
    match storage:
        case Bool() | Bits(domain="bool"):
            return _plain(writers.write_boolean)
        case Int() | Bits():
            return _made(writers.integer_writer, storage.range[0], storage.range[-1])
        case Float():
            return _made(writers.float_writer, storage.codes[0])
        case Digits(size, "ascii"):
            return _made(writers.ascii_writer, size, storage.decimals, storage.encoding)
        case Digits(size, kind):
            low, high = storage.range[0], storage.range[-1]
            return _made(writers.digits_writer, kind, size, low, high)
        case Text(size, encoding, trim, trim_start):
            pads = (it.decode(encoding) for it in (trim, trim_start))
            return _made(writers.text_writer, size, encoding, *pads)
        case Utf16(size, big, trim, trim_start):
            encoding = "utf-16-be" if big else "utf-16-le"
            return _made(writers.text_writer, size, encoding, trim, trim_start)
        case WrittenTime(_, symbols, shape, zone, encoding):
            return _made(writers.time_writer, symbols, shape, zone, encoding)
        case Tbcd(size):
            return _made(writers.tbcd_writer, size)
        case Ipv6():
            return _plain(writers.write_ipv6)
        case Mac():
            return _plain(writers.write_mac)
    assert isinstance(storage, Blob)
    return _made(writers.blob_writer, storage.size)


def is_short_text(storage: Storage) -> bool:
    return isinstance(storage, Text) and 0 < storage.size <= _LONGEST_CODE


@lru_cache(1024)
def writer_for(codec: Codec) -> Writer:
    storage = codec.storage
    plain = storage_writer(storage)
    if isinstance(storage, Float | Bool) and gives_bytes(codec):
        layout = (storage.order or "<") + storage.codes[0]
        plain = _made(writers.bytes_writer, plain, layout)
    writer = _with_meaning(plain, codec)
    if nulls := _nulls(plain, codec):
        writer = _made(writers.nullable_writer, writer, *nulls)
    repeats = isinstance(codec.meaning, Enumerated | Dotted) or is_short_text(storage)
    return _made(writers.Remembered, writer) if repeats else writer


def _with_meaning(plain: Writer, codec: Codec) -> Writer:
    match codec.meaning:
        case Scaled(scale):
            return _made(writers.scaled_writer, plain, scale)
        case Enumerated(members):
            return _made(writers.enum_writer, plain, dict(members))
        case Counted(unit, epoch):
            if (valid := codec.valid_counts) and not gives_bytes(codec):
                plain = _made(writers.integer_writer, valid[0], valid[-1])
            return _made(writers.counted_writer, plain, unit, NANOSECONDS[unit], epoch)
        case Dotted():
            return replace(_plain(writers.ipv4_number), hint="ipv4")
    return plain


def _nulls(plain: Writer, codec: Codec) -> list[Any]:
    """The results of the writer that the parser reads as None."""
    storage = codec.storage
    nulls: list[Any] = []
    if codec.null_fill is not None:
        filled = bytes([codec.null_fill]) * storage.size
        if isinstance(storage, Int):
            nulls.append(int.from_bytes(filled, "big", signed=storage.signed))
        else:
            nulls.append(filled)
    if codec.null is not None:
        with suppress(writers.Misfit):  # then the field never holds it
            nulls.append(plain.write(python_value(Codec(storage), codec.null)))
    return nulls


def python_value(codec: Codec, stored: Value) -> Any:
    """What a record holds for a stored value, as conditions see those."""
    if codec.null is not None and stored == codec.null:
        return None
    plain: Any = stored
    if isinstance(codec.storage, Text):
        plain = plain.decode(codec.storage.encoding, "surrogateescape")
    match codec.meaning:
        case Scaled(scale):
            return exact_product(plain, Decimal(f"1E-{scale}"))
        case Enumerated(members):
            return dict(members).get(plain, str(plain))
        case Counted("ns", epoch):
            return from_nanoseconds(plain + epoch)
        case Counted(unit, epoch):
            microseconds = (plain * NANOSECONDS[unit] + epoch) // 1000
            return UNIX_EPOCH + timedelta(microseconds=microseconds)
        case Dotted():
            return str(IPv4Address(plain))
    return plain
