"""Read a pipeline's TOML file."""

from __future__ import annotations

import math
import os
import re
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from ... import writers
from ...generator.builtin import FORMATS
from ..errors import PipelineError
from .sections import Section
from .settings import Config, Declared, Dedup, Ingest, LookupSource, Output, Reader

TAPS = ("read", "transformed", "deduplicated", "written", "statistics")
_DAY = 86400.0
_LARGEST_FILE = 1 << 20


def load_config(path: str | os.PathLike[str]) -> Config:
    """Raises PipelineError with every problem of the file. Imports none of its functions."""
    with open(path, "rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    try:
        if len(content) > _LARGEST_FILE:
            raise ValueError("a configuration may have 1 MiB at most")
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise PipelineError(
            f"{path}: line {line} is not UTF-8; save the file as UTF-8"
        ) from None
    except RecursionError:
        raise PipelineError(
            f"{path}: its lists or tables are nested too deep"
        ) from None
    except ValueError as error:
        raise PipelineError(f"{path}: {error}") from None
    absolute = Path(path).absolute().parent.resolve() / Path(path).name
    root = Section(values, absolute.parent)
    config = _config(root, absolute)
    root.close()
    if not root.problems:
        _check_together(config, root)
    if root.problems:
        raise PipelineError("\n".join(f"{path}: {text}" for text in root.problems))
    return config


def _config(root: Section, path: Path) -> Config:
    ingest = _ingest(root.section("ingest"))
    readers = root.sections("readers")
    if not readers:
        root.complain("there is no [[readers]] table")
    steps, taps, groups, context, retention, run = map(
        root.section, ("steps", "taps", "groups", "context", "retention", "run")
    )
    if "groups" in root:
        groups.require_one("pattern", "column")
    if "context" in root:
        context.require("function")
        context.only_with(("keep",), "on_expiry")
    dedup = root.section("dedup")
    state = run.path("state") or path.parent / "state"
    first = next(iter(ingest.directories), path.parent)
    return Config(
        path=path,
        ingest=ingest,
        readers=tuple(_reader(r, n) for n, r in enumerate(readers, 1)),
        validate=steps.step("validate"),
        transform=steps.step("transform"),
        post_context=steps.step("post_context"),
        max_errors=steps.share("max_errors", 0.01),
        tables=root.get("tables", _tables) or {},
        taps={name: hook for name in TAPS if (hook := taps.step(name))},
        lookups=tuple(map(_lookup, root.sections("lookups"))),
        group_pattern=groups.pattern("pattern", captures=True),
        group_column=groups.text("column"),
        dedup=_dedup(dedup) if "dedup" in root else None,
        context=context.step("function"),
        keep_context=context.duration("keep", None),
        on_expiry=context.hook("on_expiry"),
        output=_output(root.section("output")),
        keep_archive=retention.duration("archive", None),
        keep_outputs=retention.duration("outputs", None),
        state=state,
        commands=run.path("commands") or first / "cmd",
        metrics=run.path("metrics") or state / "metrics.prom",
        chains=run.number("chains", 4096),
        scheduler=run.text("scheduler"),
        time_limit=run.duration("time_limit", 3600.0) or None,
        stop_within=run.duration("stop_within", 20.0),
        hooks=tuple(root.hooks),
    )


def _ingest(section: Section) -> Ingest:
    section.require("directory")
    return Ingest(
        directories=section.paths("directory"),
        pattern=section.pattern("pattern"),
        order=section.choice("order", "name", "time", "size"),
        order_by=section.hook("order_by"),
        descending=section.flag("descending"),
        settle=section.duration("settle", 2.0),
        scan_every=max(section.duration("scan_every", 1.0), 0.01),
        times=tuple(filter(None, map(_name_time, section.sections("time")))),
        classify=section.hook("classify"),
        prepare=section.hook("prepare"),
        done_marker=section.get("done_marker", _marker),
        subfolders=section.flag("subfolders"),
        dedup_names=section.flag("dedup_names", True),
        same_name=section.choice("same_name", "compare", "refuse"),
        keep_names=section.duration("keep_names", math.inf),
        reprocess_pattern=section.pattern("reprocess_pattern"),
        shared_archive=section.flag("shared_archive"),
        archive_by_day=section.flag("archive_by_day"),
    )


def _marker(template: object) -> tuple[str, str, str]:
    match = re.fullmatch(r"([^{}/\0]*)\{(name|stem)\}([^{}/\0]*)", str(template))
    if not match or not (match[1] or match[3]):
        raise ValueError('expected a name such as "{name}.done" or "{stem}.ok"')
    return match[1], match[2], match[3]


def _name_time(section: Section) -> tuple[re.Pattern[str], str] | None:
    section.require("pattern", "format")
    pattern, format = section.pattern("pattern", captures=True), section.text("format")
    if pattern is None or format is None:
        return None
    try:
        year = datetime.strptime(
            datetime(2001, 2, 3, tzinfo=UTC).strftime(format), format
        ).year
    except (ValueError, re.error):
        year = 0
    if year != 2001:
        section.complain(
            '`format` is for strptime and needs a year, as in "%Y%m%d%H%M%S"'
        )
    return pattern, format


def _csv_attributes(section: Section) -> tuple[tuple[str, str], ...]:
    """`csv` holds attributes of the text definition, which the compiler checks."""

    def attributes(table: object) -> tuple[tuple[str, str], ...]:
        if not isinstance(table, dict) or not all(
            key.isidentifier() and isinstance(value, str | int)
            for key, value in table.items()
        ):
            raise ValueError('expected a table such as { delimiter = ";" }')
        return tuple(
            (key, str(value).lower() if isinstance(value, int) else value)
            for key, value in table.items()
        )

    section.only_with(("columns",), "csv")
    return section.get("csv", attributes) or ()


def _reader(section: Section, number: int) -> Reader:
    section.require_one("definition", "columns", "asn1", "function")
    section.only_with(
        ("definition",), "mapping", "schema", "carrier", "damaged_end", "suspects"
    )
    section.only_with(("definition", "columns"), "encoding")
    section.only_with(("asn1",), "type", "padding", "timezone")
    section.only_with(("type",), "asn1")
    definition = section.text("definition")
    padding = section.numbers("padding", 255)
    return Reader(
        name=section.text("name") or str(number),
        pattern=section.pattern("pattern"),
        definition=definition
        if definition is None or definition in FORMATS
        else section.resolve(definition),
        mapping=section.path("mapping"),
        schema=section.text("schema"),
        carrier=section.text("carrier"),
        columns=section.columns("columns"),
        csv=_csv_attributes(section),
        encoding=section.text("encoding"),
        asn1=section.paths("asn1"),
        asn1_type=section.text("type"),
        padding=b"\0" if padding is None else bytes(padding),
        timezone=section.get("timezone", _zone),
        function=section.hook("function"),
        convert=section.step("convert"),
        table=section.text("table"),
        damaged_end=section.choice("damaged_end", "fail", "reject"),
        suspects=section.choice("suspects", "reject", "keep"),
    )


def _zone(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f'expected a zone such as "Europe/Berlin" or "UTC", not {name!r}'
        ) from None


def _tables(tables: object) -> dict[str, Declared]:
    if not isinstance(tables, dict) or not all(
        isinstance(columns, dict)
        and all(type is False or isinstance(type, str) for type in columns.values())
        for columns in tables.values()
    ):
        raise ValueError('expected [tables.Record], with lines like cents = "float64"')
    return {
        table: {name: None if type is False else type for name, type in columns.items()}
        for table, columns in tables.items()
    }


def _database(section: Section, value: object) -> Path | str:
    """The value may hold a password, so no message quotes it."""
    if isinstance(value, str) and value and "\0" not in value:
        if value.startswith(("postgresql://", "postgres://")):
            return value
        if not re.search("[:=@]", value) or os.path.isfile(section.resolve(value)):
            return section.resolve(value)
    raise ValueError(
        "expected an SQLite file or a postgresql:// URL; for others use `connect`"
    )


def _lookup(section: Section) -> LookupSource:
    section.require("name", "key")
    section.require_one("file", "database", "connect")
    section.only_with(("query",), "database", "connect")
    section.only_with(("database", "connect"), "query", "refresh")
    source = LookupSource(
        name=section.text("name") or "",
        key=section.texts("key"),
        file=section.path("file"),
        columns=section.columns("columns"),
        csv=_csv_attributes(section),
        encoding=section.text("encoding"),
        database=section.get("database", lambda value: _database(section, value)),
        connect=section.hook("connect"),
        query=section.text("query"),
        refresh=section.duration("refresh", None) or None,
    )
    if not re.fullmatch(r"[\w-]{0,100}", source.name):
        section.complain("`name` may hold letters, digits, `_` and `-`")
    if source.is_csv and "columns" not in section:
        section.complain('a CSV file needs `columns`, such as { number = "rstring" }')
    for name in source.key:
        if source.columns and name not in dict(source.columns):
            section.complain(f"the key `{name}` is not among `columns`")
    return source


def _dedup(section: Section) -> Dedup:
    section.require("key")
    keep = section.duration("keep", _DAY)
    if not keep:
        section.complain("`keep` must be more than zero")
    return Dedup(
        key=section.texts("key"),
        tables=section.texts("tables"),
        keep=keep,
        memory=(section.number("memory_mb", 8192) or 128) << 20,
        duplicates=section.choice("duplicates", "reject", "drop", "flag"),
        formerly=section.columns("formerly", '{ calls = "Record" }'),
    )


def _output(section: Section) -> Output:
    section.require("directory")
    for one, other in (
        ("format", "writer"),
        ("partition_by", "writer"),
        ("partition_by", "layout"),
    ):
        if one in section and other in section:
            section.complain(f"give `{one}` or `{other}`, not both")
    url, local = section.url("directory"), section.path("local")
    for key in "local", "storage_options":
        if key in section and not url:
            section.complain(f"`{key}` needs a URL as `directory`")
    formats = (name for name, it in writers.FORMATS.items() if not it.vendor)
    return Output(
        directory=(local if url else section.path("directory"))
        or section.resolve("out"),
        url=url,
        storage_options=section.table("storage_options", '{ profile = "billing" }'),
        partition_by=section.texts_by_name("partition_by"),
        format=section.choice("format", *formats, "none"),
        layout=section.choice("layout", "flat", "per_file", "per_day"),
        writer=section.hook("writer"),
        reject_writer=section.hook("reject_writer"),
    )


def _check_together(config: Config, root: Section) -> None:
    for table, names in (
        ("readers", [reader.name for reader in config.readers]),
        ("lookups", [lookup.name for lookup in config.lookups]),
    ):
        for name in sorted({name for name in names if names.count(name) > 1}):
            root.complain(f"two [[{table}]] have the name `{name}`")
    for reader in config.readers:
        if reader.pattern is None and not config.ingest.classify:
            root.complain(f"[[readers]] {reader.name}: `pattern` is missing")
    if config.scheduler and config.chains == 0:
        root.complain("[run]: with a `scheduler`, `chains` must be at least 1")
    if config.output.url and config.keep_outputs is not None:
        root.complain(
            "[retention]: `outputs` deletes no objects: give the store a lifecycle rule"
        )
    ours = {
        config.output.directory / name for name in ("load", "rejected", "statistics")
    }
    for directory in config.ingest.directories:
        if directory in ours or directory in (config.state, config.commands):
            root.complain(
                f"[ingest]: {directory} is a directory that the pipeline writes to"
            )
