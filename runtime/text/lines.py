"""What every text parser shares: lines, encodings, limits and drops.

Input is read in blocks of whole lines. `_guess` converts a block column by column, and names
the lines that it is not sure of. Those go to `_parse_line`, which alone defines the results.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import add
from typing import Any, AnyStr, ClassVar

from ..checkpoints import restored_like
from ..drops import HEAD_BYTES, Drop
from ..parser import Chunk, Item, StreamParser

UNDECODED_NOTE = (
    "lines with bytes that do not decode (another encoding? see --encoding)"
)
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|(?:[ -~]\0){4}|(?:\0[ -~]){4}")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_SMALL_BLOCK = 1 << 12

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

    def message(self, line: str) -> str:
        found = line[self.at : self.at + 41] if self.found is None else self.found
        shown = repr(found[:40]) + "..." * (len(found) > 40) if found else "nothing"
        place = f"`{self.field}`: " if self.field else ""
        return f"{place}expected {self.expected}, found {shown}"


class _Unfinished(Exception):
    """A record goes on in lines that have not come yet."""


def lines_with(text: AnyStr, needle: AnyStr, newline: AnyStr) -> Iterator[int]:
    """The index of each line in which an occurrence of `needle` ends."""
    at = text.find(needle) if needle[-1:] in text else -1
    index = counted = 0
    while at >= 0:
        at += len(needle) - 1
        index += text.count(newline, counted, at)
        yield index
        counted = at
        at = text.find(needle, max(text.find(newline, at), at + 1))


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


class LineBlock:
    """Whole lines. In `data` they are UTF-8, and each ends in a bare LF."""

    def __init__(self, data: bytes, start: int, stop: int) -> None:
        self.data = data
        self.start = start  # in the parser's buffer
        self.stop = stop
        self.count = 0
        self.starts: Sequence[int] = ()  # of each line and of the next, once needed


class LineParser(StreamParser[Item]):
    ENCODING: ClassVar[str] = "utf-8"
    MAX_LINE: ClassVar[int] = 16 << 20  # bytes, with the line end
    BLOCK_SIZE: ClassVar[int] = 3 << 14
    KEEPS_UNDECODED: ClassVar[bool] = True
    FRAMED: ClassVar[bool] = True  # else all up to a punctuation is one "line"
    BINARY: ClassVar[bool] = False
    LAYOUT: ClassVar[Any] = None  # what `_guess` goes by, unless a header says

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._line = 0  # lines used of the current input
        self._reach = self.BLOCK_SIZE
        self._table = 0  # of the latest record of `_parse_line`
        self._patience = 0  # the buffer size at which to look at an open record again
        self._source = b""
        self._end = self._stop = self._taken = 0
        self._final = False
        self._reset()

    def feed(self, chunk: Chunk, **inputs: Any) -> list[Item]:
        """The records that this chunk completes. Keywords set the input attributes."""
        self._wanted = self._patience
        if len(self._buffer) > len(
            chunk
        ):  # do not scan a long line for each of its pieces
            chunk, newline = bytes(chunk), self._newline
            seam = (
                self._buffer[max(len(self._buffer) + 1 - len(newline), 0) :] + chunk[:3]
            )
            ended = self.FRAMED and (newline in chunk or newline in seam)
            if not ended and self._codec not in ("utf-16", "utf-32"):
                self._wanted = self.MAX_LINE + 1
        return super().feed(chunk, **inputs)

    def _parse_line(self, line: str) -> Any:
        """The record of a line that is not empty, or None if it holds none. Raises Mismatch."""
        raise NotImplementedError

    def _guess(self, text: str, count: int, doubts: set[int]) -> list[Any] | None:
        """An entry for each line: its record, or anything if its index is put in `doubts`."""
        return self._layout.guess(text, count, doubts, self._inputs)  # type: ignore[no-any-return]

    def _reset(self) -> None:
        self._layout: Any = self.LAYOUT
        self._fresh = True  # nothing of this window is used yet
        self._refusal = ""  # why no line of this window can be read
        self._overlong: list[Any] = []  # offset, length and head of such a line so far
        self._use_codec(self.ENCODING)

    def _use_codec(self, codec: str) -> None:
        self._codec = codec
        self._newline = b"\n" if codec == "utf-8" else "\n".encode(codec)

    def _start_input(self) -> None:
        super()._start_input()
        self._line = 0

    def _save(self) -> Any:
        return [self._line, self._fresh, self._refusal, self._overlong, self._codec]

    def _load(self, state: Any) -> None:
        model = [0, True, "", [0, 0, b""] if state[3] else [], ""]
        state = restored_like(model, state)
        self._line, self._fresh, self._refusal, self._overlong, codec = state
        if codec not in (self.ENCODING, f"{self.ENCODING}-le", f"{self.ENCODING}-be"):
            raise ValueError("the checkpoint is damaged")
        self._use_codec(codec)

    def _note(self, name: str) -> None:
        self._notes[name] = self._notes.get(name, 0) + 1

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        self._source, self._end, self._final, self._patience = data, end, final, 0
        at = self._open() if self._fresh else 0
        while not self._fresh and (at < end or (final and self._overlong)):
            size = self._reach if self._layout else _SMALL_BLOCK
            stop = self._block_end(at, min(size, self.MAX_LINE))
            if self._overlong or (stop or end) - at > self.MAX_LINE:
                at = self._discard(at)
                if self._overlong:
                    break
            elif stop:
                block = LineBlock(self._as_utf8(data[at:stop]), at, stop)
                self._read_block(block, out)
                self._line += block.count
                at = block.stop
                if self._patience:
                    break
            else:
                break
        self._source = b""
        return at

    def _open(self) -> int:
        """Look at the start of the input once its first line is here. Returns a BOM's length."""
        data, codec = self._source, self._codec
        if codec in ("utf-16", "utf-32") and (len(data) >= 4 or self._final):
            big = data.startswith("\ufeff".encode(f"{codec}-be")) or data[:1] == b"\0"
            self._use_codec(f"{codec}-{'be' if big else 'le'}")
        first = self._line_end(0)
        self._fresh = not first and len(data) <= self.MAX_LINE
        if self._fresh or self.BINARY:
            return 0
        if codec == "utf-8" and _WIDE_TEXT.match(data, 0, first or len(data)):
            self._refusal = "the input is UTF-16, not UTF-8: use --encoding utf-16"
        is_one_line = self.FRAMED and self._final and first <= self.MAX_LINE
        if (
            is_one_line
            and self._newline == b"\n"
            and b"\r" in data
            and b"\n" not in data
        ):
            self._newline = b"\r"  # old Macs; an input with any LF is split there only
        bom = "\ufeff".encode(self._codec, "ignore")
        if bom != codecs.BOM_UTF8 and data.startswith(codecs.BOM_UTF8):
            self._refusal = f"the input is UTF-8, not {codec}: use --encoding utf-8"
        return len(bom) if data.startswith(bom) else 0

    def _line_end(self, at: int) -> int:
        """The offset after the line that starts at `at`, or 0 if its end has not come."""
        newline = self._newline
        found = self._source.find(newline, at) if self.FRAMED else -1
        while found >= 0 and (found - at) % len(newline):
            found = self._source.find(newline, found + 1)
        if found >= 0:
            return found + len(newline)
        return self._end if self._final else 0

    def _block_end(self, at: int, size: int) -> int:
        newline = self._newline
        found = self._source.rfind(newline, at, at + size) if self.FRAMED else -1
        while found >= 0 and (found - at) % len(newline):
            found = self._source.rfind(newline, at, found + len(newline) - 1)
        return found + len(newline) if found >= 0 else self._line_end(at)

    def _discard(self, at: int) -> int:
        """Pass over what is here of a line past the limit."""
        ended = self._line_end(at)
        stop = ended or self._end - (self._end - at) % len(self._newline)
        offset, length, head = self._overlong or (self._origin + at, 0, b"")
        head += self._source[at : min(stop, at + HEAD_BYTES - len(head))]
        length += stop - at
        self._dropped += stop - at
        self._overlong = [offset, length, head]
        if ended or self._final:
            self._overlong = []
            self._line += 1
            what = "line" if self.FRAMED else "input"
            message = f"the {what} is longer than {self.MAX_LINE} bytes (maxLineBytes)"
            drop = Drop(offset, length, "too-long", head, message, None, self._line, 1)
            self._drop(drop, counted=True)
        return stop

    def _decode(self, raw: bytes) -> str:
        if len(self._newline) == 1:
            try:
                return raw.decode(self._codec, "surrogateescape")
            except UnicodeDecodeError:  # it has no escapes for bytes below 128
                pass
        return raw.decode(self._codec, "backslashreplace")

    def _as_utf8(self, raw: bytes) -> bytes:
        if self._codec != "utf-8":
            # What does not decode stays invalid, even where UTF-8 would take those bytes.
            raw = self._decode(raw).encode("utf-8", "surrogatepass")
        if not raw.endswith(b"\r" if self._newline == b"\r" else b"\n"):
            raw += b"\r" if self._newline == b"\r" else b"\n"
        if b"\r" in raw:
            raw = raw.replace(b"\r" if self._newline == b"\r" else b"\r\n", b"\n")
        return raw

    def _read_block(self, block: LineBlock, out: list[Any]) -> None:
        # Quicker than `count`, which looks at every byte.
        others = len(block.data.replace(b"\n", b""))
        block.count = count = len(block.data) - others if self.FRAMED else 1
        doubts: set[int] = set()
        guessed = None
        if self._layout and not self._refusal:
            guessed = self._guess(decode_lines(block.data, doubts), count, doubts)
        done = 0
        for index, after, records in self._settle(
            block, range(count) if guessed is None else sorted(doubts)
        ):
            if guessed:
                out += guessed[done:index]
            out += records
            done = after
        if guessed:
            out += guessed[done : block.count]

    def _line_starts(self, block: LineBlock) -> Sequence[int]:
        if len(self._newline) > 1 or not self.FRAMED:
            starts = [block.start]
            while starts[-1] < block.stop:
                starts.append(self._line_end(starts[-1]))
            return starts
        lines = self._source[block.start : block.stop].split(self._newline)
        sizes = accumulate(map(len, lines), initial=block.start)
        return [*map(add, sizes, range(block.count)), block.stop]

    def _settle(self, block: LineBlock, doubts: Iterable[int]) -> list[Settled]:
        """Parse the doubtful lines and count the others. A header or an open record ends the block."""
        layout, settled = self._layout, []
        after = lines = size = 0
        self._reach = min(self._reach * 4, self.BLOCK_SIZE) if layout else self._reach
        for index in doubts:
            if index < after:
                continue
            block.starts = starts = block.starts or self._line_starts(block)
            start = starts[index]
            self._stop, self._taken = starts[index + 1], 1
            try:
                records = self._read_line(start, self._line + index + 1)
            except _Unfinished:
                held = self._end - start
                self._patience = 2 * held if held > 1 << 16 else 1
                block.count, block.stop = index, start
                break
            after = index + self._taken
            lines += self._taken
            size += self._stop - start
            settled.append((index, after, records))
            if self._layout is not layout or after > block.count:
                if (
                    layout and self._layout is not layout
                ):  # guess less in vain next time
                    self._reach = self._stop - block.start + _SMALL_BLOCK
                block.count, block.stop = after, self._stop
                break
        self._counts[0] += block.count - lines
        self._sizes[0] += block.stop - block.start - size
        return settled

    def _text_of(self, start: int, stop: int) -> tuple[str, str]:
        """A line, and its line end."""
        text = self._decode(self._source[start:stop])
        if not self.FRAMED:
            return text, ""
        line = text.removesuffix("\n").removesuffix("\r")
        return line, text[len(line) :]

    def _read_line(self, start: int, number: int) -> list[Any]:
        line, self._ending = self._text_of(start, self._stop)
        self._start = start
        if self._refusal:
            self._drop_lines(start, "encoding", self._refusal, number, 1, None)
            return []
        try:
            record = self._parse_line(line) if line else None
            if record is None:
                return []
            if not line.isascii() or self._taken > 1:
                self._check_decoded(self._text_of(start, self._stop)[0])
        except Mismatch as error:
            if line.strip(" \t\r"):
                text = self._text_of(start, self._stop)[0] if self._taken > 1 else line
                self._drop_mismatch(error, text, number)
            return []
        self._counts[self._table] += 1
        self._sizes[self._table] += self._stop - start
        return [record]

    def _check_decoded(self, text: str) -> None:
        if found := _UNDECODED_BYTE.search(text):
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
        self._drop_lines(
            self._start, error.reason, message, number, column, error.field
        )

    def _drop_lines(
        self, at: int, reason: str, why: str, line: int, column: int, field: str | None
    ) -> None:
        head = self._source[at : min(self._stop, at + HEAD_BYTES)]
        place = (self._origin + at, self._stop - at)
        self._drop(Drop(*place, reason, head, why, None, line, column, field))

    def _more_lines(self) -> Iterator[tuple[str, str]]:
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
