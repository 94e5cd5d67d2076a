"""A first look at a block, for the formats that have kernels anyway."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..kernels import kernel
from .blocks import ArrowLines, Positions, Sieve
from .spans import _index, leap


@kernel
def _survey_bytes(codes: Positions) -> tuple[int, int, int, int]:
    """The number of LFs and of backslashes, and the least and the greatest byte."""
    breaks = slashes = 0
    least, most = np.uint8(255), np.uint8(0)
    for start in range(0, len(codes), 224):  # so that counts fit bytes, and vectors
        some = others = np.uint8(0)
        piece = codes[start : start + 224]
        for at in range(len(piece)):
            code = piece[_index(at)]
            some = np.uint8(some + (code == 10))
            others = np.uint8(others + (code == 92))
            least, most = min(least, code), max(most, code)
        breaks, slashes = breaks + int(some), slashes + int(others)
    return breaks, slashes, int(least), int(most)


@kernel
def _find_starts(codes: Positions, starts: Positions) -> None:
    at = starts[0] = 0
    for line in range(1, len(starts)):
        at = starts[line] = leap(codes, at, 10) + 1


class KernelSieve(Sieve):
    """Passes the bytes once, where NumPy needs a pass for each question."""

    def _survey(self) -> tuple[int, bool]:
        count, slashes, least, most = _survey_bytes(self.codes)
        self.lacking = {*("" if slashes else "\\"), *("\0" if least else "")}
        return count, most < 128

    @cached_property
    def starts(self) -> Positions:
        starts = np.empty(self.count + 1, np.int64)
        _find_starts(self.codes, starts)
        return starts


class KernelLines(ArrowLines):
    SIEVE = KernelSieve
