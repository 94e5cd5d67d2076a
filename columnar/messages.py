"""The header of an Arrow IPC message. With it pyarrow makes a whole batch in one call.

That is several times as quick as an array for each column, and counts where batches are small.
The header is a flatbuffer, as in Arrow's `Message.fbs`, whose numbers a kernel fills in.
"""

from __future__ import annotations

from struct import pack

import numpy as np

from .kernels import Vector

# Where the 64-bit numbers are. Each column has a node: its length and its count of nulls.
# The buffers start 8 bytes after the last node: each has its offset in the body, and its size.
BODY_SIZE_AT, ROWS_AT, NODES_AT = 32, 72, 88


def message_header(columns: int, buffers: int) -> Vector:
    """For a batch with no nested column. The body follows at a multiple of 64 bytes."""
    version_5, record_batch, nodes = 4, 3, 16 * columns
    # A table's directory comes before it, and says where in it each field is.
    message = pack("<6H", 12, 24, 16, 18, 4, 8)
    message += pack("<iIqhB5x", 12, 36, 0, version_5, record_batch)
    batch = pack("<5H6x", 10, 20, 8, 4, 16) + pack("<iIqI", 16, 16, 0, 12 + nodes)
    vectors = pack(f"<I{nodes}x4xI{16 * buffers}x", columns, buffers)
    flat = pack("<I", 16) + message + batch + vectors
    flat += bytes(-(len(flat) + 8) % 64)
    return np.frombuffer(pack("<iI", -1, len(flat)) + flat, np.uint8)
