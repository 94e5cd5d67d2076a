"""The examples of the manual's text pages give the output that they show."""

import re
import shlex
import subprocess
import sys

import pytest

from support import ROOT

EXAMPLE = re.compile(
    r"(?:```xml\n([^`]*)```\n\n)?```console\n\$ cat (\S+)\n(.*?)\$ (recordsmith [^\n]*)\n(.*?)```\n",
    re.DOTALL,
)
EXAMPLES = [
    example
    for page in ("text", "adaptive", "fixed-width", "log-formats")
    for example in EXAMPLE.findall((ROOT / "docs" / f"{page}.md").read_text("utf-8"))
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[1])
def test_example(example, tmp_path):
    definition, name, text, command, output = example
    words = shlex.split(command)
    if definition:  # else the format is built in
        (tmp_path / words[2]).write_text(definition)
    (tmp_path / name).write_text(text)
    ran = subprocess.run(
        [sys.executable, "-m", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.stdout + ran.stderr == output
