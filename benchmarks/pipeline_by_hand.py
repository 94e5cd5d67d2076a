"""The script that a pipeline replaces: python pipeline_by_hand.py FOLDER dedup|plain"""

import struct
import sys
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


def convert(data, plans, seen):
    rows, at, end = [], 0, len(data)
    voice, sms = VOICE.unpack_from, SMS.unpack_from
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
        caller, callee = caller.rstrip(b"\0").decode(), callee.rstrip(b"\0").decode()
        plan = plans.get(caller)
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
                plan,
            )
        )
    return pa.table(
        [pa.array(c, field.type) for c, field in zip(zip(*rows), SCHEMA)], SCHEMA.names
    )


def main(folder, seen):
    subscribers = pq.read_table(folder / "subscribers.parquet").to_pydict()
    plans = dict(zip(subscribers["number"], subscribers["plan"]))
    (folder / "out/load").mkdir(parents=True)
    for path in sorted((folder / "in").glob("*.bin")):
        table = convert(path.read_bytes(), plans, seen)
        pq.write_table(table, folder / f"out/load/{path.name}.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]), set() if sys.argv[2] == "dedup" else None)
