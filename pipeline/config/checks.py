"""Find before the first file what would otherwise fail every file."""

from __future__ import annotations

import inspect
from collections.abc import Callable

from ...generator.loading import ParserFiles
from ..errors import PipelineError, describe
from ..readers.definitions import csv_parser, reader_parser, table_columns
from ..steps.schemas import check_declared
from .hooks import Hook
from .settings import Config, Dedup, Reader


def check(config: Config, say: Callable[[str], None]) -> dict[str, ParserFiles | None]:
    """Returns each reader's parser. Raises PipelineError or DefinitionError."""
    for directory in config.ingest.directories:
        if not directory.is_dir():
            raise PipelineError(
                f"{config.path.name}: [ingest]: there is no directory {directory}"
            )
    for hook in config.hooks:
        _check_signature(hook, _parameters(config, hook))
    check_declared(config)
    for source in config.lookups:
        if source.columns and source.is_csv:
            csv_parser(source.columns, source.csv, source.encoding)
    parsers, tables = {}, set()
    all_known = not config.transform
    for reader in config.readers:
        parsers[reader.name] = parser = reader_parser(reader)
        for line in parser.warnings.splitlines() if parser else ():
            say(line)
        columns, unfed = _columns(reader, parser)
        tables |= {reader.table or name for name in columns}
        all_known &= bool(columns) and not reader.convert
        if config.dedup and (
            fault := _key_fault(config, config.dedup, reader, columns, unfed)
        ):
            raise PipelineError(
                f"{config.path.name}: [dedup]: in reader {reader.name}, {fault}"
            )
    named = [("dedup", name) for name in config.dedup.tables] if config.dedup else []
    if not (config.context or config.post_context):
        named += [("output", name) for name in config.output.partition_by if name]
    for section, name in named if all_known else ():
        if name not in tables:
            raise PipelineError(
                f"{config.path.name}: [{section}]: there is no table `{name}`, only {', '.join(sorted(tables))}"
            )
    return parsers


def read_tables(config: Config, parsers: dict[str, ParserFiles | None]) -> set[str]:
    """As far as they are known before a file is read."""
    return {
        reader.table or name
        for reader in config.readers
        for name in _columns(reader, parsers[reader.name])[0] or ["Record"]
    }


def _parameters(config: Config, hook: Hook) -> tuple[str, ...]:
    ingest, output = config.ingest, config.output
    data = "record" if hook.per_record else "batch"
    kinds: list[tuple[list[Hook | None], tuple[str, ...]]] = [
        ([ingest.classify, ingest.prepare, ingest.order_by], ("file",)),
        ([reader.function for reader in config.readers], ("stream", "file")),
        ([source.connect for source in config.lookups], ()),
        ([config.context], (data, "state", "file")),
        ([config.on_expiry], ("key", "value", "file")),
        ([output.writer, output.reject_writer], ("batches", "folder", "file")),
        ([config.taps.get("statistics")], ("line",)),
    ]
    return next(
        (names for hooks, names in kinds if any(h is hook for h in hooks)),
        (data, "file"),
    )


def _check_signature(hook: Hook, parameters: tuple[str, ...]) -> None:
    try:
        inspect.signature(hook.load()).bind(*parameters)
    except TypeError:
        raise PipelineError(
            f"{hook} must take the arguments ({', '.join(parameters)})"
        ) from None
    except ValueError:
        pass  # a built-in function may have no signature


def _columns(
    reader: Reader, parser: ParserFiles | None
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Of each table, as far as they are known; and the structures that leave a column unfed."""
    if reader.asn1:
        from ..readers.asn1.reader import load_grammar

        return {
            name: schema.names for name, schema in load_grammar(reader).schemas.items()
        }, {}
    if parser is None:
        return {}, {}
    try:
        module = parser.rows()
        return table_columns(module), getattr(module, "UNFED", {})
    except Exception as error:
        raise PipelineError(
            f"{parser.path} is no generated module: {describe(error)}"
        ) from None


def _key_fault(
    config: Config,
    dedup: Dedup,
    reader: Reader,
    columns: dict[str, list[str]],
    unfed: dict[str, list[str]],
) -> str | None:
    reshaped = reader.convert or config.transform
    for table, names in columns.items():
        if not dedup.covers(reader.table or table):
            continue
        for key in dedup.key:
            if key not in names and not reshaped:
                return f"the table `{table}` has no `{key}`, only {', '.join(names)}"
            if unfed.get(key):
                return (
                    f"`{key}` is not fed by {', '.join(unfed[key])}, whose records would all have"
                    " the same value and pass for duplicates: map it there too, or choose another key"
                )
    return None
