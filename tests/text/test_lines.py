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
    records, drops = read(format, "1234\n".encode("utf-16-le"))
    assert (records, drops[0].reason) == ([], "encoding")
    assert "--encoding utf-16" in drops[0].message


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_names_the_encoding(codec, pairs):
    module, records = recordsmith.load(pairs), []
    parser = module.Parser()
    for byte in "\ufeffé,1\r\n\ufeffb,2\r\n".encode(codec):
        records += parser.feed(bytes([byte]))
        parser = module.Parser.restore(parser.checkpoint())
    assert records == [("é", 1), ("b", 2)]


def test_nuls_and_boms_reach_no_value(pairs):
    drops = []
    data = b"a,1\n" + b"\0" * 500 + b"b,2\n\xef\xbb\xbfc\0\0,3\nd,4\0\0005\n\0"
    reader = recordsmith.load(pairs).read(data, on_drop=drops.append)
    assert list(reader) == [("a", 1), ("b", 2), ("c", 3)]
    assert reader.metrics.notes == {"NUL bytes that were passed over": 503}
    assert [(drop.line, "NULs" in drop.message) for drop in drops] == [(4, True)]


def test_a_definition_may_have_a_use_for_nuls(define, read):
    definition = define("a:rstring b:rstring", globalDelimiter="\\x00")
    assert read(definition, "\0b\n") == ([("", "b")], [])


@pytest.mark.parametrize("load", [recordsmith.load, recordsmith.load_arrow])
def test_the_drops_of_one_chunk_do_not_pile_up(load, pairs):
    seen = []  # how many drops the parser had found when each was reported

    def on_drop(drop):
        if drop.line % 10_000 == 1:
            metrics = parser.metrics
            seen.append(metrics.n_drops_total - drop.line)
            assert metrics.n_bytes_processed_total == 0

    parser = load(pairs).Parser(on_drop=on_drop)
    assert parser.feed(b"x\n" * 200_000) == []
    assert len(seen) == 20 and max(seen) < 70_000


TRACE = 'failed\nTraceback:\n\n  File "a.py"\nValueError: x'


@pytest.fixture
def messages(define):
    return define(
        "n:int32 text:rstring",
        recordStart="[0-9]+ ",
        comment="#",
        maxLineBytes=80,
        text={"skipper": "none", "skipCountBefore": 1},
    )


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_stack_trace_stays_with_its_message(end, messages, read):
    text = f"1 {TRACE}\n\n# aside\n2 ok\n".replace("\n", end)
    assert read(messages, text) == ([(1, TRACE), (2, "ok")], [])


def test_lines_of_no_record_and_of_too_long_a_one_are_dropped(messages, read):
    records, drops = read(messages, "lost\ntail\n1 a\n" + "more\n" * 20 + "2 b\n")
    assert records == [(2, "b")]
    assert [(d.line, d.length, d.reason) for d in drops] == [
        (1, 10, "mismatch"),
        (3, 79, "too-long"),
        (19, 25, "mismatch"),
    ]


def test_a_log_format_takes_records_of_several_lines(define, read):
    definition = define("a:list<int8>", format="jsonl", recordStart="[{]")
    assert read(definition, '{\n "a": [\n  1\n ]\n}\n{"a": []}') == (
        [([1],), ([],)],
        [],
    )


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
