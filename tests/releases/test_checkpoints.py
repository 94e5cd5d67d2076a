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


CORRECTED = {
    "len": [([(3, b"\xaa\xbb\xcc")], 1)],
    "ip": [(8, True), (8, True)],
    "base": [(3, 8), (4, 8)],
    "case": [(1, 2, 1)],
    "time": [(None, None)],
    "outer time": ["bad-value"],
    "switch": [(1, None, None)],
    "null": [([None], True)],
    "outer field": [(2, (b"\xaa\xbb", 7))],
    "header's base": [(2, 9)],
    "inner container": [(1, 8), (7,), (1, 8)],
    "item": [([(None,)], None)],
    "boolean": ["bad-value"],
    "nested record": [(7, 9)],
    "copy": [(2, "up", "up")],
    "view": [(([None],), None)],
    "two depths": [(1, 8), (7, 2), (1, 8)],
    "two containers": [((8, 5),), "bad-value"],
    "two containers, or None": [((8, 5),), ((7, None),)],
    "carried subtype": [(1,), (9, 3)],
}


@pytest.mark.parametrize("name", CORRECTED)
def test_a_definition_that_0_2_1_misread_goes_on_after_migration(name):
    cases = json.loads((ROOT / "tests/stored/binary/misread-2.json").read_text())
    (case,) = (it for it in cases if it["name"] == name)
    module, drops = recordsmith.load(case["document"].encode()), []
    saved = bytes.fromhex(case["checkpoint"])
    with pytest.raises(ValueError, match="another definition"):
        module.Parser.restore(saved)
    saved = recordsmith.migrate_checkpoint(saved, module)
    parser = module.Parser.restore(saved, on_drop=drops.append)
    records = parser.feed(bytes.fromhex(case["rest"])) + parser.finish()
    assert records + [it.reason for it in drops] == CORRECTED[name]


def test_migration_refuses_what_does_not_fit():
    calls, logins = (
        recordsmith.load(EXAMPLES / it / "structure.xml") for it in ("cdr", "utmp")
    )
    saved = calls.Parser().checkpoint()
    for checkpoint, module in (saved, logins), (saved[:-1], calls), (b"", calls):
        with pytest.raises(ValueError, match=r"damaged|not a checkpoint"):
            recordsmith.migrate_checkpoint(checkpoint, module)
