"""The choice between a definition's row module and its compiled Arrow companion."""

from __future__ import annotations

from collections.abc import Callable
from importlib.util import find_spec
from types import ModuleType

from ..generator.frozen import frozen
from ..generator.loading import ParserFiles

# The input, in bytes, from which the compiled path wins back the time that it takes to start:
# for the first time, and with its kernels cached.
WORTH_COMPILING, WORTH_LOADING = 16 << 20, 3 << 20
# What the row module reads in the time that the compiled path takes to start on a file.
_COST_OF_A_FILE = 12 << 10


@frozen
class Engine:
    rows: ModuleType
    arrow: ModuleType | None = None  # if it does the reading


@frozen
class Workload:
    """A job that can use rows as well as batches."""

    inputs: int
    size: Callable[[], int]  # in bytes. Finding out may mean waiting for a pipe
    was_compiled: Callable[[], bool]

    def is_worth_compiling(self) -> bool:
        if not all(map(find_spec, ("numba", "pyarrow"))):
            return False
        size = self.size() - _COST_OF_A_FILE * (self.inputs - 1)
        return size >= WORTH_COMPILING or (
            size >= WORTH_LOADING and self.was_compiled()
        )


def choose_engine(
    generate: Callable[[bool], ParserFiles], wanted: str | Workload = "arrow"
) -> Engine:
    """`wanted` is "rows", "arrow" where there is a companion, or a job to do the quicker way.

    `generate` is told whether the companion is needed.
    """
    compiled = (
        wanted == "arrow" if isinstance(wanted, str) else wanted.is_worth_compiling()
    )
    files = generate(compiled)
    rows = files.rows()
    # The companion of a serializer document goes by way of rows, so it saves no time.
    if isinstance(wanted, Workload) and hasattr(rows.Parser, "WIRE"):
        compiled = False
    return Engine(rows, files.arrow() if compiled and files.has_arrow else None)
