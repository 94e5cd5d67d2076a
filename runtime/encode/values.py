"""Writers of scalars. Each takes a Python value and gives a number or bytes that `struct` packs.

A writer raises `Misfit` for a value that the parser would not read back.
"""

from __future__ import annotations

import math
import re
from codecs import charmap_build, charmap_encode
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Context, Decimal, DecimalException, Inexact
from numbers import Real
from operator import index
from socket import AF_INET, AF_INET6, inet_pton
from struct import Struct
from typing import Any

from ..binary.values.characters import decoding_table
from ..binary.values.digits import swapped_hex
from ..time_patterns import TIME_PARTS
from ..times import to_nanoseconds

ValueWriter = Callable[[Any], Any]


class Misfit(ValueError):
    """Its text completes a sentence about the value, such as "is not an integer"."""


class Remembered(dict[Any, Any]):
    """A writer of values that repeat: codes, names and addresses. Indexing it is quickest."""

    def __init__(self, write: ValueWriter) -> None:
        self._write = write

    def __call__(self, value: Any) -> Any:
        return self[value]

    def __missing__(self, value: Any) -> Any:
        if len(self) > 1 << 15:
            self.clear()
        item = self[value] = self._write(value)
        return item


def integer_writer(low: int, high: int) -> ValueWriter:
    def write(value: Any) -> int:
        try:
            number = index(value)
        except TypeError:
            raise Misfit("is not an integer") from None
        if low <= number <= high:
            return number
        raise Misfit(f"is outside {low} to {high}")

    return write


def write_boolean(value: Any) -> bool:
    if value not in (False, True):
        raise Misfit("is not a boolean")
    return bool(value)


def float_writer(code: str) -> ValueWriter:
    """Rounds to the nearest float of the field's width."""
    form = Struct(f"<{code}")

    def write(value: Any) -> Any:
        if not isinstance(value, float | Real | Decimal):
            raise Misfit("is not a number")
        try:
            (number,) = form.unpack(form.pack(float(value)))
        except OverflowError:
            number = math.inf
        if math.isinf(number) and number != value:
            raise Misfit(f"is too large for a float{8 * form.size}")
        return number

    return write


def bytes_writer(write: ValueWriter, layout: str) -> ValueWriter:
    pack_value = Struct(layout).pack
    return lambda value: pack_value(write(value))


def blob_writer(size: int) -> ValueWriter:
    def write(value: Any) -> bytes:
        if not isinstance(value, bytes | bytearray | memoryview):
            raise Misfit("is not bytes")
        raw = bytes(value)
        if size and len(raw) != size:
            raise Misfit(
                f"has {len(raw)} byte{'' if len(raw) == 1 else 's'}, the field {size}"
            )
        return raw

    return write


def _require_text(value: Any) -> str:
    if not isinstance(value, str):
        raise Misfit("is not text")
    return value


def _text_encoder(encoding: str) -> Callable[[str], bytes]:
    if not encoding.startswith("utf"):
        table = charmap_build(decoding_table(encoding))
        return lambda text: charmap_encode(text, "strict", table)[0]
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"

    def encode_unicode(text: str) -> bytes:
        raw = text.encode(encoding, errors)
        if not text.isascii() and raw.decode(encoding, errors) != text:
            raise Misfit("has surrogates that would be read back as another character")
        return raw

    return encode_unicode


def text_writer(
    size: int, encoding: str, trim: str = "", trim_start: str = ""
) -> ValueWriter:
    """Pads with the first character to trim, or else with NUL. `size` is 0 where it varies."""
    to_bytes = _text_encoder(encoding)
    pad = to_bytes((trim or trim_start or "\0")[0])
    pads_start = bool(trim_start and not trim)

    def write(value: Any) -> bytes:
        if not isinstance(value, str):
            raise Misfit("is not text")
        try:
            raw = to_bytes(value)
        except UnicodeEncodeError as error:
            lacking = value[error.start]
            raise Misfit(f"has {lacking!a}, which {encoding} lacks") from None
        if value and (value[-1] in trim or value[0] in trim_start):
            raise Misfit("starts or ends with a character that is trimmed")
        if not size:
            return raw
        if len(raw) > size:
            raise Misfit(f"has {len(raw)} bytes, the field {size}")
        if "\0" in value:
            raise Misfit("has a NUL, where the text would end")
        padding = pad * ((size - len(raw)) // len(pad))
        return padding + raw if pads_start else raw + padding

    return write


def tbcd_writer(size: int) -> ValueWriter:
    nibbles = str.maketrans("*#abc", "abcde")

    def write(value: Any) -> bytes:
        if _require_text(value).strip("0123456789*#abc"):
            raise Misfit("has a character other than 0 to 9, *, #, a, b and c")
        if len(value) > 2 * size:
            raise Misfit(f"has {len(value)} digits, the field {2 * size}")
        return _swapped_nibbles(value.translate(nibbles).ljust(2 * size, "f"))

    return write


def _swapped_nibbles(nibbles: str) -> bytes:
    return bytes.fromhex(swapped_hex(bytes.fromhex(nibbles)))


def ipv4_number(value: Any) -> int:
    try:
        return int.from_bytes(inet_pton(AF_INET, value), "big")
    except (OSError, TypeError, ValueError):
        raise Misfit("is not the text of an IPv4 address") from None


def write_ipv4(value: Any) -> bytes:
    return ipv4_number(value).to_bytes(4, "big")


def write_ipv6(value: Any) -> bytes:
    try:
        return inet_pton(AF_INET6, value)
    except (OSError, TypeError, ValueError):
        raise Misfit("is not the text of an IPv6 address") from None


def write_mac(value: Any) -> bytes:
    if not re.fullmatch("[0-9a-fA-F]{2}([:-][0-9a-fA-F]{2}){5}", _require_text(value)):
        raise Misfit("is not a MAC address")
    return bytes.fromhex(value.replace(":", "").replace("-", ""))


def _require_instant(value: Any) -> datetime:
    if not isinstance(value, datetime):
        raise Misfit("is not a datetime")
    if value.utcoffset() is None:
        raise Misfit("has no time zone")
    return value


def time_writer(
    symbols: str, shape: tuple[str, ...], zone: int, encoding: str
) -> ValueWriter:
    """The inverse of `time_reader`. `%z` gives the value's own offset."""
    pieces = {part: f"%({part[-1]})0{width}d" for part, width in TIME_PARTS.items()}
    pieces |= {"%z": "%(z)+05d", "%": "%%"}
    template = "".join(pieces.get(part, part) for part in shape)
    letters = {part[-1] for part in shape if part in TIME_PARTS}
    tick = 10 ** (6 - next((int(p[1]) for p in shape if p[2:] == "f"), 0))
    absent = sorted(set("HMS") - letters)
    spellings: dict[str, Callable[[str], bytes]] = {
        "text": lambda text: text.encode(encoding),
        "bcd": bytes.fromhex,
        "tbcd": _swapped_nibbles,
        "packed": lambda text: bytes.fromhex(text + "c"),
    }
    spell = spellings[symbols]

    def write(value: Any) -> bytes:
        own = _require_instant(value).utcoffset() or timedelta()
        minutes = int(own.total_seconds() / 60) if "z" in letters else zone
        try:
            local = value + (timedelta(0, 60 * minutes) - own)
        except OverflowError:
            raise Misfit("is outside the years 1 to 9999") from None
        parts = {
            "Y": local.year,
            "y": local.year % 100,
            "m": local.month,
            "d": local.day,
            "j": local.timetuple().tm_yday if "j" in letters else 0,
            "H": local.hour,
            "M": local.minute,
            "S": local.second,
            "f": local.microsecond // tick,
            "z": minutes + 40 * int(minutes / 60),
        }
        finer = local.microsecond % tick or getattr(value, "nanosecond", 0)
        if finer or any(map(parts.get, absent)):
            raise Misfit(f"is finer than the pattern {''.join(shape)}")
        if "y" in letters and not 1969 <= local.year <= 2068:
            raise Misfit("is outside the years 1969 to 2068")
        return spell(template % parts)

    return write


def _stored_as(write: ValueWriter, plain: int | str) -> Any:
    try:
        return write(plain)
    except Misfit as misfit:
        raise Misfit(f"is stored as {plain!r}, which {misfit}") from None


def scaled_writer(write: ValueWriter, scale: int) -> ValueWriter:
    """A float stands for the decimal that it prints as."""
    shift = Context(prec=80, traps=[Inexact]).scaleb

    def write_scaled(value: Any) -> Any:
        if not isinstance(value, Decimal):
            if not isinstance(value, Real):
                raise Misfit("is not a number")
            value = Decimal(int(value) if isinstance(value, int) else str(value))
        if not value.is_finite() or (value and value.adjusted() > 40):
            raise Misfit("is too large, or not a number")
        try:
            shifted = shift(value, scale)
            if (number := int(shifted)) == shifted:
                return _stored_as(write, number)
        except DecimalException:
            pass
        if scale < 0:
            raise Misfit(f"is not a multiple of {10**-scale}")
        raise Misfit(f"has more than {scale} decimals")

    return write_scaled


def counted_writer(write: ValueWriter, unit: str, step: int, epoch: int) -> ValueWriter:
    """`step` and `epoch` are in nanoseconds."""

    def write_counted(value: Any) -> Any:
        count, rest = divmod(to_nanoseconds(_require_instant(value)) - epoch, step)
        if rest:
            raise Misfit(f"is finer than the field's unit `{unit}`")
        return _stored_as(write, count)

    return write_counted


def enum_writer(write: ValueWriter, names: dict[Any, str]) -> ValueWriter:
    """Takes a member's name, or an unknown value as text."""
    values = {name: value for value, name in names.items()}
    numeric = not any(isinstance(value, str) for value in names)

    def write_enum(value: Any) -> Any:
        if _require_text(value) in values:
            return _stored_as(write, values[value])
        if numeric and not re.fullmatch("0|-?[1-9][0-9]{0,19}", value):
            raise Misfit("is neither a member's name nor a number")
        plain = int(value) if numeric else value
        if plain in names:
            raise Misfit(f"would be read back as {names[plain]!r}")
        return write(plain)

    return write_enum


def nullable_writer(write: ValueWriter, *nulls: Any) -> ValueWriter:
    """`nulls` are the results that mean None. The first is written for it."""

    has_nan = any(isinstance(it, float) and math.isnan(it) for it in nulls)

    def write_nullable(value: Any) -> Any:
        if value is None:
            return nulls[0]
        item = write(value)
        if item in nulls or (has_nan and math.isnan(item)):
            raise Misfit("would be read back as None")
        return item

    return write_nullable
