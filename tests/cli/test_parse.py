import gzip
import json
import os
import pty
import random
import signal
import struct
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import recordsmith

from support import run
from support.agreement import SCALE

MAPPED = ("parse", "s.xml", "-m", "m.xml")
RECORDS = [
    {"who": "ann", "seconds": 5},
    {"who": "bob", "seconds": 0},
    {"who": "cy", "seconds": 7},
]


def call(who, seconds=1):
    return struct.pack("<B8sH", 1, who, seconds)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def start(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "recordsmith", *arguments], **options
    )


def test_json_lines_by_default(folder):
    done = run(*MAPPED, "a.bin")
    assert (done.returncode, done.stderr) == (0, "3 records, no drops\n")
    assert lines(done.stdout) == RECORDS


def test_without_a_mapping_records_name_their_structure(folder):
    done = run("parse", "s.xml", "a.bin")
    assert done.stdout.splitlines() == [
        '{"_structure":"call","tag":1,"who":"ann","seconds":5}',
        '{"_structure":"text","tag":2,"who":"bob"}',
        '{"_structure":"call","tag":1,"who":"cy","seconds":7}',
    ]
    assert done.stderr == "3 records (call 2, text 1), no drops\n"


def test_the_suffix_chooses_the_format(folder):
    for name in ("o.CSV", "o.csv.gz", "o.parquet", "o.arrow"):
        assert run(*MAPPED, "a.bin", "-o", name).returncode == 0
    text = b"who,seconds\nann,5\nbob,0\ncy,7\n"
    assert (folder / "o.CSV").read_bytes() == text
    assert gzip.decompress((folder / "o.csv.gz").read_bytes()) == text
    assert pq.read_table("o.parquet").to_pylist() == RECORDS
    assert pa.ipc.open_file("o.arrow").read_all().to_pylist() == RECORDS


def test_the_formats_of_streams(folder):
    done = run(*MAPPED, "a.bin", "--format", "spl-txt")
    assert done.stdout.replace(" ", "").splitlines()[0] == '{who="ann",seconds=5}'


def test_a_table_for_each_structure_with_a_safe_name(folder):
    text = (folder / "s.xml").read_text()
    text = text.replace('"call"', '"../X"').replace('"text"', '"../x"')
    (folder / "s.xml").write_text(text)
    (folder / "a.bin").write_bytes(call(b"ann"))
    assert (
        run("parse", "s.xml", "a.bin", "--format", "csv", "-o", "out").returncode == 0
    )
    assert {path.name: path.read_text() for path in (folder / "out").iterdir()} == {
        "_._X.csv": "tag,who,seconds\n1,ann,1\n",
        "_._x_2.csv": "tag,who\n",
    }


def test_several_tables_need_a_folder_or_a_choice(folder):
    command = ("parse", "s.xml", "a.bin", "--format", "csv")
    done = run(*command)
    assert done.returncode == 2 and "--structure" in done.stderr
    assert run(*command, "--structure", "text").stdout == "tag,who\n2,bob\n"
    assert "did you mean `text`?" in run(*command, "--structure", "txt").stderr


def test_several_inputs_with_their_names_and_metrics(folder):
    (folder / "b.bin.gz").write_bytes(gzip.compress(call(b"dee")))
    done = run(
        *(*MAPPED, "b.bin.gz", "-", "--metrics", "metrics.json", "--set", "site=4"),
        *("--input", "rstring filename, uint8 site"),
        *("--schema", "rstring who, uint16 seconds, rstring filename, uint8 site"),
        input=call(b"eve") * 2,
        text=False,
    )
    assert [(r["who"], r["filename"], r["site"]) for r in lines(done.stdout)] == [
        ("dee", "b.bin.gz", 4),
        ("eve", "-", 4),
        ("eve", "-", 4),
    ]
    assert done.stderr == b"3 records from 2 inputs, no drops\n"
    metrics = lines((folder / "metrics.json").read_text())
    assert [(m["filename"], m["nBytesReceivedTotal"]) for m in metrics] == [
        ("b.bin.gz", 11),
        ("-", 22),
    ]


def test_drops_fail_and_good_records_are_written(folder):
    (folder / "cut.bin").write_bytes(call(b"ann") + b"\1an")
    done = run(*MAPPED, *["cut.bin"] * 7, "-o", "o.jsonl")
    assert done.returncode == 1
    assert len(lines((folder / "o.jsonl").read_text())) == 7
    shown = done.stderr.splitlines()
    assert shown[0].startswith("cut.bin: offset 11: ") and "01 61 6e" in shown[0]
    assert shown[5:] == [
        "... and 2 more drops",
        "7 records from 7 inputs, 7 drops (21 bytes)",
    ]
    assert run(*MAPPED, "cut.bin", "--allow-drops").returncode == 0


def test_a_cut_archive_fails_even_where_drops_are_allowed(folder):
    (folder / "cut.gz").write_bytes(gzip.compress(call(b"ann"))[:-8])
    done = run(*MAPPED, "cut.gz", "a.bin", "--allow-drops")
    assert (done.returncode, len(lines(done.stdout))) == (1, 4)
    assert "cut.gz: offset 11: the input cannot be read further" in done.stderr


def test_the_summary_tells_what_was_changed(folder):
    (folder / "a.bin").write_bytes(call(b"=1+1") + call(b"\xff"))
    done = run(*MAPPED, "a.bin", "--format", "csv")
    assert done.stdout == "who,seconds\n'=1+1,1\n\\xff,1\n"
    assert "put ' before 1 cell" in done.stderr
    assert "written as \\xNN: who 1" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("-o", "a.bin"),
        ("-o", "link"),
        ("-o", "m.xml"),
        ("--metrics", "s.xml"),
        ("-o", "same", "--metrics", "./same"),
        ("-o", "."),
        ("-o", "s3://bucket/calls.csv"),
        ("--metrics", "-"),
        ("absent.bin",),
        ("--set", "site=1"),
        ("--input", "uint8 site", "--set", "site=300"),
    ],
)
def test_usage_errors_change_nothing(folder, arguments):
    os.link("a.bin", "link")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = run(*MAPPED, "a.bin", *arguments)
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_generated_module_stands_for_its_definition(folder):
    run("generate", "s.xml", "-m", "m.xml", "-o", "calls.v2.py")
    assert lines(run("parse", "calls.v2.py", "a.bin").stdout) == RECORDS
    assert run("parse", "calls.v2.py", "-m", "m.xml", "a.bin").returncode == 2
    (folder / "other.py").write_text("print('ran')")
    for name in ("other.py", "absent.py"):
        done = run("parse", name, "a.bin")
        assert done.returncode and not done.stdout and "Traceback" not in done.stderr


def test_records_of_a_pipe_come_as_they_arrive(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with start(*MAPPED, "-", **pipes) as process:
        process.stdin.write(call(b"ann", 5) * 2)
        process.stdin.flush()
        assert json.loads(process.stdout.readline()) == RECORDS[0]


def test_a_pause_in_a_pipe_that_does_not_block_is_not_its_end(folder):
    theirs, ours = os.pipe()
    os.set_blocking(theirs, False)
    os.write(ours, call(b"ann", 5) * 2)
    arguments = (*MAPPED, "-", "--engine", "rows")
    with start(*arguments, stdin=theirs, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.1)
        os.write(ours, call(b"cy", 7))
        os.close(ours), os.close(theirs)
        assert lines(process.stdout.read())[-1] == RECORDS[2]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stopped_run_leaves_the_old_file(folder, number):
    (folder / "o.csv").write_text("old")
    heed = partial(
        signal.signal, number, signal.SIG_DFL
    )  # background jobs ignore Ctrl-C
    with start(
        *MAPPED, "-", "-o", "o.csv", stdin=subprocess.PIPE, preexec_fn=heed
    ) as process:
        process.stdin.write(call(b"ann") * 100_000)  # more than a pipe holds
        process.send_signal(number)
        assert process.wait() == 128 + number
        with suppress(BrokenPipeError):
            process.stdin.close()
    assert (folder / "o.csv").read_text() == "old"
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize(
    "command",
    [
        "validate m.xml",
        "validate m.xml --format github",
        "diff s.xml other.xml",
        "generate s.xml -o absent.py --check",
        "parse s.xml cut.bin -o out",
    ],
)
def test_a_finding_counts_although_nobody_reads_it(folder, command):
    (folder / "other.xml").write_text((folder / "s.xml").read_text().replace("16", "8"))
    (folder / "cut.bin").write_bytes(b"\1")
    assert exit_code_without_reader(*command.split()) == 1


def test_the_output_outlasts_the_reader_of_the_rejects(folder):
    (folder / "a.bin").write_bytes(call(b"ann", 5) * 3 + b"\xff" * 50_000)
    options = ("-o", "out", "--rejects", "-", "--allow-drops")
    assert exit_code_without_reader(*MAPPED, "a.bin", *options) == 0
    assert lines((folder / "out").read_text())[0] == RECORDS[0]


def exit_code_without_reader(*arguments):
    theirs, ours = os.pipe()
    os.close(theirs)
    with open(ours, "wb") as pipe:
        return start(*arguments, stdout=pipe, stderr=pipe).wait()


@pytest.mark.parametrize(
    ("definition", "data", "format"),
    [
        (
            '<serializer type="timestamp t"/>',
            struct.pack(">qIi", 2**35, 0, 0),
            "parquet",
        ),
        (
            '<structures><structure name="a"><field name="n" type="uint128"/></structure></structures>',
            b"\xff" * 16,
            "spl-csv",
        ),
    ],
)
def test_a_value_that_the_format_cannot_hold(folder, definition, data, format):
    (folder / "s.xml").write_text(definition)
    (folder / "a.bin").write_bytes(data)
    done = run("parse", "s.xml", "a.bin", "--format", format, "-o", "out")
    assert done.returncode == 1 and done.stderr.startswith(
        f"Error: {format} cannot hold"
    )
    assert not [
        it for it in (*folder.glob("out"), *folder.glob("out/*")) if it.is_file()
    ]


def test_a_terminal_gets_no_control_characters(folder):
    (folder / "\x1b[2J").write_bytes(call(b"\x1b[2J\xc2\x9b") + b"\1")
    ours, theirs = pty.openpty()
    arguments = (*MAPPED, "\x1b[2J", "--format", "csv")
    start(*arguments, stdout=theirs, stderr=theirs).wait()
    os.close(theirs)
    shown = b""
    with open(ours, "rb", 0) as terminal, suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    assert rb"\u001b[2J\u009b,1" in shown and rb"\x1b[2J: offset 11" in shown
    assert b"\x1b" not in shown


def test_long_work_shows_progress_on_a_terminal(folder):
    ours, theirs = pty.openpty()
    with start(
        *MAPPED, "-", "-o", "o", stdin=subprocess.PIPE, stderr=theirs
    ) as process:
        for _ in range(2):
            process.stdin.write(call(b"ann") * 100_000)
            time.sleep(0.6)
    assert b"MB/s" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


def test_the_cache_need_not_be_writable(folder):
    environment = {**os.environ, "RECORDSMITH_CACHE": str(folder / "a.bin" / "cache")}
    assert lines(run(*MAPPED, "a.bin", env=environment).stdout) == RECORDS


def test_a_definition_from_a_pipe(folder):
    done = run("parse", "/dev/stdin", "a.bin", input=(folder / "s.xml").read_text())
    assert len(lines(done.stdout)) == 3


@pytest.mark.parametrize("mapping", [(), ("-m", "m.xml")])
@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_the_compiled_path_gives_the_same(folder, format, mapping):
    rng = random.Random(0)
    names = [b"ann", b"=x", "é".encode(), b'a,"', b"\\xff", b""]
    records = [call(who, n) for n, who in enumerate(names)] + [b"\2" + bytes(8)]
    clean = b"".join(rng.choices(records, k=20_000))
    (folder / "a.bin").write_bytes(clean)
    (folder / "b.bin").write_bytes(clean + call(b"\\xff\xff") + clean + b"\1")
    results = []
    for engine in ("rows", "arrow"):
        done = run(
            *("parse", "s.xml", *mapping, "a.bin", "b.bin", "a.bin"),
            *("--format", format, "-o", f"{engine}/out", "--engine", engine),
            *("--threads", 2),
        )
        files = sorted(p for p in (folder / engine).rglob("*") if p.is_file())
        results.append((done.returncode, done.stderr, [p.read_bytes() for p in files]))
    assert results[0] == results[1]
    assert (rb'"\\xff\udcff"' if format == "jsonl" else rb"\xff\xff") in results[1][2][
        0
    ]
    assert "80,001 records" in results[1][1]


@pytest.mark.parametrize("piped", [False, True])
def test_large_input_takes_the_compiled_path_by_itself(folder, piped):
    data = call(b"ann", 5) * 1_600_000
    (folder / "a.bin").write_bytes(data)
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    name = "-" if piped else "a.bin"
    done = run(*MAPPED, name, input=data * piped, text=False, env=environment)
    assert done.stdout == b'{"who":"ann","seconds":5}\n' * 1_600_000
    assert piped or b" numba\n" in done.stderr  # for a pipe that depends on its speed


def test_less_input_takes_the_compiled_path_once_that_is_cached(folder):
    (folder / "t.xml").write_text(
        '<text format="csv"><field name="less" type="rstring"/></text>'
    )
    (folder / "a.csv").write_text("less\n" + f"{'a' * 999}\n" * 3500)
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}

    def uses_arrow():
        done = run("parse", "t.xml", "a.csv", "-o", "out.csv", env=environment)
        assert (folder / "out.csv").read_text() == (folder / "a.csv").read_text()
        return " pyarrow\n" in done.stderr

    assert not uses_arrow()
    recordsmith.load_arrow(folder / "t.xml")
    assert uses_arrow()


def test_what_the_shell_appends_to_is_kept(folder):
    (folder / "log").write_text("old\n")
    with (folder / "log").open("a") as log:
        start(*MAPPED, "a.bin", "-o", "/dev/stdout", stdout=log).wait()
    assert (folder / "log").read_text().startswith('old\n{"who":"ann"')
    with (folder / "a.bin").open("a") as data:
        assert start(*MAPPED, "a.bin", stdout=data).wait() == 2
    before = (folder / "log").read_text()
    with (folder / "log").open("a") as log:
        assert start(*MAPPED, "a.bin", "--rejects", "log", stdout=log).wait() == 2
    assert (folder / "log").read_text() == before


@pytest.mark.parametrize("engine", ["rows", "arrow"])
def test_columns_that_the_input_changes(folder, engine):
    def log(name, value):
        return f"#separator \\x09\n#fields\t{name}\n#types\tstring\n{value}\n"

    (folder / "one.log").write_text(log("a", "x"))
    (folder / "two.log").write_text(log("a", "x") + log("b", "\\xff"))
    command = ("parse", "zeek", "--engine", engine)
    assert run(*command, "one.log", "--format", "csv").stdout == "a\nx\n"
    assert lines(run(*command, "two.log").stdout) == [{"a": "x"}, {"b": "\udcff"}]
    done = run(*command, "two.log", "-o", "o.csv")
    assert done.returncode == 1 and "the columns change" in done.stderr
    assert not (folder / "o.csv").exists()


@pytest.mark.parametrize("engine", ["rows", "arrow"])
def test_chosen_columns(folder, engine):
    chosen = ("a.bin", "--engine", engine, "--columns")
    done = run(*MAPPED, *chosen, "seconds, who", "--format", "csv")
    assert done.stdout.splitlines() == ["seconds,who", "5,ann", "0,bob", "7,cy"]
    assert lines(run("parse", "s.xml", *chosen, "seconds").stdout) == [
        {"_structure": "call", "seconds": 5},
        {"_structure": "text"},
        {"_structure": "call", "seconds": 7},
    ]
    (folder / "conn.log").write_text("#fields\ta\tb\n#types\tcount\tcount\n1\t2\n")
    zeek = ("parse", "zeek", "conn.log", *chosen[1:])
    assert lines(run(*zeek, "b").stdout) == [{"b": 2}]
    assert "no column is named `c`" in run(*zeek, "c").stderr


def test_a_misspelt_column_is_refused(folder):
    done = run(*MAPPED, "a.bin", "--columns", "secnds")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no column is named `secnds`; did you mean `seconds`?" in done.stderr


@pytest.mark.skipif(SCALE < 2, reason="it takes gigabytes")
def test_a_record_that_is_too_large_for_arrow(folder):
    blob = f'<field name="b" type="blob" size="{32 << 20}"/>'
    record = (
        f'<structure name="a"><action>{"<submit/>" * 64}</action>{blob}</structure>'
    )
    (folder / "big.xml").write_text(
        f'<structures maxRecordSize="{32 << 20}">{record}</structures>'
    )
    (folder / "big.bin").write_bytes(bytes(32 << 20))
    done = run("parse", "big.xml", "big.bin", "-o", "big.arrow", "--engine", "arrow")
    assert done.stderr.endswith("over 2 GB of text: try --engine rows\n")
    assert done.returncode == 1 and not (folder / "big.arrow").exists()
