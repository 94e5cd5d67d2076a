"""Switches, overlays and `bad="null"` in `inspect`, `diff` and `sample`, on the manual's examples."""

from pathlib import Path

import pytest

from support.manual import structure_documents

SWITCH, OVERLAY = (
    ("s.xml", it.encode()) for it in structure_documents("docs/unions.md")
)


def lines(output):
    return [" ".join(it.split()) for it in output.splitlines()]


@pytest.mark.parametrize("definition", [SWITCH, OVERLAY], ids=["switch", "overlay"])
def test_samples_read_back(cli, definition):
    cli("sample", definition, "-n", 30, "-o", "sample.bin")
    assert len(cli("parse", definition, Path("sample.bin")).splitlines()) == 30


def test_cases_start_where_their_union_does(cli):
    assert {
        "2 varies detail switch on `kind`, size `length`",
        "2 2 detail.pressure uint16, big endian, if `kind` in 1, 2",
        "4 2 detail.position.y int16, big endian",
    } <= set(lines(cli("inspect", SWITCH)))
    assert {
        "0 4 data overlay",
        "0 4 data.due structure, null if bad",
        "0 1 data.first blob",
    } <= set(lines(cli("inspect", OVERLAY)))


def test_a_trace_shows_each_view(cli):
    output = cli("inspect", OVERLAY, ("data.bin", bytes.fromhex("f1f2f3f1")))
    assert lines(output)[1:7] == [
        "0 f1 f2 f3 f1 data (overlay)",
        "0 f1 f2 f3 f1 data.amount <- has a bad digit, so it is null",
        "0 f1 f2 data.due.month 12",
        "2 f3 f1 data.due.day 31",
        "0 f1 data.first 0xf1",
        "",
    ]


def test_diff_tells_a_changed_case_from_a_field_that_may_now_be_null(cli):
    new = SWITCH[1].replace(b'"1, 2"', b'"1"').replace(b'"y"', b'"y" bad="null"')
    output = lines(cli("diff", SWITCH, ("new.xml", new), status=1))
    breaking = [it for it in output if it.startswith("breaks data")]
    assert "`kind` in 1, 2 -> uint16, big endian, if `kind` = 1" in breaking[0]
    assert not any("position.y" in it for it in breaking)
    assert any("int16 -> optional<int16>" in it for it in output)
