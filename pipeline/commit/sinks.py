"""Write a file's results and rejects into its staging folder."""

from __future__ import annotations

import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa

from ...writers import FORMATS, Writer, open_writer
from ..arrays import Part
from ..config.hooks import Hook
from ..config.settings import Output
from ..disk import fitting_name, sync
from ..errors import BadFile, blaming_file
from ..file import File
from ..steps.schemas import agreed_schema, fitted
from .partitions import partitions

Staged = list[tuple[Path, str]]  # files, and their names below the output directory
_MOST_TABLES = 500


class Widened(Exception):
    """A later batch did not fit its table's schema. Writing must start again."""


def write_results(
    parts: Iterator[Part],
    output: Output,
    file: File,
    stem: Path,
    schemas: dict[str, pa.Schema],
    notes: Counter[str],
) -> Staged:
    """`schemas` keeps what was learnt about the tables from one attempt to the next."""
    stem = stem.with_suffix(".load")
    if output.writer:
        staged = _call_writer(output.writer, parts, file, stem)
    elif output.format == "none":
        staged = []
        deque(parts, maxlen=0)  # the steps run as the parts are taken
    else:
        paths = _write_tables(
            parts, output.format, stem, schemas, notes, output.partition_by
        )
        suffix = FORMATS[output.format].suffix
        staged = [
            (path, _file_name(table, partition, output, file, suffix))
            for (table, partition), path in paths.items()
        ]
    place = {
        "flat": "",
        "per_file": f"{_input_name(file)}/",
        "per_day": f"{file.time:%Y%m%d}/",
    }
    return [(path, f"load/{place[output.layout]}{name}") for path, name in staged]


def write_rejects(
    parts: Iterator[Part], output: Output, file: File, stem: Path, notes: Counter[str]
) -> Staged:
    first = next(parts, None)
    if first is None:
        return []
    parts, stem = chain([first], parts), stem.with_suffix(".rejected")
    if output.reject_writer:
        batches = (batch for _, batch in parts)
        staged = _call_writer(output.reject_writer, batches, file, stem)
    else:
        (path,) = _write_tables(parts, "csv", stem, {}, notes, {}).values()
        staged = [(path, fitting_name(_input_name(file), ".rej.csv"))]
    return [(path, f"rejected/{name}") for path, name in staged]


def _input_name(file: File) -> str:
    if not file.folder:
        return file.name
    return fitting_name(f"{file.folder.replace('/', '_')}_{file.name}", "")


def _file_name(
    table: str, partition: str, output: Output, file: File, suffix: str
) -> str:
    # A table's name may come from the data, so it must not be able to name another folder.
    quoted = quote(table, safe="").replace(".", "%2E")
    if output.partition_by:
        root = "" if table == "Record" else f"{quoted or '%'}/"
        return root + partition + fitting_name(_input_name(file), suffix)
    prefix = quoted + "-"
    return fitting_name(
        ("" if table == "Record" else prefix) + _input_name(file), suffix
    )


def _write_tables(
    parts: Iterable[Part],
    format: str,
    stem: Path,
    schemas: dict[str, pa.Schema],
    notes: Counter[str],
    partition_by: dict[str | None, tuple[str, ...]],
) -> dict[tuple[str, str], Path]:
    """By table and partition."""
    paths: dict[tuple[str, str], Path] = {}
    writers: dict[tuple[str, str], Writer] = {}
    widened = False
    with ExitStack() as files, ExitStack() as abandoned:
        for table, batch in parts:
            schema = schemas.setdefault(table, batch.schema)
            if batch.schema != schema:
                schemas[table] = agreed_schema(table, schema, batch.schema)
                is_open = any(name == table for name, _ in writers)
                widened |= is_open and schemas[table] != schema
                batch = fitted(table, batch, schemas[table])
            if widened:
                continue  # learn the rest, so that a second attempt is the last
            columns = partition_by.get(table) or partition_by.get(None, ())
            for partition, rows in partitions(table, batch, columns):
                if (place := (table, partition)) not in writers:
                    _check_room(len(writers))
                    paths[place] = stem.with_name(f"{stem.name}-{len(paths)}")
                    opened = files.enter_context(paths[place].open("wb"))
                    writers[place] = open_writer(format, opened, schema=rows.schema)
                    abandoned.callback(_abandon, writers[place])
                writers[place].write_batch(rows)
        if widened:
            raise Widened
        for writer in writers.values():
            writer.close()
            notes.update(writer.notes)
        abandoned.pop_all()
    for path in paths.values():
        sync(path)
    return paths


def _check_room(others: int) -> None:
    if others == _MOST_TABLES:
        raise BadFile(f"the file gives more than {_MOST_TABLES} tables and partitions")


def _abandon(writer: Writer) -> None:
    """Otherwise pyarrow would write to the closed file when it is collected."""
    with suppress(Exception):
        writer.close()


def _call_writer(
    hook: Hook, items: Iterator[object], file: File, folder: Path
) -> Staged:
    function = hook.load()
    folder.mkdir()
    finished = False
    failure: Exception | None = None

    def watched() -> Iterator[object]:
        nonlocal finished, failure
        try:
            yield from items
        except Exception as error:
            failure = error
            raise
        finished = True

    try:
        with blaming_file(function):
            function(watched(), folder, file)
    finally:
        if failure:  # even if the writer swallowed it
            raise failure
    if not finished:
        raise BadFile(f"{hook} returned before it had taken every batch")
    staged = []
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in sorted(names)):
            sync(path)
            staged.append((path, str(path.relative_to(folder))))
        sync(Path(parent))
    return staged
