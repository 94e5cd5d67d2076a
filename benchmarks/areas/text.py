"""Text parsing beside its peers and hand-written loops, into rows and into Arrow."""

import io
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import apachelogs
import msgspec
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pycef
from zat.zeek_log_reader import ZeekLogReader

from ..harness import Row, cases
from ..inputs import text as samples
from ..peers import text as by_hand
from ..text_races import (
    ARROW_ROWS,
    ROWS,
    SALES,
    against_all_columns,
    against_hand,
    against_pyarrow,
    batches_of,
    compare,
    pyarrow_csv,
    rows_of,
)

TITLE = "Text"
NOTE = (
    "CPU time on one core, from bytes in memory, on lines that do not repeat. Every value is "
    "converted, and the results are checked against each other. The hand-written loops check "
    "no ranges, undo no escapes and report no places."
)
access_log, zeek_log = cache(samples.access_log), cache(samples.zeek)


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
    yield from compare(
        "Arrow", ARROW_ROWS, ours, {"apachelogs": (peer, 100, ROWS // 5)}
    )
    yield from against_all_columns("clf", access_log(ARROW_ROWS), ["status", "bytes"])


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

    yield from typed_keys("cef", data)


def leef():
    data = samples.leef(ROWS)
    yield from against_hand("leef", data, by_hand.leef)
    yield from typed_keys("leef", data)


def logfmt():
    data = samples.logfmt(ROWS)
    yield from against_hand("logfmt", data, by_hand.logfmt)
    yield from arrow_against_hand("logfmt", data, by_hand.logfmt, None)


def as_rows(batches):
    rows = batches.read_all().to_pylist(maps_as_pydicts="strict")
    return [tuple(row.values()) for row in rows]


def typed_keys(format, data):
    definition = f'<text format="{format}">{samples.TYPED_KEYS}</text>'.encode()
    ours, rows = batches_of(definition, data), rows_of(definition, data)
    assert as_rows(ours()) == list(rows())
    return compare("Arrow, typed keys", ROWS, ours, {"our rows": (rows, 5)}, 3)


def arrow_against_hand(definition, data, loop, target):
    few = b"".join(data.splitlines(keepends=True)[:ROWS])
    assert as_rows(batches_of(definition, few)()) == list(loop(few))
    peers = {"a hand-written loop": (lambda: loop(few), target, ROWS)}
    return compare("Arrow", data.count(b"\n"), batches_of(definition, data), peers)


def syslog(loop=by_hand.syslog):
    is_modern = loop is by_hand.modern_syslog
    few, many = (samples.syslog(count, is_modern) for count in (ROWS, ARROW_ROWS))
    yield from against_hand(samples.SYSLOG, few, loop, target=1.2)
    yield from arrow_against_hand(samples.SYSLOG, many, loop, 10)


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
            "JSON Lines": json_lines,
            "LEEF": leef,
            "logfmt": logfmt,
            "Syslog, RFC 3164": syslog,
            "Syslog, RFC 5424": lambda: syslog(by_hand.modern_syslog),
            "Memory": memory,
        }
    )
