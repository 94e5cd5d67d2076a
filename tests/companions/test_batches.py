import pickle
from array import array
from itertools import product
from random import Random

import pytest

import recordsmith

from support.agreement import SCALE
from support.binary import field, structure, structures, tagged

PAIR = b"""<structures><structure name="r">
  <field name="n" type="uint8"/><field name="text" type="rstring" size="4"/>
</structure></structures>"""


def test_only_text_that_is_no_utf8_is_escaped():
    companion = recordsmith.load_arrow(PAIR)
    leads = b"a\x80\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5"
    texts = map(bytes, product(leads, b"a\x8f\x90\x9f\xa0\xbf", b"a\x80", b"a\xbf"))
    # The last two are one character together.
    for values in *([it] for it in texts), [b"abc\xc3", b"\xa9abc"]:
        data = b"".join(b"\1" + it for it in values)
        for before in 0, 40:
            table = companion.read(b"\1\xc3\xa9ab" * before + data).read_all()
            table.validate(full=True)
            expected = [it.decode("utf-8", "backslashreplace") for it in values]
            assert table["text"].to_pylist() == ["éab"] * before + expected


def test_a_later_feed_leaves_earlier_batches_alone():
    parser = recordsmith.load_arrow(PAIR).Parser()
    fed = [parser.feed(bytes([n]) + b"%04d" % n) for n in range(3)]
    assert [batch.to_pylist() for ((_, batch),) in fed] == [
        [{"n": n, "text": f"{n:04}"}] for n in range(3)
    ]


def test_a_pickled_parser_goes_on_with_a_smaller_chunk():
    parser = recordsmith.load_arrow(PAIR).Parser()
    parser.feed(b"\1abcd" * 100 + b"\2")
    ((_, batch),) = pickle.loads(pickle.dumps(parser)).feed(b"efgh" + b"\2efgh" * 49)
    assert batch.to_pylist() == [{"n": 2, "text": "efgh"}] * 50


@pytest.mark.parametrize("room", [bytearray(5), array("B", bytes(5))])
@pytest.mark.parametrize("lend", [memoryview, lambda it: memoryview(it).toreadonly()])
def test_a_stream_may_come_in_one_buffer_that_is_filled_anew(room, lend):
    def pieces(buffer):
        for buffer[0] in range(3):
            yield lend(buffer)

    lists = recordsmith.load_arrow(PAIR).Parser().stream(pieces(room))
    assert [n for it in lists for _, batch in it for n in batch["n"].to_pylist()] == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("culprit", ["on_drop", "source"])
def test_an_exception_comes_after_the_batches_of_earlier_chunks(
    readings, threads, culprit
):
    def refuse(_):
        raise KeyError

    def chunks():
        yield from (bytes([7, raw]) for raw in range(1, 6))
        yield b"\7\6\7\0\7\7" if culprit == "on_drop" else refuse(None)

    parser, seen = readings.Parser(on_drop=refuse, threads=threads), []
    parser.CHUNK_SIZE = 2
    with pytest.raises(KeyError):
        for batches in parser.stream(chunks()):
            seen += (raw for _, it in batches for raw in it["raw"].to_pylist())
    assert seen == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("threads", [1, 2])
def test_chunks_that_wait_for_more_come_before_their_sources_exception(
    readings, threads
):
    def chunks():
        yield from (b"\7\1", b"\7\2")
        raise OSError

    seen = []
    with pytest.raises(OSError):
        for batches in readings.Parser(threads=threads).stream(chunks()):
            seen += (raw for _, it in batches for raw in it["raw"].to_pylist())
    assert seen == [1, 2]


def test_a_large_chunk_of_many_rare_structures_gives_each_table_its_rows():
    sizes = {
        tag: 70 + 4 * tag for tag in range(60)
    }  # the last are too large to be copied
    number = field("n", "uint32", 'endian="little" nullFill="0xFF"')
    tables = (
        tagged(f"s{tag}", tag, field("text", "rstring", f'size="{size}"'), number)
        for tag, size in sizes.items()
    )
    companion = recordsmith.load_arrow(structures(*tables))
    tags = Random(0).choices([*sizes, *[7] * 20], k=30_000)  # one is frequent
    expected, records = {f"s{tag}": [] for tag in sizes}, []
    for row, tag in enumerate(tags):
        text, n = str(row).rjust(sizes[tag], "x"), row if row % 9 else None
        stored = b"\xff" * 4 if n is None else n.to_bytes(4, "little")
        records.append(bytes([tag]) + text.encode() + stored)
        expected[f"s{tag}"].append(
            {"tag": tag, "text": text, "n": n, "_number": row + 1}
        )
    data = b"".join(records)
    assert len(data) > 4 << 20
    batches = companion.Parser(order=True).feed(data)
    assert {name: batch.to_pylist() for name, batch in batches} == expected


def test_one_feed_of_thousands_of_pieces(readings, monkeypatch):
    monkeypatch.setattr(readings, "_LARGEST_PIECE", 4)
    raws, drops = [n % 250 for n in range(1, 2001)], []
    data = b"".join(bytes([7, raw]) + b"\x08ab" for raw in raws)
    parser = readings.Parser(structure="reading", order=True, on_drop=drops.append)
    rows = [row for _, batch in parser.feed(data) for row in batch.to_pylist()]
    assert [it["raw"] for it in rows] == [*filter(None, raws)]
    assert rows[-1]["_number"] == 3990
    assert [it.offset for it in drops] == [*range(5 * 249, len(data), 5 * 250)]
    metrics = parser.metrics
    assert (metrics.n_tuples_received, metrics.n_bytes_received) == (1, len(data))


@pytest.mark.skipif(SCALE < 2, reason="it takes gigabytes")
def test_columns_past_32_bits_are_split_or_refused():
    def submitting(size):
        action = f"<action>{'<submit/>' * 64}</action>"
        record = structure("a", action, field("b", "blob", f'size="{size}"'))
        return parser(record)

    def parser(*parts):
        document = structures(*parts, attributes=f'maxRecordSize="{256 << 20}"')
        return recordsmith.load_arrow(document).Parser()

    batches = [batch for _, batch in submitting(4096).feed(bytes(32 << 20))]
    assert sum(map(len, batches)) == 64 * 8192
    for batch in batches:
        batch.validate(full=True)
    del batches
    with pytest.raises(OverflowError, match="2 GB of text"):
        submitting(32 << 20).feed(bytes(32 << 20))
    for count in f'count="{1 << 24}"', f'count="{1 << 24} + 0 * n"':
        item = structure("item", field("n", "uint8"), field("b", "boolean", f'bits="1" {count}'))  # fmt: skip
        lists = field("n", "uint8") + '<field name="l" structure="item" count="n"/>'
        data = b"".join(bytes([n]) + bytes(n + (n << 21)) for n in (1, 127, 1))
        with pytest.raises(OverflowError, match="items of lists"):
            parser(structure("a", lists), item).feed(data)
