"""Records and parsers cross to other processes."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import pytest

import recordsmith

from support import EXAMPLES

ZEEK = (
    b"#separator \\x09\n#fields\tts\tid.orig_h\n#types\ttime\taddr\n"
    b"1.5\t10.0.0.1\n2.5\t10.0.0.2\n"
)
CASES = {
    "binary": (
        EXAMPLES / "cdr/structure.xml",
        (EXAMPLES / "cdr/calls.bin").read_bytes(),
    ),
    "zeek": ("zeek", ZEEK),
    "csv": (
        b'<text format="csv"><field name="n" type="int32"/></text>',
        b"n\n1\n22\n3\n",
    ),
    "jsonl": ("jsonl", b'{"a": 1}\n{"a": 2}\n'),
    "cef": ("cef", b"CEF:0|v|p|1|7|n|3|src=10.0.0.1\n" * 2),
    "access": (
        EXAMPLES / "nginx/text.xml",
        (EXAMPLES / "nginx/access.log").read_bytes(),
    ),
    "adaptive": (
        EXAMPLES / "sensors/text.xml",
        (EXAMPLES / "sensors/sensors.log").read_bytes(),
    ),
}


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize("case", CASES)
def test_records_and_parsers_go_to_a_spawned_process_and_back(pool, case):
    definition, data = CASES[case]
    module = recordsmith.load(definition)
    records = list(module.read(data, on_drop=id))
    returned = pool.submit(copy.copy, records).result(60)
    assert records and returned == records
    assert list(map(type, returned)) == list(map(type, records))

    parser = module.Parser()
    first = parser.feed(data[:-5])
    parser = pool.submit(copy.copy, parser).result(60)
    assert first + parser.feed(data[-5:]) + parser.finish() == records


def test_an_error_comes_back_with_its_drops(pool):
    module = recordsmith.load(CASES["csv"][0])
    with pytest.raises(module.DataError) as caught:
        list(module.read(b"n\nx\n"))
    assert pool.submit(copy.copy, caught.value).result(60).drops == caught.value.drops


def test_a_companions_parser_keeps_its_options():
    parser = recordsmith.load_arrow(CASES["csv"][0]).Parser(order=True)
    parser.feed(b"n\n1\n2")
    ((_, batch),) = pickle.loads(pickle.dumps(parser)).feed(b"2\n")
    assert batch.to_pylist() == [{"n": 22, "_number": 2}]
