"""CSV, delimited and fixed-width text beside their peers, into rows and into Arrow."""

import io
import os
import tempfile
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import duckdb
import pandas as pd
import parse
import polars as pl
import pyarrow as pa

from ..harness import Row, cases, race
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

TITLE = "CSV and fixed-width text"
NOTE = (
    "CPU time on one core, on lines that do not repeat. Every value is converted, and the results "
    "are checked against each other. All peers are given the types. The hand-written loops check "
    "no ranges, and pass over a bad line without saying which or why."
)
FIXED = b"""<text format="fixed">
    <field name="city" type="rstring" width="20"/> <field name="n" type="int32" width="7"/>
    <field name="price" type="float64" width="8" impliedDecimals="2"/>
    <field name="id" type="int64" width="13"/> <field name="user" type="rstring" width="14"/>
</text>"""


def against_engines(data):
    ours = batches_of(samples.CSV, data)
    schema = pl.from_arrow(SALES.empty_table()).schema
    kinds = dict(
        zip(SALES.names, ("VARCHAR", "INTEGER", "DOUBLE", "BIGINT", "VARCHAR"))
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sales.csv")
        path.write_bytes(data)
        connection = duckdb.connect(config={"threads": 1})
        query = "FROM read_csv(?, columns = ?, header = true, auto_detect = false)"

        def polars():
            return [pl.read_csv(data, schema=schema)]

        def duck():
            return [connection.sql(query, params=[str(path), kinds]).to_arrow_table()]

        for table in (polars()[0].to_arrow(), duck()[0]):
            assert table.cast(SALES).equals(ours().read_all())
        peers = {"Polars": (polars, None), "DuckDB": (duck, None)}
        yield from compare("Arrow", data.count(b"\n"), ours, peers)


def fixed_lines(count, cities=samples.CITIES):
    sales = by_hand.delimited(samples.delimited(count, cities))
    return "".join(
        f"{city:20}{n:7}{round(price * 100):08}{id:013}{user:14}\n"
        for city, n, price, id, user in sales
    ).encode()


def fixed_by_hand(data):
    for line in by_hand.lines(data):
        yield by_hand.Sale(
            line[:20].strip(),
            int(line[20:27]),
            int(line[27:35]) / 100,
            int(line[35:48]),
            line[48:62].strip(),
        )


def fixed_width():
    few, many = fixed_lines(ROWS), fixed_lines(2 * ARROW_ROWS)
    yield from against_hand(FIXED, few, fixed_by_hand, target=1.2)

    def read_fwf():
        kinds = dict(zip(SALES.names, (str, "int32", "float64", "int64", str)))
        frame = pd.read_fwf(
            io.BytesIO(few), widths=[20, 7, 8, 13, 14], names=SALES.names, dtype=kinds
        )
        frame["price"] /= 100
        return [frame]

    ours = batches_of(FIXED, many)
    theirs = pa.Table.from_pandas(read_fwf()[0]).cast(SALES)
    assert ours().read_all().slice(0, ROWS).equals(theirs)
    peers = {
        "a hand-written loop": (lambda: fixed_by_hand(few), 10, ROWS),
        "pandas' read_fwf": (read_fwf, 20, ROWS),
    }
    yield from compare("Arrow", 2 * ARROW_ROWS, ours, peers)
    other = fixed_lines(ARROW_ROWS, samples.OTHER_SCRIPTS)
    ours = batches_of(FIXED, other)
    assert list(zip(*ours().read_all().to_pydict().values())) == list(
        fixed_by_hand(other)
    )
    peers = {"a hand-written loop": (lambda: fixed_by_hand(other), None)}
    yield from compare("Arrow, not ASCII", ARROW_ROWS, ours, peers)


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
    yield from against_engines(data)


def wide_csv():
    """Twelve sales side by side. pyarrow does not look at the values that it leaves out."""
    schema = pa.schema(it.with_name(f"{it.name}{n}") for n in range(12) for it in SALES)
    fields = (
        samples.DELIMITED_FIELDS.replace('" type', f'{n}" type') for n in range(12)
    )
    definition = f'<text format="csv">{"".join(fields)}</text>'.encode()
    sales = samples.delimited(12 * ROWS).splitlines()
    rows = [",".join(schema.names).encode(), *map(b",".join, zip(*[iter(sales)] * 12))]
    data, columns = b"\n".join([*rows, b""]), ["city3", "price7"]
    read = pyarrow_csv(data, schema, 1, include_columns=columns)
    assert batches_of(definition, data, columns=columns)().read_all().equals(read())
    peers = {"pyarrow's reader": (lambda: [read()], None)}
    return against_all_columns(definition, data, columns, peers)


def hard_inputs():
    definition, loop = samples.DELIMITED, by_hand.delimited
    other = samples.delimited(ARROW_ROWS, samples.OTHER_SCRIPTS)
    few = other[: other.index(b"\n", len(other) // 5) + 1]
    yield from against_hand(definition, few, loop, case="rows, not ASCII")
    yield from against_pyarrow(
        definition, other, pyarrow_csv(other, SALES), "Arrow, not ASCII"
    )
    clean = samples.delimited(ARROW_ROWS)
    for name, data, target in (
        ("1% damage", samples.damage(clean), None),
        ("all garbage", samples.garbage(ROWS), 0.5),
        ("a bad value in each line", few.replace(b".", b"q"), 0.5),
    ):
        yield from against_hand(
            definition, data, loop, case=f"rows, {name}", target=target
        )
        ours, lines = batches_of(definition, data), data.count(b"\n")
        assert ours().read_all().num_rows == sum(1 for _ in loop(data))
        peers = {"a hand-written loop": (lambda data=data: loop(data), target)}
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


def run():
    return cases(
        {
            "Delimited": delimited,
            "Quoted CSV": quoted_csv,
            "Wide CSV": wide_csv,
            "Fixed width": fixed_width,
            "Delimited, hard inputs": hard_inputs,
        }
    )
