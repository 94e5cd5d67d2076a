"""Helpers that tests of every part share."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
EXAMPLES = ROOT / "examples"


def sample(name):
    """A file of the public sample data beside the checkout. Skips the test without it."""
    path = ROOT.parent / "shared" / "samples" / name
    if not path.exists():
        pytest.skip(f"the sample {name} is absent")
    return path


def run(*arguments, **options):
    """Run the command line in a process of its own."""
    command = [sys.executable, "-m", "recordsmith", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, **{"text": True, **options})
