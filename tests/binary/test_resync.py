"""Many simulated cuts in call records. With `-s` the tests print their rates."""

import runpy
from random import Random

import pytest

import recordsmith

from support import EXAMPLES

CDR = EXAMPLES / "cdr"
WRITER = runpy.run_path(str(CDR / "make_calls.py"))
CUTS = 2000


def random_calls(random, first_id, count):
    for number in range(first_id, first_id + count):
        voice = random.random() < 0.6
        parties = (f"+{random.randrange(10**11)}" for _ in range(2))
        amounts = (random.randrange(4000), 0) if voice else (0, random.randrange(160))
        start = 1_767_225_600 + random.randrange(10**7)
        yield (number, 1 if voice else 2, start, *parties, *amounts, "", False)


def simulate(module, data, calls, random):
    """For each cut: the records that were never written, those lost, and the drops."""
    for _ in range(CUTS):
        at, drops = random.randrange(len(data) - 100), []
        parser = module.Parser(on_drop=drops.append)
        damaged = data[:at] + data[at + random.randint(1, 40) :]
        emitted = parser.feed(damaged) + parser.finish()
        strangers = [record for record in emitted if record[:-1] not in calls]
        yield strangers, len(calls) - len(emitted), drops


def module_with_offsets(document):
    offset = b'<attribute name="offset"><from record="offset"/></attribute></mapping>'
    rules = (CDR / "mapping.xml").read_bytes().replace(b"</mapping>", offset)
    return recordsmith.load(document, mapping=rules)


def count_outcomes(document):
    random = Random(1)
    blocks = [list(random_calls(random, 1000 + 12 * n, 12)) for n in range(4)]
    data = b"".join(WRITER["pack_block"](n, 1, calls) for n, calls in enumerate(blocks))
    calls = {call for block in blocks for call in block}
    invented = silent = 0
    for strangers, lost, drops in simulate(
        module_with_offsets(document), data, calls, random
    ):
        # Until the first drop, no parser can tell that bytes are missing.
        invented += any(
            drops and record.offset >= drops[0].offset for record in strangers
        )
        silent += bool((lost or strangers) and not drops)
    print(f"of {CUTS} cuts, {invented} invented records and {silent} went unnoticed")
    return invented, silent


def test_resuming_at_a_header_invents_no_records():
    invented, _ = count_outcomes((CDR / "structure.xml").read_bytes())
    assert invented == 0


def test_confirmation_keeps_one_byte_tags_from_inventing_records():
    document = (CDR / "structure.xml").read_bytes()
    document = document.replace(b'type="uint8" value="0"', b'type="uint8" value="1"')
    tags = b'<structure name="voice_v1"/><structure name="sms_v1"/>'
    confirmed, _ = count_outcomes(document.replace(b"<sync>", b"<sync>" + tags))
    unconfirmed, _ = count_outcomes(
        document.replace(b"<sync>", b'<sync confirm="0">' + tags)
    )
    assert confirmed < CUTS / 50 < unconfirmed


@pytest.mark.parametrize("example", ("cdr", "ebcdic", "itch50", "netflow5"))
def test_garbage_gives_no_records(example):
    parser = recordsmith.load(EXAMPLES / example / "structure.xml").Parser()
    assert parser.feed(Random(1).randbytes(2_000_000)) + parser.finish() == []
    assert parser.metrics.n_bytes_dropped_total == 2_000_000
