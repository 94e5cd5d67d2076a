"""What `inspect` looks at and what it finds there, for every kind of definition."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import IO, Any, Literal, Protocol, TypeVar

from ...generator.frozen import frozen
from ...runtime.drops import Drop
from ...runtime.parser import StreamParser

BLOCK = 1 << 15
SHORT_STEP = 1 << 11
LONGEST_DROP = 1 << 17  # how far one is followed past the place in view
_CACHED_BLOCKS = 256

Parser = StreamParser[Any]


class Data:
    """A file that is read at any offset. The cache spares an archive most backward seeks."""

    def __init__(self, file: IO[bytes], size: int | None) -> None:
        self._file = file
        self._blocks: OrderedDict[int, bytes] = OrderedDict()
        self.size = size  # of an archive, known once its end is met
        self.problem = ""  # why an archive ends early

    def read(self, offset: int, size: int) -> bytes:
        pieces = []
        while size > 0 and (piece := self.piece(offset)[:size]):
            pieces.append(piece)
            offset, size = offset + len(piece), size - len(piece)
        return b"".join(pieces)

    def piece(self, offset: int) -> bytes:
        """Up to the end of a block; empty at the end of the file."""
        if self.size is not None and offset >= self.size:
            return b""
        number, skipped = divmod(offset, BLOCK)
        if number not in self._blocks:
            self._blocks[number] = self._load(number * BLOCK)
            if len(self._blocks) > _CACHED_BLOCKS:
                self._blocks.popitem(last=False)
        return self._blocks[number][skipped:]

    def _load(self, offset: int) -> bytes:
        block = b""
        try:
            offset = self._file.seek(offset)
            while piece := self._file.read1(BLOCK - len(block)):  # type: ignore[attr-defined]
                block += piece
        except OSError as error:
            self.problem = str(error)
        if len(block) < BLOCK:
            self.size = offset + len(block)
        return block


@frozen
class Part:
    """A field. One of a text or serializer record has no place of its own."""

    name: str
    value: str
    type: str = ""
    start: int = 0
    end: int = 0
    bad: bool = False
    heads: bool = False  # a switch or overlay, whose case or views follow
    first_bit: int = 0
    bits: str = ""  # of a bit field: its bytes in binary, with dots for the other bits
    sources: tuple[tuple[int, int], ...] = ()  # the spans that it is computed from


@frozen
class Reason:
    structure: str
    why: str
    where: str


@dataclass
class Entry:
    """A stretch of the data."""

    kind: Literal["record", "padding", "drop"]
    name: str  # of a drop: its reason
    start: int
    end: int
    remark: str = ""
    open: bool = False  # it goes on past `end`
    parts: list[Part] = field(default_factory=list)
    text: str | None = None  # shown in place of the bytes
    column: int | None = None  # of a mismatch in `text`
    reasons: list[Reason] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    resumes: bool = False  # a container, after its records
    within: list[tuple[str, int]] = field(default_factory=list)  # containers and starts

    @property
    def legend(self) -> tuple[str, str]:
        """What it counts as on the map."""
        return self.kind, self.name if self.kind == "record" else ""


@frozen
class View:
    """Which entries to show."""

    offset: int
    count: int
    before: int = 0  # how many of those that end by `offset`
    whole: bool = False  # follow drops and padding however long they are


class Span(Protocol):
    start: int
    end: int


_Span = TypeVar("_Span", bound=Span)


def reaches(start: int, end: int, offset: int) -> bool:
    return end > offset or start >= offset


def select(spans: Iterable[_Span], view: View) -> list[_Span]:
    earlier: deque[_Span] = deque(maxlen=view.before)
    spans = iter(spans)
    for span in spans:
        if reaches(span.start, span.end, view.offset):
            return [*earlier, span, *islice(spans, view.count - 1)]
        earlier.append(span)
    return []


def position(parser: Parser) -> int:
    """The offset of the next byte to feed."""
    return parser.offset + parser.metrics.n_bytes_buffered


def beginning(kind: type[Parser], offset: int = 0, path: str = "") -> bytes:
    """The checkpoint of a parser that takes `offset` for the start of a record."""
    parser = kind()
    parser.offset = offset
    if hasattr(parser, "take_file_time"):  # for dates without a year
        parser.take_file_time(path)
    return parser.checkpoint()


def approach(
    kind: type[Parser],
    start: bytes,
    data: Data,
    offset: int,
    to_drop: bool = False,
    step: int = BLOCK,
) -> tuple[bytes, int | None]:
    """Parse at full speed up to `offset`, or to the first drop from there.

    Gives a checkpoint from before the record that precedes it, and its offset if it exists.
    """
    drops: list[Drop] = []
    parser = kind.restore(start, on_drop=drops.append)
    mark = latest = start
    reported, at, metrics = 0, position(parser), parser.metrics
    while to_drop or at + step <= offset:
        if metrics.n_bytes_buffered <= BLOCK:
            latest = parser.checkpoint()
        if piece := data.piece(at)[:step]:
            parser.feed(piece)
        else:
            parser.finish()
        at, before, metrics = at + len(piece), metrics, parser.metrics
        if to_drop:
            for drop in drops:
                if reaches(drop.offset, drop.offset + drop.length, offset):
                    return mark, drop.offset
            reported += sum(drop.length for drop in drops)
            if metrics.n_bytes_dropped_total > reported and parser.offset > offset:
                return mark, parser.offset - 1  # inside one that has not ended
        if not piece:
            return mark, None if to_drop else offset
        drops.clear()
        if metrics.record_counts_total != before.record_counts_total:
            mark = latest
    return mark, offset


def feeding(parser: Parser, data: Data) -> Iterator[None]:
    """Pauses often, so that a trace goes little further than it is read."""
    while piece := data.piece(position(parser))[:SHORT_STEP]:
        parser.feed(piece)
        yield
    parser.finish()
