"""A few large random definitions, since each takes seconds to compile, with many streams."""

from itertools import repeat
from random import Random

import pytest

import recordsmith

from support.agreement import (
    SCALE,
    arrow_values,
    assert_columns_can_be_chosen,
    assert_records_are_the_rows,
    comparable,
    expected_result,
    parsed_result,
)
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
        assert_records_are_the_rows(companion, windows[0][: 40 * stream])


@pytest.mark.parametrize("seed", SEEDS)
def test_long_input_on_two_threads_gives_the_rows_in_order(seed):
    document, mapping = random_documents(seed, rich=True)
    definition = Definition(document)
    companion = recordsmith.load_arrow(document, mapping=mapping)
    pieces = [random_windows(definition, stream)[0] for stream in (0, 4, 8, 12, 16, 1)]
    data = b"".join(pieces[:-1])
    data = data * (1 + 1_200_000 // len(data)) + b"".join(reversed(pieces))
    row_drops, drops = [], []
    rows = list(companion.rows.read(data, on_drop=row_drops.append))
    numbered = []
    for name, batch in companion.batches(
        data, on_drop=drops.append, threads=2, order=True
    ):
        values = arrow_values(batch.drop_columns("_number").to_struct_array())
        numbered += zip(batch["_number"].to_pylist(), repeat(name), values)
    assert drops == row_drops
    assert_records_are_the_rows(companion, data)
    assert sorted(number for number, _, _ in numbered) == list(range(1, len(rows) + 1))
    for number, name, values in numbered[::7]:
        row = rows[number - 1]
        assert name == companion.rows.TABLES[type(row)][0]
        assert comparable(values, as_arrow=True) == comparable(row, as_arrow=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_column_alone_is_as_it_is_among_all(seed):
    document, mapping = random_documents(seed, rich=True)
    definition = Definition(document)
    companion = recordsmith.load_arrow(document, mapping=mapping)
    data = b"".join(random_windows(definition, stream)[0] for stream in range(8))
    assert_columns_can_be_chosen(companion, data)
