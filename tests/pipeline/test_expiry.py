import time

import pyarrow.parquet as pq

from support.pipelines import eventually

WINDOWS = '[context]\nfunction = { records = "steps:add" }\non_expiry = "steps:close"\n'
STEPS = """
def add(record, state, file):
    window = record["id"] // 10, "tens"
    state[window] = state.get(window, 0) + record["id"]

def close(key, total, file):
    if (HERE / "broken").exists() and key == (1, "tens"):
        raise KeyError("tariff")
    return "totals", {"window": key[0], "total": total}
"""


def totals(site):
    paths = (site / "out/load").glob("totals-expiry-*")
    rows = (row for path in paths for row in pq.ParquetFile(path).read().to_pylist())
    return sorted((row["window"], row["total"]) for row in rows)


def advance(monkeypatch, hours, *clocks):
    for name in clocks:
        now = getattr(time, name)
        monkeypatch.setattr(time, name, lambda now=now: now() + hours * 3600)


def test_a_total_is_written_when_its_entry_expires(site):
    site.configure(WINDOWS + 'keep = "1h"', STEPS).put("a.json", [1, 2, 11])
    site.run()
    assert totals(site) == []
    site.configure(WINDOWS + "keep = 0", STEPS)
    site.run()
    site.run()
    assert (totals(site), site.state()) == ([(0, 3), (1, 11)], {})
    assert [line["entries"] for line in site.statistics("expiries")] == [2]
    assert "has expired" in site.call("forget", "a.json", exits=1)


def test_an_entry_stays_for_a_file_that_came_in_its_time(site, monkeypatch):
    site.configure(WINDOWS + 'keep = "1h"', STEPS).put("a.json", [1])
    site.run()
    site.put("b.json", [2])
    for _ in range(2):
        advance(monkeypatch, 2, "time", "monotonic")
        site.run()
    assert totals(site) == [(0, 3)]


def test_a_clock_that_jumps_ahead_closes_no_window(site, monkeypatch):
    site.configure(WINDOWS + 'keep = "1h"', STEPS).put("a.json", [1])
    site.run()
    advance(monkeypatch, 48, "time")
    site.run()
    site.run()
    assert totals(site) == []
    advance(monkeypatch, -48, "time")
    site.put("b.json", [2])
    site.run()
    advance(monkeypatch, 2, "time", "monotonic")
    site.run()
    assert totals(site) == [(0, 3)]


def test_an_entry_whose_function_raises_is_kept(site):
    site.configure(WINDOWS + "keep = 0", STEPS).put("a.json", [1, 11, 21])
    (site / "broken").touch()
    site.run(exits=1)
    assert 'steps:close raised on [1,"tens"]: KeyError' in site.call("status")
    assert totals(site) == [(0, 1), (2, 21)]
    (site / "broken").unlink()
    site.run()
    assert totals(site) == [(0, 1), (1, 11), (2, 21)]


def test_a_watch_writes_totals_with_no_file_to_prompt_it(site):
    site.configure(WINDOWS + 'keep = "100ms"', STEPS).put("a.json", [1, 2])
    with site.started():
        assert eventually(lambda: totals(site)) == [(0, 3)]
