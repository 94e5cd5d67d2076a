"""Drops and suspects in the reject file, from `parse` and from the pipeline."""

import csv
import gzip
import json
import struct
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner

from recordsmith.cli.main import main

from support.datasets import BLOCKS, BLOCKS_MAPPING, readings
from support.pipelines import Site

SYNC = '<sync><structure name="even"/><structure name="odd"/></sync>'
DEFINITION = f"<structures>{{}}{SYNC}</structures>".format(
    "".join(
        f"""<structure name="{name}">
          <condition><cmp op="equal"><field name="tag"/><value>{tag}</value></cmp></condition>
          <field name="tag" type="uint32"/><field name="id" type="uint32"/>
        </structure>"""
        for name, tag in (("even", 0x7EEEEEE0), ("odd", 0x7EEEEEE1))
    )
)
JUNK = b"\xff" * 100
# The row module reads 32 KiB at a time, so the first suspect ends a chunk.
SUSPECTS = (4096, 9001)


def records(first, last):
    ids = range(first, last + 1)
    return b"".join(struct.pack("<II", 0x7EEEEEE0 + id % 2, id) for id in ids)


DATA = records(1, 4096) + JUNK + records(4097, 9001) + JUNK + records(9002, 9100)
KEPT = [id for id in range(1, 9101) if id not in SUSPECTS]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.xml").write_text(DEFINITION)
    (tmp_path / "a.bin").write_bytes(DATA)
    (tmp_path / "a.gz").write_bytes(gzip.compress(DATA))
    return tmp_path


def parse(*arguments, **options):
    arguments = ["parse", "s.xml", *arguments, "--rejects", "r.csv"]
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def ids(lines):
    return [json.loads(line)["id"] for line in lines.splitlines()]


def rejects(path="r.csv"):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    return sorted(rows, key=lambda row: row["reason"])


def check(rows):
    assert [(r["reason"], r["record"], r["table"], r["offset"]) for r in rows] == [
        ("suspect", "4096", "even", ""),
        ("suspect", "9001", "odd", ""),
        ("unreadable", "", "", "32768"),
        ("unreadable", "", "", "72108"),
    ]
    assert tuple(json.loads(row["data"])["id"] for row in rows[:2]) == SUSPECTS
    assert "offset 32768" in rows[0]["comment"]
    assert [row["data"] for row in rows[2:]] == [JUNK.hex()] * 2


@pytest.mark.parametrize("source", ["a.bin", "a.gz", "-"])
def test_parse_keeps_drops_whole_and_takes_suspects_out(source):
    done = parse(source, "--engine", "rows", input=DATA)
    assert done.exit_code == 1 and ids(done.stdout) == KEPT
    assert done.stderr.endswith("2 drops (200 bytes), 2 suspects rejected\n")
    check(rejects())


def test_suspects_wait_while_the_damage_that_names_them_goes_on(folder):
    (folder / "s.xml").write_text(
        """<structures><structure name="n"><length field="size" max="9"/>
          <field name="size" type="uint8"/><field name="id" type="uint8"/>
        </structure></structures>"""
    )
    # The two suspects and the end of the damage lie in three chunks.
    chunk = b"\2\1" * (1 << 14)
    done = parse("-", "--engine", "rows", input=chunk + b"\2\7" + JUNK * 700)
    assert ids(done.stdout) == [1] * 16383
    assert [it["record"] for it in rejects() if it["record"]] == ["16384", "16385"]


def test_suspects_of_many_chunks_are_all_held_back(folder):
    fields = '<field name="tag" type="uint32"/><field name="id" type="uint32"/>'
    untagged = f'<structures><structure name="n">{fields}</structure></structures>'
    (folder / "s.xml").write_text(untagged)
    (folder / "a.bin").write_bytes(records(1, 80_000) + b"cut")
    first = 80_000 - 65_536 + 1
    assert ids(parse("a.bin").stdout) == list(range(1, first))
    assert [int(row["record"]) for row in rejects()[:-1]] == list(range(first, 80_001))


def test_only_the_chosen_structure_has_suspects():
    done = parse("a.bin", "--structure", "odd", "--engine", "rows")
    assert ids(done.stdout) == [id for id in KEPT if id % 2]
    assert [row["record"] for row in rejects()] == ["9001", "", ""]


def test_rows_name_their_input_where_there_are_several():
    parse("a.bin", "a.gz", "--engine", "rows")
    names = [row["comment"].partition(":")[0] for row in rejects()]
    assert names == ["a.bin", "a.bin", "a.gz", "a.gz"] * 2


def test_a_clean_input_leaves_no_rejects_of_an_earlier_run(folder):
    parse("a.bin", "--engine", "rows")
    (folder / "a.bin").write_bytes(records(1, 5))
    assert parse("a.bin").exit_code == 0 and rejects() == []


def test_the_pipeline_rejects_suspects_unless_told_to_keep_them(folder):
    def written(name, option):
        reader = (
            f'[[readers]]\npattern = "bin"\ndefinition = "{folder}/s.xml"\n{option}'
        )
        site = Site(folder / name).configure(reader)
        site.put("a.bin", DATA)
        site.run(exits=1)
        return sorted(id for table in site.ids().values() for id in table)

    assert written("default", "") == KEPT
    check(rejects("default/out/rejected/a.bin.rej.csv"))
    assert written("keeping", 'suspects = "keep"') == list(range(1, 9101))
    shared = ("--input", "rstring filename")  # so that the pipeline's kernels serve
    parse("a.bin", *shared, "--engine", "arrow", "--format", "arrow", "-o", "tables")
    assert rejects() == rejects("default/out/rejected/a.bin.rej.csv")


def rows_of_both_engines(*arguments):
    files = []
    for engine in ("rows", "arrow"):
        parse("a.bin", *arguments, "--engine", engine, "-o", engine)
        files.append(Path("r.csv").read_text())
    assert files[0] == files[1]
    return list(csv.DictReader(files[0].splitlines()))


def test_both_engines_give_the_drops_and_then_the_suspects_in_order(folder):
    ends = (0, 4999, 10_000, 10_005, 15_000, 15_009)
    pieces = (records(last + 1, end) for last, end in pairwise(ends))
    (folder / "a.bin").write_bytes(JUNK.join(pieces))
    rows = rows_of_both_engines("--input", "rstring filename")
    assert [it["record"] for it in rows] == [""] * 4 + list(map(str, ends[1:-1]))


@pytest.mark.parametrize("format, note", [("jsonl", "\udce9"), ("csv", r"\xe9")])
def test_both_engines_spell_a_suspect_as_the_output_would(folder, format, note):
    (folder / "s.xml").write_bytes(BLOCKS)
    (folder / "m.xml").write_bytes(BLOCKS_MAPPING)
    (folder / "a.bin").write_bytes(readings(2)[0][:-1] + b"\xe9" + JUNK)
    rows = rows_of_both_engines("-m", "m.xml", "--format", format)
    assert json.loads(rows[-1]["data"])["note"] == note


@pytest.mark.parametrize(
    ("head", "code"), [(records(1, 9) + JUNK, 1), (b"", 0)], ids=["drop", "clean"]
)
def test_a_closed_output_hides_no_drop(folder, head, code):
    (folder / "a.bin").write_bytes(head + records(1, 50_000))
    command = [sys.executable, "-m", "recordsmith", "parse", "s.xml", "a.bin"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        said = process.stderr.read().decode()
    assert process.returncode == code
    assert ("offset 72" in said and "closed early" in said) if code else not said
