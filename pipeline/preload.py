"""Imported by the fork server alone, so that each local worker starts warm."""

import gc
import signal

# A signal to the whole process group must let running files finish.
for _number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(_number, lambda *_: None)

gc.disable()  # collecting while importing finds nothing

from . import chain, keys, lookup_loading  # noqa: E402, F401

keys.hash_values(bytes(16), b"")  # Numba sets itself up at its first call
gc.freeze()
gc.enable()
