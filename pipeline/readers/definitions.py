"""Generated parsers as sources of batches. CSV goes through a text definition too."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pyarrow as pa

from ...columnar.from_rows import batch_from_rows
from ...generator import spl
from ...generator.loading import ParserFiles, parser_files
from ...generator.options import Options
from ...runtime.drops import Drop
from ...runtime.metrics import Metrics
from ..arrays import Part
from ..config.settings import Columns, Reader

_ROWS_IN_A_BATCH = 1 << 14


def csv_parser(
    columns: Columns, attributes: Columns, encoding: str | None
) -> ParserFiles:
    root = Element("text", dict(attributes), format="csv")
    for name, type in columns:
        SubElement(root, "field", name=name, type=type)
    indent(root)  # a diagnostic quotes its line
    return parser_files(tostring(root), Options(arrow=True, encoding=encoding))


def reader_parser(reader: Reader) -> ParserFiles | None:
    """Compiles the reader's definition, if it has one. Raises DefinitionError."""
    if reader.columns:
        return csv_parser(reader.columns, reader.csv, reader.encoding)
    if reader.definition is None:
        return None
    options = Options(
        mapping=reader.mapping,
        schema=reader.schema,
        input="rstring filename",
        arrow=True,
        encoding=reader.encoding,
    )
    return parser_files(reader.definition, options)


def table_columns(module: ModuleType) -> dict[str, list[str]]:
    return {
        name: [member.name for member in spl.parse_tuple(type).members]
        for name, type in module.TABLES.values()
    }


class Parsing:
    """One file's batches, from the Arrow companion if there is one."""

    def __init__(
        self, parser: ParserFiles, path: Path, on_drop: Callable[[Drop], None]
    ) -> None:
        self._module = parser.rows()
        self._compiled = parser.has_arrow
        self._escaped: dict[str, int] = {}
        self._notes: dict[str, int] = {}
        options: dict[str, Any] = {"on_drop": on_drop}
        if "filename" in self._module.Parser.INPUTS:
            options["filename"] = path.name
        read = parser.arrow().batches if self._compiled else self._module.read
        self._reader = read(path, **options)

    def __iter__(self) -> Iterator[Part]:
        with self._reader:
            yield from self._reader if self._compiled else self._from_rows()

    @property
    def metrics(self) -> Metrics:
        metrics: Metrics = self._reader.metrics
        return metrics._replace(
            escaped={**metrics.escaped, **self._escaped},
            notes={**metrics.notes, **self._notes},
        )

    def _from_rows(self) -> Iterator[Part]:
        held: dict[type, list[Any]] = {}
        for records in self._reader.lists:
            for kind, run in groupby(records, type):
                held.setdefault(kind, []).extend(run)
            if sum(map(len, held.values())) >= _ROWS_IN_A_BATCH:
                yield from map(self._batch, held.values())
                held = {}
        yield from map(self._batch, held.values())

    def _batch(self, records: list[Any]) -> Part:
        name, kind = self._module.TABLES[type(records[0])]
        schema = pa.schema(spl.parse_tuple(kind).arrow(pa))
        return name, batch_from_rows(records, schema, self._escaped, self._notes)
