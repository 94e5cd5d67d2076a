"""What every text parser shares: from blocks of lines to records and drops.

`_guess` converts a block column by column, and names the lines that it is not sure of. Those go
to `_parse_line`, which alone defines the results.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from operator import not_, sub
from typing import Any, AnyStr, ClassVar

from ..drops import HEAD_BYTES, Drop
from ..parser import Item
from .framing import FIRST_BLOCK, MANY_LINES, NUL_NOTE, LineBlock, LineFramer

UNDECODED_NOTE = (
    "lines with bytes that do not decode (another encoding? see --encoding)"
)
STRAY_CHARACTERS = ("\0", "\ufeff")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_PADDING_NULS = re.compile('^\0+|(?<!\0)\0+(?=[,;|\t "\r\n]|$)')

# A doubtful line's index, that of the line after its record, and what it gave.
Settled = tuple[int, int, list[Any]]


class Mismatch(ValueError):
    """A line does not fit at the index `at`. `found` defaults to the text from there on."""

    reason = "mismatch"

    def __init__(
        self, at: int, field: str | None, expected: str, found: str | None = None
    ) -> None:
        self.at = self.reach = at  # `reach` is how far the attempt has looked
        self.field = field or None
        self.expected = expected
        self.found = found

    def because(self, reason: str) -> Mismatch:
        self.reason = reason
        return self

    @property
    def lead(self) -> str:
        """The message up to what was found."""
        place = f"`{self.field}`: " if self.field else ""
        return f"{place}expected {self.expected}, found "

    def message(self, line: str) -> str:
        found = line[self.at : self.at + 41] if self.found is None else self.found
        return self.lead + quoted_start(found)


def quoted_start(text: str) -> str:
    if len(text) > 40:
        return f"{text[:40]!r}..."
    return repr(text) if text else "nothing"


class _Unfinished(Exception):
    """A record goes on in lines that have not come yet."""


def lines_with(text: AnyStr, needle: AnyStr, newline: AnyStr) -> Iterator[int]:
    """The index of each line in which `needle` ends. A newline counts as before the first."""
    if needle[:1] == newline and text.startswith(needle[1:]):
        yield 0
    at = text.find(needle) if needle[-1:] in text and needle[:1] in text else -1
    index = counted = 0
    while at >= 0:
        start, at = at, at + len(needle) - 1
        index += text.count(newline, counted, at)
        yield index
        counted = at
        at = text.find(needle, max(text.find(newline, at), start + 1))


def decode_lines(data: bytes, doubts: set[int]) -> str:
    """The lines that are not UTF-8 are doubtful."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode("utf-8", "surrogateescape")
    lines = enumerate(text.split("\n"))
    doubts.update(
        n for n, it in lines if not it.isascii() and _UNDECODED_BYTE.search(it)
    )
    return text


def decode_plain(data: bytes, doubts: set[int]) -> str:
    """As `decode_lines`, and lines with NULs or a BOM are doubtful too."""
    text = decode_lines(data, doubts)
    if 0 in data or "\ufeff" in text:  # wide text is slow to search for a NUL
        doubts.update(_stray_lines(text))
    return text


def _stray_lines(text: str) -> list[int]:
    return [n for it in STRAY_CHARACTERS for n in lines_with(text, it, "\n")]


class LineParser(LineFramer[Item]):
    KEEPS_UNDECODED: ClassVar[bool] = True
    COMMENT: ClassVar[str] = ""
    LAYOUT: ClassVar[Any] = None  # what `_guess` goes by, unless a header says
    RECORD_START: ClassVar[re.Pattern[str] | None] = None  # else each line is one

    _made_with: dict[str, Any]
    _table = 0  # of the latest record of `_parse_line`
    _is_barren = False  # the latest block had many lines, and no record
    _start = _stop = _taken = 0  # of the record that is being parsed

    def __new__(cls, *_: Any, **options: Any) -> Any:
        parser = object.__new__(cls)
        parser._made_with = options
        return parser

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle by way of a checkpoint: a layout holds functions that have no name."""
        return partial(self.restore, **self._made_with), (self.checkpoint(),)

    def _parse_line(self, line: str) -> Any:
        """The record of a line that is not empty, or None if it holds none. Raises Mismatch.

        With RECORD_START, `line` is all lines of a record, joined by LF.
        """
        raise NotImplementedError

    def _guess(self, text: str, count: int, doubts: set[int]) -> list[Any] | None:
        """An entry for each line: its record, or anything if its index is put in `doubts`."""
        return self._layout.guess(text, count, doubts, self._inputs)  # type: ignore[no-any-return]

    def _reset(self) -> None:
        super()._reset()
        self._layout: Any = self.LAYOUT
        self._reach = self.BLOCK_SIZE if self._layout else FIRST_BLOCK

    def _read_block(self, block: LineBlock, out: list[Any]) -> None:
        # Quicker than `count`, which looks at every byte.
        others = len(block.data.replace(b"\n", b""))
        block.count = count = len(block.data) - others if self.FRAMED else 1
        doubts: set[int] = set()
        guessed = None
        if self._layout and not (self._refusal or self._is_barren):
            text = decode_plain(block.data, doubts)
            if self.RECORD_START:
                doubts.update(self._joined_lines(text))
            guessed = self._guess(text, count, doubts)
        if guessed is None:
            for _, _, records in self._settle(block, range(count)):
                out += records
            return
        settled = self._settle(block, sorted(doubts))
        if not doubts and len(self.STRUCTURES) == 1:
            out += guessed
            return
        kept = bytearray(b"\1" * count)
        for index in doubts:
            kept[index] = 0
        for index, after, _ in settled:
            kept[index:after] = bytes(after - index)
        del kept[block.count :]
        if len(self.STRUCTURES) > 1:
            self._count_by_table(block, guessed, kept)
        for index, _, records in settled:
            if records:
                guessed[index], kept[index] = records[0], 1
        out += compress(guessed, kept)

    def _joined_lines(self, text: str) -> list[int]:
        """The lines that may not be a record on their own. The last is always one of them."""
        assert self.RECORD_START
        lines = text.split("\n")[:-1]
        going_on = map(not_, map(self.RECORD_START.match, lines))
        inner = list(compress(range(len(lines)), going_on))
        inner += _stray_lines(text)  # without those, a line may start no record
        return [*inner, *(index - 1 for index in inner if index), len(lines) - 1]

    def _count_by_table(
        self, block: LineBlock, guessed: list[Any], kept: bytearray
    ) -> None:
        starts = block.starts or self._line_starts(block)
        classes = list(compress(map(type, guessed), kept))
        sizes = list(compress(map(sub, starts[1:], starts), kept))
        for record in set(classes):
            own = list(map({record}.__contains__, classes))
            table = self._layout.records.index(record)
            self._recount(table, sum(own), sum(compress(sizes, own)))

    def _recount(self, table: int, count: int, size: int) -> None:
        """Move lines from the first table, where `_settle` counts all that are sure."""
        for counters, amount in ((self._counts, count), (self._sizes, size)):
            counters[0] -= amount
            counters[table] += amount

    def _settle(self, block: LineBlock, doubts: Sequence[int]) -> list[Settled]:
        """Parse the doubtful lines and count the others. A header or an open record ends the block."""
        layout, settled = self._layout, []
        after = lines = size = 0
        if len(doubts) < MANY_LINES // 8:
            self._reach = min(self._reach * 4, self.BLOCK_SIZE)
        if doubts:
            block.starts = block.starts or self._line_starts(block)
        starts, first = block.starts, self._line + 1
        misfits = (
            self._misfits(block) if len(doubts) > max(16, block.count // 8) else None
        )
        before = sum(self._counts)
        for index in doubts:
            if index < after:
                continue
            start, records = starts[index], []
            if misfits and misfits.errors[index]:
                after = self._drop_misfits(misfits, starts, index)
            else:
                self._stop, self._taken = starts[index + 1], 1
                try:
                    records = self._read_line(start, first + index)
                except _Unfinished:
                    held = self._end - start
                    is_long = held > 1 << 16 or self._taken > 256
                    self._patience = 2 * held if is_long else 1
                    block.count, block.stop = index, start
                    break
                after = index + self._taken
            lines += after - index
            size += self._stop - start
            if records or after > index + 1:
                settled.append((index, after, records))
            if self._layout is not layout or after > block.count:
                if self._layout and not layout:
                    self._reach = self.BLOCK_SIZE
                elif self._layout is not layout:  # guess less in vain next time
                    self._reach = self._stop - block.start + FIRST_BLOCK
                block.count, block.stop = after, self._stop
                break
        self._counts[0] += block.count - lines
        self._sizes[0] += block.stop - block.start - size
        self._is_barren = block.count > 64 and sum(self._counts) == before
        return settled

    def _misfits(self, block: LineBlock) -> Any:
        if self._refusal or self.RECORD_START or not hasattr(self._layout, "misfits"):
            return None
        odd: set[int] = set()
        return self._layout.misfits(decode_plain(block.data, odd), odd)

    def _drop_misfits(self, misfits: Any, starts: Sequence[int], first: int) -> int:
        """What `_read_line` does for each that follows. Returns the index after them."""
        after: int = misfits.errors.index(None, first)
        self._stop = starts[after]
        self._drops += after - first
        self._dropped += self._stop - starts[first]
        if self._on_drop is not None:
            place = self._source, starts, self.offset, self._line + 1
            self._pending_drops += misfits.drops(slice(first, after), *place)
        return after

    def _text_of(self, start: int, stop: int) -> str:
        """Without its last line end, BOMs, and NULs that only pad."""
        text = self._decode(self._source[start:stop])
        if "\0" in text:
            nul = self.NUL
            text = text.replace("\0", nul) if nul else _PADDING_NULS.sub("", text)
        if "\ufeff" in text and not self.BINARY:
            text = text.replace("\ufeff", "")
        return text.removesuffix("\n").removesuffix("\r") if self.FRAMED else text

    def _read_line(self, start: int, number: int) -> list[Any]:
        nuls = 0 if self._source[start] else self._nuls_at(start)
        self._start = start = start + nuls
        text = self._text_of(start, self._stop)
        records = []
        try:
            if self._refusal:
                self._drop_lines(start, "encoding", self._refusal, number, 1, None)
            elif text:
                if self.RECORD_START:
                    text = self._gather(text)
                    self._check_start(text)
                records = self._read_records(text, number)
        except Mismatch as error:
            if text.strip(" \t\r"):
                if self._taken > 1 and not self.RECORD_START:
                    text = self._text_of(start, self._stop)
                self._drop_mismatch(error, text, number)
        if records and not self.NUL and self._source.find(0, start, self._stop) >= 0:
            nuls += self._decode(self._source[start : self._stop]).count("\0")
        if nuls:
            self._note(NUL_NOTE, nuls)
        return records

    def _read_records(self, text: str, number: int) -> list[Any]:
        """Parse and count."""
        if "\0" in text:
            self._check_nuls(text)
        if (record := self._parse_line(text)) is None:
            return []
        if self._taken > 1:
            text = self._text_of(self._start, self._stop)
            self._check_nuls(text)
        if not text.isascii():
            self._check_decoded(text)
        self._counts[self._table] += 1
        self._sizes[self._table] += self._stop - self._start
        return [record]

    def _is_comment(self, line: str) -> bool:
        return bool(self.COMMENT) and line.startswith(self.COMMENT)

    def _gather(self, line: str) -> str:
        """The line and those after it, up to the start of the next record."""
        assert self.RECORD_START
        if self._is_comment(line) or not line.strip(" \t"):
            return line
        while self._stop < self._end or not self._final:
            stop, limit = self._line_end(self._stop), self._stop + self.MAX_LINE
            if not stop and self._end <= limit:
                raise _Unfinished
            following = self._text_of(self._stop, min(stop or limit, limit))
            if self.RECORD_START.match(following) or self._is_comment(following):
                break
            if not stop or stop - self._start > self.MAX_LINE:
                expected = f"a record of up to {self.MAX_LINE} bytes (maxLineBytes)"
                raise Mismatch(0, None, expected).because("too-long")
            self._stop, self._taken = stop, self._taken + 1
        if self._taken == 1:
            return line
        text = self._text_of(self._start, self._stop)
        return text.replace("\r\n", "\n").replace(self._line_break(), "\n").rstrip("\n")

    def _check_start(self, text: str) -> None:
        assert self.RECORD_START
        first = text.partition("\n")[0]
        if not (self.RECORD_START.match(first) or self._is_comment(first)):
            raise Mismatch(0, None, "a line that starts a record (recordStart)")

    def _check_nuls(self, text: str) -> None:
        if not self.NUL and (at := text.find("\0")) >= 0:
            expected = (
                "no NULs within the text (a crash leaves them where it lost some)"
            )
            raise Mismatch(at, None, expected).because("encoding")

    def _check_decoded(self, text: str) -> None:
        if not self.BINARY and (found := _UNDECODED_BYTE.search(text)):
            if not self.KEEPS_UNDECODED:
                expected = "UTF-8 (name another encoding, as in --encoding cp1252)"
                byte = f"byte {ord(found[0]) & 255:#04x}"
                raise Mismatch(found.start(), None, expected, byte).because("encoding")
            self._note(UNDECODED_NOTE)

    def _drop_mismatch(self, error: Mismatch, text: str, number: int) -> None:
        number += text.count("\n", 0, error.at)
        column = error.at - text.rfind("\n", 0, error.at)
        message = error.message(text)
        is_odd = not (text.isascii() or self.BINARY or error.reason == "encoding")
        if is_odd and _UNDECODED_BYTE.search(text):
            message += f" (the line is not {self._codec}: see --encoding)"
        elif is_odd and text.count("\xa0") > text.count(" "):
            message += " (the line has no-break spaces in place of spaces)"
        elif "\x1b[" in text and not self.BINARY:
            message += " (the line holds terminal colour codes)"
        self._drop_lines(
            self._start, error.reason, message, number, column, error.field
        )

    def _drop_lines(
        self, at: int, reason: str, why: str, line: int, column: int, field: str | None
    ) -> None:
        head = self._source[at : min(self._stop, at + HEAD_BYTES)]
        place = (self.offset + at, self._stop - at)
        self._drop(Drop(*place, reason, head, why, None, line, column, field))

    def _more_lines(self) -> Iterator[str]:
        """Add lines to the record that is being parsed, up to the limit or the input's end."""
        while self._stop < self._end or not self._final:
            stop = self._line_end(self._stop)
            if (stop or self._end) - self._start > self.MAX_LINE:
                return
            if not stop:
                raise _Unfinished
            start, self._stop = self._stop, stop
            self._taken += 1
            yield self._text_of(start, stop)

    def _give_back_lines(self) -> None:
        self._stop, self._taken = self._line_end(self._start), 1
