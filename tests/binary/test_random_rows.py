"""Many random definitions: the row module against the interpreter."""

from random import Random

import pytest

import recordsmith

from support.agreement import SCALE, expected_result, parsed_result
from support.randomized import random_documents, random_windows
from support.reference import Definition, interpret

REASONS = {
    "no-match",
    "truncated",
    "bad-value",
    "bad-checksum",
    "bad-length",
    "unknown-type",
    "unknown-tail",
    "missing-records",
    "missing-header",
    "missing-trailer",
    "trailer-mismatch",
}


@pytest.mark.parametrize("seed", range(60 * SCALE))
def test_rows_agree_with_the_interpreter(seed):
    document, mapping = random_documents(seed)
    definition, module = (
        Definition(document),
        recordsmith.load(document, mapping=mapping),
    )
    for stream in range(12 * seed, 12 * seed + 12):
        windows, random = random_windows(definition, stream), Random(stream)
        expected = expected_result(interpret(definition, windows, mapping))
        assert parsed_result(module, windows, random, chunk_size=1 << 20) == expected
        assert parsed_result(module, windows, random, restores=0.3) == expected
        if stream % 12 == 1:
            assert (
                parsed_result(module, windows, random, chunk_size=1, restores=1)
                == expected
            )


def test_random_streams_have_records_and_every_kind_of_damage():
    reasons, records = set(), 0
    for seed in range(48):
        document, mapping = random_documents(seed)
        definition = Definition(document)
        for stream in range(12 * seed, 12 * seed + 6):
            outcome = interpret(definition, random_windows(definition, stream), mapping)
            reasons |= {drop[2] for drop in outcome.drops}
            records += len(outcome.records)
    assert reasons == REASONS
    assert records > 1000
