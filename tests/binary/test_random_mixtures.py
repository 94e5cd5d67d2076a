"""Features together, mappings whose sources differ by structure, lines and whole inputs."""

from random import Random

import pytest

import recordsmith

from support.agreement import (
    SCALE,
    assert_columns_can_be_chosen,
    assert_records_are_the_rows,
    expected_result,
    parsed_result,
)
from support.randomized.inputs import random_lines, random_whole
from support.randomized.mixtures import random_mixture
from support.randomized.samples import sampled_streams
from support.reference import Definition, interpret


def agree(module, document, mapping, data, drop_facts=None):
    outcome = interpret(Definition(document), [data], mapping)
    expected = expected_result(outcome, as_arrow=hasattr(module, "SCHEMAS"))
    for how in {"chunk_size": 1 << 20}, {"restores": 0.1}:
        found = parsed_result(module, [data], Random(0), **how)
        for it in found, expected:
            it["drops"] = [drop[:drop_facts] for drop in it["drops"]]
        assert found == expected


@pytest.mark.parametrize("seed", range(4 * SCALE))
def test_rows(seed):
    document, mapping = random_mixture(seed)
    module = recordsmith.load(document, mapping=mapping)
    for data in sampled_streams(document, seed):
        agree(module, document, mapping, data)


# Each compiles for ten seconds, so they wait for a larger scale.
@pytest.mark.parametrize("seed", range(SCALE - 1))
def test_arrow(seed):
    document, mapping = random_mixture(seed, attributes=24)
    companion = recordsmith.load_arrow(document, mapping=mapping)
    for data in sampled_streams(document, seed):
        agree(companion, document, mapping, data)
    assert_records_are_the_rows(companion, data)
    assert_columns_can_be_chosen(companion, data)


@pytest.mark.parametrize("seed", range(4 * SCALE))
@pytest.mark.parametrize(
    ("make", "drop_facts"), [(random_lines, 4), (random_whole, None)]
)
def test_lines_and_whole_inputs(make, drop_facts, seed):
    document, mapping, stream = make(seed)
    module = recordsmith.load(document, mapping=mapping)
    for number in range(8):
        agree(module, document, mapping, stream(number), drop_facts)
