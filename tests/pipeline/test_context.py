import gzip
import random
import re
import shutil
import time

import pytest

from recordsmith.pipeline.dedup import files as key_files
from recordsmith.pipeline.dedup import store as key_store
from recordsmith.pipeline.keys import hash_values

DEDUP = '[dedup]\nkey = "id"\n'
SUMS = '[context]\nfunction = { records = "steps:add" }\n'
ADD = """
def add(record, state, file):
    state["sum"] = state.get("sum", 0) + record["id"]
    if record["id"] == 13:
        raise ValueError("unlucky")
"""


def test_the_hash_is_siphash():
    """The first two vectors of the reference implementation's 128-bit variant."""
    key = bytes(range(16))
    assert hash_values(key, b"").tobytes().hex() == "a3817f04ba25a8e66df67214c7550293"
    assert hash_values(key, b"\0").tobytes().hex() == "da87c1d86b99af44347659119b22fc45"


def test_duplicates_within_a_file_across_files_and_across_runs(site):
    site.configure(DEDUP)
    site.put("a.json", [1, 2, 1])
    site.put("b.json", [2, 3])
    site.run()
    site.configure(DEDUP + '[tables.Record]\nid = "string"')
    site.put("c.json", ["3", "4", "03"])
    site.run()
    assert site.ids() == {"a.json": [1, 2], "b.json": [3], "c.json": ["4", "03"]}
    assert site.rejects("a.json", "comment", "record") == [
        ("first seen in this file", "3")
    ]
    assert site.rejects("b.json", "comment", "data") == [
        ("first seen in a.json", '{"id":2}')
    ]
    assert site.rejects("c.json", "reason", "comment") == [
        ("duplicate", "first seen in b.json")
    ]


def test_dedup_agrees_with_a_set(site, monkeypatch):
    """With small thresholds, these files take the paths of huge ones."""
    monkeypatch.setattr(key_files, "_RUN", 3000)
    monkeypatch.setattr(key_files, "_BLOCK", 700)
    monkeypatch.setattr(key_store, "_KEYS_FOR_A_TABLE", 1000)
    site.configure(DEDUP + "memory_mb = 1")
    dice, seen, expected = random.Random(1), set(), {}
    for number, size in enumerate(
        [10, 30_000, 500, 9000, 20_000, 70_000, 70_000, 3, 2000]
    ):
        ids = [dice.randrange(300_000) for _ in range(size)]
        site.put(f"{number}.json", ids)
        expected[f"{number}.json"] = [id for id in dict.fromkeys(ids) if id not in seen]
        seen.update(ids)
        if number % 4 == 3:
            site.run()
    assert list((site / "state/filter").glob("*.bits"))
    site.run()
    assert site.ids() == {name: ids for name, ids in expected.items() if ids}


def test_parts_of_a_key_do_not_run_together_and_missing_keys_pass(site):
    site.configure('[dedup]\nkey = ["id", "b"]')
    pairs = [("x", "yz"), ("xy", "z"), ("x", ""), ("x", "")]
    pairs += [("x", None), ("", "")] * 2
    site.put("a.json", [{"id": a, "b": b} for a, b in pairs])
    site.run()
    assert site.counts("written", "duplicates", "null_keys") == {"a.json": (7, 1, 4)}


def test_duplicates_can_be_dropped_or_flagged(site):
    site.configure(DEDUP + 'duplicates = "drop"').put("a.json", [1, 1])
    site.run()
    column = '[tables.Record]\nduplicate = "bool"\n'
    site.configure(column + DEDUP + 'duplicates = "flag"').put("b.json", [1, 2])
    site.run()
    assert site.names("out/rejected") == []
    assert site.rows("a.json") == [{"id": 1}]
    assert site.rows("b.json") == [
        {"id": 1, "duplicate": True},
        {"id": 2, "duplicate": False},
    ]


def test_keys_expire(site, monkeypatch):
    site.configure(DEDUP + 'keep = "10h"')
    now = time.time
    for name, hours, ids in (
        ("a", 0, [1]),
        ("b", 9, [1, 2]),
        ("c", 12, [1, 2]),
        ("d", 40, [1]),
    ):
        monkeypatch.setattr(time, "time", lambda hours=hours: now() + hours * 3600)
        site.put(f"{name}.json", ids)
        site.run()
    assert site.ids() == {"a.json": [1], "b.json": [2], "c.json": [1], "d.json": [1]}
    oldest = min((site / "state/filter").glob("*.log"))
    monkeypatch.setattr(time, "time", lambda: now() + 65 * 3600)
    site.run()
    assert not oldest.exists()


def test_a_lost_filter_is_rebuilt_and_a_lost_store_is_noticed(site):
    site.configure(DEDUP).put("a.json", [1])
    site.run()
    shutil.rmtree(site / "state/filter")
    site.put("b.json", [1, 2])
    site.run()
    assert site.ids() == {"a.json": [1], "b.json": [2]}
    shutil.rmtree(site / "state/keys")
    assert "duplicates would pass" in site.run(exits=1)


def test_a_file_that_fails_late_leaves_nothing_behind(site):
    site.configure(
        DEDUP + SUMS + '[steps]\npost_context = "steps:fail"',
        ADD
        + 'def fail(batch, file):\n    assert file.name != "a.json" or open("/")\n    return batch',
    )
    site.put("a.json", [1, 2])
    site.put("b.json", [2, 3])
    site.run(exits=1)
    site.put("c.json", [1])
    site.run()
    assert site.ids() == {"b.json": [2, 3], "c.json": [1]}
    assert site.state() == {("default", "sum"): 6}


def test_state_skips_duplicates_and_what_raises(site):
    site.configure(DEDUP + SUMS + '[steps]\nmax_errors = "25%"', ADD)
    site.put("a.json", [1, 13, 2, 1])
    site.put("b.json", [2, 4])
    site.run(exits=1)
    assert site.state() == {("default", "sum"): 7}
    assert site.ids() == {"a.json": [1, 2], "b.json": [4]}
    assert site.counts("rejected", "duplicates")["a.json"] == (1, 1)


def test_a_context_correlates_records_into_a_table_of_its_own(site):
    site.configure(
        '[context]\nfunction = "steps:pair"',
        """
        def pair(batch, state, file):
            pairs = []
            for id in batch["id"].to_pylist():
                if state.pop((id, "open"), None):
                    pairs.append({"id": id, "still_open": str(list(state))})
                else:
                    state[id, "open"] = True
            return {"pairs": pairs}
        """,
    )
    site.put("a.json", [1, 2])
    site.run()
    site.put("b.json", [3])
    site.put("c.json", [1])
    site.run()
    assert site.rows("pairs-c.json") == [
        {"id": 1, "still_open": "[(2, 'open'), (3, 'open')]"}
    ]
    assert site.ids()["c.json"] == [1]


def test_groups_by_file_name(site):
    site.configure(DEDUP + SUMS + "[groups]\npattern = '^(east|west)'", ADD)
    for name in "east1", "east2", "west1", "other":
        site.put(f"{name}.json", [5])
    site.run()
    assert list(site.ids()) == ["east1.json", "other.json", "west1.json"]
    assert site.state() == {(group, "sum"): 5 for group in ("east", "west", "default")}


def test_groups_by_record(site):
    site.configure(DEDUP + SUMS + '[groups]\ncolumn = "g"', ADD)
    site.put(
        "a.json",
        [{"id": id, "g": g} for id, g in [(1, 7), (1, 8), (2, 7), (1, 7), (4, None)]],
    )
    site.run()
    assert site.ids() == {"a.json": [1, 1, 2, 4]}
    assert site.state() == {("7", "sum"): 3, ("8", "sum"): 1, ("default", "sum"): 4}


def test_forget_takes_back_name_keys_state_and_outputs(site):
    site.configure(DEDUP + SUMS, ADD)
    site.put("a.json", [1, 2])
    site.put("b.json", [2, 3])
    site.run()
    assert "forget b.json first" in site.call("forget", "a.json", exits=1)
    assert site.state() == {("default", "sum"): 6}
    site.call("forget", "b.json", "a.json", "--reprocess")
    assert (site.ids(), site.state()) == ({}, {})
    assert site.names("out/forgotten") == [
        "a.json.parquet",
        "b.json.parquet",
        "b.json.rej.csv",
    ]
    site.run()
    assert site.ids() == {"a.json": [1, 2], "b.json": [3]}
    assert site.state() == {("default", "sum"): 6}


def test_forget_says_what_it_cannot_take_back(site):
    site.configure(DEDUP + SUMS, ADD)
    site.put("a.json", [1, 2])
    site.put("b.json", [1, 2, 3])
    site.run()
    (site / "out/load/a.json.parquet").unlink()
    report = site.call("forget", "a.json", "--keep-state")
    assert "b.json lost 2 records" in report
    assert "a.json.parquet has been taken" in report
    assert "no processed file named a.json" in site.call("forget", "a.json", exits=1)
    site.put("a.json", [1, 2])
    site.run()
    assert site.ids() == {"a.json": [1, 2], "b.json": [3]}


@pytest.mark.parametrize(("keep", "expected"), [("'1h'", 3), ("0", 2)])
def test_state_expires(site, keep, expected):
    site.configure(SUMS + f"keep = {keep}", ADD)
    for id in 1, 2:
        site.put(f"{id}.json", [id])
        site.run()
    assert site.state() == {("default", "sum"): expected}


def test_a_total_under_a_number_is_refused_where_it_would_be_lost(site):
    steps = """
        def add(record, state, file):
            hours = state.setdefault("ann", [{"12": 0}])[0]
            hours[record["id"]] = hours.get(record["id"], 0) + 1
    """
    site.configure(SUMS, steps).put("a.json", [{"id": "7"}, {"id": "7"}])
    site.put("b.json", [8, 8])
    assert "a dict in the state needs text as keys, not 8" in site.run(exits=1)
    assert site.state() == {("default", "ann"): [{"12": 0, "7": 2}]}


def test_a_state_can_be_cleared(site):
    steps = """
        def add(record, state, file):
            state.clear()
            state.update({(record["id"], n): n for n in range(500)} | {"last": 1})
            if record["id"] == 3:
                state.clear()
                state["left"] = len(state)
    """
    site.configure(SUMS, steps).put("a.json", [1])
    site.run()
    site.put("b.json", [2, 3])
    site.run()
    assert site.state() == {("default", "left"): 0}


def test_a_packed_file_has_the_group_and_the_time_of_a_plain_one(site):
    time = "[[ingest.time]]\npattern = '(\\d+)_\\w+\\.json$'\nformat = '%Y'\n"
    site.configure(DEDUP + time + "[groups]\npattern = '_(\\w+)\\.json$'")
    site.put("2025_east.json", [1])
    site.put("2026_east.json.gz", gzip.compress(b'{"id": 1}'))
    site.run()
    assert site.counts("group", "duplicates", "file_time")["2026_east.json.gz"] == (
        ("east", 1, "2026-01-01T00:00:00+00:00")
    )


def test_keys_are_merged_after_a_backlog_and_dropped_once_they_expire(
    site, monkeypatch
):
    def setting(name):
        latest = max((site / "state/keys").glob("OPTIONS-*"))
        return int(re.search(rf"{name}=(\d+)", latest.read_text())[1])

    monkeypatch.setattr(key_store, "_KEYS_FOR_A_TABLE", 1)
    for number in range(26):
        site.put(f"{number:02}.json", range(number * 50, number * 50 + 51))
    site.configure(DEDUP).run()
    assert sum(map(len, site.ids().values())) == 26 * 50 + 1
    assert len(list((site / "state/keys").glob("*.sst"))) <= 12
    assert setting("max_size_amplification_percent") > 200
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 2 * 86400)
    site.run()
    assert setting("max_size_amplification_percent") == 200


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("[Decimal('0'), Decimal('0.01')]", "[Decimal('0'), Decimal('1e-10')]"),
        ("[Decimal('15e-8'), Decimal(1)]", "[Decimal('15e-8'), Decimal('1e-20')]"),
        ("[UUID(int=255), UUID(int=0)]", "[str(UUID(int=255)), '0']"),
        ("pa.array([60, 1], 'time32[s]')", "[clock(0, 1), clock(0, 0, 0, 1)]"),
        ("[clock(0, 1), clock(0)]", "pa.array([60 * 10**9, 1], 'time64[ns]')"),
        ("[timedelta(0), timedelta(0, 0, 5)]", "pa.array([0, 5], 'duration[ns]')"),
        ("pa.array([-2, 7], 'duration[s]')", "pa.array([-2000, 7], 'duration[ms]')"),
    ],
)
def test_a_key_counts_by_its_value_whatever_its_scale_or_unit(site, first, second):
    steps = f"""
        from datetime import time as clock, timedelta
        from decimal import Decimal
        from uuid import UUID
        def read(stream, file):
            yield pa.table({{"id": {first} if file.name == "a.json" else {second}}})
    """
    site.configure(DEDUP, steps, output='format = "none"').put("a.json", [])
    site.put("b.json", [])
    site.run()
    assert site.counts("written") == {"a.json": (2,), "b.json": (1,)}
    assert site.rejects("b.json", "record") == [("1",)]
