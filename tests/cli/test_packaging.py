"""Wheels, built and installed without a network."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest
from packaging.requirements import Requirement

from recordsmith.generator.code import undefined_names

from support import EXAMPLES, ROOT

FOLDERS = (
    "authoring",
    "cli",
    "columnar",
    "datasets",
    "generator",
    "pipeline",
    "runtime",
    "templates",
    "writers",
)
LITTER = shutil.ignore_patterns("__pycache__", "dist", "readings.py")


def build(project, *arguments):
    command = [sys.executable, "-m", "build", "--no-isolation", "-x", *arguments]
    return subprocess.run(command, cwd=project, capture_output=True, text=True)


def wheel_of(project, *arguments):
    done = build(project, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return next(project.glob("dist/*.whl"))


def install(wheel, folder):
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install"]
    subprocess.run([*pip, "-q", "--no-index", "--no-deps", wheel], check=True)
    return folder / "bin"


def example(folder, backend):
    project = shutil.copytree(EXAMPLES / "build-step", folder / "meters", ignore=LITTER)
    if backend == "setuptools":
        text = (project / "pyproject.toml").read_text()
        text = text.replace("hatchling.build", "setuptools.build_meta")
        text = text.replace("hatchling", "setuptools")
        text = text.replace("[tool.hatch.build.hooks.recordsmith]", "")
        (project / "pyproject.toml").write_text(text)
        (project / "MANIFEST.in").write_text("graft formats\n")
    return project


@pytest.mark.parametrize("backend", ["hatchling", "setuptools"])
def test_a_users_wheel_parses_without_recordsmith(tmp_path, backend):
    project = example(tmp_path, backend)
    bin = install(wheel_of(project), tmp_path / "env")  # by way of the sdist
    shown = subprocess.check_output([bin / "meters", project / "readings.bin"])
    assert shown == b"attic 300\ncellar 2000\n"
    assert subprocess.run([bin / "python", "-Ic", "import recordsmith"]).returncode


@pytest.mark.parametrize("backend", ["hatchling", "setuptools"])
def test_a_bad_definition_ends_the_build(tmp_path, backend):
    project = example(tmp_path, backend)
    (project / "formats/readings.xml").write_text("<structurs/>")
    done = build(project, "--wheel")
    assert done.returncode and "error[unknown-root]" in done.stdout + done.stderr


def test_setuptools_projects_that_do_not_ask_are_left_alone(tmp_path):
    project = example(tmp_path, "setuptools")
    settings = project / "pyproject.toml"
    settings.write_text(settings.read_text().replace(', "recordsmith"]', "]"))
    names = zipfile.ZipFile(wheel_of(project, "--wheel")).namelist()
    assert "meters/totals.py" in names and "meters/readings.py" not in names


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, copy / name, ignore=LITTER)
    for name in ("pyproject.toml", "README.md", "LICENSE", "py.typed"):
        shutil.copy(ROOT / name, copy)
    for path in ROOT.glob("*.py"):
        shutil.copy(path, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    return wheel_of(source, "--wheel")


def test_the_wheel_holds_every_file(source, wheel):
    files = [p for name in FOLDERS for p in (source / name).rglob("*") if p.is_file()]
    files += [*source.glob("*.py"), source / "py.typed"]
    expected = {
        f"recordsmith/{path.relative_to(source)}"
        for path in files
        if "__pycache__" not in path.parts
    }
    names = zipfile.ZipFile(wheel).namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected


def link_requirements(name, site):
    """Lend an environment the packages that `name` needs without extras."""
    for requirement in map(Requirement, importlib.metadata.requires(name) or []):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            package = importlib.metadata.distribution(requirement.name)
            for top in {file.parts[0] for file in package.files} - {".."}:
                if not (site / top).exists():
                    (site / top).symlink_to(package.locate_file(top))
            link_requirements(requirement.name, site)


def test_the_main_job_needs_no_extras(wheel, folder):
    bin = install(wheel, folder / "env")
    link_requirements("recordsmith", next(folder.glob("env/lib/*/site-packages")))

    def run(*arguments, program="recordsmith"):
        environment = {**os.environ, "RECORDSMITH_CACHE": str(folder / "cache")}
        command = [bin / program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    assert "parse" in run("--help").stdout
    assert run("generate", "s.xml", "--arrow", "-o", "calls.py").returncode == 0
    parse = ("parse", "s.xml", "-m", "m.xml", "a.bin")
    assert run(*parse, "--format", "csv").stdout == "who,seconds\nann,5\nbob,0\ncy,7\n"
    for arguments in (("-o", "o.parquet"), ("--engine", "arrow")):
        done = run(*parse, *arguments)
        assert done.returncode == 1 and done.stderr.count("\n") == 1
        assert "install recordsmith with the extra [arrow]" in done.stderr
    assert not (folder / "o.parquet").exists()
    for call in ("dataset('s.xml', 'a.bin')", "load_arrow('s.xml')"):
        done = run("-c", f"import recordsmith; recordsmith.{call}", program="python")
        assert done.stderr.endswith("install recordsmith with the extra [arrow]\n")


def test_the_name_that_python_3_14_adds_for_annotations_counts_as_defined():
    """Its symbol tables have it read where a module annotates a name; older ones must be shown it."""
    source = "size: int = 1\n__conditional_annotations__, size, absent\n"
    assert undefined_names(source) == ["absent"]
