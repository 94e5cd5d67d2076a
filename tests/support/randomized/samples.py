"""Streams for definitions that `streams.py` cannot write. The product's sampler makes them."""

from random import Random

import recordsmith
from recordsmith.generator.binary.sample.streams import Sampler
from recordsmith.generator.compiler import check


def sampled_streams(document, seed):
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
