"""What every streaming parser shares: buffering, punctuation, metrics and checkpoints.

Results never depend on where chunks are cut, and time is linear for any chunking.
Always: bytes received = processed + dropped + buffered.
"""

from __future__ import annotations

import struct
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Generic, Literal, TypeVar

from .checkpoints import dump_checkpoint, load_checkpoint, restored_like
from .drops import Drop
from .metrics import Metrics

Chunk = bytes | bytearray | memoryview
Item = TypeVar("Item")
_Self = TypeVar("_Self", bound="StreamParser[Any]")
_SAVED_STATE = (
    *("mode", "threshold", "number", "chunks", "sent", "received", "dropped", "drops"),
    *("counts", "sizes", "reported", "latest_punctuation", "ended_at"),
)


class StreamParser(Generic[Item]):
    """Takes chunks of bytes and gives records. It never raises on data: it reports drops."""

    STRUCTURES: ClassVar[tuple[str, ...]] = ()
    INPUTS: ClassVar[dict[str, Any]] = {}  # the input attributes, with their defaults
    FINGERPRINT: ClassVar[str] = ""  # of the definition's meaning
    CHUNK_SIZE: ClassVar[int] = 1 << 15  # what `read` feeds at a time
    _PADDING: ClassVar[bytes] = b""  # follows the data that `_consume` gets
    _lost: Drop | None = None  # grows until parsing resumes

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
            raise ValueError(f"mode {metrics_mode!r} needs a metrics_threshold >= 1")
        self._on_drop, self._on_metrics = on_drop, on_metrics
        self._mode, self._threshold = metrics_mode, metrics_threshold or 0
        self._inputs = dict(self.INPUTS)
        self._buffer = bytearray()
        self._wanted = 0  # the bytes that `_consume` asks for before its next call
        self.offset = 0  # of the buffer in the input. Set it to start inside a file.
        self._number = 0  # records sent from the current input
        self._chunks = self._sent = self._received = self._dropped = self._drops = 0
        self._counts = [0] * len(self.STRUCTURES)
        self._sizes = self._counts.copy()
        self._notes: dict[str, int] = {}
        self._escaped: dict[str, int] = {}
        self._reported = [0] * (4 + 2 * len(self.STRUCTURES))
        self._latest_punctuation = 0
        self._ended_at = -1  # the chunk count at the latest reset
        self._pending_drops: list[Drop] = []
        self._reset()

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
            at = 2 if self._mode == "bytes" else 0  # its place in `_totals`
            total = self._received if at else self._chunks
            if total - self._reported[at] >= self._threshold:
                self._report_metrics()
        return records

    def punctuate(self) -> list[Item]:
        """A window punctuation. It resets in the default metrics mode, and after damage."""
        self._latest_punctuation = int(time.time())
        if self._mode == "punctuation" or self._lost is not None:
            return self._end_window()
        return []

    def finish(self) -> list[Item]:
        """The end of the input. It always resets; offsets and record numbers start again."""
        self._latest_punctuation = int(time.time())
        records = [] if self._ended_at == self._chunks else self._end_window()
        self.offset = self._number = 0
        return records

    def stream(self, chunks: Iterable[Chunk], **inputs: Any) -> Iterator[list[Item]]:
        """Feed a whole input and finish it."""
        if inputs:
            self._set_inputs(inputs)
        for chunk in chunks:
            yield self.feed(chunk)
        yield self.finish()

    @property
    def suspects(self) -> range:
        """Those that a drop would name now. No later one reaches back more than one further."""
        return range(self._number + 1, self._number + 1)

    @property
    def metrics(self) -> Metrics:
        totals, held = self._totals(), len(self._buffer)
        interval = [now - then for now, then in zip(totals, self._reported)]
        names, middle = self.STRUCTURES, 4 + len(self.STRUCTURES)
        values: list[Any] = [*totals[:4], *interval[:4], self._latest_punctuation]
        values += self._received - self._dropped - held, held, self._drops
        tallies = interval[4:], interval[middle:], totals[4:], totals[middle:]
        values += [dict(zip(names, counts)) for counts in tallies]
        values += self._variables(), dict(self._inputs)
        values += dict(self._notes), dict(self._escaped)
        return Metrics(*values)

    def checkpoint(self) -> bytes:
        """The whole state but the callbacks, for `restore`."""
        state = {name: getattr(self, f"_{name}") for name in _SAVED_STATE}
        state.update(origin=self.offset, buffer=self._buffer, format=self._save())
        state.update(notes=[*self._notes.items()], escaped=[*self._escaped.items()])
        state.update(inputs=[*self._inputs.values()])
        return dump_checkpoint(self.FINGERPRINT, state)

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
            parser.offset = restored_like(0, state["origin"])
            parser._buffer += restored_like(b"", state["buffer"])
            parser._inputs = dict(zip(cls.INPUTS, state["inputs"], strict=True))
            for name, counts in ("notes", parser._notes), ("escaped", parser._escaped):
                counts.update(restored_like(["", 0], pair) for pair in state[name])
            parser._load(state["format"])
        except (LookupError, TypeError, OverflowError, RecursionError) as error:
            raise ValueError("the checkpoint is damaged") from error
        return parser

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        """Parse `data[:end]` into `out` and return the bytes used: all of them if `final`."""
        raise NotImplementedError

    def _reset(self) -> None:
        """Return to the state that a window starts in."""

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
        self._dropped += 0 if counted else drop.length
        if self._on_drop is not None:
            self._pending_drops.append(drop)

    def _deliver_drops(self) -> None:
        # After the chunk, so that a callback finds the parser in a consistent state.
        drops, self._pending_drops = self._pending_drops, []
        for drop in drops:
            self._on_drop(drop)  # type: ignore[misc]  # without it none is pending

    def _set_inputs(self, inputs: dict[str, Any]) -> None:
        for name in inputs.keys() - self._inputs.keys():
            raise TypeError(f"{name!r} is no input attribute: declare it with --input")
        self._inputs.update(inputs)

    def _joined(self, chunk: Chunk) -> bytes:
        return b"".join((self._buffer, chunk, self._PADDING))

    def _advance(self, chunk: Chunk, final: bool) -> list[Item]:
        chunk = self._joined(chunk)
        end = len(chunk) - len(self._PADDING)
        out: list[Item] = []
        self._wanted = 0
        used = self._consume(chunk, end, final, out)
        self._buffer[:] = chunk[used:end]
        self.offset += used
        count = self._count_records(out)
        self._sent, self._number = self._sent + count, self._number + count
        return out

    def _end_window(self) -> list[Item]:
        records = self._advance(b"", True)
        self._deliver_drops()
        if self._mode == "punctuation":
            self._report_metrics()
        self._reset()
        self._wanted, self._ended_at = 0, self._chunks
        return records

    def _totals(self) -> list[int]:
        overall = [self._chunks, self._sent, self._received, self._dropped]
        return [*overall, *self._counts, *self._byte_counts()]

    def _report_metrics(self) -> None:
        metrics = self._on_metrics and self.metrics
        self._reported = self._totals()
        if self._on_metrics and metrics:
            self._on_metrics(metrics)


class InputChecking(StreamParser[Item]):
    """Makes a number what its input attribute holds, or refuses it."""

    NUMBER_INPUTS: ClassVar[dict[str, tuple[str, str]]]  # a `struct` format, and words

    def _set_inputs(self, inputs: dict[str, Any]) -> None:
        numbers = {}
        for name in filter(self.NUMBER_INPUTS.__contains__, inputs):
            value, (format, type) = inputs[name], self.NUMBER_INPUTS[name]
            try:
                (numbers[name],) = struct.unpack(format, struct.pack(format, value))
            except (struct.error, OverflowError):
                message = f"{value!r} is no value for `{name}` ({type})"
                raise ValueError(message) from None
        super()._set_inputs(inputs | numbers)
