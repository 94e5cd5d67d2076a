"""Every interface refuses the same values of an input attribute, in the same words."""

import re

import numpy as np
import pytest

import recordsmith

from support import run

BINARY = b'<structures><structure name="r"><field name="n" type="uint8"/></structure></structures>'
TEXT = b"""<text format="csv" header="false" passAttrs="site">
  <field name="n" type="uint8"/><field name="site" type="int8"/></text>"""
SERIALIZER = b'<serializer type="uint8 n"/>'
OPTIONS = {"input": "int8 site", "schema": "uint8 n, int8 site"}
REFUSAL = "128 is no value for `site` (int8, from -128 to 127)"


def refused():
    return pytest.raises(ValueError, match=f"^{re.escape(REFUSAL)}$")


@pytest.fixture(scope="module")
def companion():
    return recordsmith.load_arrow(BINARY, **OPTIONS)


def test_modules_and_companions(companion):
    others = (
        recordsmith.load_arrow(it, input="int8 site") for it in (TEXT, SERIALIZER)
    )
    for arrow in companion, *others:
        for read in arrow.rows.read, arrow.read, arrow.records, arrow.tables:
            with refused():
                list(read(b"1", site=128))
        for module in arrow, arrow.rows:
            with refused():
                module.Parser().feed(b"1", site=128)


def test_a_refusal_changes_nothing(companion):
    parser = companion.rows.Parser()
    assert parser.feed(b"\1", site=np.int64(-128)) == [(1, -128)]
    for wrong in -129, 1.5, "4", None:
        with pytest.raises(ValueError, match="is no value for `site`"):
            parser.feed(b"\2", site=wrong)
    parser = companion.rows.Parser.restore(parser.checkpoint())
    assert parser.feed(b"\3") + parser.feed(b"\4", site=127) == [(3, -128), (4, 127)]


def test_a_float32_is_rounded_and_must_fit():
    module = recordsmith.load(
        BINARY, input="float32 gain", schema="uint8 n, float32 gain"
    )
    assert list(module.read(b"\1", gain=0.1)) == [(1, np.float32(0.1).item())]
    for wrong in 1e99, "1.5":
        with pytest.raises(ValueError, match=r"is no value for `gain` \(float32\)"):
            list(module.read(b"1", gain=wrong))


def test_datasets(companion, tmp_path):
    (tmp_path / "a.bin").write_bytes(b"\1")
    with refused():
        recordsmith.dataset(companion, tmp_path / "a.bin", inputs={"site": 128})


def test_parse_with_a_generated_module(tmp_path):
    (tmp_path / "sites.py").write_text(recordsmith.generate(BINARY, **OPTIONS).source)
    done = run("parse", tmp_path / "sites.py", "-", "--set", "site=128", input="1")
    assert (done.returncode, done.stdout) == (2, "")
    assert REFUSAL in done.stderr


def test_a_module_without_number_inputs_has_no_such_check():
    assert "InputChecking" in recordsmith.generate(BINARY, **OPTIONS).source
    source = recordsmith.generate(BINARY, input="rstring filename").source
    assert "InputChecking" not in source
