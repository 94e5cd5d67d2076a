"""Writes readings.bin, the made-up sample file of docs/tutorial.md."""

import struct
from pathlib import Path

START = 1_767_225_600  # 2026-01-01T00:00:00Z


def sample() -> bytes:
    records = []
    for hour, station in enumerate([b"NORTH", b"HARBOUR", b"MILL"]):
        records.append(struct.pack(">4s8s", b"MTR1", station))
        for n in range(8):
            taken, meter = START + 3600 * hour + 60 * n, 70_001 + 8 * hour + n
            energy = 1_204_500 + 31_337 * n + 977 * hour
            records.append(struct.pack(">BIII2x", 0x11, meter, taken, energy))
            if n == 2 + hour:
                records.append(struct.pack(">BIB", 0x22, meter, 1 + hour % 2))
        records.append(struct.pack(">BH", 0xEE, 9))
    return b"".join(records)


if __name__ == "__main__":
    Path(__file__).with_name("readings.bin").write_bytes(sample())
