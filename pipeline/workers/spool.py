"""Batches on disk between the stages of a file. Nothing here outlives a run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from ..arrays import Part

Chunk = list[Part]  # all rows that some consecutive records gave


class Spool:
    """Each batch is an Arrow stream of its own, as the schemas differ."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._chunks = 0

    def write(self, chunk: Iterable[Part]) -> None:
        self._chunks += 1
        with self.path.open("ab") as file:
            for table, batch in chunk:
                labels = {"table": table, "chunk": str(self._chunks)}
                batch = batch.replace_schema_metadata(labels)
                with pa.ipc.new_stream(file, batch.schema) as stream:
                    stream.write_batch(batch)

    def parts(self) -> Iterator[Part]:
        return (part for _, part in self._labelled())

    def chunks(self) -> Iterator[Chunk]:
        for _, group in groupby(self._labelled(), lambda pair: pair[0]):
            yield [part for _, part in group]

    def _labelled(self) -> Iterator[tuple[bytes, Part]]:
        if not self._chunks:
            return
        with pa.OSFile(str(self.path)) as file:
            while file.tell() < file.size():
                (batch,) = pa.ipc.open_stream(file)
                labels = batch.schema.metadata
                yield (
                    labels[b"chunk"],
                    (labels[b"table"].decode(), batch.replace_schema_metadata()),
                )
