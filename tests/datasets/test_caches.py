"""Caches that are damaged, half deleted or out of date are rebuilt unasked."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import run

DEFINITION = '<text format="csv"><field name="n" type="int32"/></text>'


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 4
    path.write_bytes(data)


DAMAGE = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "emptied": lambda path: path.write_bytes(b""),
    "flipped": flip_a_bit,
    "deleted": Path.unlink,
}


def test_damaged_modules_are_generated_again(tmp_path, monkeypatch):
    monkeypatch.setenv("RECORDSMITH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # it is not meant for our cache
    (tmp_path / "t.xml").write_text(DEFINITION)

    def parse():
        done = run("parse", tmp_path / "t.xml", "-", input="n\n5\n")
        assert (done.stderr, json.loads(done.stdout)) == (
            "1 record, no drops\n",
            {"n": 5},
        )

    parse()
    for pattern, damage in zip(("*.pyc", "*.py", "*.txt", "*.py"), DAMAGE.values()):
        (path,) = (tmp_path / "cache").rglob(pattern)
        damage(path)
        parse()


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Four kernels that use a constant of a file two imports away."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "p").mkdir()
    kernels = (f"@kernel\ndef f{n}(x): return x + STEP + {n}\n" for n in range(4))
    files = {
        "__init__": "",
        "far": "STEP = 10",
        "near": "from .far import STEP",
        "top": "from recordsmith.columnar.kernels import kernel\n"
        "from .near import STEP\n" + "".join(kernels),
    }
    for name, text in files.items():
        (tmp_path / f"p/{name}.py").write_text(text)
    return tmp_path


def test_kernels_are_cached_until_a_file_or_any_source_changes(package):
    def results_and_compilations():
        script = (
            "import sys; sys.modules['scipy'] = None; from p.top import *;"
            "fs = f0, f1, f2, f3;"
            "print([[f(0) for f in fs], sum(len(f.stats.cache_misses) for f in fs)])"
        )
        return json.loads(
            subprocess.check_output([sys.executable, "-Bc", script], cwd=package)
        )

    assert results_and_compilations() == [[10, 11, 12, 13], 4]
    files = sorted(p for p in (package / "cache").rglob("*") if p.is_file())
    for path, damage in zip(files, DAMAGE.values(), strict=True):
        damage(path)
    assert results_and_compilations() == [[10, 11, 12, 13], 4]
    assert results_and_compilations() == [[10, 11, 12, 13], 0]
    (package / "p/far.py").write_text("STEP = 20")
    assert results_and_compilations() == [[20, 21, 22, 23], 4]


def test_cached_kernels_load_without_numbas_compiler(package):
    script = (
        "import sys; sys.modules['scipy'] = None; from p.top import f0;"
        "print(f0(0), 'numba.np.linalg' in sys.modules)"
    )
    command = [sys.executable, "-Bc", script]
    runs = [subprocess.check_output(command, cwd=package).split() for _ in range(2)]
    assert runs == [[b"10", b"True"], [b"10", b"False"]]


def test_definitions_share_the_kernels_that_are_not_their_own(tmp_path):
    script = """
import sys, recordsmith
sys.modules["scipy"] = None
module = recordsmith.load_arrow(sys.argv[1].encode())
values = module.tables(b"\\2\\1\\0\\1\\0")["s"].to_pylist()
print(values, len(module.gather_columns.stats.cache_misses), len(module._scan.stats.cache_misses))
"""

    def read(type):
        fields = (
            f'<field name="n" type="uint8"/><field name="v" type="{type}" count="n"/>'
        )
        document = f'<structures><structure name="s">{fields}</structure></structures>'
        environment = {**os.environ, "RECORDSMITH_CACHE": str(tmp_path)}
        command = [sys.executable, "-c", script, document]
        return subprocess.check_output(command, env=environment, text=True).strip()

    assert read("uint16") == "[{'n': 2, 'v': [1, 1]}] 1 1"
    (first,) = {path.parent for path in tmp_path.rglob("parser_arrow.py")}
    shutil.rmtree(first)
    assert read("uint8") == "[{'n': 2, 'v': [1, 0]}, {'n': 1, 'v': [0]}] 0 1"
