"""Records with their numbers, as either engine gives them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from ..generator.frozen import frozen

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray


@frozen
class RowRun:
    """Named tuples, of any classes."""

    records: list[Any]
    numbers: Sequence[int]  # in the input, from 1 and ascending

    def where(self, wanted: Sequence[bool]) -> RowRun:
        return RowRun(
            list(compress(self.records, wanted)), list(compress(self.numbers, wanted))
        )

    def split(self, numbers: Collection[int]) -> tuple[RowRun, RowRun]:
        """The records that have one of these numbers, and the others."""
        among = [number in numbers for number in self.numbers]
        return self.where(among), self.where([not it for it in among])

    def by_class(self) -> Iterator[RowRun]:
        groups: dict[type, tuple[list[Any], list[int]]] = defaultdict(lambda: ([], []))
        for record, number in zip(self.records, self.numbers):
            records, numbers = groups[type(record)]
            records.append(record)
            numbers.append(number)
        return (RowRun(*group) for group in groups.values())


@frozen
class BatchRun:
    table: str
    batch: pa.RecordBatch
    numbers: NDArray[Any]

    def where(self, wanted: NDArray[Any]) -> BatchRun:
        numbers = self.numbers[wanted]
        if not self.batch.num_columns:  # `filter` would lose count of its rows
            return BatchRun(self.table, self.batch[: len(numbers)], numbers)
        return BatchRun(self.table, self.batch.filter(wanted), numbers)

    def split(self, numbers: Collection[int]) -> tuple[BatchRun, BatchRun]:
        """The records that have one of these numbers, and the others."""
        import numpy as np

        among = np.isin(self.numbers, list(numbers))
        return self.where(among), self.where(~among)


Run = RowRun | BatchRun
