"""Arrow batches from Streams' `bin` files, by way of the row parser's records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import pyarrow as pa

from ..runtime.drops import HEAD_BYTES, Drop
from ..runtime.parser import Chunk
from ..runtime.spl.files import BinFileParser
from .batches import Batch, chosen_schemas, full_chunks
from .from_rows import array_from_values, batch_from_rows

_ARROW_REFUSALS = (OverflowError, pa.ArrowInvalid)


class BinBatchParser(BinFileParser[Batch]):
    SCHEMA: ClassVar[pa.Schema]
    CHUNK_SIZE = 1 << 20

    def __init__(
        self,
        *,
        structure: str | None = None,
        columns: Sequence[str] | None = None,
        threads: int = 1,
        **options: Any,
    ) -> None:
        """`threads` changes nothing: a record's start is known only from the one before."""
        name = self.STRUCTURES[0]
        self.schemas = chosen_schemas({name: self.SCHEMA}, structure, columns)
        self._names = self.schemas[name].names
        super().__init__(**options)

    def stream(self, chunks: Iterable[Chunk], **inputs: Any) -> Iterator[list[Batch]]:
        return super().stream(full_chunks(chunks, self.CHUNK_SIZE), **inputs)

    def _count_records(self, out: list[Batch]) -> int:
        return sum(batch.num_rows for _, batch in out)

    def _deliver(
        self, records: list[Any], starts: list[int], data: bytes, out: list[Batch]
    ) -> None:
        escaped, notes = dict(self._escaped), dict(self._notes)
        try:
            batch = batch_from_rows(records, self.SCHEMA, escaped, notes)
            self._escaped, self._notes = escaped, notes
        except _ARROW_REFUSALS:
            kept = [r for r, at in zip(records, starts) if self._admit(r, data, at)]
            batch = batch_from_rows(kept, self.SCHEMA, self._escaped, self._notes)
        if batch.num_rows:
            out.append((self.STRUCTURES[0], batch.select(self._names)))

    def _admit(self, record: Any, data: bytes, at: int) -> bool:
        """Whether Arrow can hold a record. If not, it is dropped."""
        for value, field in zip(record, self.SCHEMA):
            try:
                array_from_values([value], field.type, field.name, {})
            except _ARROW_REFUSALS:
                size = self.WIRE.unpack(data, at + self.PUNCTUATED)[1] - at
                message = (
                    f"attribute {field.name!r}: Arrow holds no time outside the years "
                    "1678 to 2261, and no null as the key of a map"
                )
                head = data[at : at + min(size, HEAD_BYTES)]
                drop = Drop(self.offset + at, size, "out-of-range", head, message)
                self._drop(drop._replace(field=field.name))
                self._counts[0] -= 1
                self._sizes[0] -= size
                return False
        return True
