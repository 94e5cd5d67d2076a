"""Each stated limit: at it, just past it and far past it, under a cap on memory and time.

By default the first command of each cheap row runs. RECORDSMITH_TEST_SCALE=2 runs all.
"""

import re

import pytest

import recordsmith

from support import ROOT
from support.agreement import SCALE
from support.binary import field, structure, structures
from support.limits import binary, files, inspected, schemas, text, tools
from support.limits.capped import capped

AREAS = binary, text, schemas, tools, files, inspected
LIMITS = [it for area in AREAS for it in area.LIMITS]
TRIED = [it for it in LIMITS if SCALE > 1 or not it.is_dear]


def each_of(limits):
    return pytest.mark.parametrize("limit", limits, ids=[it.name for it in limits])


@pytest.fixture(scope="module")
def run():
    with capped() as run:
        yield run


@each_of(TRIED)
def test_at_the_limit_all_works(limit, run, tmp_path):
    limit.write(limit.most, tmp_path)
    for command in limit.commands if SCALE > 1 else limit.commands[:1]:
        outcome = run(tmp_path, command.split())
        assert outcome.status == 0, (command, outcome)
        assert outcome.megabytes <= limit.megabytes, (command, outcome)


@each_of([it for it in TRIED if it.refusal])
def test_past_the_limit_comes_a_refusal_that_names_it(limit, run, tmp_path):
    sizes = [limit.most + limit.step]
    if SCALE > 1 and limit.far > 1:
        sizes.append(max(limit.most, 1) * limit.far)
    for size in sizes:
        (folder := tmp_path / str(size)).mkdir()
        limit.write(size, folder)
        outcome = run(folder, limit.commands[0].split())
        assert outcome.status == 1, outcome
        assert re.search(limit.refusal, outcome.messages), outcome
        assert "Traceback" not in outcome.messages


def test_the_manual_states_each_limit():
    stated = {it.stated.partition(": ")[::2] for it in LIMITS if it.refusal}
    pages = {page: (ROOT / "docs" / f"{page}.md").read_text() for page, _ in stated}
    assert not [it for it in stated if it[1] not in " ".join(pages[it[0]].split())]


@pytest.mark.parametrize("rows", [1, 3])
def test_wide_rows_reach_arrow_whole(rows):
    wide = field("b", "blob", 'size="90001"'), field("t", "rstring", 'size="70"')
    small = field("n", "uint64"), field("c", "rstring", 'size="1"')
    values = [
        {"n": n, "c": "c", "b": bytes([n + 1]) * 90001, "t": "é" * 35}
        for n in range(rows)
    ]
    data = b"".join(
        it["n"].to_bytes(8, "little") + b"c" + it["b"] + it["t"].encode()
        for it in values
    )
    companion = recordsmith.load_arrow(structures(structure("s", *small, *wide)))
    assert companion.read(data).read_all().to_pylist() == values
