import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

COUNTS = ("read", "written", "rejected", "duplicates")


@pytest.mark.parametrize(
    ("setting", "body", "comment"),
    [
        ('"steps:f"', 'return pc.not_equal(x["id"], 2)', "refused by steps:f"),
        ('"steps:f"', 'return x["id"].to_numpy() != 2', "refused by steps:f"),
        (
            '"steps:f"',
            'return [n == 2 and "=two" or None for n in x["id"].to_pylist()]',
            "'=two",
        ),
        ('{ records = "steps:f" }', 'return x["id"] != 2', "refused by steps:f"),
        ('{ records = "steps:f" }', 'return "two" if x["id"] == 2 else None', "two"),
        ('{ records = "steps:f" }', 'if x["id"] == 2: raise Reject("two")', "two"),
    ],
)
def test_validators(site, setting, body, comment):
    site.configure(f"[steps]\nvalidate = {setting}", f"def f(x, file):\n    {body}")
    site.put("a.json", [1, 2, 3])
    site.run()
    assert site.ids() == {"a.json": [1, 3]}
    assert site.rejects("a.json", "reason", "comment", "record", "data") == [
        ("invalid", comment, "2", '{"id":2}')
    ]


@pytest.mark.parametrize("step", ["transform", "post_context"])
@pytest.mark.parametrize(
    "setting", ['"steps:batches"', '{ records = "steps:records" }']
)
def test_an_exception_rejects_only_its_record(site, step, setting):
    site.configure(
        f'[steps]\nmax_errors = "30%"\n{step} = {setting}',
        """
        def batches(batch, file):
            file.count("seen", len(batch))
            return batch.append_column("share", pc.divide(60, batch["id"]))
        def records(record, file):
            file.count("seen")
            return record | {"share": 60 // record["id"]}
        """,
    )
    site.put("a.json", [1, 2, 0, 3, 4, 0, 5])
    site.run(exits=1)
    assert site.rows("a.json") == [{"id": n, "share": 60 // n} for n in range(1, 6)]
    assert site.rejects("a.json", "reason", "record") == [
        ("error", "3"),
        ("error", "6"),
    ]
    assert "by zero (steps.py:" in site.rejects("a.json", "comment")[0][0]
    assert site.counts(*COUNTS, "counters") == {"a.json": (7, 5, 2, 0, {"seen": 5})}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('return batch["nope"]', "raised on each of the first 1000 records"),
        ("pass", "expected a batch or a table, not NoneType"),
        ('return batch.select(["id"])[1:]', "keep the column `_record`"),
        ('return batch.set_column(1, "_record", batch["id"])', "changed the values"),
        ('raise ConnectionError("down")', "ConnectionError: down"),
        ("raise SystemExit(3)", "SystemExit"),
        ('return batch.append_column("id", batch["id"])', "2 columns named `id`"),
    ],
)
def test_a_broken_step_fails_the_file(site, body, message):
    site.configure('[steps]\ntransform = "steps:f"', f"def f(batch, file):\n    {body}")
    site.put("a.json", range(1200))
    assert message in site.run(exits=1)
    assert site.names("in/failed") == ["a.json"]
    assert site.names("out/load") == site.names("out/rejected") == []


def test_no_record_vanishes_in_a_filter(site):
    site.configure(
        '[steps]\ntransform = "steps:f"',
        """
        import polars as pl
        def f(batch, file):
            return pl.from_arrow(batch).filter(pl.col("id") > 1).with_columns(tag=pl.lit("x"))
        """,
    )
    site.put("a.json", [1, 2])
    site.run()
    assert site.rows("a.json") == [{"id": 2, "tag": "x"}]
    assert site.rejects("a.json", "reason", "data") == [("filtered", '{"id":1}')]


def test_polars_text_may_be_nested_or_categorical(site):
    site.configure(
        '[steps]\ntransform = "steps:f"\n[dedup]\nkey = "id"',
        """
        import polars as pl
        def f(batch, file):
            text = pl.col("id").cast(pl.String)
            return pl.from_arrow(batch).with_columns(
                items=pl.concat_list(text),
                fixed=pl.concat_list(text).list.to_array(1),
                record=pl.struct(text),
                label=text.cast(pl.Categorical),
            )
        """,
    )
    site.put("a.json", [1, 1])
    site.run()
    assert site.rows("a.json") == [
        {"id": 1, "items": ["1"], "fixed": ["1"], "record": {"id": "1"}, "label": "1"}
    ]


@pytest.mark.parametrize("result", ["ROW", "[ROW]", "('Record', ROW)"])
def test_a_step_may_fill_one_dict_anew(site, result):
    steps = f"""
        ROW = {{}}
        def f(record, file):
            ROW["id"] = 2 * record["id"]
            return {result}
    """
    site.configure('[steps]\ntransform = { records = "steps:f" }', steps)
    site.put("a.json", [1, 2, 3])
    site.run()
    assert site.ids() == {"a.json": [2, 4, 6]}


def test_one_record_gives_rows_in_several_tables(site):
    site.configure(
        '[steps]\ntransform = { records = "steps:f" }\n[dedup]\nkey = "id"',
        """
        def f(record, file):
            legs = [("../legs", record | {"leg": n}) for n in range(record["id"])]
            return [record, *legs]
        """,
    )
    site.put("a.json", [2, 1, 2])
    site.run()
    assert site.ids() == {"%2E%2E%2Flegs-a.json": [2, 2, 1], "a.json": [2, 1]}
    assert site.counts(*COUNTS, "rows") == {
        "a.json": (3, 2, 0, 1, {"Record": 2, "../legs": 3})
    }


def test_columns_widen_when_later_batches_need_it(site):
    site.configure()
    site.put(
        "a.json",
        [{"id": 1, "note": None}] * 9000 + [{"id": 1.5, "note": "x", "new": True}],
    )
    site.run()
    rows = site.rows("a.json")
    assert len(rows) == 9001
    assert rows[0] == {"id": 1.0, "note": None, "new": None}
    assert rows[-1] == {"id": 1.5, "note": "x", "new": True}


def test_records_keep_their_types_while_the_values_fit(site):
    site.configure(
        """
        [[readers]]
        pattern = "a"
        function = "steps:typed"
        convert = { records = "steps:halve" }
        """,
        """
        def typed(stream, file):
            small = pa.array([3], pa.uint8())
            time = pa.array([1_000_000_007], pa.timestamp("ns", "UTC"))
            yield pa.record_batch({"same": small, "half": small, "time": time})
        def halve(record, file):
            return record | {"half": record["half"] / 2}
        """,
    )
    site.put("a", b"")
    site.run()
    table = pq.read_table(site / "out/load/a.parquet")
    assert table["same"].type == pa.uint8()
    assert table["half"].to_pylist() == [1.5]
    assert table["time"][0].value == 1_000_000_007


@pytest.mark.parametrize(
    ("output", "files"),
    [
        ('format = "csv"', {"a.json.csv": "id\n1\n2\n"}),
        (
            'format = "jsonl"\nlayout = "per_file"',
            {"a.json/a.json.jsonl": '{"id":1}\n{"id":2}\n'},
        ),
        ('format = "none"', {}),
        ('writer = "steps:write"', {"Record.txt": "[1, 2]"}),
    ],
)
def test_sinks(site, output, files):
    site.configure(
        output=output,
        steps="""
        def write(batches, folder, file):
            for table, batch in batches:
                (folder / f"{table}.txt").write_text(str(batch["id"].to_pylist()))
        """,
    )
    site.put("a.json", [1, 2])
    site.run()
    load = site / "out/load"
    found = {
        str(p.relative_to(load)): p.read_text() for p in load.rglob("*") if p.is_file()
    }
    assert found == files
    assert site.counts("written") == {"a.json": (2,)}


def test_a_writer_cannot_hide_a_broken_input(site):
    site.configure(
        output='writer = "steps:write"',
        steps="""
        def write(batches, folder, file):
            (folder / "half").touch()
            try:
                list(batches) if file.name == "a.json" else None
            except Exception:
                pass
        """,
    )
    site.put("a.json", b"{")
    site.put("b.json", [1])
    output = site.run(exits=1)
    assert "a.json: failed: JSONDecodeError" in output
    assert "b.json: failed: steps:write returned before" in output
    assert site.names("out/load") == []


def test_own_reject_writer(site):
    site.configure(
        '[dedup]\nkey = "id"',
        """
        def write(batches, folder, file):
            (folder / "lost").write_text(" ".join(b["data"][0].as_py() for b in batches))
        """,
        output='reject_writer = "steps:write"',
    )
    site.put("a.json", [7, 7])
    site.run()
    assert (site / "out/rejected/lost").read_text() == '{"id":7}'


def test_taps_see_the_records_and_change_nothing(site):
    site.configure(
        """
        [dedup]
        key = "id"
        [taps]
        read = "steps:broken"
        transformed = { records = "steps:before" }
        deduplicated = "steps:after"
        statistics = "steps:audit"
        """,
        """
        def broken(batch, file): 1 / 0
        def before(record, file): file.count("before", record.pop("id"))
        def after(batch, file): file.count("after", len(batch))
        def audit(line): (HERE / "audit").write_text(json.dumps(line))
        """,
    )
    site.put("a.json", [5, 6, 5])
    assert "the tap steps:broken raised ZeroDivisionError" in site.run()
    assert site.ids() == {"a.json": [5, 6]}
    assert json.loads((site / "audit").read_text())["counters"] == {
        "before": 16,
        "after": 2,
    }


@pytest.mark.parametrize(
    "step", ["[steps]\ntransform", "[steps]\npost_context", "[context]\nfunction"]
)
def test_exceptions_are_not_routine(site, step):
    site.configure(
        f'[dedup]\nkey = "id"\n{step} = {{ records = "steps:f" }}',
        """
        def f(record, *rest):
            1 / record["divisor"]
            return record if len(rest) == 1 else None
        """,
    )

    def put(name, count, bad):
        site.put(
            name, [{"id": n, "divisor": int(n < count - bad)} for n in range(count)]
        )

    put("all.json", 3, bad=3)
    put("most.json", 200, bad=199)
    put("some.json", 200, bad=3)
    assert "raised on 3 of 200 records, more than the 1%" in site.run(exits=1)
    assert site.names("in/failed") == ["all.json", "most.json", "some.json"]
    put("few.json", 200, bad=2)
    assert "steps raised on 2: steps:f: ZeroDivisionError" in site.run(exits=1)
    assert site.ids() == {"few.json": list(range(198))}
    assert "steps raised on 207 records" in site.call("status")
    assert "step_errors_total 207" in site.call("status", "--format", "prometheus")


def test_status_shows_null_keys(site):
    site.configure('[dedup]\nkey = "id"').put("a.json", [1, None, None])
    site.run()
    assert "null keys: 2 rows" in site.call("status")


def test_a_reader_may_fill_one_dict_anew_and_its_records_keep_their_numbers(site):
    steps = """
        def read(stream, file):
            record = {}
            for record["id"] in range(1, 5):
                yield "ab"[record["id"] % 2], record
        def check(record, file):
            return record["id"] != 2
    """
    site.configure('[steps]\nvalidate = { records = "steps:check" }', steps)
    site.put("x.json", [])
    site.run()
    assert site.ids() == {"a-x.json": [4], "b-x.json": [1, 3]}
    assert site.rejects("x.json", "record") == [("2",)]
