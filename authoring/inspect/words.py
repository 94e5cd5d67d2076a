"""The parts of a binary definition in words. Names stand in backticks."""

from __future__ import annotations

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Address
from typing import Any

from ...generator.binary import model
from ...generator.binary.fields.meanings import (
    Codec,
    Counted,
    Dotted,
    Enumerated,
    Scaled,
    Value,
)
from ...generator.binary.fields.numbers import Bits, Digits, Float, Int
from ...generator.binary.fields.storage import Filler, Storage
from ...generator.binary.fields.text import Ipv6, Mac, Tbcd, Text, Utf16, WrittenTime

_LONGEST_VALUE = 72


def amount(number: int, noun: str = "byte") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def value_words(value: Any) -> str:
    """A decoded value, cut short if it is long."""
    text = _spelled(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _spelled(value: Any) -> str:
    if isinstance(value, str):
        return quoted(value[:_LONGEST_VALUE])
    if isinstance(value, bytes):
        return f"0x{value[:_LONGEST_VALUE].hex()}" if value else "no bytes"
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 80 else str(value)
    if isinstance(value, dict) or hasattr(value, "_fields"):
        pairs = (value if isinstance(value, dict) else value._asdict()).items()
        items = (
            f"{k}: {_spelled(v)}" for (k, v), _ in zip(pairs, range(_LONGEST_VALUE))
        )
        return "{" + ", ".join(items) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_spelled, value[:_LONGEST_VALUE])) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def quoted(text: str) -> str:
    """With control characters and bytes that did not decode spelled out."""
    spelled = (
        c if c.isprintable() else ascii(c)[1:-1].replace("\\udc", "\\x") for c in text
    )
    return '"' + "".join(spelled) + '"'


def stored_words(value: Value, codec: Codec) -> str:
    """A stored value, as a document would write it."""
    storage, meaning = codec.storage, codec.meaning
    if isinstance(value, bytes):
        if isinstance(storage, Text):
            return quoted(value.decode(storage.encoding, "surrogateescape"))
        return f"0x{value.hex()}"
    if isinstance(meaning, Scaled):
        return format(Decimal(f"{value}E-{meaning.scale}"), "f")
    return (
        str(IPv4Address(int(value))) if isinstance(meaning, Dotted) else _spelled(value)
    )


def byte_order(storage: Storage) -> str:
    """Empty where it plays no part."""
    if isinstance(storage, Utf16) or (
        isinstance(storage, Int | Float) and storage.size > 1
    ):
        return "big endian" if storage.big else "little endian"
    return ""


def _storage_name(storage: Storage) -> str:
    if isinstance(storage, Int):
        return f"{'u' * (not storage.signed)}int{8 * storage.size}"
    if isinstance(storage, Digits):
        return storage.kind
    if isinstance(storage, WrittenTime):
        return storage.symbols.replace("text", "rstring")
    if isinstance(storage, Filler | Tbcd | Ipv6 | Mac):
        return type(storage).__name__.lower()
    return storage.type.spl


def codec_words(codec: Codec) -> str:
    storage, meaning = codec.storage, codec.meaning
    words = ["ipv4" if isinstance(meaning, Dotted) else _storage_name(storage)]
    words.append(byte_order(storage))
    if isinstance(storage, Bits) and not storage.big:
        words.append("lowest bit first")
    encoding = (
        "utf-16"
        if isinstance(storage, Utf16)
        else getattr(storage, "encoding", "utf-8")
    )
    words.append(encoding * (encoding != "utf-8"))
    if isinstance(storage, Text | Utf16):
        for name, pad in (("trim", storage.trim), ("trimStart", storage.trim_start)):
            text = stored_words(pad, codec) if isinstance(pad, bytes) else quoted(pad)
            words.append(f"{name} {text}" * bool(pad))
    if isinstance(storage, Digits):
        words.append(f"pad 0x{storage.pad:02x}" * (storage.pad >= 0))
    if isinstance(storage, WrittenTime):
        words.append(f"time {''.join(storage.shape)}")
        words.append(f"zone {storage.zone:+} minutes" * bool(storage.zone))
    if isinstance(meaning, Scaled):
        words.append(f"scale {meaning.scale}")
    if isinstance(meaning, Enumerated):
        words.append("enum " + " ".join(f"{v}={name}" for v, name in meaning.members))
    if isinstance(meaning, Counted):
        epoch = datetime(1970, 1, 1) + timedelta(microseconds=meaning.epoch // 1000)
        words.append(
            f"{meaning.unit} since {epoch.isoformat().removesuffix('T00:00:00')}"
        )
    if codec.null is not None:
        words.append(f"null {stored_words(codec.null, codec)}")
    if codec.null_fill is not None:
        words.append(f"null if all 0x{codec.null_fill:02x}")
    return ", ".join(filter(None, words))


def operand_words(comparison: model.Compare) -> str:
    mask = "" if comparison.mask is None else f" & 0x{comparison.mask:x}"
    variable = "variable " * isinstance(comparison.operand, model.Variable)
    return f"{variable}`{comparison.operand.name}`{mask}"


def wanted_words(comparison: model.Compare) -> str:
    """What follows the operand: `= 1`, `in 1, 2`."""
    values = [stored_words(it, comparison.operand.codec) for it in comparison.values]
    values += [f"`{comparison.other.name}`"] if comparison.other else []
    joint = " and " if comparison.op == "between" else ", "
    return f"{comparison.op.replace('==', '=')} {joint.join(values)}"


def condition_words(condition: model.Condition | None, inner: bool = False) -> str:
    if condition is None:
        return "always"
    if isinstance(condition, model.Compare):
        return f"{operand_words(condition)} {wanted_words(condition)}"
    if condition.op == "not":
        return f"not ({condition_words(condition.terms[0])})"
    text = f" {condition.op} ".join(condition_words(it, True) for it in condition.terms)
    return f"({text})" if inner else text


def _plus(number: int) -> str:
    return f" {'+-'[number < 0]} {abs(number)}" * bool(number)


def extent_words(extent: model.Extent, most: int) -> str:
    """A limit of `most` or above goes without saying."""
    if extent.fixed:
        return str(extent.min)
    text = (
        f"`{extent.source.name}`{_plus(extent.adjust)}" if extent.source else "the rest"
    )
    limits = [f"min {extent.min}"] * bool(extent.min)
    limits += [f"max {extent.max}"] * (extent.max < most)
    return f"{text} ({', '.join(limits)})" if limits else text


def checksum_words(it: model.Checksum) -> str:
    settings = {"polynomial": it.polynomial, "init": it.init, "xorOut": it.xor_out}
    words = [it.algorithm, *(f"{k} 0x{v:x}" for k, v in settings.items() if v)]
    words += ["reflected"] * it.reflect
    words += ["of what follows"] * it.after + [f"from byte {it.start}"] * bool(it.start)
    return "checksum " + " ".join(words)


def length_words(length: model.Length | None) -> str:
    if length is None:
        return ""
    unit = f" * {length.unit}" * (length.unit > 1)
    return f"`{length.source.name}`{unit}{_plus(length.adjust)}"


def fill_words(fill: model.Fill | None) -> str:
    if fill is None:
        return ""
    what = "any bytes" if fill.byte is None else f"a run of 0x{fill.byte:02x}"
    return what + f" up to a multiple of {fill.align}" * bool(fill.align)


def action_words(action: model.Action) -> str:
    if isinstance(action, model.Store):
        return f"store `{action.source.name}` as `{action.variable.name}`"
    if isinstance(action, model.SetVariable):
        value = stored_words(action.value, action.variable.codec)
        return f"set `{action.variable.name}` to {value}"
    if isinstance(action, model.Expect):
        count = extent_words(action.count, (1 << 32) - 1)
        return f"expect `{action.structure}` times {count}" + ", not held" * (
            not action.hold
        )
    return "submit"


def variable_words(it: model.Variable) -> str:
    kind = (
        codec_words(it.codec).replace(", little endian", "").replace(", big endian", "")
    )
    return f"{kind}, initially {stored_words(it.initial, it.codec)}"


def block_words(block: model.Block) -> str:
    start = f"`{block.header}`" if block.header else "its first member"
    words = [f"from {start} to `{block.trailer}`", *["optional"] * (not block.required)]
    for total in block.totals:
        terms = (
            f"`{name}`" + (f".`{it.name}`" if it else "") for name, it in total.terms
        )
        verb = "sums" if any(it for _, it in total.terms) else "counts"
        words.append(
            f"`{total.target.name}` {verb} {', '.join(terms)}{_plus(total.adjust)}"
        )
    return "; ".join(words)
