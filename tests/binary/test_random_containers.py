"""Random definitions with containers: both back ends against the interpreter."""

from random import Random

import pytest

import recordsmith

from support.agreement import SCALE, expected_result, parsed_result
from support.randomized import random_actions, random_containers, random_windows
from support.reference import Definition, interpret


def agree(load, document, mapping, seed, streams):
    module = load(document, mapping=mapping)
    definition = Definition(document)
    for stream in range(streams * seed, streams * (seed + 1)):
        windows, random = random_windows(definition, stream), Random(stream)
        outcome = interpret(definition, windows, mapping)
        expected = expected_result(outcome, as_arrow=hasattr(module, "SCHEMAS"))
        assert parsed_result(module, windows, random, chunk_size=1 << 20) == expected
        assert parsed_result(module, windows, random, restores=0.2) == expected


@pytest.mark.parametrize("seed", range(12 * SCALE))
def test_rows(seed):
    agree(recordsmith.load, *random_containers(seed), seed, 6)


@pytest.mark.parametrize("seed", range(12 * SCALE))
def test_actions_lines_and_outer_fields(seed):
    agree(recordsmith.load, random_actions(seed), None, seed, 6)


@pytest.mark.parametrize("seed", range(SCALE))
def test_arrow(seed):
    agree(recordsmith.load_arrow, *random_containers(seed), seed, 12)
