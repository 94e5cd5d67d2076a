"""Text parsing beside its peers and hand-written loops, into rows and into Arrow."""

import io
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import apachelogs
import msgspec
import parse
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pycef
from zat.zeek_log_reader import ZeekLogReader

import recordsmith

from . import text_by_hand as by_hand
from . import text_data as samples
from .harness import Row, cases, race

TITLE = "Text"
NOTE = (
    "CPU time on one core, from bytes in memory, on lines that do not repeat. Every value is "
    "converted, and the results are checked against each other. The hand-written loops check "
    "no ranges, undo no escapes and report no places."
)
ROWS, ARROW_ROWS = 20_000, 100_000
SALES = pa.schema(
    {
        "city": pa.string(),
        "n": pa.int32(),
        "price": pa.float64(),
        "id": pa.int64(),
        "user": pa.string(),
    }
)
access_log, zeek_log = cache(samples.access_log), cache(samples.zeek)


def ignore(drop):
    pass


def rows_of(definition, data):
    module = recordsmith.load(definition)
    return lambda: module.read(data, on_drop=ignore)


def batches_of(definition, data):
    module = recordsmith.load_arrow(definition)
    return lambda: module.read(data, on_drop=ignore)


def compare(case, count, ours, peers, rounds=4):
    """`peers` gives each one's work, its target, and its own count of lines if that differs."""
    works = {"": ours, **{name: peer[0] for name, peer in peers.items()}}
    times = race(
        {name: lambda work=work: deque(work(), 0) for name, work in works.items()},
        rounds,
    )
    for name, (_, target, *fewer) in peers.items():
        theirs = times[name] / (fewer[0] if fewer else count) * 1e9
        yield Row(case, times[""] / count * 1e9, "ns/line", name, theirs, target)


def against_hand(definition, data, loop, peers=None, case="rows", target=1):
    ours = rows_of(definition, data)
    assert list(ours()) == list(loop(data))
    peers = {**(peers or {}), "a hand-written loop": (lambda: loop(data), target)}
    return compare(case, data.count(b"\n"), ours, peers)


def against_pyarrow(definition, data, read, case="Arrow"):
    ours = batches_of(definition, data)
    assert ours().read_all().equals(read())
    peers = {"pyarrow's reader": (lambda: [read()], 0.6)}
    return compare(case, data.count(b"\n"), ours, peers)


def pyarrow_csv(data, schema, skip=0, delimiter=",", **converting):
    reading = pyarrow.csv.ReadOptions(
        column_names=schema.names, skip_rows=skip, use_threads=False
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter)
    converting = pyarrow.csv.ConvertOptions(column_types=schema, **converting)
    return lambda: pyarrow.csv.read_csv(
        pa.BufferReader(data), reading, parsing, converting
    )


def clf():
    few = access_log(ROWS // 5)
    parser = apachelogs.LogParser(apachelogs.COMBINED)

    def peer():
        return parser.parse_lines(by_hand.lines(few))

    theirs = [(it.remote_host, it.request_time, it.bytes_sent) for it in peer()]
    assert theirs == [(it.host, it.time, it.bytes) for it in rows_of("clf", few)()]
    peers = {"apachelogs": (peer, 10, ROWS // 5)}
    yield from against_hand("clf", access_log(ROWS), by_hand.access_log, peers)
    ours = batches_of("clf", access_log(ARROW_ROWS))
    head = ours().read_all().slice(0, len(theirs)).select(["host", "time", "bytes"])
    assert theirs == [tuple(row.values()) for row in head.to_pylist()]
    yield from compare("Arrow", ARROW_ROWS, ours, {"apachelogs": (peer, 50, ROWS // 5)})


def cef():
    data = samples.cef(ROWS)

    def peer():
        return map(pycef.parse, by_hand.lines(data))

    assert [it["src"] for it in peer()] == [
        it.extension["src"] for it in rows_of("cef", data)()
    ]
    yield from against_hand("cef", data, by_hand.cef, {"pycef": (peer, 2)})
    yield from compare(
        "Arrow", ROWS, batches_of("cef", data), {"pycef": (peer, None)}, 3
    )


def leef():
    return against_hand("leef", samples.leef(ROWS), by_hand.leef)


def zeek():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "conn.log")
        path.write_bytes(zeek_log(ROWS))

        def peer():
            with redirect_stdout(io.StringIO()):  # it announces each file
                yield from ZeekLogReader(str(path)).readrows()

        assert [it["id.orig_p"] for it in peer()] == [
            it.id_orig_p for it in rows_of("zeek", path)()
        ]
        yield from against_hand(
            "zeek", zeek_log(ROWS), by_hand.zeek, {"zat": (peer, 2)}
        )
    # pyarrow leaves times as floats and sets as text.
    kinds = {"port": pa.uint16(), "count": pa.uint64(), "bool": pa.bool_()}
    kinds |= dict.fromkeys(("time", "interval"), pa.float64())
    schema = pa.schema(
        {n: kinds.get(t, pa.string()) for n, t in samples.ZEEK_COLUMNS.items()}
    )
    data = zeek_log(ARROW_ROWS)
    words = {"null_values": ["-"], "true_values": ["T"], "false_values": ["F"]}
    read = pyarrow_csv(data, schema, 6, "\t", strings_can_be_null=True, **words)
    ours, same = batches_of("zeek", data), schema.names[1:-1]
    assert ours().read_all().select(same).equals(read().select(same))
    yield from compare(
        "Arrow", ARROW_ROWS, ours, {"pyarrow's reader": (lambda: [read()], 0.6)}
    )


def delimited():
    data = samples.delimited(ROWS)
    pattern = parse.compile("{city},{n:d},{price:f},{id:d},{user}", case_sensitive=True)

    def peer():
        return (pattern.parse(line[:-1]) for line in by_hand.lines(data))

    assert [tuple(it.named[n] for n in SALES.names) for it in peer()] == list(
        by_hand.delimited(data)
    )
    yield from against_hand(
        samples.DELIMITED, data, by_hand.delimited, {"parse": (peer, 5)}
    )
    data = samples.delimited(2 * ARROW_ROWS)
    yield from against_pyarrow(samples.DELIMITED, data, pyarrow_csv(data, SALES))


def quoted_csv():
    yield from against_hand(samples.CSV, samples.quoted_csv(ROWS), by_hand.quoted_csv)
    data = samples.quoted_csv(ARROW_ROWS)
    yield from against_pyarrow(samples.CSV, data, pyarrow_csv(data, SALES, 1))


def json_lines():
    data = samples.json_lines(ROWS)
    sale = msgspec.defstruct(
        "Sale", list(zip(SALES.names, (str, int, float, int, str)))
    )
    decode = msgspec.json.Decoder(sale).decode_lines
    assert list(map(msgspec.structs.astuple, decode(data))) == list(
        by_hand.json_lines(data)
    )
    peers = {"msgspec (C)": (lambda: decode(data), None)}
    yield from against_hand(samples.JSON, data, by_hand.json_lines, peers)
    many = samples.json_lines(ARROW_ROWS)
    options = (
        pyarrow.json.ReadOptions(use_threads=False),
        pyarrow.json.ParseOptions(SALES),
    )
    yield from against_pyarrow(
        samples.JSON, many, lambda: pyarrow.json.read_json(io.BytesIO(many), *options)
    )


def hard_inputs():
    definition, loop = samples.DELIMITED, by_hand.delimited
    other = samples.delimited(ARROW_ROWS, samples.OTHER_SCRIPTS)
    few = other[: other.index(b"\n", len(other) // 5) + 1]
    yield from against_hand(definition, few, loop, case="rows, not ASCII")
    yield from against_pyarrow(
        definition, other, pyarrow_csv(other, SALES), "Arrow, not ASCII"
    )
    clean = samples.delimited(ARROW_ROWS)
    for name, data in (
        ("1% damage", samples.damage(clean)),
        ("all garbage", samples.garbage(ROWS // 2)),
    ):
        yield from against_hand(
            definition, data, loop, case=f"rows, {name}", target=None
        )
        ours, lines = batches_of(definition, data), data.count(b"\n")
        assert ours().read_all().num_rows == sum(1 for _ in loop(data))
        peers = {"a hand-written loop": (lambda data=data: loop(data), None)}
        yield from compare(f"Arrow, {name}", lines, ours, peers, 3)
    small = clean[: clean.index(b"\n", 1000) + 1]
    for name, read in (
        ("rows", rows_of(definition, small)),
        ("Arrow", batches_of(definition, small)),
    ):
        works = {"ours": read, "theirs": lambda: loop(small)}
        times = race(
            {k: lambda w=w: [list(w()) for _ in range(200)] for k, w in works.items()}
        )
        ours, theirs = (time / 200 * 1e6 for time in times.values())
        yield Row(f"{name}, a 1 KB input", ours, "µs", "a hand-written loop", theirs)


# It samples its resident size, since the kernel's peak starts at the parent's.
MEMORY_PROBE = """
import mmap, pathlib, sys, recordsmith
piece, sizes = pathlib.Path(sys.argv[1]).read_bytes(), []
parser = getattr(recordsmith, sys.argv[2])("clf").Parser()
for _ in range(2 * 10**9 // len(piece)):
    parser.feed(piece)
    sizes.append(int(pathlib.Path("/proc/self/statm").read_text().split()[1]))
assert parser.metrics.n_bytes_dropped_total == 0
print((max(sizes) - max(sizes[: len(sizes) // 20])) * mmap.PAGESIZE / 2**20)
"""


def memory():
    with tempfile.TemporaryDirectory() as folder:
        probes = {}
        for engine, load, lines in (
            ("rows", "load", 150),
            ("Arrow", "load_arrow", ROWS),
        ):
            path = Path(folder, load)
            path.write_bytes(access_log(lines))
            command = [sys.executable, "-c", MEMORY_PROBE, path, load]
            probes[engine] = subprocess.Popen(command, stdout=subprocess.PIPE)
        outputs = {engine: probe.communicate()[0] for engine, probe in probes.items()}
    for engine, output in outputs.items():
        case = f"{engine}, peak growth from 0.1 to 2 GB of CLF"
        yield Row(case, float(output), "MiB", at_most=16)


def run():
    return cases(
        {
            "CLF": clf,
            "CEF": cef,
            "Zeek": zeek,
            "Delimited": delimited,
            "JSON Lines": json_lines,
            "Quoted CSV": quoted_csv,
            "LEEF": leef,
            "Delimited, hard inputs": hard_inputs,
            "Memory": memory,
        }
    )
