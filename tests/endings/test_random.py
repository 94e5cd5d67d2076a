"""Random definitions of fields that end themselves: parsers, encoder and tools against the interpreter."""

from random import Random

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support.agreement import SCALE, expected_result, parsed_result
from support.randomized.endings import random_endings
from support.reference import Definition, interpret


def agree(module, document, stream, streams):
    definition = Definition(document)
    for number in range(streams):
        windows, random = [stream(number)], Random(number)
        outcome = interpret(definition, windows, None)
        expected = expected_result(outcome, as_arrow=hasattr(module, "SCHEMAS"))
        assert number % 4 or not expected["drops"]
        assert parsed_result(module, windows, random, chunk_size=1 << 20) == expected
        assert parsed_result(module, windows, random, restores=0.1) == expected


@pytest.mark.parametrize("seed", range(12 * SCALE))
def test_rows_and_encoder(seed):
    document, stream = random_endings(seed)
    module = recordsmith.load(document, encoder=True)
    agree(module, document, stream, 8)
    records = list(module.read(stream(0)))
    try:
        data = module.encode_all(records)
    except module.EncodeError as error:  # a size has cut a terminator in two
        assert "the terminator" in error.problem
        return
    again = list(module.read(data))
    assert module.encode_all(again) == data
    assert values_of(again) == values_of(records)


def values_of(value):
    """Without the sizes in bytes, which shrink where a varint had needless ones."""
    if hasattr(value, "_fields"):
        kept = (it for name, it in zip(value._fields, value) if name[0] == "f")
        return [values_of(it) for it in kept]
    return [*map(values_of, value)] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(SCALE - 1))
def test_arrow(seed):
    """Each compiles for long, so these run only at a larger scale."""
    document, stream = random_endings(seed, size=4)
    agree(recordsmith.load_arrow(document), document, stream, 16)


@pytest.mark.parametrize("seed", range(4 * SCALE))
def test_tools(seed, tmp_path):
    document, stream = random_endings(seed)
    definition, data = str(tmp_path / "a.xml"), tmp_path / "data.bin"

    def run(*words):
        return CliRunner().invoke(main, words, catch_exceptions=False)

    (tmp_path / "a.xml").write_bytes(document)
    (tmp_path / "b.xml").write_bytes(random_endings(seed + 1)[0])
    assert run("diff", definition, str(tmp_path / "b.xml")).exit_code == 1
    assert run("inspect", definition).exit_code == 0
    assert run("sample", definition, "-n", "30", "-o", str(data)).exit_code == 0
    outcome = expected_result(
        interpret(Definition(document), [data.read_bytes()], None)
    )
    assert not outcome["drops"]
    assert len(outcome["records"]) == 30
    for number in range(3):
        data.write_bytes(stream(number))
        assert run("inspect", definition, str(data)).exit_code in (0, 1)
