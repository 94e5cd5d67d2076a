"""The history of names and keys never starts again without a word."""

import shutil
import sqlite3
import time
from contextlib import closing

import pytest

DEDUP = '[dedup]\nkey = "id"\n'
READER = "[[readers]]\npattern = '\\.json$'\nfunction = 'steps:read'\n"
SUMS = '[context]\nfunction = { records = "steps:add" }\n'
ADD = 'def add(record, state, file): state["sum"] = state.get("sum", 0) + record["id"]'


@pytest.fixture
def set_clock(monkeypatch):
    now = time.time
    return lambda hours: monkeypatch.setattr(time, "time", lambda: now() + hours * 3600)


def duplicates(site, name, records):
    site.put(name, records)
    site.run()
    return site.statistics()[-1]["duplicates"]


def test_the_columns_of_a_key_may_change_places(site):
    record = {"id": 1, "b": 2}
    site.configure('[dedup]\nkey = ["id", "b"]')
    assert duplicates(site, "a.json", [record]) == 0
    site.configure('[dedup]\nkey = ["b", "id"]')
    assert duplicates(site, "b.json", [record, {"id": 2, "b": 1}]) == 1
    assert site.rows("b.json") == [{"id": 2, "b": 1}]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ('[dedup]\nkey = ["id", "b"]', "`key` was id"),
        (DEDUP + '[groups]\ncolumn = "b"', "[groups] has changed"),
        (DEDUP + "[groups]\npattern = '^(.)'", "[groups] has changed"),
        (READER + 'table = "calls"\n' + DEDUP, 'formerly = { "calls" = "Record" }'),
    ],
)
def test_a_change_that_would_restart_the_history_needs_consent(site, changed, message):
    record = {"id": 1, "b": 2}
    duplicates(site.configure(DEDUP), "a.json", [record])
    site.configure(changed).put("b.json", [record])
    for _ in range(2):
        assert message in site.run(exits=1)
    assert site.names("in") == ["b.json"]
    site.call("forget", "--history", "changed")
    site.run()
    assert site.counts("written")["b.json"] == (1,)


def test_a_change_that_is_undone_costs_nothing(site):
    duplicates(site.configure(DEDUP), "a.json", [1])
    site.configure(DEDUP + "[groups]\npattern = '^(.)'").run(exits=1)
    assert duplicates(site.configure(DEDUP), "b.json", [1]) == 1


def test_no_consent_is_needed_once_the_keys_have_expired(site, set_clock):
    duplicates(site.configure(DEDUP), "a.json", [1])
    for hours in 30, 60:
        set_clock(hours)
        site.run()
    site.configure(DEDUP + "[groups]\npattern = '^(.)'").run()


def test_a_renamed_table_keeps_its_history(site):
    duplicates(site.configure(DEDUP), "a.json", [1])
    renamed = READER + 'table = "calls"\n' + DEDUP
    site.configure(renamed + 'formerly = { calls = "Record" }')
    assert duplicates(site, "b.json", [1, 2]) == 1
    assert "formerly" in site.configure(renamed).run(exits=1)


def test_a_table_that_a_step_renames_is_noticed(site):
    steps = '[steps]\ntransform = "steps:name"\n' + DEDUP
    code = "def name(batch, file): return {%r: batch}"
    duplicates(site.configure(steps, code % "calls"), "a.json", [1])
    site.configure(steps, code % "cdr").put("b.json", [1])
    assert "`calls` is gone and `cdr` is new" in site.run(exits=1)
    site.configure(steps + 'formerly = { cdr = "calls" }', code % "cdr")
    assert duplicates(site, "b.json", [1]) == 1


def test_a_further_table_needs_no_consent(site):
    duplicates(site.configure(DEDUP), "a.json", [1])
    texts = READER.replace("json", "txt") + 'table = "texts"\n'
    assert duplicates(site.configure(READER + texts + DEDUP), "b.txt", [1]) == 0


@pytest.mark.parametrize("marked", [True, False])
def test_a_missing_state_beside_used_outputs_needs_consent(site, marked):
    duplicates(site.configure(DEDUP), "a.json", [1])
    shutil.rmtree(site / "state")
    if marked:
        shutil.rmtree(site / "out/statistics")
    else:  # as release 0.1.0 leaves it
        (site / "out/.history").unlink()
    site.put("b.json", [1])
    for _ in range(2):
        assert "was written with another state" in site.run(exits=1)
    shutil.rmtree(site / "state")
    site.call("forget", "--history", "changed")
    site.run()
    assert site.ids() == {"a.json": [1], "b.json": [1]}


def test_the_whole_history_can_be_reset(site):
    duplicates(site.configure(DEDUP), "a.json", [1])
    assert "names and keys of 1 files" in site.call("forget", "--history", "all")
    assert duplicates(site, "a.json", [1]) == 0
    assert site.ids() == {"a.json": [1], "a.json.1": [1]}
    assert "or --history" in site.call("forget", exits=2)


def test_a_clock_that_jumps_ahead_erases_nothing(site, set_clock):
    site.configure(DEDUP + '[retention]\noutputs = "2d"', ingest='keep_names = "1d"')
    for hours in 0, 20:
        set_clock(hours)
        duplicates(site, f"{hours}.json", [hours])
    set_clock(26)  # by now, some keys are in an older generation of the filter
    site.run()
    for hours in 74, 75, 80:
        set_clock(hours)
        assert ("clock is 48 h ahead" in site.run()) == (hours == 74)
    set_clock(27)
    assert duplicates(site, "again.json", [20]) == 1
    site.put("20.json", [20])
    site.run()
    assert site.names("in/duplicate") == ["20.json"]
    assert list(site.ids()) == ["0.json", "20.json"]


def test_a_clock_that_stays_ahead_is_believed_after_a_day(site, set_clock):
    site.configure('[retention]\noutputs = "1d"').put("a.json", [1])
    site.run()
    for hours, left in (48, ["a.json"]), (73, []):
        set_clock(hours)
        site.run()
        assert list(site.ids()) == left


def test_names_are_kept_for_good(site, set_clock):
    site.configure().put("a.json", [1])
    for days in 0, 2, 400, 402:
        set_clock(24 * days)
        site.run()
    site.put("a.json", [1])
    site.run()
    assert site.names("in/duplicate") == ["a.json"]
    site.call("forget", "a.json")
    assert site.ids() == {}


def test_changes_to_the_context_are_not_kept_for_good(site, set_clock):
    site.configure(SUMS, ADD).put("a.json", [1])
    for days in 0, 8, 10:
        set_clock(24 * days)
        site.run()
    with closing(sqlite3.connect(site / "state/ledger.sqlite")) as ledger:
        assert ledger.execute("SELECT undo FROM files").fetchall() == [("null",)]
    assert "--keep-state" in site.call("forget", "a.json", exits=1)
    site.call("forget", "a.json", "--keep-state")
    assert site.state() == {("default", "sum"): 1}
