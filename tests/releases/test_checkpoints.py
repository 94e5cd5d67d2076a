"""Checkpoints that releases wrote, with what each release read after them."""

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


@pytest.mark.parametrize(
    "case", stored("checkpoints-2.json.xz"), ids=lambda case: case["name"]
)
def test_version_2_goes_on(case):
    """The fixture has its own documents, but not those of built-in formats and carriers."""
    document, mapping = (
        case[it] and case[it].encode() for it in ("document", "mapping")
    )
    module = recordsmith.load(
        document or case["name"], mapping=mapping, carrier=case["carrier"]
    )
    drops = []
    parser = module.Parser.restore(
        bytes.fromhex(case["checkpoint"]), on_drop=drops.append
    )
    records = parser.feed(bytes.fromhex(case["rest"])) + parser.finish()
    assert [repr(tuple(record)) for record in records] == case["records"]
    assert [[it.offset, it.length, it.reason] for it in drops] == case["drops"]
    assert parser.metrics.record_counts_total == case["counts"]
