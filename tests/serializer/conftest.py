import subprocess
import sys
from xml.sax.saxutils import quoteattr

import pytest

import recordsmith


def _document(type, **attributes):
    pairs = (f"{k}={quoteattr(v)}" for k, v in {"type": type, **attributes}.items())
    return f"<serializer {' '.join(pairs)}/>".encode()


@pytest.fixture(scope="session")
def document():
    return _document


@pytest.fixture(scope="session")
def module():
    """The generated module for a type and the document's other attributes."""
    return lambda type, **attributes: recordsmith.load(_document(type, **attributes))


@pytest.fixture
def check_module(tmp_path):
    """Save source text as wire.py, and run ruff and mypy on it."""

    def check(source):
        (tmp_path / "wire.py").write_text(source, "utf-8")
        for tool in (
            [
                "ruff",
                "check",
                "--isolated",
                "--target-version",
                "py310",
            ],
            ["mypy", "--strict", "--python-version", "3.10"],
        ):
            command = [sys.executable, "-m", *tool, "wire.py"]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr

    return check
