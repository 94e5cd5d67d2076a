"""The example, and readers that are definitions."""

import gzip
import json
import struct
import subprocess
import sys
from collections import Counter

import pytest

import recordsmith
from recordsmith.pipeline.readers import definitions

from support import EXAMPLES
from support.pipelines import DEMO, Site

FOLDER = EXAMPLES / "pipeline"
CALLS = [(1, "+1", "+2", 60), (2, "+1", "+3", 0), (3, "+4", "+5", 7)]
BINARY = f"""[[readers]]\npattern = 'bin'\ndefinition = "{FOLDER}/structure.xml"\n"""
MAPPED = BINARY + f'mapping = "{FOLDER}/mapping.xml"\n'
CSV = """[[readers]]\npattern = 'csv'\ncolumns = { id = "optional<int64>", name = "rstring" }\n"""


def test_the_example(site):
    demo = subprocess.run(
        [sys.executable, FOLDER / "demo.py", site.folder], capture_output=True
    )
    assert demo.returncode == 0, demo.stderr
    rates = {
        "0101": ("Ada", 9),
        "0117": ("Ben", 12),
        "0142": ("Cleo", 5),
        "0018": ("Dev", 20),
    }
    ids, calls, cents = [], Counter(), Counter()
    for id, caller, _, seconds in map(DEMO["make_call"], range(3700)):
        if caller[-4:] in rates:
            name, rate = rates[caller[-4:]]
            ids.append(id)
            calls[name] += 1
            cents[name] += -(-seconds // 60) * rate
    assert [id for file in site.ids().values() for id in file] == ids
    assert site.state() == {
        ("default", n): {"calls": calls[n], "cents": cents[n]} for n in calls
    }
    assert site.counts("read", "written", "rejected", "duplicates")[
        "calls-001.csv"
    ] == (1000, 891, 10, 99)


def test_without_a_mapping_each_structure_is_a_table(site):
    site.configure(BINARY + '[dedup]\nkey = "seconds"\ntables = "voice"')
    site.put("a.bin.gz", gzip.compress(DEMO["as_binary"](CALLS * 2)))
    site.run()
    assert site.ids() == {"sms-a.bin.gz": [2, 2], "voice-a.bin.gz": [1, 3]}


@pytest.mark.parametrize(
    ("reader", "dedup", "message"),
    [
        (MAPPED, 'key = "seconds"', "`seconds` is not fed by sms"),
        (MAPPED, 'key = "ID"', "has no `ID`, only id, caller, callee, seconds"),
        (BINARY, 'key = "seconds"', "the table `sms` has no `seconds`"),
        (BINARY, 'key = "id"\ntables = "voic"', "there is no table `voic`"),
    ],
)
def test_a_key_that_some_records_lack_is_refused(site, reader, dedup, message):
    assert message in site.configure(f"{reader}[dedup]\n{dedup}").run(exits=1)


def test_a_csv_mapping_document_is_a_definition(site):
    (site / "calls.xml").write_text(
        '<mappings xmlns="http://www.ibm.com/software/data/infosphere/streams/csvparser">'
        '<mapping name="call" filterValue="C"><assign index="1"/><assign/></mapping></mappings>'
    )
    schema = "int32 id, rstring caller, rstring filename"
    site.configure(
        f'[[readers]]\npattern = "csv"\ndefinition = "calls.xml"\nschema = "{schema}"'
    )
    site.put("a.csv", b"C,1,ann\nX,2,bo\nC,3,cy\n")
    site.run(exits=1)
    rows = [tuple(row.values()) for row in site.rows("a.csv")]
    assert rows == [(1, "ann", "a.csv"), (3, "cy", "a.csv")]
    assert site.counts("rejected")["a.csv"] == (1,)


def test_a_generated_module_without_a_companion(site):
    generated = recordsmith.generate(
        FOLDER / "structure.xml", mapping=FOLDER / "mapping.xml"
    )
    (site / "calls.py").write_text(generated.source)
    site.configure('[[readers]]\npattern = "bin"\ndefinition = "calls.py"')
    site.put("a.bin", DEMO["as_binary"](CALLS))
    site.run()
    assert [tuple(row.values()) for row in site.rows("a.bin")] == CALLS


@pytest.mark.parametrize(
    "tail", [b"\x01\x00\x00", b"\x09" * 100_000], ids=["cut", "junk"]
)
def test_a_damaged_end_fails_the_file_or_is_rejected_in_full(site, tail):
    good = DEMO["as_binary"](CALLS)
    site.configure(MAPPED).put("a.bin", good + tail)
    assert f"cannot be read to its end: offset {len(good)}" in site.run(exits=1)
    assert site.ids() == {}
    site.configure(MAPPED + 'damaged_end = "reject"\nsuspects = "keep"').put(
        "a.bin", good + tail
    )
    site.run(exits=1)
    assert site.ids() == {"a.bin": [1, 2, 3]}
    assert "".join(data for (data,) in site.rejects("a.bin", "data")) == tail.hex()


def test_small_jobs_load_no_companion_and_give_what_large_ones_do(site):
    def companions():
        return {name for name in sys.modules if name.endswith(".parser_arrow")}

    # No other test has loaded this text.
    (site / "s.xml").write_text((FOLDER / "structure.xml").read_text() + "<!-- -->")
    reader = MAPPED.replace(f"{FOLDER}/structure.xml", "s.xml")
    good, junk, before = DEMO["as_binary"](CALLS), b"\x09" * 20, companions()
    site.configure(reader + 'damaged_end = "reject"').put("a.bin", good * 2 + junk)
    site.run(exits=1)
    assert companions() == before
    site.put("b.bin", good * (1 + (1 << 20) // len(good)))
    site.put("c.bin", good * 2 + junk)
    site.run(exits=1)
    assert companions() > before
    assert site.rows("a.bin") == site.rows("c.bin") != []
    columns = "reason", "comment", "record", "data"
    assert site.rejects("a.bin", *columns) == site.rejects("c.bin", *columns) != []


def test_a_small_file_has_the_order_and_the_rejects_that_a_companion_gives(site):
    tables = "".join(
        f"""<structure name="{name}" when="tag == {tag}"><field name="tag" type="uint32"/>
        <field name="id" type="uint8"/><field name="s" type="rstring" size="1"/></structure>"""
        for name, tag in (("start", 0x71717171), ("stop", 0x72727272))
    )
    sync = '<sync><structure name="start"/><structure name="stop"/></sync>'
    (site / "s.xml").write_text(f"<structures>{tables}{sync}</structures>")
    site.configure('[[readers]]\npattern = "bin"\ndefinition = "s.xml"\ntable = "all"')
    damaged = b"qqqq\3\xff" + b"junk" + b"qqqq\4a" * 12_000
    site.put("a.bin", b"rrrr\1a" + b"qqqq\2a" + damaged * 2)
    site.run(exits=1)
    assert list(site.ids().values()) == [[2, *[4] * 24_000, 1]]
    rejects = site.rejects("a.bin", "reason", "data")
    assert [reason for reason, _ in rejects] == ["unreadable"] * 2 + ["suspect"] * 2
    assert json.loads(rejects[-1][1])["s"] == "\\xff"


def test_a_time_that_arrow_cannot_hold_costs_a_small_file_only_its_record(site):
    (site / "s.xml").write_text('<serializer type="uint8 id, timestamp t"/>')
    site.configure('[[readers]]\npattern = "bin"\ndefinition = "s.xml"')
    times = enumerate((0, 10**10, 0))
    site.put("a.bin", b"".join(struct.pack(">BqIi", *it, 0, 0) for it in times))
    site.run(exits=1)
    assert site.ids() == {"a.bin": [0, 2]}
    assert site.rejects("a.bin", "offset") == [("17",)]


def test_a_cache_that_is_damaged_during_a_run_fails_no_input(site, monkeypatch):
    monkeypatch.setenv("RECORDSMITH_CACHE", str(site / "cache"))
    steps = """
        def spoil(file):
            (path,) = (HERE / "cache").glob("*/parser_arrow.py")
            path.unlink() if file.name == "a.csv" else path.write_text("def")
    """
    reader = CSV.replace(
        "name =", "unseen ="
    )  # so that this process has not imported it
    site.configure(reader, steps, ingest='prepare = "steps:spoil"')
    for id, name in enumerate(("a.csv", "b.csv")):
        site.put(name, b"id,unseen\n%d,x\n" % id)
    site.run()
    assert site.ids() == {"a.csv": [0], "b.csv": [1]}


def test_bad_csv_lines_are_rejected_with_their_text(site):
    bad = "two," + "x" * 100
    site.configure(CSV).put("a.csv", f'name,id\n"a,\nb",1\n{bad}\nc,3\n'.encode())
    site.put("other.csv", b"foo,bar\n1,2\n")
    assert "other.csv: failed: no record could be read" in site.run(exits=1)
    assert site.rows("a.csv") == [{"id": 1, "name": "a,\nb"}, {"id": 3, "name": "c"}]
    assert site.rejects("a.csv", "reason", "line", "data") == [
        ("unreadable", "4", bad + "\n")
    ]
    assert site.counts("read", "rejected")["a.csv"] == (3, 1)


def test_csv_options(site):
    site.configure(
        CSV + 'encoding = "latin-1"\ncsv = { delimiter = "|", header = false }'
    )
    site.put("a.csv", b"1|Andr\xe9\n")
    site.run()
    assert site.rows("a.csv") == [{"id": 1, "name": "André"}]


def test_a_built_in_format(site):
    site.configure('[[readers]]\npattern = "log"\ndefinition = "clf"')
    site.put(
        "a.log", b'192.0.2.1 - - [10/Oct/2000:13:55:36 -0700] "GET / HTTP/1.0" 200 23\n'
    )
    site.run()
    assert {"192.0.2.1", 200, 23} <= set(site.rows("a.log")[0].values())


TYPED = """[[readers]]\npattern = 'csv'\n[readers.columns]\nid = "optional<uint64>"
name = "rstring"\nx = "float32"\nat = "timestamp"\nday = "date"\nok = "boolean"\n"""
LINES = b"""\xef\xbb\xbfCalls\r\nok;name;id;x;at;day\r
true;"a;""b""\nc";18446744073709551615;0.1;2026-01-02T03:04:05.123456789+02:00;2026-01-02\r
;;;;;\r\nfalse;caf\xe9;007;-0;2026-01-02 03:04:05;2026-01-02\r
true;no key;;1e3;2026-01-02T03:04:05Z;2026-01-02\r
true;bad;-1;1;2026-01-02T03:04:05Z;2026-01-02\r
false;caf\xe9;7;0;2026-01-02T04:04:05+01:00;2026-01-02"""
DAMAGED = DEMO["as_binary"](CALLS * 2) + b"\x09" * 9 + DEMO["as_binary"](CALLS * 3)


@pytest.mark.parametrize(
    ("reader", "key", "name", "content"),
    [
        (TYPED, ["id", "name", "x", "at", "day", "ok"], "a.csv", LINES),
        (BINARY + 'damaged_end = "reject"\n', ["id", "caller"], "a.bin", DAMAGED),
    ],
    ids=["csv", "binary"],
)
def test_rows_and_arrow_give_the_same_files_and_keys(
    tmp_path, monkeypatch, reader, key, name, content
):
    def delivered(site, name, few_bytes):
        monkeypatch.setattr(definitions, "_FEW_BYTES", few_bytes)
        site.put(name, content)
        site.run(exits=1)
        line = site.statistics()[-1]
        files = [(site / path).read_bytes() for path in line["outputs"]]
        return [line[n] for n in ("read", "written", "null_keys", "notes")], files

    rows, arrow = (
        Site(tmp_path / it).configure(f"{reader}[dedup]\nkey = {key}") for it in "ra"
    )
    first = delivered(rows, name, 1 << 60)
    assert first == delivered(arrow, name, 0)
    again = delivered(rows, f"again-{name}", 0)
    assert again == delivered(arrow, f"again-{name}", 1 << 60)
    (_, written, null_keys, _), _ = again
    assert written == null_keys < first[0][1]


def engines_wanted(monkeypatch, few_bytes):
    """A list that gets each file's choice. All are read by rows, so nothing compiles."""
    wanted, choose = [], definitions.choose_engine
    monkeypatch.setattr(definitions, "_bytes_read", Counter())
    monkeypatch.setattr(definitions, "_FEW_BYTES", few_bytes)
    monkeypatch.setattr(
        definitions, "choose_engine", lambda f, w: wanted.append(w) or choose(f, "rows")
    )
    return wanted


def test_a_backlog_of_small_files_goes_to_the_companion_at_once(site, monkeypatch):
    wanted = engines_wanted(monkeypatch, few_bytes=50)
    for number in range(6):
        site.put(f"{number}.csv", b"id,name\n1,a\n")
    site.configure(CSV).run()
    assert wanted == ["arrow"] * 6


def test_a_compressed_file_is_small_by_what_it_unpacks_to(site, monkeypatch):
    wanted = engines_wanted(monkeypatch, few_bytes=1000)
    site.put("a.csv.gz", gzip.compress(b"id,name\n" + b"1,a\n" * 300))
    site.configure(CSV).run()
    assert wanted == ["arrow"]


def test_small_zeek_logs_all_have_the_same_columns(site, monkeypatch):
    monkeypatch.setattr(definitions, "_bytes_read", Counter())
    for name in ("a.log", "b.log"):
        site.put(name, b"#fields\tid\n#types\tcount\n1\n")
    site.configure('[[readers]]\npattern = "log"\ndefinition = "zeek"').run()
    assert site.rows("a.log") == site.rows("b.log") == [{"id": 1, "extra": []}]
