"""Checkpoints that are stored, damaged, or another definition's."""

import json
import zlib

import pytest

import recordsmith

from support import ROOT, meters
from support.binary import structures, tagged

STORED = (
    ROOT / "tests" / "stored" / "binary" / "checkpoint-1.bin"
)  # after 20 bytes of the run


@pytest.fixture
def module():
    return recordsmith.load(meters.DOCUMENT, mapping=meters.MAPPING)


@pytest.fixture
def checkpoint(module):
    parser = module.Parser()
    parser.feed(meters.RUN[:20])
    return parser.checkpoint()


def test_a_stored_checkpoint_of_version_1_goes_on(module):
    drops = []
    parser = module.Parser.restore(STORED.read_bytes(), on_drop=drops.append)
    assert parser.feed(meters.RUN[20:]) + parser.finish() == [("M812", 5)]
    assert [(d.offset, d.length, d.head, d.previous) for d in drops] == [
        (13, 2, b"\x99\x11", "gap"),
        (24, 2, b"\x11M", "reading"),
    ]
    assert parser.metrics.record_byte_counts_total == {
        "opener": 4,
        "reading": 14,
        "closer": 1,
        "gap": 3,
    }


def test_any_cut_or_changed_byte_is_refused(module, checkpoint):
    for at, byte in enumerate(checkpoint):
        for damaged in (
            checkpoint[:at],
            checkpoint[:at] + bytes([byte ^ 1]) + checkpoint[at + 1 :],
        ):
            with pytest.raises(ValueError, match="checkpoint"):
                module.Parser.restore(damaged)


def sealed(content):
    body = json.dumps(content).encode()
    return b"RSCP\1" + zlib.crc32(body).to_bytes(4, "big") + body


def test_an_intact_checkpoint_that_lacks_a_part_is_refused(module, checkpoint):
    content = json.loads(checkpoint[9:])
    assert module.Parser.restore(sealed(content)).metrics.n_bytes_received_total == 20
    state = content["state"]
    lacking = [{k: v for k, v in state.items() if k != lost} for lost in state]
    for wrong in ([], {}, *({**content, "state": s} for s in (None, 7, *lacking))):
        with pytest.raises(ValueError, match="checkpoint"):
            module.Parser.restore(sealed(wrong))


def test_spelling_does_not_matter(checkpoint):
    respelled = meters.DOCUMENT.replace(b">160<", b"> 0xA0 <").replace(
        b'op="equal"', b'op="eq"'
    )
    respelled = respelled.replace(
        b'type="rstring" size="4"', b'type="rstring[4]" description="Its number"'
    )
    module = recordsmith.load(b"<!-- new -->\n" + respelled, mapping=meters.MAPPING)
    assert module.Parser.restore(checkpoint).metrics.n_bytes_received_total == 20


@pytest.mark.parametrize(
    "document",
    [
        structures(tagged("reading", 1, '<field name="wattHours" type="uint8"/>')),
        meters.DOCUMENT.replace(b">160<", b">161<"),
        meters.DOCUMENT.replace(b'type="uint16"', b'type="uint16" endian="big"'),
        meters.document('confirm="1"'),
    ],
    ids=("another", "tag", "byte order", "confirm"),
)
def test_meaning_does(checkpoint, document):
    with pytest.raises(ValueError, match="definition"):
        recordsmith.load(document, mapping=meters.MAPPING).Parser.restore(checkpoint)
