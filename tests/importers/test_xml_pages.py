"""The pages on XTCE and SBE, as a reader would follow them."""

import re
import shlex

import pytest
from click.testing import CliRunner

from recordsmith.cli.main import main

from support import EXAMPLES


@pytest.mark.parametrize("kind", ["xtce", "sbe"])
def test_the_example(kind, tmp_path, monkeypatch):
    page = (EXAMPLES.parent / "docs" / f"import-{kind}.md").read_text()
    session = r"\$ echo ([^|]*)\|.*> (\S+)\n\$ recordsmith (.*)\n([^`]*)"
    data, name, parse, output = re.search(session, page).groups()
    (schema,) = (EXAMPLES / kind).glob("*.xml")
    monkeypatch.chdir(tmp_path)
    (tmp_path / schema.name).write_bytes(schema.read_bytes())
    (tmp_path / name).write_bytes(bytes.fromhex(data))
    for command in re.search("recordsmith (import .*)", page)[1], parse:
        result = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
    assert result.stdout == output
