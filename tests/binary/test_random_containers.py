"""Random definitions with containers: both back ends against the interpreter."""

from random import Random

import pytest

import recordsmith

from support.agreement import SCALE, expected_result, parsed_result
from support.randomized import random_containers, random_windows
from support.reference import Definition, interpret


def agree(module, seed, streams):
    document, mapping = random_containers(seed)
    definition = Definition(document)
    for stream in range(streams * seed, streams * (seed + 1)):
        windows, random = random_windows(definition, stream), Random(stream)
        outcome = interpret(definition, windows, mapping)
        expected = expected_result(outcome, as_arrow=hasattr(module, "SCHEMAS"))
        assert parsed_result(module, windows, random, chunk_size=1 << 20) == expected
        assert parsed_result(module, windows, random, restores=0.2) == expected


@pytest.mark.parametrize("seed", range(12 * SCALE))
def test_rows(seed):
    document, mapping = random_containers(seed)
    agree(recordsmith.load(document, mapping=mapping), seed, 6)


@pytest.mark.parametrize("seed", range(SCALE))
def test_arrow(seed):
    document, mapping = random_containers(seed)
    agree(recordsmith.load_arrow(document, mapping=mapping), seed, 12)
