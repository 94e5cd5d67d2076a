"""Follow docs/tutorial.md: apply its edits, run its commands, and compare what they print."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys

from support import EXAMPLES, ROOT

FOLDER = EXAMPLES / "tutorial"
PROGRAMS = {
    "recordsmith": [sys.executable, "-m", "recordsmith"],
    "python": [sys.executable],
}


def run_session(session, folder):
    for step in session.split("$ ")[1:]:
        command, _, printed = step.partition("\n")
        program, *arguments = shlex.split(command)
        output = subprocess.check_output(
            [*PROGRAMS[program], *arguments],
            cwd=folder,
            stderr=subprocess.STDOUT,
            text=True,
        )
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", printed)))
        assert re.fullmatch(pattern, output, re.DOTALL), f"{command}\n{output}"


def apply_edit(edit, path):
    lines = edit.splitlines(keepends=True)
    old, new = ("".join(it[1:] for it in lines if it[0] != other) for other in "+-")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_tutorial(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "tutorial")
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "console":
            run_session(block, folder)
        elif language == "diff":
            apply_edit(block, folder / "draft.xml")
        elif language == "python":
            (folder / "report.py").write_text(block)
        else:
            assert block == (folder / "draft.xml").read_text()
    assert (folder / "draft.xml").read_text() == (FOLDER / "structure.xml").read_text()
    assert (folder / "meters.py").exists()


def test_the_sample_is_what_its_script_writes():
    script = runpy.run_path(str(FOLDER / "make_sample.py"))
    assert script["sample"]() == (FOLDER / "readings.bin").read_bytes()
