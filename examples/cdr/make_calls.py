"""Write calls.bin with nothing but `struct`: python make_calls.py calls.bin"""

import struct
import sys
from pathlib import Path

VOICE, SMS, TRAILER = 1, 2, 254
BLOCK_SIZE = 256

# id, kind, start, caller, callee, duration, length, cell, roaming
BLOCKS = [
    (
        1,
        [
            (1001, VOICE, 1767225600, "+12025550101", "+12025550142", 63, 0, "", False),
            (1002, SMS, 1767225611, "+12025550117", "55512", 0, 42, "", False),
            (1003, VOICE, 1767225630, "+442079460018", "112", 905, 0, "", False),
        ],
    ),
    (
        2,
        [
            (1004, SMS, 1767229200, "+12025550142", "55512", 0, 160, "DC-0417", False),
            (1005, VOICE, 1767229207, "+442079460018", "611", 12, 0, "DC-09", True),
            (1006, VOICE, 1767229290, "+12025550101", "411", 0, 0, "DC-04170", False),
            (1007, SMS, 1767229301, "+442079460018", "55512", 0, 7, "DC-09", True),
        ],
    ),
]


def pack_call(version, call):
    number, kind, start, caller, callee, duration, length, cell, roaming = call
    data = struct.pack(
        ">BQI16s16s", kind, number, start, caller.encode(), callee.encode()
    )
    data += struct.pack(">I", duration) if kind == VOICE else struct.pack(">H", length)
    if version == 2:
        data += struct.pack(">8s?", cell.encode(), roaming)
    return data


def pack_block(sequence, version, calls):
    data = struct.pack(">4sB8sI", b"CDRB", version, b"MSC-1", sequence)
    data += b"".join(pack_call(version, call) for call in calls)
    data += struct.pack(">BI", TRAILER, len(calls))
    return data + b"\xff" * (-len(data) % BLOCK_SIZE)


def pack_file():
    return b"".join(pack_block(n, *block) for n, block in enumerate(BLOCKS, 1))


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pack_file())
