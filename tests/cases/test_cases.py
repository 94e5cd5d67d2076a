"""Inputs that the first release got wrong, through the command line."""

import json
import os
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from recordsmith.cli.main import main

from support import EXAMPLES

TEXT, BINARY = Path(__file__).parent / "text", Path(__file__).parent / "binary"
OSLO = {"city": "Oslo", "n": 1, "price": 2.5}
HOST = {"host": "192.0.2.1"}
PATH = {"sproc": r"C:\Windows\notepad.exe", "suser": r"CORP\rita"}
SECOND_OF_JANUARY_2027 = 1798848000
PACKET_WITH_A_TAIL = bytes.fromhex("8300000001005401000000" + "30750000a861" * 20)
BUILT_IN = ("clf", "cef", "leef")

# For each input: the exit status, some values of each record, and a part of the summary.
TEXT_CASES = {
    "nginx_ingress.log": (0, [{}, {"upstream_status": "502, 200", "req_id": "abc"}], ""),
    "apache_xff.log": (0, [{}, {"x_forwarded_for": "203.0.113.9, 192.0.2.1", "ident": None}], ""),
    "preset_combined.log": (1, [], "vhost_combined"),
    "split_time.log": (0, [{"time": "2024-01-31T07:00:00.123000+00:00"}], ""),
    "split_date.log": (0, [{"time": "2024-01-31T08:00:00+00:00"}], ""),
    "ampm.csv": (0, [{"d": "2024-01-31T20:00:00+00:00"}, {"d": "2024-01-31T00:05:00+00:00"}], ""),
    "year.jsonl": (0, [{"t": "9999-12-31T23:59:59-05:00"}], ""),
    "split_number.log": (1, [], "found '12.5'"),
    "split_word.txt": (1, [], "2 drops"),
    "short_line.txt": (1, [{"id": 1}], "2 drops"),
    "kv_empty.log": (0, [{"p": {"user": "", "action": "login"}}], ""),
    "fixed_shift.txt": (1, [{"id": "A001", "n": 1234}], "1 drop"),
    "misspelt_key.jsonl": (0, [{}, {}], "no line has (did you mean `user`?)"),
    "empty_rows.csv": (0, [{"city": "Oslo"}], ""),
    "repeated_header.csv": (0, [{"city": "Oslo"}, {"city": "Rom"}], ""),
    "title.csv": (0, [OSLO], ""),
    "wrapped_header.csv": (0, [{"city": "Oslo", "n": 1}], ""),
    "utf16.csv": (0, [OSLO | {"city": "Málaga"}], ""),
    "trail_comma_rows.csv": (0, [OSLO, OSLO | {"city": "Rom"}], ""),
    "trail_comma_head.csv": (0, [OSLO], ""),
    "near_iso.csv": (0, [{"d": f"2024-01-31T0{it}+00:00"} for it in ("8:00:00", "7:00:00", "8:00:00.123000")], ""),
    "clf_nul.log": (0, [HOST], "NUL bytes"),
    "clf_catbom.log": (0, [HOST, HOST], ""),
    "leef_spaces.log": (0, [{"attributes": {"src": "192.0.2.1", "dst": "192.0.2.2", "usrName": "ann"}}], ""),
    "cef_loss.log": (1, [
        {"extension": PATH},
        {"extension": {"rule": "first", "rule#2": "second"}},
        {"extension": {"src": "192.0.2.1", "msg": '"login from src=203.0.113.9 failed"'}},
    ], "the second event"),
}  # fmt: skip


def parse(definition, data, engine="rows"):
    arguments = ["parse", str(definition), str(data), "--engine", engine]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    records = list(map(json.loads, result.stdout.splitlines()))
    return result.exit_code, records, result.stderr


@pytest.mark.parametrize("engine", ("rows", "arrow"))
@pytest.mark.parametrize("name", TEXT_CASES)
def test_text(name, engine):
    path, prefix = TEXT / name, name.partition("_")[0]
    definition = prefix if prefix in BUILT_IN else path.with_suffix(".xml")
    status, records, said = parse(definition, path, engine)
    right_status, right, words = TEXT_CASES[name]
    assert (status, len(records)) == (right_status, len(right))
    assert [{key: it[key] for key in some} for it, some in zip(records, right)] == right
    assert words in said


def test_a_log_that_crosses_the_new_year(tmp_path):
    (path := tmp_path / "a.log").write_bytes((TEXT / "newyear.log").read_bytes())
    os.utime(path, (SECOND_OF_JANUARY_2027,) * 2)
    _, records, said = parse(TEXT / "newyear.xml", path)
    assert [it["ts"][:10] for it in records] == ["2026-12-31", "2027-01-01"]
    assert "2026 has no 29 February" in said


def test_a_traceback_stays_with_its_message(tmp_path):
    text = (TEXT / "multiline.xml").read_text()
    (path := tmp_path / "a.xml").write_text(
        text.replace("<text", '<text recordStart="[0-9]{4}-"', 1)
    )
    status, (first, _), _ = parse(path, TEXT / "multiline.log")
    assert status == 0
    assert first["msg"].endswith("ValueError: x")


@pytest.mark.parametrize(
    ("definition", "data", "count", "words"),
    [
        (EXAMPLES / "cdr/structure.xml", "two_streams.bin.xz", 280, "no drops"),
        ("u32.xml", "u32.bin.zst", 102, "no drops"),
        ("skipped_types.xml", "damaged_length.bin", 5999, "offset 330"),
        ("catch_all.xml", "damaged_length.bin", 8999, "1 drop (10 bytes)"),
        ("text_between.xml", "text_between.bin", 100, "(255 bytes)"),
        ("wrong_checksum.xml", "wrong_checksum.bin", 0, "fails its checksum `ck`"),
    ],
)
def test_binary(definition, data, count, words):
    _, records, said = parse(BINARY / definition, BINARY / data)
    assert len(records) == count
    assert words in said


def test_digits_without_a_leading_one():
    _, records, _ = parse(
        BINARY / "no_leading_digit.xml", BINARY / "no_leading_digit.bin"
    )
    assert [it["v"] for it in records] == ["0.50", "0.50", "-0.50"]


@pytest.mark.parametrize(
    ("definition", "data", "summary"),
    [
        ("only_filler.xml", b"ab", "1 record"),
        ("no_tag.xml", random.Random(1).randbytes(200_000), "(200,000 bytes)"),
        ("slow_search.xml", PACKET_WITH_A_TAIL * 1000, "1,000 drops (120,000 bytes)"),
    ],
    ids=("filler", "noise", "tails"),
)
def test_made_input(definition, data, summary, tmp_path):
    (path := tmp_path / "a.bin").write_bytes(data)
    assert summary in parse(BINARY / definition, path)[2]
