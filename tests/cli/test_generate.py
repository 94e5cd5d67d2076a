import ast
import json
import re
import runpy
import subprocess
import sys

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support import ROOT

PROJECT = """\
[[tool.recordsmith.parsers]]
definition = "s.xml"
mapping = "m.xml"
output = "app/calls.py"
arrow = true

[[tool.recordsmith.parsers]]
definition = "clf"
output = "app/access.py"
"""


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("app/*.py")}


@pytest.fixture
def project(folder):
    (folder / "pyproject.toml").write_text(PROJECT)
    return folder


def test_the_module_runs_on_its_own(folder):
    assert run("generate", "s.xml", "-m", "m.xml", "-o", "calls.py").exit_code == 0
    assert run("generate", "s.xml", "-m", "m.xml").stdout == (
        (folder / "calls.py").read_text()
    )
    code = "import calls; print([r.who for r in calls.read('a.bin')])"
    shown = subprocess.check_output([sys.executable, "-S", "-c", code], text=True)
    assert shown == "['ann', 'bob', 'cy']\n"


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("--arrow",),
        ("s.xml", "--arrow"),
        ("s.xml", "--check"),
        ("s.xml", "-o", "s.xml"),
        ("s.xml", "-o", "link.py"),
    ],
)
def test_usage_errors(folder, arguments):
    (folder / "link.py").symlink_to("s.xml")
    assert run("generate", *arguments).exit_code == 2
    assert (folder / "s.xml").read_text().startswith("<?xml")


def test_a_project_is_built_and_checked(project, monkeypatch):
    done = run("generate", "--check")
    assert done.exit_code == 1 and "missing: app/calls_arrow.py" in done.stderr
    assert not (project / "app").exists()
    assert run("generate").exit_code == 0
    before = stamps(project)
    assert set(before) == {"calls.py", "calls_arrow.py", "access.py"}

    monkeypatch.chdir("app")
    assert run("generate").stderr == "3 modules up to date\n"
    assert run("validate").stderr == "checked 2 definitions: 0 errors, 0 warnings\n"
    monkeypatch.chdir(project)

    edit(project / "s.xml", "uint16", "uint32")
    done = run("generate", "--check")
    assert done.exit_code == 1
    assert "stale: app/calls.py" in done.stderr and "access" not in done.stderr
    assert stamps(project) == before
    run("generate")
    assert stamps(project)["access.py"] == before["access.py"]
    assert run("generate", "--check").exit_code == 0


def test_only_code_makes_a_module_stale(folder):
    command = ("generate", "s.xml", "--arrow", "-o", "app/calls.py")
    run(*command)
    rows, companion = folder / "app/calls.py", folder / "app/calls_arrow.py"
    build = rows.read_text().partition('BUILD = "')[2][:16]
    for path in (rows, companion):  # no comments, and other quotes and line breaks
        path.write_text(ast.unparse(ast.parse(path.read_text())))
    ruff = [sys.executable, "-m", "ruff"]
    subprocess.run([*ruff, "check", "-q", "--select=I,RUF022", "--fix", "app"])
    subprocess.run([*ruff, "format", "--config=indent-width=2", "app"], check=True)
    edit(rows, build, "0" * 16)
    assert "stale: app/calls_arrow.py" in run(*command, "--check").stderr
    edit(companion, build, "0" * 16)
    before = stamps(folder)
    assert run(*command, "--check").exit_code == run(*command).exit_code == 0
    assert stamps(folder) == before

    for damage in ("\nTAGGED = False\n", "\n<<<<<<< HEAD\n"):
        rows.write_text(rows.read_text() + damage)
        assert "stale: app/calls.py" in run(*command, "--check").stderr


def test_the_pre_commit_hook_fails_when_it_creates_a_module(project):
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text()
    entry = re.search(
        r"recordsmith-generate\n(?:.*\n)*?  entry: recordsmith (.*)", hooks
    )
    assert run(*entry[1].split()).exit_code == 1
    assert len(stamps(project)) == 3
    assert run(*entry[1].split()).exit_code == 0


def test_a_project_gives_the_year_of_a_log(project):
    edit(project / "pyproject.toml", '"clf"', '"syslog"\nyear = 2019')
    assert run("generate").exit_code == 0
    line = b"Mar  1 10:00:00 host app: up\n"
    (record,) = runpy.run_path("app/access.py")["read"](line)
    assert record.time.year == 2019


def test_a_bad_definition_does_not_stop_the_others(project):
    edit(project / "s.xml", "uint16", "uint17x")
    done = run("generate")
    assert done.exit_code == 1 and "s.xml:7" in done.stderr
    assert set(stamps(project)) == {"access.py"}


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("mapping", "maping", 3, "did you mean `mapping`?"),
        ("true", '"yes"', 5, "must be true or false"),
        ("arrow = true", "year = true", 5, "must be a whole number"),
        ('definition = "clf"', "", 7, "needs `definition`"),
        ("access.py", "calls_arrow.py", 9, "two parsers write"),
        ("access.py", "access", 9, "must end in `.py`"),
        ("true", "tru", None, "line 5"),
        ("parsers]]", "parser]]", None, "[[tool.recordsmith.parsers]]"),
    ],
)
def test_mistakes_in_the_project(project, old, new, line, words):
    edit(project / "pyproject.toml", old, new)
    done = run("validate", "--format", "json")
    (found,) = json.loads(done.stdout)
    assert (done.exit_code, found["code"], found["line"]) == (1, "bad-project", line)
    assert words in f"{found['message']} {found['help']}"


def test_findings_in_each_format(folder):
    (folder / "a,b.xml").write_text('<structures>\n<structur name="5%"/></structures>')
    message = "unknown element `<structur>` in `<structures>`"
    done = run("validate", "s.xml", "a,b.xml")
    assert done.exit_code == 1 and not done.stdout
    assert f"error[unknown-element]: {message}\n  --> a,b.xml:2\n" in done.stderr
    assert (
        f"::error file=a%2Cb.xml,line=2,title=unknown-element::{message}"
        "%0Ahelp: did you mean `structure`?"
    ) in run("validate", "a,b.xml", "--format", "github").stdout.splitlines()
    assert json.loads(run("validate", "s.xml", "--format", "json").stdout) == []


def test_strict_fails_on_warnings(folder):
    unused = '<variable name="v" type="uint8" value="0"/></structures>'
    edit(folder / "s.xml", "</structures>", unused)
    done = run("validate", "s.xml")
    assert done.exit_code == 0 and "warning[" in done.stderr
    assert run("validate", "s.xml", "--strict").exit_code == 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: (
            text.replace("<", "<p:")
            .replace("<p:/", "</p:")
            .replace("<p:?", "<?")
            .replace("xmlns=", "xmlns:p=")
            .encode()
        ),
    ],
    ids=["bom", "utf-16", "latin-1", "crlf", "prefix"],
)
def test_documents_saved_in_other_ways_give_the_same_parser(folder, save):
    text = (folder / "s.xml").read_text().replace("seconds", "durée")
    expected = recordsmith.generate(text.encode()).source
    assert "durée" in expected
    assert recordsmith.generate(save(text)).source == expected
