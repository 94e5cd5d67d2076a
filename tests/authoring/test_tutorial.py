"""The sample file of the tutorial."""

import runpy

from support import EXAMPLES

FOLDER = EXAMPLES / "tutorial"


def test_the_sample_is_what_its_script_writes():
    script = runpy.run_path(str(FOLDER / "make_sample.py"))
    assert script["sample"]() == (FOLDER / "readings.bin").read_bytes()
