"""A definition's layouts as tables, for `inspect` to print and `diff` to quote."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...generator.binary import model
from ...generator.binary.fields.integers import Bits
from ...generator.binary.read.mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromVariable,
    Source,
)
from ...generator.binary.wording import condition_words
from ...generator.diagnostics import counted
from ...generator.frozen import frozen
from . import words


@frozen
class Row:
    path: tuple[str, ...]  # a filler's ends in ""
    field: model.Field
    place: tuple[int, ...]  # equal for fields that start at the same bit of any record
    offset: str  # `+n` counts from the last field whose size varies, or from its item's start
    size: str
    type: str

    @property
    def name(self) -> str:
        return ".".join(self.path).rstrip(".") if self.field.name else ""


def field_rows(structure: model.Structure, most: int) -> list[Row]:
    """`most` is the size of the largest record."""
    return list(_rows(structure.fields, (), (), 0, most))


def _rows(
    fields: Sequence[model.Field],
    path: tuple[str, ...],
    anchor: tuple[int, ...],
    offset: int,
    most: int,
) -> Iterator[Row]:
    for it in fields:
        item, own = it.item, (*path, it.name)
        bit, size = 8 * offset, str(it.min_size) if it.fixed else "varies"
        if isinstance(item, model.Union):
            type = words.union_words(item)
        elif isinstance(item, model.Nested):
            type = "structure, zeros omitted" if item.omits_zeros else "structure"
        else:
            type = words.codec_words(item) if it.name or it.size else "filler"
            if isinstance(item.storage, Bits) and not it.bit_item:
                bit += item.storage.first
                size = counted(item.storage.width, "bit")
        if it.value:
            type = words.without_byte_order(type)
        parts = [f"records of `{it.records}`" if it.records else type]
        if isinstance(item, model.Nested) and item.length:
            parts.append(f"length {words.length_words(item.length)}")
        if it.bit_item:
            parts.append(f"{counted(it.bit_item.width, 'bit')} each")
        elif it.size:
            if not it.size.measured or it.size.max < most:
                what = "stride" if it.count and it.is_bounded else "size"
                parts.append(f"{what} {words.extent_words(it.size, most)}")
        elif not it.fixed and it.item_fixed:
            each = counted(it.item_min_size, "byte")
            parts.append(f"{each} each" if it.count else each)
        parts += [f"count {words.extent_words(it.count, most)}"] if it.count else []
        parts += [f"if {condition_words(it.condition)}"] if it.condition else []
        parts += [f"computed as {condition_words(it.value)}"] if it.value else []
        parts += [f"valid if {condition_words(it.valid)}"] if it.valid else []
        parts += ["null if bad"] if it.lenient else []
        parts += [words.checksum_words(it.checksum)] if it.checksum else []
        shown = f"+{bit // 8}" if anchor else str(bit // 8)
        if bit % 8:
            shown += f":{bit % 8}"
        place = (*anchor, bit, len(path))
        yield Row(own, it, place, shown, size, ", ".join(parts))
        if isinstance(item, model.Union):
            yield from _case_rows(item, own, anchor, offset, most)
        elif isinstance(item, model.Nested):
            inner = (place, 0) if it.count or it.is_bounded else (anchor, offset)
            yield from _rows(item.fields, own, *inner, most)
        anchor, offset = (
            (anchor, offset + it.min_size) if it.fixed else ((*place, -1), 0)
        )


def _case_rows(
    union: model.Union,
    path: tuple[str, ...],
    anchor: tuple[int, ...],
    offset: int,
    most: int,
) -> Iterator[Row]:
    """They all start where the union does."""
    for it in union.fields:
        row, *inner = _rows([replace(it, condition=None)], path, anchor, offset, most)
        type = row.type if it.name or row.size != "0" else "nothing"
        if union.is_partial and it is union.fields[-1]:
            type = "a bad record"
        if it.condition != union.ALWAYS:
            type += f", if {condition_words(it.condition)}"
        yield from (replace(row, field=it, type=type), *inner)


def size_words(structure: model.Structure) -> str:
    least = counted(structure.min_size, "byte")
    return least if structure.fixed else f"{least} or more"


def source_words(source: Source | None) -> str:
    if source is None:
        return "its default"
    if isinstance(source, FromField):
        return f"`{'.'.join(source.path)}`"
    if isinstance(source, FromVariable):
        return f"the variable `{source.variable.name}`"
    if isinstance(source, FromConstant):
        return f"the constant {source.plain!r}"
    return (
        "the input" if isinstance(source, FromInput) else f"the record's {source.fact}"
    )
