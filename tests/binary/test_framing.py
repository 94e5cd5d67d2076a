"""Lengths, announced records, alignment and trailers, and what damage does to each."""

import pytest

import recordsmith

from support.binary import check, field, structure, structures, tagged, when


def message(name, kind, *parts, attributes=""):
    return structure(
        name, when("kind", kind), *parts, attributes=f'base="message" {attributes}'
    )


def framed(length=""):
    return structures(
        structure(
            "message",
            f'<length field="length" counts="rest" {length}/>',
            field("length", "uint16"),
            field("kind", "uint8"),
        ),
        message("price", 1, field("cents", "bcd", 'size="1"')),
        message(
            "note", 2, field("n", "uint8"), field("text", "rstring", 'sizeField="n"')
        ),
        message(
            "bulk", 3, field("words", "uint16", 'count="rest"'), field("last", "uint8")
        ),
        message(
            "batch",
            4,
            '<action><expect structure="item" countField="n" max="3"/></action>',
            field("n", "uint8"),
        ),
        structure("item", field("digits", "bcd", 'size="1"')),
        message("page", 5, attributes='align="8" fill="0xEE"'),
        message("begin", 6, "<action/>"),
        message(
            "end", 7, "<action/>", field("records", "uint8"), field("total", "uint8")
        ),
        '<block header="begin" trailer="end"><count field="records"/><sum field="total" value="cents"/></block>',
        attributes='endian="big"',
    )


STRICT = framed('max="200"')
LENIENT = framed('unknownTypes="skip" unknownTails="skip"')
PRICE, price = "0002 01 99 ", ("price", 2, 1, 99)
BEGIN = "0001 06 "

CASES = {
    "a size in a field": ("0004 02 02 4869", [("note", 4, 2, 2, "Hi")], []),
    "a list that fills the record": (
        "0006 03 0001 0002 09  0002 03 08",
        [("bulk", 6, 3, [1, 2], 9), ("bulk", 2, 3, [], 8)],
        [],
    ),
    "an unknown type": ("0003 63 aaaa" + PRICE, [price], [(0, 5, "unknown-type")]),
    "an unknown tail": (
        "0004 01 99 aaaa" + PRICE,
        [("price", 4, 1, 99), price],
        [(4, 2, "unknown-tail")],
    ),
    "tails on every record, then a cut": (
        "0003 01 99 aa" * 4 + "ff",
        [("price", 3, 1, 99)],
        [
            (4, 1, "unknown-tail"),
            (5, 5, "bad-length"),
            (10, 5, "bad-length"),
            (15, 5, "bad-length"),
            (20, 1, "truncated"),
        ],
    ),
    "a tail with garbage after it": (
        "0004 01 99 aaaa 0000 aa",
        [],
        [(0, 6, "bad-length"), (6, 3, "bad-length")],
    ),
    "a bad digit": (PRICE + "0002 01 9a" + PRICE, [price] * 2, [(4, 4, "bad-value")]),
    "fields that overrun the length": (
        "0004 02 03 4869" + PRICE,
        [price],
        [(0, 6, "bad-length")],
    ),
    "a length of zero": ("0000 01 99" + PRICE * 3, [price] * 3, [(0, 4, "bad-length")]),
    "a length over the limit": (
        "ff02 01 99" + PRICE * 3,
        [price] * 3,
        [(0, 4, "bad-length")],
    ),
    "a length that swallows a record": (
        "0006 01 99" + PRICE * 2,
        [price] * 2,
        [(0, 4, "bad-length")],
    ),
    "a length that ends inside a record": (
        "0008 01 99" + PRICE * 4,
        [price] * 4,
        [(0, 4, "bad-length")],
    ),
    "a length past the end": ("0042 01 99" + PRICE, [price], [(0, 4, "bad-length")]),
    "nothing good after a bad length": (
        "0000 01 99 aaaaaa",
        [],
        [(0, 7, "bad-length")],
    ),
    "an end inside a record": (PRICE + "0002 01", [price], [(4, 3, "truncated")]),
    "announced records": (
        "0002 04 02 11 22" + PRICE,
        [("item", 11), ("item", 22), price],
        [],
    ),
    "a bad announced record": (
        "0002 04 02 1f 22" + PRICE,
        [("item", 22), price],
        [(4, 1, "bad-value")],
    ),
    "too few announced records": (
        "0002 04 03 11",
        [("item", 11)],
        [(5, 0, "missing-records")],
    ),
    "too large an announcement": (
        "0002 04 04 11 22" + PRICE,
        [price],
        [(0, 6, "bad-length")],
    ),
    "fill up to a multiple": (
        PRICE + "0001 05 ee" + PRICE,
        [price, ("page", 1, 5), price],
        [],
    ),
    "fill that stops early": ("0001 05 ee" + PRICE, [("page", 1, 5), price], []),
    "a sum that wraps": (BEGIN + PRICE * 3 + "0003 07 03 29", [price] * 3, []),
    "a wrong count": (
        BEGIN + PRICE + "0003 07 02 63",
        [price],
        [(7, 0, "trailer-mismatch")],
    ),
    "a wrong sum": (
        BEGIN + PRICE + "0003 07 01 62",
        [price],
        [(7, 0, "trailer-mismatch")],
    ),
    "a cut between records": (BEGIN + PRICE, [price], [(7, 0, "missing-trailer")]),
    "two headers": (
        BEGIN + PRICE + BEGIN + "0003 07 00 00",
        [price],
        [(7, 0, "missing-trailer")],
    ),
    "no header": (PRICE + "0003 07 01 63", [price], [(4, 0, "missing-header")]),
}


@pytest.mark.parametrize("case", CASES)
def test_framing(back_end, case):
    check(back_end, STRICT, *CASES[case])


@pytest.mark.parametrize("load", [recordsmith.load, recordsmith.load_arrow])
def test_a_sum_of_64_bits_is_shown_as_its_field_would_hold_it(load):
    document = structures(
        tagged("item", 1, field("id", "uint64")),
        tagged("end", 2, field("hash", "uint64")),
        '<block trailer="end"><sum field="hash" value="id"/></block>',
    )
    drops = []
    data = (b"\1" + b"\xff" * 8) * 2 + b"\2" + b"\xff" * 8
    load(document).Parser(on_drop=drops.append).feed(data)
    assert f"is {2**64 - 1}, but the records give {2**64 - 2}" in drops[0].message


def datagrams(hold=""):
    expect = f'<action><expect structure="flow" countField="n" {hold}/></action>'
    return structures(
        structure(
            "head",
            when("magic", "cafe"),
            expect,
            field("magic", "blob", 'size="2"'),
            field("n", "uint8"),
        ),
        structure("flow", field("n", "uint16", 'endian="big"')),
    )


ONE_BYTE_LOST = "cafe 02 01 0002" + "cafe 01 0003"


@pytest.mark.parametrize("back_end", ("reference", "rows"))
class TestOtherSettings:
    def test_skipped_types_and_tails_count_as_processed(self, back_end):
        result = check(
            back_end, LENIENT, "0003 63 aaaa 0004 01 99 aaaa", [("price", 4, 1, 99)]
        )
        assert (result["byte_counts"]["message"], result["byte_counts"]["price"]) == (
            5,
            6,
        )

    @pytest.mark.parametrize("damaged", ("000a 01 99", "0012 63 99"))
    def test_skipping_does_not_swallow_good_records(self, back_end, damaged):
        check(
            back_end, LENIENT, damaged + PRICE * 9, [price] * 9, [(0, 4, "bad-length")]
        )

    def test_announced_records_that_are_out_of_step_are_not_emitted(self, back_end):
        check(
            back_end, datagrams(), ONE_BYTE_LOST, [("flow", 3)], [(0, 6, "bad-length")]
        )

    def test_without_holding_they_are(self, back_end):
        records = [("flow", 0x0100), ("flow", 0x02CA)]
        check(
            back_end,
            datagrams('hold="false"'),
            ONE_BYTE_LOST,
            records,
            [(7, 4, "no-match")],
        )

    def test_a_length_in_words_with_an_adjustment(self, back_end):
        length = '<length field="words" unit="2" adjust="2"/>'
        document = structures(
            structure(
                "packet",
                length,
                field("words", "uint8"),
                field("body", "blob", 'size="rest"'),
            )
        )
        check(
            back_end,
            document,
            "00 aa 01 bbccdd",
            [("packet", 0, b"\xaa"), ("packet", 1, b"\xbb\xcc\xdd")],
        )

    def test_a_huge_count_allocates_nothing(self, back_end):
        document = structures(
            tagged(
                "list",
                1,
                field("n", "uint64"),
                field("items", "uint64", 'countField="n"'),
            )
        )
        check(back_end, document, "01" + "ff" * 8, [], [(0, 9, "bad-length")])

    def test_a_block_without_a_header_starts_with_a_member(self, back_end):
        document = structures(
            tagged("call", 1),
            tagged("end", 2, "<action/>", field("n", "uint8")),
            '<block trailer="end"><count field="n" adjust="1"/></block>',
        )
        check(
            back_end,
            document,
            "0201 01 01 0203 01",
            [("call", 1)] * 3,
            [(7, 0, "missing-trailer")],
        )

    def test_a_dropped_record_keeps_the_variables(self, back_end):
        document = structures(
            '<variable name="v" type="uint8" value="0"/>',
            tagged(
                "put",
                1,
                '<action><store field="v" as="v"/></action>',
                field("v", "uint8"),
                field("sum", "uint8", "", '<checksum algorithm="sum"/>'),
            ),
        )
        result = check(
            back_end, document, "01 05 06 01 07 00", [], [(3, 3, "bad-checksum")]
        )
        assert result["variables"] == [{"v": "5"}]
