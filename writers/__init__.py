"""Write records as JSON Lines, CSV, Parquet, Arrow or the formats of Streams."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

from ..generator import types
from ..generator.records import SINGLE
from .base import EncodedWriter, NameWriter, Writer
from .formats import FORMATS

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["FORMATS", "Writer", "open_writer"]


def open_writer(
    format: str,
    file: IO[bytes],
    type: types.Tuple | None = None,
    schema: pa.Schema | None = None,
    *,
    structure: str | None = None,
    threads: int = 1,
) -> Writer:
    """A writer for records of `type`, or batches of `schema`. Either implies the other.

    In JSON Lines, `structure` becomes each record's `_structure`.
    """
    if format not in FORMATS:
        raise ValueError(f"unknown format {format!r}: use one of {', '.join(FORMATS)}")
    if schema is not None:
        from .arrow_values import record_type

        type = record_type(schema, type)
    if type is None:
        raise TypeError("a writer needs a type or a schema")
    if not type.members and format in ("csv", "csv-raw", "parquet"):
        named = types.Tuple((types.Member("_structure", types.String()),))
        return NameWriter(open_writer(format, file, named), structure or SINGLE)
    if FORMATS[format].columnar:
        from .tables import ArrowWriter, ParquetWriter

        kind = ParquetWriter if format == "parquet" else ArrowWriter
        return kind(file, type, schema, threads)
    if FORMATS[format].vendor:
        from .spl.files import encoder

        return EncodedWriter(file, encoder(format, type))
    from .layout import csv_layout, json_layout
    from .lines import LineWriter

    if schema is not None:  # any column of Arrow can hold nulls
        members = (types.Member(m.name, types.optional(m.type)) for m in type.members)
        type = types.Tuple(tuple(members))
    if format == "jsonl":
        return LineWriter(file, json_layout(type, structure), threads)
    return LineWriter(file, csv_layout(type, guard=format == "csv"), threads)
