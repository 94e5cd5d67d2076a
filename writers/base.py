"""What all writers share."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import cache
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    import pyarrow as pa

    from ..columnar.crew import Crew, Job

Rows = Sequence[Any]  # of tuples
Result = TypeVar("Result")


class Misfit(ValueError):
    """A value that the format has no place for."""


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
    """For a format that a function from records to bytes describes. It takes only rows."""

    def __init__(self, file: IO[bytes], encode: Callable[[Rows], bytes]) -> None:
        super().__init__()
        self._file = file
        self._encode = encode

    def write_rows(self, records: Rows) -> None:
        try:
            data = self._encode(records)
        except ValueError as error:
            raise Misfit(error) from None
        self._file.write(data)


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
        self._pending: deque[Job[Result]] = deque()

    def submit(self, job: Callable[..., Result], *arguments: Any) -> None:
        if self._threads == 1:
            self._deliver(job(*arguments))
        else:
            self._pending.append(shared_crew(self._threads).start(job, *arguments))
            self.drain(self._threads + 1)

    def drain(self, most: int = 0) -> None:
        """Until at most so many jobs are left."""
        if self._pending:
            for result in shared_crew(self._threads).due(self._pending, most):
                self._deliver(result)


@cache
def shared_crew(threads: int) -> Crew:
    """All writers of a process share it, however many files are open, and so may what feeds them."""
    from ..columnar.crew import Crew

    return Crew(threads)
