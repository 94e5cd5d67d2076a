"""What all writers share."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

from ..generator import types

if TYPE_CHECKING:
    from concurrent.futures import Future

    import pyarrow as pa

Rows = Sequence[Any]  # of tuples
Result = TypeVar("Result")


class Writer:
    """Takes rows and batches in any mix. The counts are complete after `close`."""

    def __init__(self) -> None:
        self.notes: Counter[str] = Counter()
        # By field, the values of rows with bytes written as \xNN. Batches come that way.
        self.escaped: Counter[str] = Counter()

    def write_rows(self, records: Rows) -> None:
        raise NotImplementedError

    def write_batch(self, batch: pa.RecordBatch) -> None:
        raise NotImplementedError

    def flush(self) -> None:
        """Write all lines so far, and bring the counts up to date."""

    def close(self) -> None:
        """Write what is held back. The file stays open."""
        self.flush()


class EncodedWriter(Writer):
    """For a format that a function from records to bytes describes."""

    def __init__(
        self, file: IO[bytes], type: types.Tuple, encode: Callable[[Rows], bytes]
    ) -> None:
        super().__init__()
        self._file = file
        self._type = type
        self._encode = encode

    def write_rows(self, records: Rows) -> None:
        self._file.write(self._encode(records))

    def write_batch(self, batch: pa.RecordBatch) -> None:
        from .arrow_values import python_values

        self.write_rows(python_values(batch.to_struct_array(), self._type))


class NameWriter(Writer):
    """For records without values: a table needs a column to have rows, so it gets their name."""

    def __init__(self, writer: Writer, name: str) -> None:
        super().__init__()
        self._writer = writer
        self._row = (name,)

    def write_rows(self, records: Rows) -> None:
        self._writer.write_rows([self._row] * len(records))

    def write_batch(self, batch: pa.RecordBatch) -> None:
        self.write_rows(range(batch.num_rows))

    def close(self) -> None:
        self._writer.close()


class InOrder(Generic[Result]):
    """Runs jobs on threads, a few at a time, and delivers their results in order."""

    def __init__(self, deliver: Callable[[Result], object], threads: int) -> None:
        self._deliver = deliver
        self._threads = threads
        self._pending: deque[Future[Result]] = deque()

    def submit(self, job: Callable[..., Result], *arguments: Any) -> None:
        if self._threads == 1:
            self._deliver(job(*arguments))
            return
        from .pool import shared_pool

        self._pending.append(shared_pool(self._threads).submit(job, *arguments))
        while len(self._pending) > self._threads + 1 or (
            self._pending and self._pending[0].done()
        ):
            self._deliver(self._pending.popleft().result())

    def drain(self) -> None:
        while self._pending:
            self._deliver(self._pending.popleft().result())
