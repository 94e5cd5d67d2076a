"""What is kept between the stages of a file. Nothing here outlives a run."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO

import pyarrow as pa

from ..arrays import Part

Chunk = list[Part]  # all rows that some consecutive records gave
_FEW_BYTES = 1 << 17


class Scratch:
    """Bytes that lie at `path`. A few are held instead, and travel with the task."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.held: bytes | None = b""

    @contextmanager
    def appending(self, about: int) -> Iterator[IO[bytes]]:
        """To write about that many bytes."""
        if self.held is not None and len(self.held) + about < _FEW_BYTES:
            yield (memory := io.BytesIO())
            self.held += memory.getvalue()
            return
        with self.path.open("ab") as file:
            file.write(self.held or b"")
            self.held = None
            yield file

    def append(self, data: memoryview) -> None:
        with self.appending(data.nbytes) as file:
            file.write(data)

    def open(self) -> pa.NativeFile:
        if self.held is None:
            return pa.OSFile(os.fsencode(self.path))
        return pa.BufferReader(self.held)


class Spool:
    """Each batch is an Arrow stream of its own, as the schemas differ."""

    def __init__(self, path: Path) -> None:
        self._scratch = Scratch(path)
        self._chunks = 0

    def write(self, chunk: Chunk) -> None:
        self._chunks += 1
        size = sum(batch.get_total_buffer_size() for _, batch in chunk)
        with self._scratch.appending(size) as file:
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
        with self._scratch.open() as file:
            while file.tell() < file.size():
                (batch,) = pa.ipc.open_stream(file)
                labels = batch.schema.metadata
                yield (
                    labels[b"chunk"],
                    (labels[b"table"].decode(), batch.replace_schema_metadata()),
                )
