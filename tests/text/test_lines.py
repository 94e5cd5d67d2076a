"""What all text formats share: lines, limits, encodings, checkpoints and metrics."""

import gzip

import pytest

import recordsmith

from support import ROOT


@pytest.fixture
def pairs(define):
    return define("a:rstring n:int32", globalDelimiter=",", maxLineBytes=64)


def test_only_lf_ends_a_line(pairs, read):
    text = "\ufeffa\u2028\x85\x0bb,1\r\n\n  \nc\rd,2"
    assert read(pairs, text) == ([("a\u2028\x85\x0bb", 1), ("c\rd", 2)], [])


def test_read_raises_after_the_good_records(pairs, tmp_path):
    path = tmp_path / "in.txt.gz"
    path.write_bytes(gzip.compress(b"a,1\nb,x\nc,3\n"))
    module, records = recordsmith.load(pairs), []
    with pytest.raises(module.DataError, match="line 2, column 3: `n`"):
        records.extend(module.read(path))
    assert records == [("a", 1), ("c", 3)]


def test_a_long_line_is_dropped_without_being_held(pairs):
    drops = []
    parser = recordsmith.load(pairs).Parser(on_drop=drops.append)
    records = parser.feed(b"a,1\n")
    for _ in range(100):
        records += parser.feed(b"x" * 50)
        assert parser.metrics.n_bytes_buffered <= 64
    records += parser.feed(b",2\nb,3\n")
    assert records == [("a", 1), ("b", 3)]
    assert [(*d[:3], d.line) for d in drops] == [(4, 5003, "too-long", 2)]


def test_a_line_comes_out_as_soon_as_it_ends(pairs):
    parser = recordsmith.load(pairs).Parser()
    assert [parser.feed(bytes([byte])) for byte in b"a,1\n"] == [[], [], [], [("a", 1)]]


def test_undecoded_bytes_are_kept_and_noted(pairs):
    reader = recordsmith.load(pairs).read(b"caf\xe9,1\nb,2\n")
    assert list(reader) == [("caf\udce9", 1), ("b", 2)]
    ((note, count),) = reader.metrics.notes.items()
    assert ("--encoding" in note, count) == (True, 1)
    module = recordsmith.load_arrow(pairs)
    batches = module.read(b"caf\xe9,1\n" + b"b,2\n" * 9000)
    assert batches.read_all()["a"][:2].to_pylist() == ["caf\\xe9", "b"]
    assert module.metrics(batches).escaped == {"a": 1}


@pytest.mark.parametrize("format", ["clf", "cef", "leef", "zeek", "jsonl"])
def test_utf16_is_named(format, read):
    records, drops = read(format, "1234\n".encode("utf-16"))
    assert (records, drops[0].reason) == ([], "encoding")
    assert "--encoding utf-16" in drops[0].message


def test_each_input_has_its_own_header_and_line_numbers(define):
    drops = []
    module = recordsmith.load(define("a:int8 b:int8", format="csv"))
    parser = module.Parser(on_drop=drops.append)
    assert parser.feed(b"a,b\n1,2") + parser.finish() == [(1, 2)]
    assert parser.feed(b"\xef\xbb\xbfb;a\n1;2\nx\n") == [(2, 1)]
    assert drops[0].line == 3
    metrics = parser.metrics
    assert metrics.record_counts_total == {"Record": 2}
    assert metrics.record_byte_counts_total == {"Record": 7}


def test_a_stored_checkpoint_goes_on(define):
    module = recordsmith.load(define("city:rstring n:int32", format="csv"))
    stored = (ROOT / "tests/stored/text/csv-v1.checkpoint").read_bytes()
    parser = module.Parser.restore(stored)  # made after `n;city`, `1;a` and `2;"b`
    assert parser.feed(b'c"\n') == [("b\nc", 2)]
    with pytest.raises(ValueError, match="another definition"):
        recordsmith.load("clf").Parser.restore(stored)


def test_large_arrow_blocks_on_two_threads(define):
    module = recordsmith.load_arrow(define("s:rstring n:int32", format="csv"))
    lines = [f'"a,{n}",{n}' if n % 1000 else f'"a\n{n}",0x10' for n in range(30_000)]
    data = "\n".join(["s,n", *lines]).encode()
    with pytest.raises(module.DataError, match="30 drops") as raised:
        module.tables(data, threads=2)
    numbers = raised.value.tables["Record"]["n"].to_pylist()
    assert numbers == [n for n in range(30_000) if n % 1000]
