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
from ..arrays import Part, common_schema, conform
from ..config.hooks import Hook
from ..config.settings import Output
from ..disk import fitting_name, sync
from ..errors import BadFile, blaming_file
from ..file import File

Staged = list[tuple[Path, str]]  # files, and their names below the output directory
_MOST_TABLES = 500


class Widened(Exception):
    """A later batch did not fit its table's schema. Writing must start again."""


def write_results(
    parts: Iterator[Part],
    output: Output,
    file: File,
    folder: Path,
    schemas: dict[str, pa.Schema],
    notes: Counter[str],
) -> Staged:
    """`schemas` keeps what was learnt about the tables from one attempt to the next."""
    if output.writer:
        staged = _call_writer(output.writer, parts, file, folder / "load")
    elif output.format == "none":
        staged = []
        deque(parts, maxlen=0)  # the steps run as the parts are taken
    else:
        paths = _write_tables(parts, output.format, folder / "load", schemas, notes)
        suffix = FORMATS[output.format].suffix
        staged = [
            (path, _file_name(table, file, suffix)) for table, path in paths.items()
        ]
    place = {"flat": "", "per_file": f"{file.name}/", "per_day": f"{file.time:%Y%m%d}/"}
    return [(path, f"load/{place[output.layout]}{name}") for path, name in staged]


def write_rejects(
    parts: Iterator[Part], output: Output, file: File, folder: Path, notes: Counter[str]
) -> Staged:
    first = next(parts, None)
    if first is None:
        return []
    parts = chain([first], parts)
    if output.reject_writer:
        batches = (batch for _, batch in parts)
        staged = _call_writer(output.reject_writer, batches, file, folder / "rejected")
    else:
        (path,) = _write_tables(parts, "csv", folder / "rejected", {}, notes).values()
        staged = [(path, fitting_name(file.name, ".rej.csv"))]
    return [(path, f"rejected/{name}") for path, name in staged]


def _file_name(table: str, file: File, suffix: str) -> str:
    # A table's name may come from the data, so it must not be able to name another folder.
    prefix = quote(table, safe="").replace(".", "%2E") + "-"
    return fitting_name(file.name if table == "Record" else prefix + file.name, suffix)


def _write_tables(
    parts: Iterable[Part],
    format: str,
    stem: Path,
    schemas: dict[str, pa.Schema],
    notes: Counter[str],
) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    writers: dict[str, Writer] = {}
    widened = False
    with ExitStack() as files, ExitStack() as abandoned:
        for table, batch in parts:
            schema = schemas.setdefault(table, batch.schema)
            if batch.schema != schema:
                schemas[table] = _common_schema(table, schema, batch.schema)
                widened |= table in writers and schemas[table] != schema
                batch = conform(batch, schemas[table])
            if widened:
                continue  # learn the rest, so that a second attempt is the last
            if table not in writers:
                _check_table(table, batch.schema, len(writers))
                paths[table] = stem.with_name(f"{stem.name}-{len(paths)}")
                opened = files.enter_context(paths[table].open("wb"))
                writers[table] = open_writer(format, opened, schema=batch.schema)
                abandoned.callback(_abandon, writers[table])
            writers[table].write_batch(batch)
        if widened:
            raise Widened
        for writer in writers.values():
            writer.close()
            notes.update(writer.notes)
        abandoned.pop_all()
    for path in paths.values():
        sync(path)
    return paths


def _common_schema(table: str, one: pa.Schema, other: pa.Schema) -> pa.Schema:
    try:
        return common_schema(one, other)
    except pa.ArrowException as error:
        raise BadFile(
            f"the rows of the table `{table}` do not agree: {error}"
        ) from None


def _check_table(table: str, schema: pa.Schema, others: int) -> None:
    if others == _MOST_TABLES:
        raise BadFile(f"the file gives more than {_MOST_TABLES} tables")
    for name, count in Counter(schema.names).items():
        if count > 1:
            raise BadFile(f"the table `{table}` has {count} columns named `{name}`")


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
