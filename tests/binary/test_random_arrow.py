"""A few large random definitions, since each takes seconds to compile, with many streams."""

from random import Random

import pytest

import recordsmith

from support.agreement import SCALE, expected_result, parsed_result
from support.randomized import random_documents, random_windows
from support.reference import Definition, interpret

# Each framing once, one of them with a mapping.
SEEDS = (0, 2, 5, *range(6, 3 + 3 * SCALE))


@pytest.mark.parametrize("seed", SEEDS)
def test_arrow_and_rows_agree_with_the_interpreter(seed):
    document, mapping = random_documents(seed, rich=True)
    definition = Definition(document)
    companion = recordsmith.load_arrow(document, mapping=mapping)
    for stream in range(32):
        windows, random = random_windows(definition, stream), Random(stream)
        outcome = interpret(definition, windows, mapping)
        assert parsed_result(companion.rows, windows, random) == expected_result(
            outcome
        )
        expected = expected_result(outcome, as_arrow=True)
        assert parsed_result(companion, windows, random, chunk_size=1 << 20) == expected
        assert parsed_result(companion, windows, random, restores=0.1) == expected
