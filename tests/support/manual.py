"""Follow a page of the manual as a reader would. docs/architecture.md states the conventions."""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from recordsmith.cli.main import main

from . import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(?P<info>.*)\n(?P<text>(?:.*\n)*?)```$", re.MULTILINE)
_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_PYTHON = shlex.quote(sys.executable)
_PROGRAMS = f"""
python() {{ {_PYTHON} "$@"; }}
recordsmith() {{ {_PYTHON} -P -m recordsmith "$@"; }}
"""


@dataclass(frozen=True)
class Block:
    language: str
    marks: dict
    text: str
    line: int
    span: tuple


def blocks(page):
    text = (ROOT / page).read_text("utf-8")
    for found in FENCE.finditer(text):
        language, *marks = shlex.split(found["info"]) or [""]
        line = text.count("\n", 0, found.start()) + 1
        marks = dict(it.split("=", 1) for it in marks)
        yield Block(language, marks, found["text"], line, found.span("text"))


def structure_documents(page):
    return [it.text for it in blocks(page) if it.text.startswith("<structures")]


def matches(shown, printed):
    """`...` stands for any lines where it is alone on its line, and else for any text in one."""
    pattern = "".join(
        r"(?:.*\n)*"
        if line == "...\n"
        else ".*".join(map(re.escape, line.split("...")))
        for line in shown.splitlines(keepends=True)
    )
    return re.fullmatch(pattern, printed) is not None


class Reader:
    """Works in the current folder. `names` is the namespace that a page's Python shares."""

    def __init__(self, names):
        self._names = names
        self._printed = ""

    def follow(self, block):
        """Do what the block says, and give the text that it should have."""
        if "not-run" in block.marks:
            return block.text
        if block.language == "output":
            printed, self._printed = self._printed, ""
            return block.text if matches(block.text, printed) else printed
        if "shows" in block.marks:
            held = Path(block.marks["shows"]).read_text("utf-8")
            return block.text if matches(block.text, held) else held
        if block.language == "console":
            return _STEP.sub(_step, block.text)
        if block.language == "diff":
            _edit(Path(block.marks["file"]), block.text)
        elif "append" in block.marks:
            with open(block.marks["append"], "a", encoding="utf-8") as file:
                file.write(block.text)
        elif "file" in block.marks:
            _write(Path(block.marks["file"]), block.text)
        elif block.text.startswith("<structures"):
            _write(Path("structure.xml"), block.text)
        elif block.language == "sh":
            for command in block.text.replace("\\\n", "").splitlines():
                status, printed = _run(command)
                assert status == 0, f"{command}\n{printed}"
        else:
            assert block.language == "python", "nothing runs this block: mark it"
            with redirect_stdout(io.StringIO()) as printed:
                exec(block.text, self._names)
            self._printed = printed.getvalue()
        return block.text


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def _edit(path, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(it[1:] for it in lines if it[0] != other) for other in "+-")
    text = path.read_text("utf-8")
    assert old in text
    _write(path, text.replace(old, new, 1))


def _step(step):
    command, shown = step.groups()
    if shown and (named := re.fullmatch(r"cat (\S+)", command)):
        path = Path(named[1])
        if not path.exists():
            _write(path, shown)
    status, printed = _run(command.replace("\\\n", ""))
    assert "Traceback (most recent call last):\n  File" not in printed, printed
    assert printed or not status, f"{command} ends with {status}"
    return step[0] if matches(shown, printed) else f"$ {command}\n{printed}"


def _run(command):
    """The exit status, and what a terminal would show."""
    if command.startswith("cd "):
        os.chdir(shlex.split(command)[1])
        return 0, ""
    first, _, rest = command.partition(" | ")
    if not re.fullmatch(r"recordsmith (?!run )[^<>$*&]*", first):
        return _shell(command)
    # A process for each command would take most of the time.
    arguments = shlex.split(first, comments=True)[1:]
    ran = CliRunner().invoke(main, arguments, catch_exceptions=False)
    status, printed = _shell(rest, ran.stdout) if rest else (ran.exit_code, ran.stdout)
    return status, printed + ran.stderr


def _shell(command, given=""):
    ran = subprocess.run(
        ["bash", "-c", _PROGRAMS + command],
        input=given,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    return ran.returncode, ran.stdout
