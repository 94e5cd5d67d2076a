"""The two ways in which `parse` reads: the row module, and its compiled companion."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import chain
from operator import methodcaller
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import click

from ..generator.diagnostics import suggest
from ..generator.loading import parser_files
from ..generator.options import Options
from ..runtime.drops import printable
from .inputs import Input
from .messages import usage_error
from .options import refuse_options
from .outputs import Output
from .pipes import Pipe
from .summary import Result
from .tables import Tables

# The input, in bytes, from which the compiled path wins back the time that it takes to load.
_WORTH_COMPILING = 16 << 20
# What the row module reads in the time that the compiled path takes to start on a file.
_COST_OF_A_FILE = 12 << 10
_WORTH_THREADS = 4 << 20


class RowEngine:
    threads = 1

    def __init__(self, rows: ModuleType) -> None:
        self.rows = rows
        self.tables = Tables(rows)

    def select(self, structure: str | None) -> None:
        names = [name for name, _ in self.rows.TABLES.values()]
        if structure is not None and not self.tables.tagged:
            raise click.UsageError("--structure needs a parser with several structures")
        if structure is not None and names and structure not in names:
            problem = f"no records are named `{structure}`; {suggest(structure, names)}"
            raise click.BadParameter(
                printable(problem.rstrip("; ")), param_hint="--structure"
            )
        self.tables = Tables(self.rows, structure)

    def read(
        self,
        source: Input,
        values: dict[str, Any],
        out: Output,
        progress: Callable[[IO[bytes], int], None],
    ) -> Result:
        result = Result(source)
        reports: list[Any] = []
        options = {"on_drop": result.drops, "on_metrics": reports.append}
        with source.open() as file:
            reader = self._start(source, file, {**options, **values})
            try:
                for items in reader.lists:
                    self._write(items, out)
                    if source.size is None and _is_idle(file):
                        out.flush()
                    progress(file, reader.metrics.n_bytes_received_total)
            except self.rows.DataError as error:
                result.unreadable = str(error)
        result.metrics = reports[-1] if reports else reader.metrics
        result.escaped = self._escaped(result.metrics, out)
        return result

    def _start(self, source: Input, file: IO[bytes], options: dict[str, Any]) -> Any:
        return self.rows.read(file, **options)

    def _write(self, items: list[Any], out: Output) -> None:
        if (only := self.tables.only) is not None:
            tables = self.rows.TABLES
            items = [record for record in items if tables[type(record)][0] == only]
        if items:
            out.write_rows(items)

    def _escaped(self, metrics: Any, out: Output) -> Counter[str]:
        return out.take_escaped()


def _is_idle(pipe: IO[bytes]) -> bool:
    """Whether the next read may have to wait."""
    return not (isinstance(pipe, Pipe) and pipe.look_ahead(1, seconds=0.01))


class ArrowEngine(RowEngine):
    def __init__(self, arrow: ModuleType, format: str, threads: int) -> None:
        super().__init__(arrow.rows)
        self.threads = threads
        self._arrow = arrow
        self._json = format == "jsonl"
        # Where the input's headers give the columns, the row module has no `extra`.
        self._options = {} if self.rows.TABLES else {"extra": False}

    def _start(self, source: Input, file: IO[bytes], options: dict[str, Any]) -> Any:
        small = source.size is not None and source.size < _WORTH_THREADS
        options |= {**self._options, "threads": 1 if small else self.threads}
        if self.tables.only is not None:
            options["structure"] = self.tables.only
        if self._json and self.tables.mixed:
            options["order"] = True
        reader = self._arrow.batches(file, **options)
        if isinstance(file, Pipe):
            reader.parser.FULL_CHUNKS = False
        if self._json or isinstance(file, Pipe):
            reader.parser.stream = partial(self._stream, reader.parser)
        return reader

    def _stream(
        self, parser: Any, chunks: Iterable[bytes], **inputs: Any
    ) -> Iterator[list[Any]]:
        """Each chunk's batches at once, or for JSON its rows if it has undecodable bytes.

        A batch cannot tell such a byte from the text `\\xNN`, and JSON must.
        """
        feeds = (methodcaller("feed", chunk, **inputs) for chunk in chunks)
        for step in chain(feeds, [methodcaller("finish")]):
            before, escaped = parser.checkpoint(), parser.metrics.escaped
            batches = step(parser)
            if self._json and parser.metrics.escaped != escaped:
                yield _Records(step(self.rows.Parser.restore(before)))
            else:
                yield batches

    def _write(self, items: list[Any], out: Output) -> None:
        if isinstance(items, _Records):
            super()._write(items, out)
        else:
            only = self.tables.only
            out.write_batches(
                [(n, b) for n, b in items if len(b) and only in (None, n)]
            )

    def _escaped(self, metrics: Any, out: Output) -> Counter[str]:
        return Counter({} if self._json else metrics.escaped)


class _Records(list[Any]):
    """Rows, in a stream of batches."""


def choose_engine(
    definition: str,
    options: dict[str, Any],
    engine: str,
    inputs: Sequence[Input],
    format: str,
    threads: int,
) -> RowEngine:
    if definition.endswith(".py"):
        refuse_options(options, "is for a definition, not for a generated module")
        if b"\nBUILD = " not in Path(definition).read_bytes():
            raise usage_error(f"{definition} is not a generated module")
    if format.startswith("spl-"):  # they hold what a batch has lost
        if engine == "arrow":
            raise usage_error(f"--engine arrow cannot write {format}")
        engine = "rows"
    compiled = engine == "arrow" or (engine == "auto" and _worth_compiling(inputs))
    files = parser_files(definition, Options(arrow=compiled, **options))
    if files.warnings:
        click.echo(f"{files.warnings}\n", err=True)
    if engine == "arrow" and not files.has_arrow:
        raise usage_error(f"{definition} has no companion: generate it with --arrow")
    rows = files.rows()
    # The companion of a serializer document goes by way of rows, so it gains nothing.
    if engine == "auto" and hasattr(rows.Parser, "WIRE"):
        compiled = False
    if not (compiled and files.has_arrow):
        return RowEngine(rows)
    try:
        return ArrowEngine(files.arrow(), format, threads)
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError):
            raise
        raise click.ClickException(printable(str(error))) from None


def _worth_compiling(inputs: Sequence[Input]) -> bool:
    if not all(map(find_spec, ("numba", "pyarrow"))):
        return False
    # Opening a later pipe could wait for a writer that waits for us.
    sources = [inputs[0], *(it for it in inputs[1:] if it.size is not None)]
    size = sum(source.expected_size(_WORTH_COMPILING) for source in sources)
    return size - _COST_OF_A_FILE * (len(inputs) - 1) >= _WORTH_COMPILING
