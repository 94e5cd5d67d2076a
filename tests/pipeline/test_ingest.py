import bz2
import fcntl
import gzip
import lzma
import os
import sys

import pytest

from recordsmith.runtime.compression import import_codec


def order(site):
    return [line["file"] for line in site.statistics()]


def test_inputs_end_in_archive_duplicate_invalid_or_failed(site):
    site.configure(ingest="pattern = '^[a-z]\\.'")
    site.put("a.json", [1, 2])
    site.put("b.json", b'{"id": 3}\n{"id": ')
    site.put("c.xml", b"")
    site.put("notes.txt", b"")
    site.put(".d.json", [4])
    assert "ignored notes.txt" in site.run(exits=1)
    site.put("a.json", [1, 2])
    site.run()
    assert site.ids() == {"a.json": [1, 2]}
    assert site.names("in") == [".d.json", "notes.txt"]
    assert site.names("in/archive") == site.names("in/duplicate") == ["a.json"]
    assert site.names("in/failed") == ["b.json"]
    assert site.names("in/invalid") == ["c.xml"]
    assert "JSONDecodeError" in site.counts("error")["b.json"][0]


def test_an_old_name_with_new_content_is_no_duplicate_and_overwrites_nothing(site):
    site.configure()
    for ids in [1], [2]:
        site.put("a.json", ids)
        site.run()
    assert site.ids() == {"a.json": [1], "a.json.1": [2]}
    assert site.names("in/archive") == ["a.1.json", "a.json"]


def test_a_file_with_an_old_time_is_remembered_too(site):
    site.configure()
    for _ in range(2):
        os.utime(site.put("a.json", [1]), (1e9, 1e9))
        site.run()
    assert site.names("in/duplicate") == ["a.json"]


@pytest.mark.parametrize(
    ("setting", "folder"),
    [
        ("", "in/reprocess"),
        ("reprocess_pattern = '^a'", "in"),
        ("dedup_names = false", "in"),
        ("keep_names = 0", "in"),
    ],
)
def test_ways_past_the_name_check(site, setting, folder):
    site.configure(ingest=setting).put("a.json", [1])
    site.run()
    site.put("a.json", [1], folder)
    site.run()
    assert site.ids() == {"a.json": [1], "a.json.1": [1]}


def test_the_first_directory_is_urgent_and_twins_are_duplicates(site):
    site.configure(ingest='directory = ["urgent", "in"]')
    site.put("a.json", [1])
    site.put("z.json", [2])
    site.put("z.json", [2], "urgent")
    site.run()
    assert order(site) == ["z.json", "a.json", "z.json"]
    assert site.names("urgent/archive") == site.names("in/duplicate") == ["z.json"]


def test_shared_and_dated_archive(site):
    site.configure(
        ingest='directory = ["in", "b"]\nshared_archive = true\narchive_by_day = true'
    )
    site.put("a.json", [1], "b")
    site.run()
    assert len(list((site / "in/archive").glob("2???????/a.json"))) == 1


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("", "abc"),
        ("descending = true", "cba"),
        ('order = "size"', "bac"),
        ('order = "time"', "cab"),
        ('order_by = "steps:rank"', "acb"),
    ],
)
def test_order(site, setting, expected):
    site.configure(
        ingest=setting, steps='def rank(file): return "acb".index(file.name[0])'
    )
    for name, count, time in ("a", 2, 200), ("b", 1, 300), ("c", 3, 100):
        os.utime(site.put(f"{name}.json", range(count)), (time, time))
    site.run()
    assert "".join(name[0] for name in order(site)) == expected


def test_time_from_the_name(site):
    site.configure(
        r"""
        [[ingest.time]]
        pattern = '_(\d{14})\.'
        format = "%Y%m%d%H%M%S"
        [[ingest.time]]
        pattern = '_(\d\d-\d\d-\d{4})\.'
        format = "%d-%m-%Y"
        """,
        output='layout = "per_day"',
    )
    for name in "a_20240229235958", "b_03-02-2024", "c_31-02-2024", "d":
        site.put(f"{name}.json", [1])
    site.run(exits=1)
    times = site.counts("file_time")
    assert times["a_20240229235958.json"] == ("2024-02-29T23:59:58+00:00",)
    assert site.names("out/load/20240203") == ["b_03-02-2024.json.parquet"]
    assert site.names("in/invalid") == ["c_31-02-2024.json", "d.json"]


def test_classify_and_prepare(site):
    site.configure(
        """
        [[readers]]
        name = "json"
        function = "steps:read"
        [steps]
        transform = { records = "steps:stamp" }
        """,
        """
        def classify(file):
            return "json" if file.path.read_bytes()[:1] == b"{" else None
        def prepare(file):
            file.attributes["switch"] = file.name.upper()
        def stamp(record, file):
            return record | file.attributes
        """,
        ingest='classify = "steps:classify"\nprepare = "steps:prepare"',
    )
    site.put("a", [1])
    site.put("b", b"junk")
    site.run(exits=1)
    assert site.rows("a") == [{"id": 1, "switch": "A"}]
    assert site.names("in/invalid") == ["b"]


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", import_codec(".zst"))],
)
def test_a_cut_archive_fails_whole(site, suffix, codec):
    site.configure()
    data = codec.compress(b'{"id": 1}\n' * 20_000)
    site.put(f"good.json.{suffix}", data)
    site.put(f"cut.json.{suffix}", data[:-5])
    site.run(exits=1)
    assert site.ids() == {f"good.json.{suffix}": [1] * 20_000}
    assert site.names("in/failed") == [f"cut.json.{suffix}"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs leases")
def test_a_file_that_is_open_for_writing_is_left(site):
    site.configure()
    with (site / "in/a.json").open("w") as file:
        print('{"id": 1}', file=file, flush=True)
        assert "a.json: left for later: a process has it open" in site.run()
        print('{"id": 2}', file=file)
    site.run()
    assert site.ids() == {"a.json": [1, 2]}


def test_a_fresh_file_waits_until_it_has_settled(site):
    site.configure(ingest='settle = "1h"').put("a.json", [1])
    assert "waiting: a.json: it changed less than 3600 s ago" in site.call("status")
    site.configure(ingest='settle = "200ms"')
    os.utime(site.put("b.json", [2]), (4e9, 4e9))  # from a clock that runs ahead
    site.run()
    assert site.ids() == {"a.json": [1], "b.json": [2]}


def test_a_file_that_changes_while_it_is_read_is_not_committed(site):
    site.configure(
        '[dedup]\nkey = "id"\n[steps]\npost_context = "steps:meddle"',
        """
        def meddle(batch, file):
            if file.name == "a.json" and b"3" not in file.path.read_bytes():
                with file.path.open("a") as stream:
                    stream.write('{"id": 3}')
            return batch
        """,
    )
    site.put("a.json", [1, 2])
    site.put("b.json", [2])
    assert "changed while it was read" in site.run()
    assert site.ids() == {"b.json": [2]}
    site.run()
    assert site.ids() == {"a.json": [1, 3], "b.json": [2]}


def test_awkward_names(site):
    site.configure('[dedup]\nkey = "id"')
    names = ["\x1b[2J\n.json", os.fsdecode(b"caf\xe9.json"), "x" * 250 + ".json"]
    for name in names:
        site.put(name, [1, len(name)])
    assert "\x1b" not in site.run()
    assert order(site) == names
    assert len(site.names("out/load")) == len(site.names("in/archive")) == 3


def test_retention_and_the_statistics_archive(site):
    site.configure("[retention]\narchive = 0\noutputs = '1h'").put("a.json", [1])
    site.put("20200101_statistics.jsonl", b"", "out/statistics")
    site.run()
    site.run()
    assert site.names("in/archive") == []
    assert site.ids() == {"a.json": [1]}
    assert site.names("out/statistics/archive") == ["20200101_statistics.jsonl"]


def test_retention_says_what_it_deletes(site):
    site.configure("[retention]\noutputs = 0").put("a.json", [1])
    site.run()
    assert "retention: deleted 1 files from out/load" in site.run()
    assert [line["path"] for line in site.statistics("deleted")] == [
        "out/load/a.json.parquet"
    ]


def test_a_relative_link_still_leads_to_its_file_from_the_archive(site):
    site.configure(ingest="archive_by_day = true").put("a.json", [1], "data")
    (site / "in/a.json").symlink_to("../data/a.json")
    site.run()
    (link,) = (site / "in/archive").glob("*/*")
    assert os.readlink(link) == "../../../data/a.json"
    site.call("forget", "a.json", "--reprocess")
    site.run()
    assert site.ids() == {"a.json": [1]}


def test_macos_is_asked_for_a_full_sync(site, monkeypatch):
    synced, real = set(), fcntl.fcntl

    def like_macos(file, command, *arguments):
        if command != 51:
            return real(file, command, *arguments)
        synced.add(os.fstat(file).st_ino)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", like_macos)
    site.configure().put("a.json", [1])
    site.run()
    written = [site / "out/load", *(site / "out").glob("[ls]*/*")]
    assert len(written) == 3 and {path.stat().st_ino for path in written} <= synced


def test_a_link_in_a_circle_or_a_name_too_long_for_a_marker_stops_no_other_file(site):
    site.configure(ingest='done_marker = "{name}.done"')
    (site / "in/circle.json").symlink_to("circle.json")
    for name in ("a.json", "a.json.done", "b" * 250 + ".json"):
        site.put(name, [1])
    assert "left for later: there is no bbb" in site.run()
    assert site.ids() == {"a.json": [1]}


def test_a_file_in_the_place_of_a_folder_is_named(site):
    site.configure().put("a.json", [1])
    site.put("archive", b"")
    assert "in/archive: rename this file" in site.run(exits=1)
    (site / "in/archive").unlink()
    site.run()
    assert (site.ids(), site.names("in/archive")) == ({"a.json": [1]}, ["a.json"])
