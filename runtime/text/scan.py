"""What the generated functions of an adaptive parser share.

Each takes the input's bytes, a start, an end and a `Scan`, and gives a value and the next start.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

from ..parser import Item
from .lines import LineParser, Mismatch
from .numerals import number_advice, number_ahead

_Read = TypeVar("_Read", bound=Callable[..., tuple[Any, int]])


class _TooAmbiguous(Exception):
    pass


class Scan:
    """The state of one attempt at a record."""

    __slots__ = ("allowance", "furthest", "inputs", "opened", "variables")

    def __init__(self, inputs: dict[str, Any], allowance: int, at: int) -> None:
        self.inputs = inputs
        self.allowance = allowance  # bytes that failed attempts may still look at
        self.variables: dict[str, Any] = {}
        self.furthest: Mismatch | None = None
        self.opened = at  # where the latest delimiter or prefix promised a field

    def retreat(self, error: Mismatch, at: int) -> None:
        """Go back to `at` after a failed attempt. The allowance keeps the time linear."""
        self.allowance -= error.reach - at + 1
        if self.allowance < 0:
            raise _TooAmbiguous
        if self.furthest is None or error.at >= self.furthest.at:
            self.furthest = error.with_traceback(None)


def mismatch_after(
    skip: re.Pattern[bytes],
    data: bytes,
    at: int,
    end: int,
    field: str | None,
    expected: str,
    reach: int = 0,
) -> Mismatch:
    """A mismatch at the first byte that is not skipped."""
    error = Mismatch(skip_over(skip, data, at, end), field, expected)
    error.reach = max(error.at, reach)
    return error


def skip_over(pattern: re.Pattern[bytes], data: bytes, at: int, end: int) -> int:
    found = pattern.match(data, at, end)
    return found.end() if found else at


def window_end(pattern: re.Pattern[bytes], data: bytes, at: int, end: int) -> int:
    found = pattern.search(data, at, end)
    return found.start() if found else end


def advance(count: int, at: int, end: int, field: str | None) -> int:
    if not 0 <= count <= end - at:
        raise Mismatch(at, field, f"{count} more bytes")
    return at + count


def resolve_escapes(raw: bytes, escape: re.Pattern[bytes], trim: bytes) -> bytes:
    """`escape` gives two hex digits or else a byte. An escaped byte is never trimmed."""
    parts = escape.split(raw)
    parts[-1] = parts[-1].rstrip(trim)
    parts[1::3] = [digits and bytes([int(digits, 16)]) for digits in parts[1::3]]
    return b"".join(filter(None, parts))


def explained(path: str) -> Callable[[_Read], _Read]:
    """Print each attempt at a node to standard error."""

    def decorate(read: _Read) -> Any:
        def traced(data: bytes, at: int, end: int, scan: Scan) -> tuple[Any, int]:
            try:
                value, stop = read(data, at, end, scan)
            except Mismatch as error:
                print(f"{path!a} at {at}: expected {error.expected!a}", file=sys.stderr)
                raise
            print(
                f"{path!a} at {at}: {data[at:stop]!r} gives {value!a}", file=sys.stderr
            )
            return value, stop

        return traced

    return decorate


class AdaptiveParser(LineParser[Item]):
    ALTERNATIVES: ClassVar[Sequence[Callable[[bytes, int, int, Scan], tuple[Any, int]]]]
    CODEC: ClassVar[str] = "utf-8"  # of the bytes that the functions get
    SKIPPED: ClassVar[bytes] = b""  # at the root
    SKIPS_SPACES: ClassVar[bool] = False  # whether a line of spaces counts as empty

    def _parse_line(self, line: str) -> Any:
        if self._is_idle(line):
            return None
        data = line.encode(self.CODEC, "surrogateescape")
        try:
            return self._match(data, 0, len(data))[0]
        except Mismatch as error:
            error.at = len(data[: error.at].decode(self.CODEC, "surrogateescape"))
            raise self._explained(error, line) from None

    def _explained(self, error: Mismatch, line: str) -> Mismatch:
        layout = self._layout
        separator = layout.separator if layout else ""
        if separator and (width := line.count(separator) + 1) < layout.fewest:
            return layout.wrong_width(width, len(line))  # type: ignore[no-any-return]
        text = number_ahead(line, error.at)
        text = text.partition(separator)[0] if separator else text
        error.expected += number_advice(error.expected, text)
        return error

    def _is_idle(self, line: str) -> bool:
        return self._is_comment(line) or (self.SKIPS_SPACES and not line.strip(" "))

    def _match(self, data: bytes, at: int, length: int) -> tuple[Any, int]:
        """The first alternative that fits. Else the mismatch that came furthest is raised."""
        scan = Scan(self._inputs, 64 * length + 4096, at)
        try:
            for table, read in enumerate(self.ALTERNATIVES):
                try:
                    found = read(data, at, len(data), scan)
                except Mismatch as error:
                    if scan.furthest is None or error.at > scan.furthest.at:
                        scan.furthest = error
                    scan.variables, scan.opened = {}, at
                    continue
                self._table = table
                return found
            raise scan.furthest or Mismatch(at, None, "a record")
        except _TooAmbiguous:
            expected = "a line that needs less trying out of optional parts"
            raise Mismatch(at, None, expected).because("too-ambiguous") from None
        finally:
            self._wasted = 64 * length + 4096 - scan.allowance
            scan.furthest = None  # a cycle would keep the block's objects alive


class BatchParser(AdaptiveParser[Item]):
    """An input holds many records. After a failure, reading goes on at the next line."""

    def _read_records(self, text: str, number: int) -> list[Any]:
        if self._is_idle(text):
            return []
        self._check_nuls(text)
        data, stop = text.encode(self.CODEC, "surrogateescape"), self._stop
        self._check_decoded(text)
        rest = re.compile(
            b"[%s]*\\Z" % re.escape(self.SKIPPED) if self.SKIPPED else b"\\Z"
        )
        records = []
        at = counted = 0
        budget = 64 * len(data) + 4096
        offset = self._start  # of `at` in the input, whose encoding may be another
        while not (at == len(data) if self.BINARY else rest.match(data, at)):
            failure = None
            try:
                record, after = self._match(data, at, budget // 64)
                if after == at:
                    raise Mismatch(at, None, "a record that uses some input")
            except Mismatch as error:
                failure = error
                budget -= error.reach - at
                first = error.at - len(data[at : error.at].lstrip())
                after = data.find(b"\n", first) + 1 if budget > 0 else 0
                after = after or len(data)
            budget -= self._wasted
            piece = data[at:after].decode(self.CODEC, "surrogateescape")
            errors = "surrogateescape" if len(self._newline) == 1 else "replace"
            size = len(piece.encode(self._codec, errors))
            following = stop if after == len(data) else min(offset + size, stop)
            if failure is None:
                records.append(record)
                self._counts[self._table] += 1
                self._sizes[self._table] += following - offset
            else:
                number += data.count(b"\n", counted, at)
                counted = at
                line = number + data.count(b"\n", at, failure.at)
                column = failure.at - data.rfind(b"\n", 0, failure.at)
                ahead = data[failure.at : failure.at + 160].partition(b"\n")[0]
                failure.found = ahead.decode(self.CODEC, "surrogateescape")
                self._stop = following
                why = failure.message("")
                self._drop_lines(
                    offset, failure.reason, why, line, column, failure.field
                )
            at, offset = after, following
        self._stop = stop
        return records
