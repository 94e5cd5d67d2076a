"""Checkpoints that release 0.1.0 wrote, with what that release read after them."""

import json
import lzma

import pytest

import recordsmith

from support import EXAMPLES, ROOT


def stored(name):
    return json.loads(lzma.decompress((ROOT / "tests" / "stored" / name).read_bytes()))


@pytest.mark.parametrize(
    "case", stored("checkpoints-1.json.xz"), ids=lambda case: case["definition"]
)
def test_each_example_and_built_in_format_goes_on(case):
    name, mapping = case["definition"], case["mapping"]
    module = recordsmith.load(
        EXAMPLES / name if name.endswith(".xml") else name,
        mapping=mapping and EXAMPLES / mapping,
    )
    parser = module.Parser.restore(bytes.fromhex(case["checkpoint"]))
    records = parser.feed(bytes.fromhex(case["rest"])) + parser.finish()
    assert [repr(tuple(record)) for record in records] == case["records"]
    assert parser.metrics.n_bytes_received_total == case["received"]


def test_random_definitions_keep_their_fingerprints():
    for case in stored("binary/random-1.json.xz"):
        mapping = case["mapping"] and case["mapping"].encode()
        module = recordsmith.load(case["document"].encode(), mapping=mapping)
        parser = module.Parser.restore(bytes.fromhex(case["checkpoint"]))
        assert parser.finish() == []
