"""Runs generated parsers and puts their results in the interpreter's terms."""

import os
import re
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

from .reference.values import Time

# RECORDSMITH_TEST_SCALE=20 runs twenty times as many random definitions.
SCALE = int(os.environ.get("RECORDSMITH_TEST_SCALE", "1"))


def comparable(value, *, as_arrow=False):
    """A form in which equal means the same value of the same type, NaN and -0.0 included."""
    if isinstance(value, datetime):
        assert value.utcoffset().total_seconds() == 0
        whole = Time.of(datetime.combine(value.date(), value.time())).nanoseconds
        value = Time(whole + getattr(value, "nanosecond", 0))
    if isinstance(value, Time):
        return f"time {value.nanoseconds}"
    if isinstance(value, (tuple, list)):
        items = [comparable(item, as_arrow=as_arrow) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {name: comparable(item) for name, item in value.items()}
    if isinstance(value, str) and as_arrow:
        value = re.sub("[\udc00-\udcff]", lambda c: f"\\x{ord(c[0]) & 255:02x}", value)
        value = value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, Decimal):
        top, bottom = value.as_integer_ratio()
        return repr(top) if as_arrow and bottom == 1 else f"decimal {top}/{bottom}"
    return repr(value)


def arrow_values(array):
    """Like `to_pylist`, with tuples for structs and exact times."""
    import pyarrow as pa

    array.validate(full=True)
    if pa.types.is_timestamp(array.type):
        unit = {"us": 1000, "ns": 1}[array.type.unit]
        items = [Time((n or 0) * unit) for n in array.cast(pa.int64()).to_pylist()]
    elif pa.types.is_struct(array.type):
        columns = [arrow_values(column) for column in array.flatten()]
        items = [tuple(column[row] for column in columns) for row in range(len(array))]
    elif pa.types.is_list(array.type):
        inner = arrow_values(array.values)
        items = [inner[a:b] for a, b in pairwise(array.offsets.to_pylist())]
    else:
        return array.to_pylist()
    return [
        item if valid else None
        for item, valid in zip(items, array.is_valid().to_pylist())
    ]


def by_table(records, **how):
    tables = {}
    for name, values in records:
        tables.setdefault(name, []).append(comparable(values, **how))
    return tables


def expected_result(outcome, *, as_arrow=False):
    return {
        "drops": outcome.drops,
        "records": by_table(outcome.records, as_arrow=True)
        if as_arrow
        else comparable(outcome.records),
        "counts": outcome.counts,
        "byte_counts": outcome.byte_counts,
        "variables": comparable(outcome.variables),
        "totals": (
            len(outcome.records),
            len(outcome.drops),
            sum(drop[1] for drop in outcome.drops),
            0,
        ),
    }


def chunks(data, size, random):
    """Of one size, or with `size=None` of random ones."""
    at = 0
    while at < len(data):
        step = size or random.choice((1, 2, 3, 7, 20, 90, 400))
        yield data[at : at + step]
        at += step


def parsed_result(module, windows, random, *, chunk_size=None, restores=0.0):
    """`restores` is the chance of a checkpoint and restore after each chunk."""
    emitted, drops, reports = [], [], []
    options = {"on_drop": drops.append, "on_metrics": reports.append}
    parser, received = module.Parser(**options), 0
    for left, window in zip(range(len(windows), 0, -1), windows):
        for chunk in chunks(window, chunk_size, random):
            emitted += parser.feed(chunk)
            received += len(chunk)
            assert_balanced(parser.metrics, received)
            if random.random() < restores:
                parser = module.Parser.restore(parser.checkpoint(), **options)
        emitted += parser.punctuate() if left > 1 else parser.finish()
    metrics = parser.metrics
    assert_balanced(metrics, received)
    if hasattr(module, "SCHEMAS"):
        rows = (
            (name, row)
            for name, batch in emitted
            for row in arrow_values(batch.to_struct_array())
        )
        records = by_table(rows, as_arrow=True)
    else:
        records = comparable([(module.TABLES[type(row)][0], row) for row in emitted])
    return {
        "drops": [
            (d.offset, d.length, d.reason, d.head, d.previous, d.suspects)
            for d in drops
        ],
        "records": records,
        "counts": dict(metrics.record_counts_total),
        "byte_counts": dict(metrics.record_byte_counts_total),
        "variables": comparable([dict(report.variables) for report in reports]),
        "totals": (
            metrics.n_tuples_sent_total,
            metrics.n_drops_total,
            metrics.n_bytes_dropped_total,
            metrics.n_bytes_buffered,
        ),
    }


def assert_balanced(metrics, received):
    processed = sum(metrics.record_byte_counts_total.values())
    assert metrics.n_bytes_received_total == received
    assert metrics.n_bytes_processed_total == processed
    assert (
        processed + metrics.n_bytes_dropped_total + metrics.n_bytes_buffered == received
    )


def assert_columns_can_be_chosen(companion, data):
    def read(**options):
        drops = []
        tables = companion.tables(data, on_drop=drops.append, **options)
        return drops, {
            name: (len(table), [(it, values(table[it])) for it in table.column_names])
            for name, table in tables.items()
        }

    def values(column):
        return comparable([it for part in column.chunks for it in arrow_values(part)])

    drops, whole = read()
    names = list({name: 0 for _, columns in whole.values() for name, _ in columns})
    for chosen in [], names[::-2], *([name] for name in names):
        expected = {
            table: (rows, [pair for it in chosen for pair in columns if pair[0] == it])
            for table, (rows, columns) in whole.items()
        }
        assert read(columns=chosen) == (drops, expected), chosen


def assert_records_are_the_rows(companion, data, **options):
    def read(function):
        drops = []
        records = list(function(data, on_drop=drops.append, **options))
        return list(map(repr, records)), list(map(type, records)), drops

    assert read(companion.records) == read(companion.rows.read)
