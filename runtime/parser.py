"""What every streaming parser shares: buffering, punctuation, metrics and checkpoints.

Results never depend on where chunks are cut, and time is linear for any chunking.
Always: bytes received = processed + dropped + buffered.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Generic, Literal, TypeVar

from .checkpoints import dump_checkpoint, load_checkpoint, restored_like
from .drops import Drop
from .metrics import Metrics

Chunk = bytes | bytearray | memoryview
Item = TypeVar("Item")
_Self = TypeVar("_Self", bound="StreamParser[Any]")


class StreamParser(Generic[Item]):
    """Takes chunks of bytes and gives records. It never raises on data: it reports drops."""

    STRUCTURES: ClassVar[tuple[str, ...]] = ()
    INPUTS: ClassVar[dict[str, Any]] = {}  # the input attributes, with their defaults
    FINGERPRINT: ClassVar[str] = ""  # of the definition's meaning
    CHUNK_SIZE: ClassVar[int] = 1 << 15  # what `read` feeds at a time
    FULL_CHUNKS: ClassVar[bool] = False  # whether `read` waits until it has that much
    _PADDING: ClassVar[bytes] = b""  # follows the data that `_consume` gets

    def __init__(
        self,
        *,
        on_drop: Callable[[Drop], object] | None = None,
        on_metrics: Callable[[Metrics], object] | None = None,
        metrics_mode: Literal["punctuation", "tuples", "bytes"] = "punctuation",
        metrics_threshold: int | None = None,
    ) -> None:
        if metrics_mode not in ("punctuation", "tuples", "bytes"):
            raise ValueError("metrics_mode is 'punctuation', 'tuples' or 'bytes'")
        if metrics_mode == "punctuation" and metrics_threshold is not None:
            raise ValueError("metrics_threshold needs metrics_mode 'tuples' or 'bytes'")
        if metrics_mode != "punctuation" and (metrics_threshold or 0) < 1:
            raise ValueError(
                f"metrics_mode {metrics_mode!r} needs a metrics_threshold >= 1"
            )
        self._on_drop = on_drop
        self._on_metrics = on_metrics
        self._mode = metrics_mode
        self._threshold = metrics_threshold or 0
        self._inputs = dict(self.INPUTS)
        self._buffer = bytearray()
        self._wanted = 0  # `_consume` can do nothing until this much is buffered
        self._origin = 0  # the offset of the buffer in the current input
        self._number = 0  # records sent from the current input
        self._chunks = self._sent = self._received = self._dropped = self._drops = 0
        self._counts = [0] * len(self.STRUCTURES)
        self._sizes = [0] * len(self.STRUCTURES)
        self._notes: dict[str, int] = {}
        self._escaped: dict[str, int] = {}
        self._reported = [0] * (4 + 2 * len(self.STRUCTURES))
        self._latest_punctuation = 0
        self._ended_at = -1  # the chunk count at the latest reset
        self._pending_drops: list[Drop] = []

    def feed(self, chunk: Chunk, **inputs: Any) -> list[Item]:
        """The records that this chunk completes. Keywords set the input attributes."""
        if inputs:
            self._set_inputs(inputs)
        size = chunk.nbytes if isinstance(chunk, memoryview) else len(chunk)
        if len(self._buffer) + size < self._wanted:
            self._buffer += chunk
            records = []
        else:
            records = self._advance(chunk, False)
        self._chunks += 1
        self._received += size
        if self._pending_drops:
            self._deliver_drops()
        if self._threshold:
            if self._mode == "tuples":
                interval = self._chunks - self._reported[0]
            else:
                interval = self._received - self._reported[2]
            if interval >= self._threshold:
                self._report_metrics()
        return records

    def punctuate(self) -> list[Item]:
        """A window punctuation. It resets in the default metrics mode, and after damage."""
        self._latest_punctuation = int(time.time())
        if self._mode == "punctuation" or self._is_failing():
            return self._end_window(self._mode == "punctuation")
        return []

    def finish(self) -> list[Item]:
        """The end of the input. It always resets; offsets and record numbers start again."""
        self._latest_punctuation = int(time.time())
        records = []
        if self._ended_at != self._chunks:
            records = self._end_window(self._mode == "punctuation")
        self._start_input()
        return records

    def stream(self, chunks: Iterable[Chunk], **inputs: Any) -> Iterator[list[Item]]:
        """Feed a whole input and finish it."""
        self._set_inputs(inputs)
        for chunk in chunks:
            yield self.feed(chunk)
        yield self.finish()

    @property
    def offset(self) -> int:
        """Of the first byte that is still to be parsed. Set it to start inside a file."""
        return self._origin

    @offset.setter
    def offset(self, offset: int) -> None:
        self._origin = offset

    @property
    def suspects(self) -> range:
        """Those that a drop would name now. No later one reaches back more than one further."""
        return self._suspects(0)

    @property
    def metrics(self) -> Metrics:
        totals = self._totals()
        interval = [now - then for now, then in zip(totals, self._reported)]
        names, middle = self.STRUCTURES, 4 + len(self.STRUCTURES)
        values: list[Any] = [*totals[:4], *interval[:4], self._latest_punctuation]
        values += [self._received - self._dropped - len(self._buffer)]
        values += [len(self._buffer), self._drops]
        for counters in (interval, totals):
            values += [
                dict(zip(names, counters[4:])),
                dict(zip(names, counters[middle:])),
            ]
        values += map(
            dict, (self._variables(), self._inputs, self._notes, self._escaped)
        )
        return Metrics(*values)

    def checkpoint(self) -> bytes:
        """The whole state but the callbacks, for `restore`."""
        state = {name: getattr(self, f"_{name}") for name in _SAVED_STATE}
        state["buffer"] = self._buffer
        state["inputs"] = list(self._inputs.values())
        state["notes"] = list(self._notes.items())
        state["escaped"] = list(self._escaped.items())
        return dump_checkpoint(self.FINGERPRINT, {**state, "format": self._save()})

    @classmethod
    def restore(cls: type[_Self], checkpoint: bytes, **options: Any) -> _Self:  # noqa: PYI019
        """A parser that goes on from a checkpoint. Give it its callbacks again."""
        parser = cls(**options)
        try:
            state = load_checkpoint(cls.FINGERPRINT, checkpoint)
            for name in _SAVED_STATE:
                if name not in ("mode", "threshold") or "metrics_mode" not in options:
                    like = getattr(parser, f"_{name}")
                    setattr(parser, f"_{name}", restored_like(like, state[name]))
            parser._buffer += restored_like(b"", state["buffer"])
            parser._inputs = dict(zip(cls.INPUTS, state["inputs"], strict=True))
            parser._notes, parser._escaped = (
                dict(restored_like(["", 0], pair) for pair in state[name])
                for name in ("notes", "escaped")
            )
            parser._load(state["format"])
            parser._variables()  # a time may be out of range
        except (LookupError, TypeError, OverflowError, RecursionError) as error:
            raise ValueError("the checkpoint is damaged") from error
        return parser

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        """Parse `data[:end]` into `out` and return the bytes used: all of them if `final`.

        May set `_wanted`, counted from the first byte that is left.
        """
        raise NotImplementedError

    def _reset(self) -> None:
        """Return to the state that a window starts in."""

    def _start_input(self) -> None:
        self._origin = self._number = 0

    def _is_failing(self) -> bool:
        return False

    def _suspects(self, fresh: int) -> range:
        """`fresh` records have come of the present chunk."""
        return range(self._number + 1, self._number + 1)

    def _variables(self) -> dict[str, Any]:
        return {}

    def _save(self) -> Any:
        """The format's own part of a checkpoint."""

    def _load(self, state: Any) -> None:
        """The inverse of `_save`."""

    def _count_records(self, out: list[Item]) -> int:
        return len(out)

    def _byte_counts(self) -> list[int]:
        return self._sizes

    def _drop(self, drop: Drop, *, counted: bool = False) -> None:
        """Report a drop. `counted` says that its bytes are in `_dropped` already."""
        self._drops += 1
        if not counted:
            self._dropped += drop.length
        if self._on_drop is not None:
            self._pending_drops.append(drop)

    def _deliver_drops(self) -> None:
        # After the chunk, so that a callback finds the parser in a consistent state.
        drops, self._pending_drops = self._pending_drops, []
        for drop in drops:
            if self._on_drop is not None:
                self._on_drop(drop)

    def _set_inputs(self, inputs: dict[str, Any]) -> None:
        for name in inputs.keys() - self._inputs.keys():
            raise TypeError(f"{name!r} is no input attribute: declare it with --input")
        self._inputs.update(inputs)

    def _joined(self, chunk: Chunk) -> bytes:
        """The buffer, the chunk and the padding."""
        if self._buffer or self._PADDING or type(chunk) is not bytes:
            return b"".join((self._buffer, chunk, self._PADDING))
        return chunk

    def _advance(self, chunk: Chunk, final: bool) -> list[Item]:
        chunk = self._joined(chunk)
        end = len(chunk) - len(self._PADDING)
        out: list[Item] = []
        self._wanted = 0
        used = self._consume(chunk, end, final, out)
        if used < end or self._buffer:
            self._buffer[:] = chunk[used:end]
        self._origin += used
        count = self._count_records(out)
        self._sent += count
        self._number += count
        return out

    def _end_window(self, report: bool) -> list[Item]:
        records = self._advance(b"", True)
        self._deliver_drops()
        if report:
            self._report_metrics()
        self._reset()
        self._wanted = 0
        self._ended_at = self._chunks
        return records

    def _totals(self) -> list[int]:
        overall = [self._chunks, self._sent, self._received, self._dropped]
        return [*overall, *self._counts, *self._byte_counts()]

    def _report_metrics(self) -> None:
        metrics = self._on_metrics and self.metrics
        self._reported = self._totals()
        if self._on_metrics and metrics:
            self._on_metrics(metrics)


_SAVED_STATE = (
    *("mode", "threshold", "origin", "number", "chunks", "sent", "received", "dropped"),
    *("drops", "counts", "sizes", "reported", "latest_punctuation", "ended_at"),
)
