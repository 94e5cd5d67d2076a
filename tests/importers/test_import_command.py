"""What all kinds of schema share."""

import pytest

from support.importing import refusal


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.proto", "", (), "no kind of schema has the suffix `.proto`"),
        ("a.xml", "\n<structures/>", (), "neither XTCE nor SBE\n  --> a.xml:2"),
        ("a.xml", "<SpaceSystem>", (), "not well-formed XML"),
        ("a.cpy", "", ("--raw",), "`--raw` does not apply to a COBOL copybook"),
        ("a.cpy", None, (), "cannot read `a.cpy`: No such file"),
    ],
)
def test_refusals(tmp_path, monkeypatch, name, content, options, expected):
    monkeypatch.chdir(tmp_path)
    if content is not None:
        (tmp_path / name).write_text(content)
    assert expected in refusal(name, *options)
