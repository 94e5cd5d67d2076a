"""Random definitions with unions: samples of them, and damaged ones, against the interpreter."""

from random import Random

import pytest

import recordsmith
from recordsmith.generator.binary.sample.streams import Sampler
from recordsmith.generator.compiler import check

from support.agreement import SCALE, expected_result, parsed_result
from support.randomized import random_unions
from support.reference import Definition, interpret


def streams(document, seed):
    """A sample, and copies with bytes changed, mostly to numbers that choose and count."""
    module = recordsmith.load(document, encoder=True)
    plan = check(document, recordsmith.Options(encoder=True)).plan
    sampler, random = Sampler(plan, module, seed), Random(seed)
    data = b"".join(sampler.chunks(12))
    assert len(list(module.read(data))) == sampler.counts.total() > 0
    yield data
    for _ in range(5):
        changed = bytearray(data)
        used = [at for at, byte in enumerate(data) if byte]
        for at in random.choices(used, k=8):
            changed[at] = random.choice((0, 1, 2, 3, 4, 5, 0xFF))
        yield bytes(changed)


@pytest.mark.parametrize("seed", range(6 * SCALE))
def test_rows_agree_with_the_interpreter(seed):
    document = random_unions(seed)
    definition, module = Definition(document), recordsmith.load(document)
    for data in streams(document, seed):
        expected = expected_result(interpret(definition, [data], None))
        assert parsed_result(module, [data], Random(seed), restores=0.1) == expected


# Each takes half a minute to compile, so they wait for a larger scale.
@pytest.mark.parametrize("seed", range(SCALE - 1))
def test_arrow_agrees_with_the_interpreter(seed):
    document = random_unions(seed, rich=True)
    definition, companion = Definition(document), recordsmith.load_arrow(document)
    for data in streams(document, seed):
        expected = expected_result(interpret(definition, [data], None), as_arrow=True)
        assert parsed_result(companion, [data], Random(seed)) == expected
