"""Files that are taken before their sender has finished."""

import os

import pytest

from recordsmith.pipeline import disk
from recordsmith.pipeline.intake import scanning

from support.pipelines import eventually

CSV = """
[[readers]]
pattern = '\\.csv$'
columns = { id = "int64", cents = "int64" }
"""
DEDUP = '[dedup]\nkey = "id"\n'
SUMS = '[context]\nfunction = { records = "steps:add" }\n'
ADD = 'def add(r, state, file): state["sum"] = state.get("sum", 0) + r["cents"]'
WHOLE = b"id,cents\n1,200\n2,1050\n3,70\n4,8\n"
CUT = WHOLE[: WHOLE.index(b"50")]
ROWS = [(1, 200), (2, 1050), (3, 70), (4, 8)]


def delivered(site):
    rows = (row for name in site.ids() for row in site.rows(name))
    return sorted(tuple(row.values()) for row in rows)


def consume(site):
    rows = delivered(site)
    for name in site.names("out/load"):
        (site / "out/load" / name).unlink()
    return rows


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def send(site, content, name="a.csv", exits=0):
    site.put(name, content)
    return site.run(exits)


@pytest.mark.parametrize("more", ["", DEDUP + SUMS])
@pytest.mark.parametrize("cut", [0, len(CUT)])
def test_an_upload_that_stalls_is_read_to_its_end(site, monkeypatch, more, cut):
    """Without a lease, nothing shows that the sender still has it open."""
    monkeypatch.setattr(scanning, "is_open_for_writing", lambda path: False)
    site.configure(CSV + more, ADD)
    with (site / "in/a.csv").open("wb", buffering=0) as upload:
        upload.write(WHOLE[:cut])
        site.run()
        assert site.names("in/archive") == ["a.csv"]
        upload.write(WHOLE[cut:])
    for _ in range(2):
        site.run()
        assert delivered(site) == ROWS
    assert site.names("in/archive") == ["a.csv"]
    assert site.state() == ({("default", "sum"): 1328} if more else {})


def test_a_watch_notices_that_an_archived_file_grows(site):
    site.configure(run="chains = 1").put("a.json", [1])
    with site.started():
        eventually(site.statistics)
        append(site / "in/archive/a.json", b'{"id": 2}\n')
        eventually(lambda: len(site.statistics()) == 2)
    assert site.ids() == {"a.json": [1, 2]}


@pytest.mark.parametrize("ingest", ["", 'same_name = "refuse"'])
@pytest.mark.parametrize("more", ["", DEDUP])
def test_a_full_resend_replaces_its_beginning(site, more, ingest):
    send(site.configure(CSV + more, ingest=ingest), CUT)
    assert "took back" in send(site, WHOLE)
    assert delivered(site) == ROWS
    assert site.names("out/forgotten") == ["a.csv.parquet"]
    assert site.status()["problems"] == []


@pytest.mark.parametrize("more", ["", DEDUP])
def test_after_a_consumer_only_the_rest_comes_and_a_change_is_a_problem(site, more):
    send(site.configure(CSV + more), CUT)
    assert consume(site) == [(1, 200), (2, 10)]
    send(site, WHOLE, exits=1)
    assert delivered(site) == ROWS[2:]
    assert site.rejects("a.csv", "reason", "comment", "data") == [
        ("changed", 'came before as {"id": 2, "cents": 10}', '{"id":2,"cents":1050}')
    ]
    assert site.counts("written", "rejected", "duplicates")["a.csv"] == (2, 1, 1)
    site.run()
    (problem,) = site.status()["problems"]
    assert "a.csv: 1 records" in problem and "out/rejected/a.csv.rej.csv" in problem
    assert "recordsmith_problems 1" in (site / "state/metrics.prom").read_text()
    site.call("forget", "--problems")
    assert site.status()["problems"] == []


def test_a_file_may_grow_again_and_again(site):
    site.configure(CSV)
    lines = WHOLE.splitlines(keepends=True)
    send(site, b"".join(lines[:2]))
    taken = consume(site)
    for count in 3, 4, 5, 5, 3:
        send(site, b"".join(lines[:count]))
    assert taken + delivered(site) == ROWS
    assert site.status()["problems"] == []


def test_dates_without_a_year_are_the_same_in_the_beginning_of_an_old_file(site):
    site.configure('[[readers]]\npattern = "log"\ndefinition = "syslog"')
    line, july_2020 = b"Jun  1 08:00:00 host app: %d\n", 1593561600
    for content in line % 1, line % 1 + line % 2:
        (site / "out/load/a.log.parquet").unlink(missing_ok=True)
        os.utime(site.put("a.log", content), (july_2020, july_2020))
        site.run()
    assert [(it["time"].year, it["message"]) for it in site.rows("a.log")] == [
        (2020, "2")
    ]


def test_the_rest_is_found_in_each_table_and_across_batches(site):
    site.configure(
        '[[readers]]\npattern = "json"\nfunction = "steps:tables"',
        """
        def tables(stream, file):
            return ((f"t{r['id'] % 2}", r) for r in read(stream, file))
        """,
    )
    records = [{"id": n, "x": float("nan")} for n in range(17_000)]
    send(site, records[:16_501], "a.json")
    (site / "out/load/t0-a.json.parquet").unlink()
    send(site, records, "a.json")
    assert site.ids() == {
        "t0-a.json": [*range(16_502, 17_000, 2)],
        "t1-a.json": [*range(1, 16_501, 2)],
        "t1-a.json.1": [*range(16_501, 17_000, 2)],
    }


def test_a_record_that_the_longer_file_lacks_is_a_problem(site):
    send(site.configure(CSV), b"id,cents\n1,200\n2,10")
    consume(site)
    send(site, b"id,cents\n1,200\n2,10x\n", exits=1)
    assert ("changed", '{"id":2,"cents":10}') in site.rejects("a.csv", "reason", "data")


def test_a_context_that_later_files_built_on_gets_only_the_rest(site):
    send(site.configure(CSV + SUMS, ADD), WHOLE[:15])
    send(site, b"id,cents\n9,1\n", "b.csv")
    send(site, WHOLE)
    assert delivered(site) == [*ROWS, (9, 1)]
    assert site.state() == {("default", "sum"): 1329}


def test_a_consumer_may_win_the_race_for_an_output(site, monkeypatch):
    def outrun(source, target):
        if source.parent.name == "load":
            source.unlink()
        else:
            move(source, target)

    send(site.configure(CSV + DEDUP), b"id,cents\n1,200\n1,200\n")
    move = disk.move
    monkeypatch.setattr(disk, "move", outrun)
    send(site, b"id,cents\n1,200\n1,200\n3,70\n")
    assert delivered(site) == [(3, 70)]
    assert site.names("out/rejected") == ["a.csv.rej.csv"]


def test_a_resend_that_stalls_doubles_nothing_and_loses_nothing(site):
    send(site.configure(CSV), WHOLE)
    assert "the beginning of an earlier" in send(site, CUT)
    assert delivered(site) == ROWS
    append(site / "in/duplicate/a.csv", WHOLE[len(CUT) :] + b"5,1\n")
    site.run()
    assert delivered(site) == [*ROWS, (5, 1)]


def test_an_archived_file_that_is_replaced_is_left_alone(site):
    send(site.configure(), [1], "a.json")
    site.put("a.json", [7, 8], "in/archive")
    site.run()
    assert site.ids() == {"a.json": [1]}


def test_a_repeated_name_can_be_refused(site):
    send(site.configure(ingest='same_name = "refuse"'), [1], "a.json")
    assert "its content differs" in send(site, [2], "a.json")
    assert site.names("in/duplicate") == ["a.json"]
    site.put("a.json", [2], "in/reprocess")
    site.run()
    assert site.ids() == {"a.json": [1], "a.json.1": [2]}


@pytest.mark.parametrize(
    ("template", "marker"),
    [("{name}.done", "a.json.done"), ("ok_{stem}.json", "ok_a.json")],
)
def test_a_file_waits_for_its_marker_and_uses_it_up(site, template, marker):
    site.configure(ingest=f'done_marker = "{template}"')
    assert f"there is no {marker} yet" in send(site, [1], "a.json")
    assert site.ids() == {}
    assert "ignored" not in send(site, b"", marker)
    assert site.names("in/archive") == sorted(["a.json", marker])
    send(site, [2], "a.json")
    site.call("forget", "a.json", "--reprocess")
    site.run()
    assert (site.ids(), site.names("in")) == ({"a.json": [1]}, ["a.json"])


def test_a_marker_needs_the_name_of_its_file(site):
    site.configure(ingest='done_marker = ".done"')
    assert 'such as "{name}.done"' in site.run(exits=1)


def test_subfolders_are_listed_or_read(site):
    site.configure().put("a.json", [1], "in/east/01")
    site.put("a.json", [2], "in/west")
    site.put("b.json", [3], "in/.partial")
    os.symlink("..", site / "in/west/loop")
    assert "ignored east/ and 1 more: it is a folder" in site.run()
    assert "ignored: west/: it is a folder" in site.call("status")
    site.configure(ingest='subfolders = true\nsame_name = "refuse"')
    site.run()
    site.call("forget", "east/01/a.json", "--reprocess")
    assert site.ids() == {"west_a.json": [2]}
    site.run()
    assert site.ids() == {"east_01_a.json": [1], "west_a.json": [2]}
    assert site.names("in/archive/east/01") == ["a.json"]
    assert list(site.counts()) == ["east/01/a.json", "west/a.json"]
    assert site.status()["ignored"] == ["west/loop/"]


def test_csv_without_a_header(site):
    site.configure(CSV + "csv = { header = false }")
    send(site, b"\xef\xbb\xbf1,200\r\n2,1050\r\n")
    assert delivered(site) == ROWS[:2]


@pytest.mark.parametrize("name", ["a.csv.gz", "a.json.gz", "a.json.zst"])
def test_a_compressed_file_of_no_bytes_fails(site, name):
    site.configure(CSV + '[[readers]]\npattern = "json"\nfunction = "steps:read"')
    send(site, b"", name, exits=1)
    assert site.names("in/failed") == [name]
