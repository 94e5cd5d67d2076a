"""From bytes to blocks of whole lines: encodings, line ends and the limit on a line's size."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence
from itertools import accumulate
from operator import add
from typing import Any, ClassVar

from ..checkpoints import restored_like
from ..drops import HEAD_BYTES, Drop
from ..parser import Chunk, Item, StreamParser

NUL_NOTE = "NUL bytes that were passed over"
FIRST_BLOCK = 1 << 12
MANY_LINES = 1 << 15  # to hold as Python objects at one time
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|(?:[ -~]\0){4}|(?:\0[ -~]){4}")
_WIDER_TEXT = re.compile(rb"(?:[ -~]\0\0\0){3}|(?:\0\0\0[ -~]){3}")
_WIDE_CODECS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_NUL_RUN = re.compile(b"\0*")


class LineBlock:
    """Whole lines. In `data` they are UTF-8, and each ends in a bare LF."""

    def __init__(self, data: bytes, start: int, stop: int) -> None:
        self.data = data
        self.start = start  # in the parser's buffer
        self.stop = stop
        self.count = 0
        self.starts: Sequence[int] = ()  # of each line and of the next, once needed


class LineFramer(StreamParser[Item]):
    ENCODING: ClassVar[str] = "utf-8"
    MAX_LINE: ClassVar[int] = 16 << 20  # bytes, with the line end
    BLOCK_SIZE: ClassVar[int] = 3 << 14
    FRAMED: ClassVar[bool] = True  # else all up to a punctuation is one "line"
    BINARY: ClassVar[bool] = False
    NUL: ClassVar[str] = ""  # what a NUL in the input stands for

    _line = 0  # lines used of the current input
    _reach: int  # the size of the next block
    _patience = 0  # the buffer size at which to look at an open record again
    _paused = False
    _source, _end, _final = b"", 0, False  # what `_consume` was given

    def feed(self, chunk: Chunk, **inputs: Any) -> list[Item]:
        """The records that this chunk completes. Keywords set the input attributes."""
        self._wanted = self._patience
        # Do not scan a long line for each of its pieces.
        if len(self._buffer) > max(len(chunk), 4):
            chunk, newline = bytes(chunk), self._newline
            seam = self._buffer[len(self._buffer) + 1 - len(newline) :] + chunk[:3]
            if not (self.FRAMED and (newline in chunk or newline in seam)):
                held = len(self._buffer)
                self._wanted = (held // (self.MAX_LINE + 1) + 1) * (self.MAX_LINE + 1)
        return super().feed(chunk, **inputs)

    def _read_block(self, block: LineBlock, out: list[Any]) -> None:
        """Sets the block's `count`, and its `stop` if it uses fewer lines than it has."""
        raise NotImplementedError

    def _reset(self) -> None:
        self._fresh = True  # nothing of this window is used yet
        self._refusal = ""  # why no line of this window can be read
        self._overlong: list[Any] = []  # offset, length and head of such a line so far
        self._use_codec(self.ENCODING)

    def _use_codec(self, codec: str) -> None:
        self._codec = codec
        self._newline = b"\n" if codec == "utf-8" else "\n".encode(codec)

    def finish(self) -> list[Item]:
        records = super().finish()
        self._line = 0
        return records

    def _save(self) -> Any:
        return [self._line, self._fresh, self._refusal, self._overlong, self._codec]

    def _load(self, state: Any) -> None:
        model = [0, True, "", [0, 0, b""] if state[3] else [], ""]
        state = restored_like(model, state)
        self._line, self._fresh, self._refusal, self._overlong, codec = state
        if codec != self.ENCODING and codec not in self._codecs_by_mark():
            raise ValueError("the checkpoint is damaged")
        self._use_codec(codec)

    def _note(self, name: str, count: int = 1) -> None:
        self._notes[name] = self._notes.get(name, 0) + count

    def _advance(self, chunk: Chunk, final: bool) -> list[Item]:
        if final and self._sent and not (self._buffer or self._overlong):
            return []  # as most inputs end; one without records may still owe its columns
        out = super()._advance(chunk, final)
        while self._paused:  # so that the drops of one chunk do not pile up
            size = memoryview(chunk).nbytes
            self._received += size  # as callbacks see it after `feed`
            try:
                self._deliver_drops()
            finally:
                self._received -= size
            out += super()._advance(b"", final)
        return out

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        self._source, self._end, self._final = data, end, final
        self._patience, self._paused = 0, False
        at = self._open() if self._fresh else 0
        while not self._fresh and (at < end or (final and self._overlong)):
            # A pause copies the rest of the chunk, so the longer that is, the fewer.
            if len(self._pending_drops) > max(MANY_LINES, (end - at) >> 6):
                self._paused = True
                break
            if not (self._overlong or data[at]) and (nuls := self._nuls_at(at)):
                self._note(NUL_NOTE, nuls)
                at += nuls
                continue
            stop = self._block_end(at, min(self._reach, self.MAX_LINE))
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

    def _nuls_at(self, at: int) -> int:
        """How many stand in front of a line, as a crash or a truncated log leaves them."""
        if self.NUL or len(self._newline) > 1 or self._refusal:
            return 0
        found = _NUL_RUN.match(self._source, at)
        return found.end() - at if found else 0

    def _codecs_by_mark(self) -> list[str]:
        """Those that a BOM can choose."""
        is_default = self.ENCODING == "utf-8" and not self.BINARY
        return [it for it in _WIDE_CODECS if is_default or it[:6] == self.ENCODING]

    def _open(self) -> int:
        """Look at the start of the input once its first line is here. Returns a BOM's length."""
        data, codec = self._source, self._codec
        may_be_wide = not data or data[0] in b"\0\xfe\xff"
        if may_be_wide and len(data) < 4 and not self._final:
            return 0
        for wide in self._codecs_by_mark() if may_be_wide else ():
            if data.startswith("\ufeff".encode(wide)):
                self._use_codec(wide)
                break
        if self._codec in ("utf-16", "utf-32") and data:
            self._use_codec(f"{codec}-{'le' if data[0] else 'be'}")
        first = self._line_end(0)
        self._fresh = not first and len(data) <= self.MAX_LINE
        if self._fresh or self.BINARY:
            return 0
        if len(self._newline) == 1 and (may_be_wide or 0 in data[:2]):
            for name, look in (("utf-16", _WIDE_TEXT), ("utf-32", _WIDER_TEXT)):
                if look.match(data, 0, first or len(data)):
                    advice = f"use --encoding {name}"
                    self._refusal = f"the input is {name.upper()}: {advice}"
        is_one_line = self._final and self.FRAMED and first <= self.MAX_LINE
        if is_one_line and self._newline == b"\n" and 13 in data and 10 not in data:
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
        offset, length, head = self._overlong or (self.offset + at, 0, b"")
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
        if self._newline == b"\r":
            raw = raw.removesuffix(b"\r").replace(b"\r", b"\n") + b"\n"
        raw = raw if raw.endswith(b"\n") else raw + b"\n"
        return raw.replace(b"\r\n", b"\n") if 13 in raw else raw

    def _line_break(self) -> str:
        return "\r" if self._newline == b"\r" else "\n"

    def _line_starts(self, block: LineBlock) -> Sequence[int]:
        if len(self._newline) > 1 or not self.FRAMED:
            starts = [block.start]
            while starts[-1] < block.stop:
                starts.append(self._line_end(starts[-1]))
            return starts
        lines = self._source[block.start : block.stop].split(self._newline)
        sizes = accumulate(map(len, lines), initial=block.start)
        return [*map(add, sizes, range(block.count)), block.stop]
