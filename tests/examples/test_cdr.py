import os
import runpy
import subprocess
import sys

import pytest

import recordsmith

from support import EXAMPLES

CDR = EXAMPLES / "cdr"
SCRIPT = runpy.run_path(CDR / "make_calls.py")
DATA = (CDR / "calls.bin").read_bytes()
FIRST, SECOND = (calls for _, calls in SCRIPT["BLOCKS"])


@pytest.fixture
def calls(parse):
    def calls(data):
        records, drops = parse("cdr/structure.xml", data, mapping=CDR / "mapping.xml")
        return [tuple(values.values()) for _, values in records], drops

    return calls


def test_the_file_is_what_its_script_writes():
    assert SCRIPT["pack_file"]() == DATA


def test_gives_the_calls_that_the_script_wrote(calls):
    assert calls(DATA) == (FIRST + SECOND, [])


def test_damage_costs_the_rest_of_its_block(calls):
    second_call = 17 + 49
    damaged = DATA[:second_call] + b"\x77" + DATA[second_call + 1 :]
    drop = (second_call, 256 - second_call, "no-match")
    assert calls(damaged) == (FIRST[:1] + SECOND, [drop])


def test_show_prints_every_call(tmp_path):
    generated = recordsmith.generate(CDR / "structure.xml", mapping=CDR / "mapping.xml")
    (tmp_path / "cdr.py").write_text(generated.source, "utf-8")
    command = [sys.executable, "-S", CDR / "show.py", CDR / "calls.bin"]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    *lines, summary = subprocess.check_output(
        command, env=environment, text=True
    ).splitlines()
    assert [line.split(",")[0] for line in lines] == [
        f"Record(id={call[0]}" for call in FIRST + SECOND
    ]
    assert summary == "7 records from 512 bytes, 0 dropped"


@pytest.mark.parametrize(
    "path",
    sorted(set(EXAMPLES.glob("*/structure.xml")) | set(EXAMPLES.glob("ebcdic/*.xml"))),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_definitions_have_no_warnings(path):
    mapping = path.with_name("mapping.xml")
    assert (
        recordsmith.validate(path, mapping=mapping if mapping.exists() else None) == ()
    )
