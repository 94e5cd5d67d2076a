"""A progress bar that appears only on a terminal, and only once the work takes a while."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence
from typing import IO

from .inputs import Input

_DELAY = 0.5  # seconds
_INTERVAL = 0.1
_WIDTH = 30


class Progress:
    def __init__(self, inputs: Sequence[Input], hidden: bool) -> None:
        self._sizes = [None if it.remote else it.size for it in inputs]
        self._total = 0 if None in self._sizes else sum(filter(None, self._sizes))
        self._index = self._before = self._current = 0
        self._hidden = hidden or not (sys.stderr and sys.stderr.isatty())
        self._started = time.monotonic()
        self._due = self._started + _DELAY
        self._drawn = 0  # characters

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *error: object) -> None:
        if self._drawn:
            self._draw("")

    def update(self, file: IO[bytes], received: int) -> None:
        """`received` counts the bytes of the current input, after decompression."""
        self._current = received
        now = time.monotonic()
        if self._hidden or now < self._due:
            return
        self._due = now + _INTERVAL
        if self._total:
            received = os.lseek(file.fileno(), 0, os.SEEK_CUR)
        done = self._before + received
        rate = max(done, 1) / (now - self._started)
        text = f"{done / 1e6:,.0f} MB, {rate / 1e6:,.0f} MB/s"
        if self._total:
            share = min(done / self._total, 1)
            bar = ("#" * round(share * _WIDTH)).ljust(_WIDTH, "-")
            left = max(self._total - done, 0) / rate
            text = f"[{bar}] {share:4.0%}  {text}, {left:,.0f} s left"
        self._draw(text)

    def finish_input(self) -> None:
        self._before += (self._total and self._sizes[self._index]) or self._current
        self._index += 1
        self._current = 0

    def _draw(self, text: str) -> None:
        sys.stderr.write(f"\r{text.ljust(self._drawn)}\r")
        sys.stderr.flush()
        self._drawn = len(text)
