"""Imported by the fork server and by the children of Dask's workers, so that tasks start warm."""

import gc
import os
import signal
import sys
from importlib import import_module

# A signal to the whole process group must let running files finish.
for _number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(_number, lambda *_: None)

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core has a chain already
gc.disable()  # collecting while importing finds nothing
sys.modules["scipy"] = None  # type: ignore[assignment]  # Numba would import it, for nothing
try:
    for _name in (
        ".chain",
        "..lookups.loading",
        "...writers.tables",
        "pyarrow.parquet",
    ):
        import_module(_name, __package__)
    # Numba sets itself up at its first call.
    import_module("..keys", __package__).hash_values(bytes(16), b"")
finally:
    del sys.modules["scipy"]
    gc.freeze()
    gc.enable()
