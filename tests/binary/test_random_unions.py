"""Random definitions with unions: samples of them, and damaged ones, against the interpreter."""

from random import Random

import pytest

import recordsmith

from support.agreement import SCALE, expected_result, parsed_result
from support.randomized import random_unions
from support.randomized.samples import sampled_streams
from support.reference import Definition, interpret


@pytest.mark.parametrize("seed", range(6 * SCALE))
def test_rows_agree_with_the_interpreter(seed):
    document = random_unions(seed)
    definition, module = Definition(document), recordsmith.load(document)
    for data in sampled_streams(document, seed):
        expected = expected_result(interpret(definition, [data], None))
        assert parsed_result(module, [data], Random(seed), restores=0.1) == expected


# Each takes half a minute to compile, so they wait for a larger scale.
@pytest.mark.parametrize("seed", range(SCALE - 1))
def test_arrow_agrees_with_the_interpreter(seed):
    document = random_unions(seed, rich=True)
    definition, companion = Definition(document), recordsmith.load_arrow(document)
    for data in sampled_streams(document, seed):
        expected = expected_result(interpret(definition, [data], None), as_arrow=True)
        assert parsed_result(companion, [data], Random(seed)) == expected
