"""The year of a date that is written without one."""

from __future__ import annotations

import os
from contextlib import suppress
from contextvars import ContextVar
from datetime import datetime, timedelta, timezone
from typing import Any

from ..checkpoints import restored_like
from ..parser import Chunk, Item, StreamParser

# Cells are shared by all parsers of a module, so each parser says here whose turn it is.
_FILE_TIME: ContextVar[datetime | None] = ContextVar("file_time", default=None)


def latest_time() -> datetime:
    """No such date is after this. The day's slack is for zones and for clocks that are off."""
    return (_FILE_TIME.get() or datetime.now(timezone.utc)) + timedelta(days=1)


class YearlessParser(StreamParser[Item]):
    """`file_time` is when the input was last written. `read` takes it from the file."""

    def __init__(self, *, file_time: datetime | None = None, **options: Any) -> None:
        super().__init__(**options)
        if file_time and not file_time.tzinfo:
            file_time = file_time.replace(tzinfo=timezone.utc)
        self.file_time = file_time

    def take_file_time(self, source: Any) -> None:
        """From a path or an open file, unless one was given. Pipes and bytes have none."""
        with suppress(AttributeError, OSError, ValueError):
            file = source if isinstance(source, str | os.PathLike) else source.fileno()
            if self.file_time is None and os.path.isfile(file):
                self.file_time = datetime.fromtimestamp(
                    os.path.getmtime(file), timezone.utc
                )

    def _advance(self, chunk: Chunk, final: bool) -> list[Item]:
        token = _FILE_TIME.set(self.file_time)
        try:
            return super()._advance(chunk, final)
        finally:
            _FILE_TIME.reset(token)

    def _save(self) -> Any:
        if self.file_time is None:
            return super()._save()
        return {"file_time": self.file_time.isoformat(), "rest": super()._save()}

    def _load(self, state: Any) -> None:
        if isinstance(state, dict) and "file_time" in state:
            saved = datetime.fromisoformat(restored_like("", state["file_time"]))
            self.file_time, state = self.file_time or saved, state["rest"]
        super()._load(state)
