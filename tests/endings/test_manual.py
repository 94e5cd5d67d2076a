"""The examples of the page on values that end themselves give the output that they show."""

import re

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support import ROOT

EXAMPLES = re.findall(
    r"```xml\n([^`]*)```\n\n```console\n\$ echo ([^|]*)\|.*\n\$ .*\n([^`]*)```",
    (ROOT / "docs/endings.md").read_text("utf-8"),
)


@pytest.mark.parametrize("number", range(5))
def test_example(number, tmp_path):
    document, digits, output = EXAMPLES[number]
    definition, file = tmp_path / "structure.xml", tmp_path / "data.bin"
    definition.write_text(document)
    file.write_bytes(data := bytes.fromhex(digits))
    ran = CliRunner().invoke(main, ["parse", str(definition), str(file)])
    assert (ran.exit_code, ran.stdout) == (0, output)
    module = recordsmith.load(definition, encoder=True)
    assert module.encode_all(module.read(data)) == data
