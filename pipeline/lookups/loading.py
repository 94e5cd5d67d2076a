"""Build a look-up's next version aside. This runs on a worker."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from ...runtime.drops import Drop
from ...runtime.text.csv import ABOVE_HEADER_NOTE
from ..arrays import as_batch
from ..disk import fresh_folder, remove
from ..errors import BadFile, blaming_file
from ..keys import hash_columns
from ..readers.definitions import csv_parser, scan_file
from ..steps.types import exactly, parse_type, type_text
from ..workers.orders import Version
from .commands import Command
from .databases import query
from .store import Lookup, save_lookup

Fields = dict[str, pa.Field]
_of = pa.types
_SPELLED_FREELY = _of.is_temporal, _of.is_boolean, _of.is_floating  # as "1.50" for 1.5
_CSV_TYPES = {
    _of.is_date: "date",
    _of.is_time: "time",
    _of.is_string: "rstring",
    _of.is_large_string: "rstring",
    _of.is_boolean: "boolean",
    _of.is_binary: "blob",
}


def build_versions(
    commands: Sequence[Command], current: dict[str, Path], parent: Path, seed: bytes
) -> dict[str, Version]:
    """All commands succeed, or none has an effect. Raises BadFile."""
    built: dict[str, Version] = {}
    folders: list[Path] = []
    try:
        for command in commands:
            name = command.source.name
            before = built[name].folder if name in built else current.get(name)
            folders.append(fresh_folder(parent))
            try:
                with blaming_file():
                    built[name] = _build(command, before, folders[-1], seed)
            except BadFile as error:
                place = f" from {command.file.name}" if command.file else ""
                raise BadFile(f"{command.action} of `{name}`{place}: {error}") from None
    except BaseException:
        built = {}
        raise
    finally:
        for folder in set(folders) - {version.folder for version in built.values()}:
            remove(folder)
    return built


def _build(command: Command, before: Path | None, folder: Path, seed: bytes) -> Version:
    source, key = command.source, command.source.key
    notes: Counter[str] = Counter()
    if command.action == "init" and (source.is_csv or command.file == source.file):
        before = None  # it is not needed, and may be damaged
    old = None if before is None else Lookup(before)
    data = _read(
        command, {} if old is None else {f.name: f for f in old.rows.schema}, notes
    )
    titles = notes[ABOVE_HEADER_NOTE]
    for name in key:
        if name not in data.schema.names:
            raise BadFile(
                f"there is no column `{name}`, only {', '.join(data.schema.names)}"
            )
    _, has_key = hash_columns(seed, [data.column(name) for name in key])
    if not has_key.all():
        raise BadFile(f"row {has_key.argmin() + 1} has no key")
    if command.action == "init":
        count = save_lookup(folder, data, key, seed)
        return Version(folder, count, len(data) - count, titles)
    if old is None:
        raise BadFile("the look-up has had no init")
    rows = old.without(data).replace_schema_metadata()
    if command.action == "update":
        if set(data.schema.names) != set(rows.schema.names):
            raise BadFile(f"expected the columns {', '.join(rows.schema.names)}")
        rows = _joined([rows, _like(data, rows.schema)])
    count = save_lookup(folder, rows, key, seed)
    return Version(folder, count, len(rows) - count, titles)


def _read(command: Command, stored: Fields, notes: Counter[str]) -> pa.RecordBatch:
    source, file = command.source, command.file
    if file is None:
        return as_batch(query(source))
    if file.suffix.lower() == ".parquet":
        import pyarrow.parquet as pq

        with file.open("rb") as stream:
            table = pq.ParquetFile(stream).read()
        names = source.key if command.action == "delete" else [*dict(source.columns)]
        return as_batch(table.select(names) if names else table)
    columns, fields = _csv_columns(command, stored)
    if not columns:
        raise BadFile("a CSV file needs `columns` in the look-up's configuration")

    def refuse(drop: Drop) -> None:
        raise BadFile(str(drop))

    parser = csv_parser(tuple(columns.items()), source.csv, source.encoding)
    scan = scan_file(parser, file, refuse)
    batches = [run.batch for run in scan.batches()]
    notes.update(scan.metrics.notes)
    if not batches:  # more likely a failed export than a wish to empty the store
        raise BadFile("the file has no rows")
    rows = _joined(batches)
    if fields:
        return rows.select([*fields]).cast(pa.schema(fields.values()))
    return rows


def _csv_columns(command: Command, stored: Fields) -> tuple[dict[str, str], Fields]:
    """The types to read a CSV file with, and the look-up's own that its values then get."""
    source, declared = command.source, dict(command.source.columns)
    fields = {} if declared and not source.query else dict(stored)
    for name, text in source.columns if source.query else ():  # the types of a table
        type = parse_type(text)
        fields[name] = fields.get(name, pa.field(name, type)).with_type(type)
    if command.action != "delete":
        for name, field in fields.items():
            type, may_lack = (
                _csv_type(field),
                "optional" in declared.get(name, "optional"),
            )
            declared[name] = f"optional<{type}>" if may_lack else type
        return declared, fields
    columns = {name: declared.get(name, "rstring") for name in source.key}
    for name, field in ({} if source.is_csv else stored).items():
        is_free = any(test(field.type) for test in _SPELLED_FREELY)
        if name in columns and (is_free or (source.query and name in declared)):
            columns[name] = _csv_type(field)
    return columns, {}


def _csv_type(field: pa.Field) -> str:
    type = field.type.value_type if _of.is_dictionary(field.type) else field.type
    if _of.is_timestamp(type):
        return "timestamp" if type.unit == "ns" else "timestamp(us)"
    if _of.is_decimal(type):
        return f"decimal({type.precision}, {type.scale})"
    if _of.is_integer(type) or _of.is_floating(type):
        return type_text(type)
    for test, text in _CSV_TYPES.items():
        if test(type):
            return text
    raise BadFile(f"CSV cannot give `{field.name}`, which is {type}: use Parquet")


def _like(data: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """An update's floats, say, must not turn the decimals of all other rows into floats."""
    fitting = ((data[f.name], exactly(data[f.name], f.type)) for f in schema)
    columns = [given if fitted is None else fitted for given, fitted in fitting]
    return pa.RecordBatch.from_arrays(columns, schema.names)


def _joined(batches: Sequence[pa.RecordBatch]) -> pa.RecordBatch:
    tables = [pa.Table.from_batches([batch]) for batch in batches]
    return as_batch(pa.concat_tables(tables, promote_options="permissive"))
