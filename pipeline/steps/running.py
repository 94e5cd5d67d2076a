"""Run the user's functions so that one record's exception costs that record alone.

A function on batches that raises is called again on halves, down to single records.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from ..arrays import (
    Part,
    Vector,
    as_array,
    as_batch,
    from_records,
    numbered,
    record_numbers,
    select,
    to_arrow,
    to_numpy,
    to_records,
)
from ..config.hooks import Hook
from ..errors import BadFile, Reject, blaming_file, describe, is_shortage
from ..file import RECORD, File
from ..rejects import Rejects

# A function that raises on this many records before it passes one is itself broken.
_ERRORS_IN_A_ROW = 1000
_RECORDS_AT_ONCE = 1 << 14


class Undoable(Protocol):
    """What a function changes, and must not have changed if it raises."""

    def keep(self) -> None: ...
    def discard(self) -> None: ...


class Step:
    """One function at work on one file."""

    def __init__(self, hook: Hook, file: File, rejects: Rejects) -> None:
        self.hook = hook
        self._function = hook.load()
        self._file = file
        self._rejects = rejects
        self._errors = 0
        self._has_passed = False
        self.failed: list[int] = []  # the rows that the latest `calls` rejected

    def validate(self, table: str, batch: pa.RecordBatch) -> Iterator[Part]:
        for piece, result in self.calls(table, batch):
            with blaming_file():
                good, comments = self._verdicts(piece, result)
            if not good.all():
                self._rejects.add_rows("invalid", comments, table, select(piece, ~good))
            yield table, select(piece, good)

    def transform(self, table: str, batch: pa.RecordBatch) -> Iterator[Part]:
        for piece, result in self.calls(table, batch):
            with blaming_file():
                parts = self.parts(table, piece, result)
                parts = [(name, self._numbered(rows, piece)) for name, rows in parts]
                missing = self._missing(piece, parts)
            if missing is not None:
                comment = f"{self.hook} gave no row for it"
                self._rejects.add_rows(
                    "filtered", comment, table, select(piece, missing)
                )
            yield from parts

    def calls(
        self, table: str, batch: pa.RecordBatch, state: Undoable | None = None
    ) -> Iterator[tuple[pa.RecordBatch, Any]]:
        """The pieces of `batch` that raised nothing, each with its result or results."""
        self._file.table = table
        failures: dict[int, tuple[str, str]] = {}
        if self.hook.per_record:
            yield from self._by_record(batch, state, failures)
        else:
            yield from self._by_halves(batch, 0, state, failures)
        self.failed = list(failures)
        for reason in ("invalid", "error"):
            rows = {
                row: text for row, (kind, text) in failures.items() if kind == reason
            }
            if rows:
                failed = batch.take(to_arrow(np.array(list(rows))))
                self._rejects.add_rows(reason, list(rows.values()), table, failed)

    def parts(self, table: str, piece: pa.RecordBatch, result: Any) -> list[Part]:
        """The rows that a result stands for, by table."""
        try:
            if self.hook.per_record:
                return _gathered(table, piece, result)
            named = result if isinstance(result, dict) else {table: result}
            return [
                (str(name), as_batch(rows, piece.schema))
                for name, rows in named.items()
            ]
        except TypeError as error:
            raise BadFile(f"the result of {self.hook}: {error}") from None

    def _by_halves(
        self,
        batch: pa.RecordBatch,
        start: int,
        state: Undoable | None,
        failures: dict[int, tuple[str, str]],
    ) -> Iterator[tuple[pa.RecordBatch, Any]]:
        result, error = self._call(batch, state)
        if error is None:
            yield batch, result
        elif len(batch) > 1:
            half = len(batch) // 2
            yield from self._by_halves(batch[:half], start, state, failures)
            yield from self._by_halves(batch[half:], start + half, state, failures)
        elif len(batch):
            failures[start] = self._blame(error)

    def _by_record(
        self,
        batch: pa.RecordBatch,
        state: Undoable | None,
        failures: dict[int, tuple[str, str]],
    ) -> Iterator[tuple[pa.RecordBatch, Any]]:
        for start in range(0, len(batch), _RECORDS_AT_ONCE):
            piece = batch[start : start + _RECORDS_AT_ONCE]
            results, passed = [], np.ones(len(piece), np.bool_)
            for row, record in enumerate(to_records(piece)):
                result, error = self._call(record, state)
                if error is None:
                    results.append(result if result is record else _copied(result))
                else:
                    failures[start + row] = self._blame(error)
                    passed[row] = False
            if results:
                yield select(piece, passed), results

    def _call(
        self, data: Any, state: Undoable | None
    ) -> tuple[Any, BaseException | None]:
        file = self._file
        counted = dict(file.counters)
        try:
            if state is None:
                result = self._function(data, file)
            else:
                result = self._function(data, state, file)
                state.keep()
        except (Exception, SystemExit) as error:
            if is_shortage(error):
                raise
            if isinstance(error, OSError | MemoryError | SystemExit | BadFile):
                raise BadFile(describe(error, self._function)) from None
            if state is not None:
                state.discard()
            if not (self.hook.per_record and isinstance(error, Reject)):
                file.counters.clear()
                file.counters.update(counted)
            return None, error
        self._has_passed = True
        return result, None

    def _blame(self, error: BaseException) -> tuple[str, str]:
        text = describe(error, self._function)
        if isinstance(error, Reject):
            return "invalid", text
        self._errors += 1
        self._file.errors += 1
        self._file.first_error = self._file.first_error or f"{self.hook}: {text}"
        if self._errors == _ERRORS_IN_A_ROW and not self._has_passed:
            raise BadFile(
                f"{self.hook} raised on each of the first {self._errors} records: {text}"
            )
        return "error", text

    def _verdicts(self, piece: pa.RecordBatch, result: Any) -> tuple[Vector, Any]:
        """Which rows pass, and the comments on the others."""
        refused = f"refused by {self.hook}"
        if self.hook.per_record:
            good = [r is None or (not isinstance(r, str) and bool(r)) for r in result]
            comments = [r or refused for r, ok in zip(result, good) if not ok]
            return np.array(good), comments
        verdicts = None if result is None else as_array(result)
        if verdicts is None or verdicts.type == pa.null():
            return np.ones(len(piece), np.bool_), refused
        if len(verdicts) == len(piece):
            present = to_numpy(verdicts.is_valid(), np.bool_)
            if verdicts.type == pa.bool_():
                return present & to_numpy(verdicts, np.bool_), refused
            if verdicts.type in (pa.string(), pa.large_string()):
                return ~present, verdicts.drop_null()
        raise BadFile(
            f"{self.hook} must return a boolean or a reason for each of the rows"
        )

    def _numbered(self, rows: pa.RecordBatch, piece: pa.RecordBatch) -> pa.RecordBatch:
        if RECORD in rows.schema.names:
            numbers = rows.column(RECORD).cast(pa.int64())
            if numbers.null_count:
                raise BadFile(f"{self.hook} returned rows whose `{RECORD}` is null")
            return numbered(rows, to_numpy(numbers, np.int64))
        if len(rows) not in (0, len(piece)):
            raise BadFile(
                f"{self.hook} turned {len(piece)} rows into {len(rows)}:"
                f" keep the column `{RECORD}`, which tells whose they are"
            )
        return numbered(rows, record_numbers(piece)[: len(rows)])

    def _missing(self, piece: pa.RecordBatch, parts: list[Part]) -> Vector | None:
        """The rows of `piece` whose records are in none of `parts`."""
        before = record_numbers(piece)
        after = np.concatenate(
            [before[:0], *(record_numbers(rows) for _, rows in parts)]
        )
        if np.array_equal(before, after):
            return None
        if not np.isin(after, before).all():
            raise BadFile(f"{self.hook} changed the values of `{RECORD}`")
        return ~np.isin(before, after)


def check_errors(file: File, records: int, most: float) -> None:
    """Raises BadFile if more than the share `most` of the records made a step raise."""
    if min(file.errors, records) > round(most * records, 6):
        raise BadFile(
            f"steps raised on {file.errors} of {records} records, more than the"
            f" {100 * most:g}% of [steps] `max_errors`: {file.first_error}"
        )


def named_records(result: Any, table: str) -> list[tuple[str, dict[str, Any]]]:
    """A result is a record for `table`, a (table, record) pair, or a list of these."""
    if type(result) is dict and result:
        return [(table, result)]
    pairs = []
    for item in result if isinstance(result, list) else (result,):
        name, record = item if type(item) is tuple and len(item) == 2 else (table, item)
        if not isinstance(record, dict) or not record:
            raise TypeError(f"expected a record or a list of records, not {item!r}")
        pairs.append((str(name), record))
    return pairs


def _copied(result: Any) -> Any:
    """Its records, which the function may fill anew in its next call."""
    if type(result) in (list, tuple):
        return type(result)(map(_copied, result))
    return dict(result) if isinstance(result, dict) else result


def _gathered(table: str, piece: pa.RecordBatch, results: list[Any]) -> list[Part]:
    records: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    numbers: dict[str, list[int]] = defaultdict(list)
    for number, result in zip(record_numbers(piece).tolist(), results):
        for name, record in named_records(result, table):
            records[name].append(record)
            numbers[name].append(number)
    return [
        (name, numbered(from_records(rows, piece.schema), np.array(numbers[name])))
        for name, rows in records.items()
    ]


def tap(
    hook: Hook, file: File, complain: Callable[[str], None]
) -> Callable[[Part], None]:
    """A function that shows rows to `hook`. What that raises changes no output."""
    function = hook.load()

    def show(part: Part) -> None:
        file.table, batch = part
        for data in to_records(batch) if hook.per_record else [batch]:
            try:
                function(data, file)
            except Exception as error:
                complain(f"the tap {hook} raised {describe(error, function)}")

    return show
