import pickle
from array import array
from itertools import product
from random import Random

import pytest

import recordsmith

from support.binary import field, structures, tagged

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
