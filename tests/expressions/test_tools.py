"""Expressions in `inspect` and `diff`, on the first example of their page."""

import pytest
from click.testing import CliRunner

from recordsmith.cli.main import main

from support.manual import structure_documents

READING = structure_documents("docs/expressions.md")[0]


def run(tmp_path, command, *contents):
    paths = [tmp_path / name for name in ("structure.xml", "other")]
    for path, content in zip(paths, contents):
        path.write_bytes(content)
    return CliRunner().invoke(main, [command, *map(str, paths[: len(contents)])])


def test_inspect_shows_computed_values_and_what_is_not_valid(tmp_path):
    data = bytes.fromhex("11 01 01 4e59 1964  11 00 09" + "41" * 18)
    shown = " ".join(run(tmp_path, "inspect", READING.encode(), data).output.split())
    assert "raw 6500 7 celsius 25.0" in shown
    assert "words <- 9, which fails its `valid`" in shown


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("raw * 0.01 - 40", "(raw*1e-2) - 0x28", False),
        ("raw * 0.01", "raw * 0.02", True),
        ("words * 2", "words * 4", True),
        ("&lt;= 8", "&lt;= 7", True),
        ("0x11", "0x11 and words * flags > 1", True),
    ],
)
def test_diff_compares_meaning_and_not_spelling(tmp_path, old, new, breaks):
    ran = run(tmp_path, "diff", READING.encode(), READING.replace(old, new).encode())
    assert ("breaks data" in ran.output) == breaks, ran.output
