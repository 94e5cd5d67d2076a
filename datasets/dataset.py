"""Files as one table, which can be scanned again and again."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import copy
from itertools import chain
from math import ceil
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..columnar.batches import chosen_schemas
from ..extras import naming_extras
from ..runtime.compression import COMPRESSIONS
from ..runtime.drops import DataError, printable
from .engines import Engine
from .parts import FileDrop, Part, Step, read_part
from .shipping import Companion
from .sources import File, LocalFile
from .splitting import Marks, by_arithmetic, by_lines, can_split, edited
from .tables import has_fixed_tables
from .threads import WORTH_THREADS, chained

_LEAST_WEIGHT = 1 << 20  # of a chunk, so that reading ahead ends without any output too
# Each part has a fixed cost, which for tiny ones would be nearly all the time.
_SMALL_PART, _MOST_SMALL_PARTS = 1 << 20, 1000


class Dataset:
    """`recordsmith.dataset` makes one. It can be pickled if its `on_drop` can."""

    def __init__(
        self,
        companion: Companion,
        files: list[File],
        *,
        structure: str | None,
        filename: bool | str,
        on_drop: Callable[[FileDrop], object] | None,
        inputs: Mapping[str, Any],
        threads: int,
        part_size: int,
    ) -> None:
        if min(threads, part_size) < 1:
            raise ValueError("threads and part_size are at least 1")
        self._companion, self._files = companion, files
        self._size = sum(file.size or 0 for file in files)
        self._on_drop, self._inputs = on_drop, dict(inputs)
        self._threads = threads
        self._part_size = max(
            part_size, min(self._size // _MOST_SMALL_PARTS, _SMALL_PART)
        )
        self._splits: dict[File, list[Part]] = {}
        self._pipes_read: set[File] = set()
        self._first_state: bytes | None = None
        schemas = companion.module.SCHEMAS
        self._table = _chosen_table(list(schemas), structure)
        for name in self._inputs.keys() - companion.module.Parser.INPUTS.keys():
            raise TypeError(f"{name!r} is no input attribute: declare it with input=")
        if inputs:  # a wrong value is refused here, not in the midst of a query
            companion.module.rows.Parser().feed(b"", **inputs)
        self.schema: pa.Schema = schemas[self._table]
        self._filename = "filename" if filename is True else filename
        if not has_fixed_tables(companion.module.rows):
            self._take_columns_from_header()
        if self._filename in self.schema.names:
            raise ValueError(
                f"there is a column {self._filename!r} already: pass filename= another name"
            )
        if self._filename:
            self.schema = self.schema.append(pa.field(self._filename, pa.string()))

    @property
    def files(self) -> list[str]:
        return [file.name for file in self._files]

    def schema_of(self, columns: Sequence[str] | None) -> pa.Schema:
        return chosen_schemas({"": self.schema}, None, columns)[""]

    def to_batches(
        self, columns: Sequence[str] | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        """The records in their order. Reading stops when the caller does."""
        schema = self.schema_of(columns)
        readers = (it for file in self._files for it in self._readers(file, schema))
        if self._threads == 1:
            return self._delivered(chain.from_iterable(readers))
        # Two steps give the first records, which may be all that a query with a limit wants.
        return self._delivered(chained(readers, self._threads, _weight, alone=2))

    def to_table(self, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.Table.from_batches(self.to_batches(columns), self.schema_of(columns))

    def to_polars(self) -> Any:
        """A `polars.LazyFrame`."""
        from .adapters.polars import lazy_frame

        return lazy_frame(self)

    def to_duckdb(self, connection: Any = None) -> Any:
        """A relation of that connection, or of DuckDB's default one."""
        from .adapters.duckdb import relation

        return relation(self, connection)

    def to_dask(self) -> Any:
        """A `dask.dataframe.DataFrame` with a partition for each part."""
        with naming_extras():
            from .adapters.dask import data_frame

        return data_frame(self._for_workers(), self.parts())

    def to_spark(self, spark: Any, columns: Sequence[str] | None = None) -> Any:
        """A `pyspark.sql.DataFrame` with a partition for each part."""
        from .adapters.spark import data_frame

        schema = self.schema_of(columns)
        return data_frame(self._for_workers(), self.parts(), schema, spark)

    def parts(self) -> list[Part]:
        """For `read_part`, in any process. This scans large files whose parts are not known."""
        with ThreadPoolExecutor(self._threads) as pool:
            return list(chain.from_iterable(pool.map(self._split, self._files)))

    def read_part(
        self, part: Part, columns: Sequence[str] | None = None
    ) -> Generator[pa.RecordBatch, None, None]:
        return self._delivered(self._steps(part, self.schema_of(columns)))

    @property
    def _engine(self) -> Engine:
        return Engine(self._companion.module.rows, self._companion.module)

    def _for_workers(self) -> Dataset:
        """Without what each task would carry in vain."""
        light = copy(self)
        light._files, light._splits = [], {}
        return light

    def _delivered(
        self, steps: Iterable[Step]
    ) -> Generator[pa.RecordBatch, None, None]:
        for drops, batches in steps:
            for drop in drops:
                if self._on_drop is None:
                    raise DataError(str(drop), (drop,))
                self._on_drop(drop)
            yield from batches

    def _quick_parts(self, file: File, count_lines: bool) -> Iterable[Part] | Part:
        """Or the whole, if it takes a parser to split it."""
        whole = Part(file, state=self._first_state)
        if (file.size or 0) <= self._part_size:
            return [whole]
        file, size = file.current(), self._part_size
        if file.version and file in self._splits:
            return self._splits[file]
        if not can_split(file, size):
            return [whole]
        parser = self._companion.module.rows.Parser
        return (
            by_arithmetic(file, parser, size, drops_fail=self._on_drop is None)
            or (count_lines and by_lines(file, parser, size))
            or Part(file, state=self._first_state)
        )

    def _split(self, file: File) -> list[Part]:
        if not isinstance(found := self._quick_parts(file, True), Part):
            return list(found)
        for _ in self._marking(found, pa.schema([]), 1):
            pass
        return self._splits[found.file]

    def _readers(self, file: File, schema: pa.Schema) -> Iterator[Iterator[Step]]:
        # To count its lines, a remote file would be fetched twice.
        count_lines = self._threads > 1 and isinstance(file, LocalFile)
        found = self._quick_parts(file, count_lines)
        if isinstance(found, Part):
            yield self._marking(found, schema, self._threads)
        else:
            yield from (self._steps(it, schema, self._threads) for it in found)

    def _marking(self, whole: Part, schema: pa.Schema, threads: int) -> Iterator[Step]:
        """Any reading of a whole file can note its parts, at no cost."""
        marks = Marks(whole, self._part_size)
        yield from self._steps(whole, schema, threads, marks)
        self._splits[whole.file] = marks.parts()

    def _share(self, part: Part, threads: int) -> int:
        """Of the threads: those that other parts do not keep busy."""
        file, size = part.file, (part.stop or part.file.size or 0) - part.start
        if threads == 1 or size < WORTH_THREADS:
            return 1
        is_first = file.name == self._files[0].name and not part.start
        is_last = file.name == self._files[-1].name and part.is_last
        if not (is_first or is_last):
            threads = min(ceil(threads * size / max(self._size, 1)), threads)
        return max(threads - (file.suffix in COMPRESSIONS), 1)  # one decompresses

    def _steps(
        self,
        part: Part,
        schema: pa.Schema,
        threads: int = 1,
        marks: Marks | None = None,
    ) -> Iterator[Step]:
        self._refuse_spent_pipe(part.file)
        parser, inputs = self._companion.module.Parser, self._inputs
        if isinstance(parser.INPUTS.get("filename"), str):
            inputs = {"filename": part.file.name, **inputs}
        columns = [name for name in schema.names if name != self._filename]
        steps = read_part(
            part,
            self._engine,
            beside=threads > 1,
            watch=marks,
            structure=self._table,
            columns=columns,
            inputs=inputs,
            threads=self._share(part, threads),
            largest_chunk=self._part_size if marks else None,
        )
        for drops, runs in steps:
            batches = [it.batch for it in runs if len(it.batch)]
            if self._filename in schema.names:
                named = (self._with_filename(it, part.file) for it in batches)
                batches = [it.select(schema.names) for it in named]
            yield Step(drops, batches)

    def _refuse_spent_pipe(self, file: File) -> None:
        """It would pass for empty."""
        if file in self._pipes_read:
            name = printable(file.name)
            raise DataError(
                f"{name} is a pipe, and cannot be read twice: copy it to a file"
            )
        if (
            file.size is None
            and isinstance(file, LocalFile)
            and Path(file.path).is_fifo()
        ):
            self._pipes_read.add(file)

    def _with_filename(self, batch: pa.RecordBatch, file: File) -> pa.RecordBatch:
        name = file.name.encode(errors="surrogateescape")
        text = name.decode(errors="backslashreplace")
        return batch.append_column(self._filename, pa.repeat(text, len(batch)))

    def _take_columns_from_header(self) -> None:
        """A Zeek log's. The parser keeps them over a reset, so every file starts from that."""
        seen: list[Any] = []
        for file in self._files:
            self._refuse_spent_pipe(file)
            steps = read_part(Part(file), self._engine, watch=seen.append)
            with closing(steps):
                for run in chain.from_iterable(it.items for it in steps):
                    self.schema = run.batch.schema
                    seen[-1].finish()
                    self._first_state = edited(seen[-1], received=0, dropped=0)
                    return


def _weight(step: Step) -> int:
    size: int = sum(batch.get_total_buffer_size() for batch in step.items)
    return max(size + 500 * len(step.drops), _LEAST_WEIGHT)


def _chosen_table(names: list[str], structure: str | None) -> str:
    if structure is None and len(names) == 1:
        return names[0]
    if structure is None or structure not in names:
        raise ValueError(f"pass structure= one of {names}")
    return structure
