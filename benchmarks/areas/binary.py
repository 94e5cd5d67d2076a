"""Call records and JPSS packets beside other parsers; start-up times and memory."""

import io
import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import recordsmith

from ..harness import Row, cases, race
from ..inputs import calls, layouts
from ..parsers import EXAMPLES, LARGE, NS, checked_arrow, drain, per_record, repeated
from ..peers import calls as call_peers

TITLE = "Binary records"
NOTE = """
Calls are voice and SMS records of 78 and 49 bytes in random order, with two or three padded strings each. Every parser
streams them from memory. The hand-written loops make the same named tuples, but keep no metrics and stop at damage.
Construct, dissect.cstruct and NumPy leave text as padded bytes. Arrow cases read 100 MB on one core, and in the JPSS
case all three keep the whole table.
"""
_SLICE = 10_000  # records, for the slow peers

_FIRST_READ = """
import time, numba, pyarrow
start = time.perf_counter()
import parser_arrow
assert sum(len(batch) for _, batch in parser_arrow.batches("data.bin")) == 1000
print(time.perf_counter() - start)
"""
# Not ru_maxrss, which a process inherits from its parent.
_PEAK_MEMORY = """
import sys, {module}
print(sum({count} for item in {module}.read(sys.argv[1])))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def calls_as_rows() -> Iterator[Row]:
    module = recordsmith.load(calls.STRUCTURE, mapping=calls.MAPPING)
    peers = {
        "Kaitai Struct": (call_peers.kaitai(), _SLICE, 6),
        "hand-written loop": (call_peers.by_hand, 200_000, 1.2),
        "Construct, compiled": (call_peers.construct(), _SLICE, 2),
        "dissect.cstruct": (call_peers.cstruct(), _SLICE, 2),
        "hand-written loop, tuned": (call_peers.by_hand_tuned, 200_000, None),
    }
    inputs = {count: calls.data(count) for count in (_SLICE, 200_000)}
    wanted = list(module.read(inputs[_SLICE]))
    assert len(wanted) == _SLICE
    contestants = {"ours": (lambda: drain(module.read(inputs[200_000])), 200_000)}
    for name, (read, count, _) in peers.items():
        assert list(map(call_peers.as_record, read(inputs[_SLICE]))) == wanted, name
        contestants[name] = (lambda r=read, n=count: drain(r(inputs[n])), count)
    times = per_record(contestants)
    for name, (_, _, target) in peers.items():
        yield Row("", times["ours"], NS, name, times[name], target)


def calls_as_records() -> Iterator[Row]:
    arrow, count = (
        recordsmith.load_arrow(calls.STRUCTURE, mapping=calls.MAPPING),
        200_000,
    )
    data = calls.data(count)
    assert list(arrow.records(data)) == list(call_peers.by_hand(data))
    times = per_record(
        {
            "ours": (lambda: drain(arrow.records(data)), count),
            "loop": (lambda: drain(call_peers.by_hand(data)), count),
        }
    )
    yield Row("", times["ours"], NS, "hand-written loop", times["loop"], 2)


def calls_to_arrow() -> Iterator[Row]:
    count = 1_600_000
    few, some, data = calls.data(_SLICE), calls.data(200_000), calls.data(count)
    arrow = checked_arrow(calls.STRUCTURE, few, mapping=calls.MAPPING)
    assert sum(map(len, arrow.read(data))) == count
    table = arrow.read(few).read_all()
    for name, column in call_peers.numpy_columns(few).items():
        values = column.astype("U") if column.dtype.kind == "S" else column
        assert values.tolist() == table[name].to_pylist(), name
    kaitai = call_peers.kaitai()
    peers = {
        "Kaitai Struct": (lambda: drain(kaitai(few)), _SLICE),
        "a copy into a new bytearray": (lambda: bytearray(data), count),
        "NumPy, offsets found in Python": (
            lambda: call_peers.numpy_columns(some),
            200_000,
        ),
    }
    times = per_record({"ours": (lambda: drain(arrow.read(data)), count), **peers})
    for name, target in zip(peers, (200, 0.8, 2)):
        yield Row("", times["ours"], NS, name, times[name], target)


def _jpss_by_numpy(data: bytes) -> dict[str, np.ndarray]:
    packets = np.frombuffer(data, layouts.JPSS)
    columns = {
        name: packets[name].astype(layouts.JPSS[name].newbyteorder("="))
        for name in layouts.JPSS.names
    }
    identity, sequence = columns.pop("identity"), columns.pop("sequence")
    return {
        "version": identity >> 13,
        "packet_type": identity >> 12 & 1,
        "secondary_header_flag": identity >> 11 & 1,
        "apid": identity & 0x7FF,
        "sequence_flags": sequence >> 14,
        "sequence_count": sequence & 0x3FFF,
        **columns,
    }


def jpss_to_arrow() -> Iterator[Row]:
    import ccsdspy

    # It warns that the sequence counts wrap around.
    logging.getLogger("ccsdspy").setLevel(logging.ERROR)
    types = {name: layouts.JPSS[name] for name in layouts.JPSS_BODY}
    packet = ccsdspy.FixedLength(
        [
            ccsdspy.PacketField(
                name, "float" if kind.kind == "f" else "uint", kind.itemsize * 8
            )
            for name, kind in types.items()
        ]
    )

    def by_ccsdspy(data: bytes) -> dict[str, np.ndarray]:
        return packet.load(io.BytesIO(data), include_primary_header=True)

    some = layouts.jpss(100_000)
    data, count = repeated(some, 100_000)
    arrow = checked_arrow(EXAMPLES / "jpss/structure.xml", some[: 71 * 1000])
    table = arrow.read(some).read_all()
    for read in by_ccsdspy, _jpss_by_numpy:
        for ours, theirs in zip(table.columns, read(some).values(), strict=True):
            assert np.array_equal(ours.to_numpy(), theirs)
    peers = {
        "ccsdspy": (lambda: by_ccsdspy(data), count),
        "NumPy structured dtype": (lambda: _jpss_by_numpy(data), count),
    }
    times = per_record(
        {"ours": (lambda: arrow.read(data).read_all(), count), **peers}, 3
    )
    for name, target in zip(peers, (10, 2)):
        yield Row("", times["ours"], NS, name, times[name], target)


def calibrations_to_arrow() -> Iterator[Row]:
    """Twenty 16-bit readings, each with a polynomial beside it."""
    fields = "".join(
        f'<field name="raw{n}" type="uint16"/>'
        f'<field name="value{n}" value="-40.5 + raw{n} * (0.01 + raw{n} * 2e-7)"/>'
        for n in range(20)
    )
    document = f'<structures endian="big"><structure name="r">{fields}</structure></structures>'
    count = 500_000
    data = np.random.default_rng(0).bytes(40 * count)
    arrow = recordsmith.load_arrow(document.encode())

    def by_numpy() -> list[np.ndarray]:
        columns = []
        for stored in np.frombuffer(data, ">u2").reshape(-1, 20).T:
            raw = stored.astype(np.uint16)
            columns += [raw, -40.5 + raw * (0.01 + raw * 2e-7)]
        return columns

    def ours() -> list[np.ndarray]:
        return arrow.read(data).read_all().columns

    assert all(map(np.array_equal, ours(), by_numpy()))
    times = per_record({"ours": (ours, count), "NumPy": (by_numpy, count)}, 3)
    yield Row("", times["ours"], NS, "NumPy", times["NumPy"], 1)


def garbage_scan(load) -> Iterator[Row]:
    module = load(EXAMPLES / "cdr/structure.xml", mapping=EXAMPLES / "cdr/mapping.xml")
    garbage = b"?" + np.random.default_rng(0).bytes(LARGE - 1).replace(b"CDRB", b"none")
    data = garbage + (EXAMPLES / "cdr/calls.bin").read_bytes()

    def scan() -> None:
        drops = []
        drain(module.read(data, on_drop=drops.append))
        assert [(drop.offset, drop.length) for drop in drops] == [(0, LARGE)]

    yield Row("", LARGE / 1e6 / race({"ours": scan}, 3)["ours"], "MB/s", at_least=500)


def _python(folder: str, *arguments: object) -> str:
    """Run in `folder`, with caches that hold only what earlier runs there left."""
    caches = dict.fromkeys(("RECORDSMITH_CACHE", "NUMBA_CACHE_DIR"), f"{folder}/cache")
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(
        command, cwd=folder, env=os.environ | caches, text=True
    )


def _generate(folder: str, *arguments: object) -> None:
    _python(
        folder,
        "-m",
        "recordsmith",
        "generate",
        *arguments,
        "--arrow",
        "-o",
        "parser.py",
    )


def fifty_structures() -> Iterator[Row]:
    definition, _, data = layouts.many_structures(50, 1000)
    with TemporaryDirectory() as folder:
        Path(folder, "structure.xml").write_bytes(definition)
        Path(folder, "data.bin").write_bytes(data)
        generate = partial(_generate, folder, "structure.xml")
        seconds = race({"ours": generate}, 1, time.perf_counter)["ours"]
        yield Row("`generate --arrow`", seconds, "s", at_most=3)
        first, second = (float(_python(folder, "-c", _FIRST_READ)) for _ in range(2))
        yield Row("first read, which compiles the kernels", first, "s", at_most=5)
        yield Row("first read in a later process", second, "s")


def peak_memory(module: str, count: str, limit: int) -> Iterator[Row]:
    block = calls.data(100_000)
    copies = -(-2_000_000_000 // len(block))
    script = _PEAK_MEMORY.format(module=module, count=count)
    with TemporaryDirectory() as folder:
        _generate(folder, calls.STRUCTURE, "-m", calls.MAPPING)
        Path(folder, "small.bin").write_bytes(block)
        _python(folder, "-c", script, "small.bin")  # compiles
        with Path(folder, "large.bin").open("wb") as file:
            file.writelines([block] * copies)
        records, kibibytes = map(
            int, _python(folder, "-c", script, "large.bin").split()
        )
    assert records == copies * 100_000
    yield Row("", kibibytes * 1024 / 1e6, "MB", at_most=limit)


def run() -> Iterator[Row]:
    return cases(
        {
            "Calls as rows": calls_as_rows,
            "Calls by `records`": calls_as_records,
            "Calls to Arrow": calls_to_arrow,
            "JPSS to Arrow": jpss_to_arrow,
            "Calibrations to Arrow": calibrations_to_arrow,
            "Garbage scan for a 4-byte tag, rows": partial(
                garbage_scan, recordsmith.load
            ),
            "Garbage scan for a 4-byte tag, Arrow": partial(
                garbage_scan, recordsmith.load_arrow
            ),
            "50 structures": fifty_structures,
            "Peak memory on 2 GB, rows": partial(peak_memory, "parser", "1", 50),
            "Peak memory on 2 GB, Arrow": partial(
                peak_memory, "parser_arrow", "len(item)", 400
            ),
        }
    )
