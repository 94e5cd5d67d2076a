"""The parts of a binary definition in words. Names stand in backticks."""

from __future__ import annotations

from dataclasses import replace
from datetime import date, datetime, time
from itertools import islice
from typing import Any

from ...generator.binary import model
from ...generator.binary.fields.codec import Codec
from ...generator.binary.fields.tables import Table
from ...generator.binary.literals import quoted
from ...generator.binary.wording import condition_words, number_words, stored_words
from ...generator.code import plus
from ...writers.row_text import utc_text

SHORT_VALUE = 72  # characters


def value_words(value: Any, longest: int = SHORT_VALUE) -> str:
    """A decoded value, cut short if it is long."""
    text = _spelled(value, longest)
    return text if len(text) <= longest else f"{text[:longest]}..."


def _spelled(value: Any, longest: int = SHORT_VALUE) -> str:
    if isinstance(value, str):
        return quoted(value[:longest])
    if isinstance(value, bytes):
        return f"0x{value[:longest].hex()}" if value else "no bytes"
    if isinstance(value, datetime):
        return utc_text(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict) or hasattr(value, "_fields"):
        pairs = (value if isinstance(value, dict) else value._asdict()).items()
        items = (f"{k}: {_spelled(v, longest)}" for k, v in islice(pairs, longest))
        return "{" + ", ".join(items) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(_spelled(it, longest) for it in value[:longest]) + "]"
    if value is None:
        return "null"
    return number_words(value)


def codec_words(codec: Codec) -> str:
    storage, meaning = codec.storage, codec.meaning
    words = [storage.name, storage.byte_order, *storage.details()]
    words += meaning.details() if meaning else ()
    words += (f"null {stored_words(it, codec)}" for it in codec.nulls)
    words += (f"null if all 0x{it:02x}" for it in codec.null_fills)
    return ", ".join(filter(None, words))


def without_byte_order(words: str) -> str:
    """For a value that has no bytes."""
    return words.replace(", little endian", "").replace(", big endian", "")


def union_words(union: model.Union) -> str:
    return f"switch on `{union.selector.text}`" if union.selector else "overlay"


def extent_words(extent: model.Extent, most: int) -> str:
    """A limit of `most` or above goes without saying."""
    if extent.align:
        return f"up to a multiple of {extent.align}"
    if extent.until:
        limit = f" (max {extent.max})" if extent.max < most else ""
        least = f" (min {extent.min})" if extent.min > 1 else ""
        return f"until {condition_words(extent.until)}{least}{limit}"
    if extent.in_bytes:
        return f"to fill {extent_words(replace(extent, in_bytes=False), most)} bytes"
    if extent.measured:
        return f"up to {extent.max}"
    if extent.fixed:
        return str(extent.min)
    text = (
        f"`{extent.source.name}`{plus('', extent.adjust)}"
        if extent.source
        else condition_words(extent.formula)
        if extent.formula
        else "the rest"
    )
    limits = [f"min {extent.min}"] if extent.min else []
    limits += [f"max {extent.max}"] if extent.max < most else []
    return f"{text} ({', '.join(limits)})" if limits else text


def checksum_words(it: model.Checksum) -> str:
    settings = {"polynomial": it.polynomial, "init": it.init, "xorOut": it.xor_out}
    words = [it.algorithm, *(f"{k} 0x{v:x}" for k, v in settings.items() if v)]
    notes = {
        "modulo 256": it.modulus == 256,
        "reflected": it.reflect,
        f"with the extra byte 0x{it.extra.hex()}": it.extra,
        "of what follows": it.after,
        f"from byte {it.start}": it.start,
    }
    words += [note for note, applies in notes.items() if applies]
    return "checksum " + " ".join(words)


def length_words(length: model.Length | None) -> str:
    if length is None:
        return ""
    unit = f" * {length.unit}" if length.unit > 1 else ""
    return f"`{length.source.name}`{unit}{plus('', length.adjust)}"


def fill_words(fill: model.Fill | None) -> str:
    if fill is None:
        return ""
    what = "any bytes" if fill.byte is None else f"a run of 0x{fill.byte:02x}"
    return f"{what} up to a multiple of {fill.align}" if fill.align else what


def action_words(action: model.Action) -> str:
    if isinstance(action, model.Store):
        return f"store `{action.source.name}` as `{action.variable.name}`"
    if isinstance(action, model.Update):
        entry = f"[{action.index.text}]" if action.index else ""
        return f"store `{action.value.text}` as `{action.variable.name}{entry}`"
    if isinstance(action, model.Discard):
        reach = ", as far as the next good records" if action.search else ""
        return f"drop as {action.reason}{reach}"
    if isinstance(action, model.SetVariable):
        value = stored_words(action.value, action.variable.codec)
        return f"set `{action.variable.name}` to {value}"
    if isinstance(action, model.Expect):
        count = extent_words(action.count, (1 << 32) - 1)
        what = "records of " if action.detects else ""
        text = f"expect {what}`{action.structure}` times {count}"
        return text if action.hold else f"{text}, not held"
    return "submit"


def variable_words(it: model.Variable) -> str:
    if isinstance(it.codec.storage, Table) and isinstance(it.initial, bytes):
        return f"{len(it.initial)} times uint8, initially {it.initial[0]}"
    kind = without_byte_order(codec_words(it.codec))
    return f"{kind}, initially {stored_words(it.initial, it.codec)}"


def block_words(block: model.Block) -> str:
    start = f"`{block.header}`" if block.header else "its first member"
    words = [f"from {start} to `{block.trailer}`"]
    if not block.required:
        words.append("optional")
    for total in block.totals:
        terms = (
            f"`{name}`" + (f".`{it.name}`" if it else "") for name, it in total.terms
        )
        verb = "sums" if any(it for _, it in total.terms) else "counts"
        words.append(
            f"`{total.target.name}` {verb} {', '.join(terms)}{plus('', total.adjust)}"
        )
    return "; ".join(words)
