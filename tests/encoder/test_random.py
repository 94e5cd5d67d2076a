"""Random definitions: streams that another writer made, and streams that we sample."""

import subprocess
import sys
from collections import Counter
from functools import cache
from xml.etree.ElementTree import fromstring

import pytest

import recordsmith
from recordsmith.generator.binary.sample.streams import Sampler
from recordsmith.generator.compiler import check

from support import EXAMPLES
from support.agreement import SCALE, comparable, expected_result
from support.randomized import random_containers, random_documents, random_windows
from support.reference import Definition, interpret

OPTIONS = {"encoder": True, "all_structures": True}


def document_of(seed):
    if seed % 4 == 2:
        return random_containers(seed // 4)[0]
    return random_documents(seed, rich=seed % 8 == 7)[0]


def given_values(value, filled_in):
    """Without the fields that follow from bytes which no record shows."""
    if isinstance(value, list):
        return [given_values(item, filled_in) for item in value]
    if not isinstance(value, tuple):
        return comparable(value)
    kept = (it for name, it in value._asdict().items() if name not in filled_in)
    return type(value), [given_values(it, filled_in) for it in kept]


def filled_in(document):
    fields = list(fromstring(document).iter("field"))
    checksums = {it.get("name") for it in fields if it.find("checksum") is not None}
    sizes = (it.get("sizeField") or it.get("size") for it in fields)
    return {"length", *checksums, *sizes}


@cache
def clean_streams(seed):
    """The module, and the records of those streams of another writer that have no drop."""
    document, streams = document_of(seed), []
    module, definition = recordsmith.load(document, **OPTIONS), Definition(document)
    for stream in range(0, 24, 4):
        drops = []
        window = random_windows(definition, stream)[0]
        records = list(module.read(window, on_drop=drops.append))
        streams += [] if drops else [records]
    return module, streams


def test_parsed_streams_are_written_back():
    records, refused = 0, []
    for seed in range(32 * SCALE):
        (module, streams), ignored = clean_streams(seed), filled_in(document_of(seed))
        for first in streams:
            try:
                again = list(module.read(module.encode_all(first)))
            except module.EncodeError as error:
                refused.append(error.problem)
                continue
            assert given_values(again, ignored) == given_values(first, ignored), seed
            records += len(first)
    assert records > 1000
    # A record may owe its detection or its checksums to filler, which comes back as zeros.
    assert all("read back as `" in it or "each other" in it for it in refused)
    assert len(refused) < 4 * SCALE


def test_samples_are_valid_and_cover_their_structures():
    possible = missed = 0
    for seed in range(32 * SCALE):
        document, (module, streams) = document_of(seed), clean_streams(seed)
        plan = check(document, recordsmith.Options(**OPTIONS)).plan
        sampler = Sampler(plan, module, seed)
        data = b"".join(sampler.chunks(60))
        records = list(module.read(data))
        assert Counter(module.TABLES[type(it)][0] for it in records) == sampler.counts
        assert module.encode_all(records) == data, seed
        assert len(data) < 1000 * 60, seed
        if data:
            reference = expected_result(interpret(Definition(document), [data], None))
            assert not reference["drops"]
        # Random definitions have many that cannot occur, such as odd sizes in units of two.
        seen = {module.TABLES[type(it)][0] for records in streams for it in records}
        possible += len(seen)
        missed += len(seen.intersection(sampler.absent))
    assert possible > 50 * SCALE and missed < possible / 25


@pytest.mark.parametrize(
    "tool",
    [
        ["ruff", "check", "--isolated", "--target-version", "py310"],
        ["mypy", "--strict", "--python-version", "3.10"],
    ],
    ids=["ruff", "mypy"],
)
def test_generated_modules_pass(tool, modules):
    command = [sys.executable, "-m", *tool, *modules.glob("*.py")]
    done = subprocess.run(command, cwd=modules, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    documents = {
        "cdr": (EXAMPLES / "cdr/structure.xml", EXAMPLES / "cdr/mapping.xml"),
        "netflow": (EXAMPLES / "netflow5/structure.xml", None),
        **{f"random{n}": random_documents(n, rich=n == 2) for n in range(2, 3 + SCALE)},
    }
    for name, (document, mapping) in documents.items():
        generated = recordsmith.generate(
            document, mapping=mapping, encoder=True, serializer=name == "cdr"
        )
        (folder / f"{name}.py").write_text(generated.source, "utf-8")
    return folder
