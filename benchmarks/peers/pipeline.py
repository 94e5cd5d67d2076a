"""The script that a pipeline replaces: python pipeline.py FOLDER dedup|plain"""

import gc
import struct
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

VOICE = struct.Struct(">BQI16s16s12sQIdB")
SMS = struct.Struct(">BQI16s16sHBB")
SCHEMA = pa.schema(
    {
        "kind": pa.uint8(),
        "id": pa.uint64(),
        "start": pa.uint32(),
        "caller": pa.string(),
        "callee": pa.string(),
        "cell": pa.string(),
        "imsi": pa.uint64(),
        "duration": pa.uint32(),
        "charge": pa.float64(),
        "length": pa.uint16(),
        "parts": pa.uint8(),
        "cause": pa.uint8(),
        "plan": pa.string(),
    }
)


def batches(data, plans, seen):
    """Small batches, whose rows are still in the cache when they become columns."""
    at, voice, sms = 0, VOICE.unpack_from, SMS.unpack_from
    while at < len(data):
        rows, end = [], min(at + (1 << 16), len(data))
        while at < end:
            if data[at] == 161:
                kind, id, start, caller, callee, cell, imsi, duration, charge, cause = (
                    voice(data, at)
                )
                cell, length, parts = cell.rstrip(b"\0").decode(), 0, 0
                at += 78
            else:
                kind, id, start, caller, callee, length, parts, cause = sms(data, at)
                cell, imsi, duration, charge = "", 0, 0, 0.0
                at += 49
            if seen is not None:
                if id in seen:
                    continue
                seen.add(id)
            caller, callee = (
                caller.rstrip(b"\0").decode(),
                callee.rstrip(b"\0").decode(),
            )
            rows.append(
                (
                    kind,
                    id,
                    start,
                    caller,
                    callee,
                    cell,
                    imsi,
                    duration,
                    charge,
                    length,
                    parts,
                    cause,
                    plans.get(caller),
                )
            )
        if rows:
            yield pa.record_batch(
                list(map(pa.array, zip(*rows), SCHEMA.types)), schema=SCHEMA
            )


def main(folder, seen):
    subscribers = pq.read_table(folder / "subscribers.parquet").to_pydict()
    plans = dict(zip(subscribers["number"], subscribers["plan"]))
    (folder / "out/load").mkdir(parents=True)
    start = time.perf_counter()
    for path in sorted((folder / "in").glob("*.bin")):
        table = pa.Table.from_batches(batches(path.read_bytes(), plans, seen))
        pq.write_table(table, folder / f"out/load/{path.name}.parquet")
    print(time.perf_counter() - start)


if __name__ == "__main__":
    gc.disable()
    main(Path(sys.argv[1]), set() if sys.argv[2] == "dedup" else None)
