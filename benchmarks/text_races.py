"""Check and time a text definition beside its peers."""

from collections import deque

import pyarrow as pa
import pyarrow.csv

import recordsmith

from .harness import Row, race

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


def ignore(drop):
    pass


def rows_of(definition, data):
    module = recordsmith.load(definition)
    return lambda: module.read(data, on_drop=ignore)


def batches_of(definition, data, **options):
    module = recordsmith.load_arrow(definition)
    return lambda: module.read(data, on_drop=ignore, **options)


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


def against_all_columns(definition, data, columns, peers=None):
    ours, whole = (
        batches_of(definition, data, columns=columns),
        batches_of(definition, data),
    )
    table = whole().read_all()
    assert ours().read_all().equals(table.select(columns))
    case = f"Arrow, {len(columns)} of {table.num_columns} columns"
    peers = {"all columns": (whole, None), **(peers or {})}
    return compare(case, table.num_rows, ours, peers)


def pyarrow_csv(data, schema, skip=0, delimiter=",", **converting):
    reading = pyarrow.csv.ReadOptions(
        column_names=schema.names, skip_rows=skip, use_threads=False
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter)
    converting = pyarrow.csv.ConvertOptions(column_types=schema, **converting)
    return lambda: pyarrow.csv.read_csv(
        pa.BufferReader(data), reading, parsing, converting
    )
