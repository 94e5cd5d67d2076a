"""Long Hypothesis runs with Numba's bounds checks on: python tests/fuzz/fuzz.py [TARGET ...]

Each target runs for FUZZ_SECONDS (60) of CPU time.
Every kind of stray exception or hang is printed once.
"""

import faulthandler
import json
import os
import signal
import sys
import traceback
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from xml.etree.ElementTree import fromstring, tostring
from xml.sax.saxutils import quoteattr

from hypothesis import given, settings
from hypothesis import strategies as st

import recordsmith

sys.path.insert(0, str(Path(__file__).parent.parent))

import c_header
import conftest  # noqa: F401 - turns the bounds checks on
import copybook
import formulas
import kaitai_schemas
import xml_schemas
from binary.test_mutated_documents import mutate
from serializer.test_random import Draw, check_mutation
from text.conftest import _define
from text.test_agreement import FORMATS, NOISE, damaged

from support import EXAMPLES
from support.randomized import random_containers, random_documents, random_windows
from support.reference import Definition

START = Random().randrange(10**6)
BATCH = 40  # expressions in one case
LATEST = []  # the inputs of the case that is running
PATIENCE = 40  # seconds of CPU time, enough to compile kernels
EDITS = st.lists(
    st.tuples(
        st.integers(0, 1 << 16),
        st.integers(0, 9),
        st.binary(max_size=9) | st.sampled_from([*NOISE, b"\xff" * 8, bytes(8)]),
        st.sampled_from([1, 1, 1, 1, 40, 5000]),
    ),
    max_size=4,
)
ODD_JSON = (None, True, -1, 0, 3, 1 << 40, 1 << 70, 1.0, float("inf"), "", "hex", "\0")
ODD_JSON += ([], [[]], [0] * 9, ["a"] * 4, {}, {"a": 1}, {"$hex": "00"}, {"$hex": "x"})


def edited(data, edits):
    for place, cut, piece, times in edits:
        at = place % (len(data) + 1)
        data = data[:at] + piece * times + data[at + cut :]
    return data


def binary_case(number, random):
    document, mapping = random_documents(number, rich=number % 2)
    windows = random_windows(Definition(document), random.randrange(10**6))
    return document, mapping, b"".join(windows)


def container_case(number, random):
    document, mapping = random_containers(number)
    windows = random_windows(Definition(document), random.randrange(10**6))
    return document, mapping, b"".join(windows)


def text_case(number, random):
    fields, directives, (header, *lines) = list(FORMATS.values())[number % len(FORMATS)]
    return _define(fields, **directives), None, damaged(random, header, lines)


def wire_case(number, random):
    draw = Draw(number)
    type, value = draw.members(4, 6)
    draw.random.seed(random.random())
    return f"<serializer type={quoteattr(type)}/>".encode(), None, value()[1]


CASES = (binary_case, container_case, text_case, wire_case)


@cache
def companion(document, mapping):
    return recordsmith.load_arrow(document, mapping=mapping)


def drain(parser, data, size):
    """The number of records. Batches are checked in full."""
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    for items in parser.stream(chunks):
        for item in items:
            if type(item) is tuple:
                item[1].validate(full=True)
    return parser.metrics.n_tuples_sent_total


def documents(random, edits):
    number = random.randrange(10**6)
    document, mapping, data = random.choice(CASES)(number, random)
    others = [text_case(number + n, random)[0] for n in range(1, 9)]
    others += [path.read_bytes() for path in sorted(EXAMPLES.glob("*/text.xml"))]
    roots = [fromstring(text) for text in (document, mapping) if text]
    donors = [e for root in (*roots, *map(fromstring, others)) for e in root.iter()]
    for _ in range(random.randrange(3)):
        mutate(random.choice(roots), donors, random)
    texts = list(map(tostring, roots))
    if random.random() < 0.4:
        texts[-1] = edited(texts[-1], edits[:1])
    options = {"mapping": texts[1] if mapping else None, "arrow": True}
    options["encoder"] = roots[0].tag == "structures" and random.random() < 0.3
    LATEST[:] = texts[0], options
    if not any(it.level == "error" for it in recordsmith.validate(texts[0], **options)):
        with suppress(recordsmith.DefinitionError):
            module = recordsmith.load_arrow(texts[0], **options)
            drain(module.rows.Parser(), data, 1000)


def parsers(case, variety):
    def target(random, edits):
        document, mapping, data = case(START + random.randrange(variety), random)
        module, data = companion(document, mapping), edited(data, edits)
        LATEST[:] = document, mapping, data
        size = random.choice([7, 100, 1 << 20]) + len(data) // 20
        rows, arrow = module.rows.Parser(), module.Parser(threads=random.randint(1, 2))
        counts = {drain(parser, data, size) for parser in (rows, arrow)}
        for metrics in (rows.metrics, arrow.metrics):
            assert metrics.n_bytes_received_total == len(data)
            assert metrics.n_bytes_buffered == 0
        if case is wire_case:  # Arrow holds fewer times
            check_mutation(module.rows, b"\0" + data)
        else:
            assert len(counts) == 1
            assert len({it.metrics.n_bytes_dropped_total for it in (rows, arrow)}) == 1

    return target


def changed(value, random):
    """JSON with one part replaced or removed."""
    if not (value and isinstance(value, list | dict)) or random.random() < 0.1:
        return random.choice(ODD_JSON)
    keys = list(value) if isinstance(value, dict) else range(len(value))
    key = (
        "format" if "format" in keys and random.random() < 0.6 else random.choice(keys)
    )
    if random.random() < 0.1:
        del value[key]
    else:
        value[key] = changed(value[key], random)
    return value


def checkpoints(random, edits):
    number = random.choice([0, random.randrange(len(FORMATS))])
    document, mapping, data = random.choice(CASES)(START + number, random)
    module, data = companion(document, mapping), edited(data, edits)
    parser = (module.rows if number else module).Parser()  # few kernels to compile
    cut = random.randint(0, len(data))
    parser.feed(data[:cut])
    checkpoint = parser.checkpoint()
    type(parser).restore(checkpoint)
    for _ in range(10):
        content = json.loads(checkpoint[9:])
        content["state"] = changed(content["state"], random)
        body = json.dumps(content).encode()
        LATEST[:] = document, body
        sealed = checkpoint[:5] + zlib.crc32(body).to_bytes(4, "big") + body
        try:
            restored = type(parser).restore(sealed, on_drop=str)
        except ValueError:
            continue
        drain(restored, data[cut:], 1000)


def reader(random, edits):
    """Expressions are only checked, which is quick."""
    for _ in range(BATCH):
        LATEST[:] = [formulas.draw(random, wild=0.9)]
        formulas.is_accepted(*LATEST)
    return BATCH


def expressions(load):
    def target(random, edits):
        cases = []
        while len(cases) < BATCH:
            LATEST[:] = [formulas.draw(random, wild=0.3)]
            cases += filter(formulas.is_accepted, LATEST)
        LATEST[:] = cases
        if found := formulas.disagreements(cases, random, load):
            LATEST[:] = found
            raise AssertionError(found[0])
        return BATCH

    return target


def copybooks(random, edits):
    text, options = copybook.case(random)
    content = edited(text.encode(), edits[:1] if random.random() < 0.3 else [])
    LATEST[:] = content, options
    copybook.check(content, options, random.randbytes(300))


def c_headers(random, edits):
    text, options = c_header.case(random)
    content = edited(text.encode(), edits[:1] if random.random() < 0.2 else [])
    LATEST[:] = content, options
    c_header.check(content, options, random)


def kaitai(random, edits):
    """A changed schema is refused, or gives a definition that runs."""
    LATEST[:] = [kaitai_schemas.changed(random)]
    if random.random() < 0.2:
        LATEST[0] = edited(LATEST[0], edits)
    if document := kaitai_schemas.imported(LATEST[0], whole=random.random() < 0.3):
        data = bytes(random.choices(b"\0\0\1\2\3a\xff", k=200))
        drain(recordsmith.load(document).Parser(on_drop=str), data, 50)


def schemas(kind):
    def target(random, edits):
        text, options = xml_schemas.case(kind, random)
        content = edited(text, edits[:1] if random.random() < 0.1 else [])
        LATEST[:] = content, options
        xml_schemas.check(content, options, random)

    return target


TARGETS = {
    "sbe": schemas("sbe"),
    "xtce": schemas("xtce"),
    "kaitai": kaitai,
    "c_headers": c_headers,
    "copybooks": copybooks,
    "reader": reader,
    "expressions": expressions(recordsmith.load),
    "expression_kernels": expressions(recordsmith.load_arrow),
    "documents": documents,
    "binary": parsers(binary_case, 3),
    "containers": parsers(container_case, 3),
    "text": parsers(text_case, len(FORMATS)),
    "wire": parsers(wire_case, 60),
    "checkpoints": checkpoints,
}


def hang(*_):
    raise TimeoutError


def cpu_time():
    return sum(os.times()[:4])


def fuzz(name, findings):
    start, runs = cpu_time(), 0
    end = start + float(os.environ.get("FUZZ_SECONDS", "60"))

    @settings(derandomize=False, max_examples=100, phases=["generate"])
    @given(st.integers(0, 1 << 32), EDITS)
    def attempt(seed, edits):
        nonlocal runs
        if cpu_time() < end:
            done = 1
            signal.setitimer(signal.ITIMER_PROF, PATIENCE)
            try:
                done = TARGETS[name](Random(repr((seed, edits))), edits) or 1
            except Exception as error:
                place = type(error), traceback.extract_tb(error.__traceback__)[-1].line
                if place not in findings or name.startswith("expression"):
                    findings.add(place)
                    print(f"{name}: {traceback.format_exc(-3)}{LATEST}\n", flush=True)
            runs += done

    with suppress(KeyboardInterrupt):  # goes on to the next target
        while cpu_time() < end:
            attempt()
    took = f"{runs} cases in {cpu_time() - start:.0f} s"
    print(f"{name}: {took}, {len(findings)} findings so far", flush=True)


if __name__ == "__main__":
    faulthandler.enable()
    signal.signal(signal.SIGPROF, hang)
    found = set()
    for target in sys.argv[1:] or TARGETS:
        fuzz(target, found)
    signal.setitimer(signal.ITIMER_PROF, 0)
    sys.exit(bool(found))
