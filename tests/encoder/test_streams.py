"""What depends on the records before: variables, announced records, blocks and fill."""

from copy import copy
from decimal import Decimal

import pytest

from support.binary import field, structure, tagged, when

BYTE = field("x", "uint8")


def test_variables_decide_what_may_come(define, refusal):
    new = when("rev", 2, of="variable")
    module = define(
        '<variable name="rev" type="uint8" value="0"/>',
        f'<group name="new">{new}</group>',
        tagged("head", 1, BYTE, '<action><store field="x" as="rev"/></action>'),
        tagged("wide", 2, field("x", "uint16"), attributes='group="new"'),
        tagged("narrow", 2, BYTE),
        tagged("extra", 3, field("x", "uint8", children=new)),
    )
    wide, narrow = module.WideRecord(2, 7), module.NarrowRecord(2, 7)
    assert module.encode(wide) == b"\2\7\0"
    assert module.encode(module.ExtraRecord(3, 4)) == b"\3\4"
    encoder = module.Encoder()
    error = refusal(module, encoder.encode, wide)
    assert isinstance(error, module.SequenceError)
    assert str(error) == "record 1: `wide` can only come while variable `rev` = 2"
    assert refusal(module, encoder.encode, module.ExtraRecord(3, 4)).field == "x"
    assert encoder.encode(narrow) == b"\2\7"
    before = copy(encoder)
    assert encoder.encode(module.HeadRecord(1, 2)) == b"\1\2"
    assert encoder.encode(wide) == b"\2\7\0"
    assert "read back as `wide`" in str(refusal(module, encoder.encode, narrow))
    assert before.encode(narrow) == b"\2\7"
    encoder.finish()
    assert encoder.encode(narrow) == b"\2\7"


@pytest.fixture
def announcing(define):
    expect = '<expect structure="item" countField="x" adjust="1" min="0" max="3"/>'
    return define(
        tagged("head", 9, field("x", "int8"), f"<action><submit/>{expect}</action>"),
        structure("item", BYTE),
    )


def test_announced_counts_are_filled_in_by_reading_ahead(announcing, refusal):
    module = announcing
    head, item = module.build(module.HeadRecord), module.ItemRecord(5)
    records = [head, item, item, head, head._replace(x=99), item, head]
    assert module.encode_all(iter(records)).hex() == "0901050509ff09000509ff"
    error = refusal(module, module.encode_all, [head, item, head, *[item] * 4])
    assert str(error) == "record 3: `x` of `head` has 4 announced `item`, but may have 0 to 3"  # fmt: skip


def test_announced_counts_are_checked_one_record_at_a_time(announcing, refusal):
    module, encoder = announcing, announcing.Encoder()
    head, item = module.HeadRecord(9, 1), module.ItemRecord(5)
    assert "not announced" in str(refusal(module, encoder.encode, item))
    assert encoder.encode(head) + encoder.encode(item) == b"\x09\1\5"
    assert encoder.awaited == "1 more announced `item`"
    assert "before 1 more" in str(refusal(module, encoder.encode, head))
    assert "ends before 1 more" in str(refusal(module, encoder.finish))
    encoder.encode(item)
    encoder.finish()


def test_a_long_run_keeps_its_given_count(define, refusal):
    expect = '<action><submit/><expect structure="item" countField="n"/></action>'
    module = define(
        tagged("head", 9, field("n", "uint32"), expect), structure("item", BYTE)
    )
    items = [module.ItemRecord(1)] * 100_002
    data = module.encode_all([module.HeadRecord(9, 100_002), *items])
    assert data == b"\x09\xa2\x86\1\0" + b"\1" * 100_002
    error = refusal(module, module.encode_all, [module.HeadRecord(9, 100_001), *items])
    assert error.number == 100_003


@pytest.fixture
def blocks(define):
    return define(
        tagged("head", 1),
        tagged("call", 2, field("fee", "uint8", 'scale="1"')),
        tagged(
            "tail", 3, field("n", "bcd", 'size="1"'), field("sum", "int8", 'scale="1"')
        ),
        '<block header="head" trailer="tail"><count field="n" adjust="2"/>'
        '<sum field="sum" value="fee"/></block>',
    )


def test_trailer_totals_are_filled_in(blocks):
    module = blocks
    head, tail = module.build(module.HeadRecord), module.build(module.TailRecord)
    call = module.CallRecord(2, Decimal("20.0"))
    data = module.encode_all([head, call, call, tail, head, tail._replace(n=7)])
    # 400 tenths, modulo 256.
    assert data.hex() == "01" "02c802c8" "030490" "01" "030200"  # fmt: skip
    assert len(list(module.read(data))) == 6
    assert module.encode(module.TailRecord(3, 12, Decimal("0.5"))).hex() == "031205"


def test_blocks_must_be_whole(blocks, refusal):
    module = blocks
    head, tail = module.build(module.HeadRecord), module.build(module.TailRecord)
    call = module.CallRecord(2, 0)
    for records, message in (
        ([tail], "record 1: `tail` comes without a `head`"),
        ([head, head], "record 2: `head` comes before the `tail` of the one before"),
        ([head, call], "the stream ends before the trailer `tail`"),
        ([head, *[call] * 98, tail], "record 100: `n` of `tail` cannot hold the total 100"),
    ):  # fmt: skip
        assert str(refusal(module, module.encode_all, records)) == message


def test_alignment_counts_from_the_start_of_the_stream(define):
    module = define(
        tagged("a", 1, BYTE),
        tagged("b", 2, attributes='align="4" fill="0xEE"'),
        tagged("c", 3, attributes='align="3" fill="any"'),
    )
    a, b, c = module.ARecord(1, 9), module.BRecord(2), module.CRecord(3)
    data = module.encode_all([a, b, b, c, c])
    assert data.hex() == "0109" "02ee" "02eeeeee" "03" "030000"  # fmt: skip
    assert module.encode(b) == b"\2"


def test_a_record_must_not_be_swallowed_by_a_skip(define, refusal):
    module = define(
        tagged("a", 1, '<action><submit/><skip><uint8 value="0"/></skip></action>'),
        structure("b", BYTE),
    )
    a, zero, five = module.ARecord(1), module.BRecord(0), module.BRecord(5)
    assert module.encode_all([zero, a, five, zero]) == b"\0\1\5\0"
    assert "skips" in str(refusal(module, module.encode_all, [a, zero]))


def test_short_records_must_not_add_up_to_another_structure(define, refusal):
    module = define(
        structure("a", when("magic", "abc"), field("magic", "rstring", 'size="3"')),
        structure("b", field("letter", "rstring", 'size="1"')),
    )
    assert module.encode_all(map(module.BRecord, "abdab")) == b"abdab"
    error = refusal(module, module.encode_all, map(module.BRecord, "xabc"))
    assert error.number == 4
    assert "read back as `a`" in error.problem


def test_chunks_give_all_that_came_before_a_failure(define):
    module = define(structure("a", BYTE))
    encoder, parts = module.Encoder(), []
    with pytest.raises(module.EncodeError, match="record 301: `x` of `a`"):
        parts.extend(encoder.chunks(map(module.ARecord, [1] * 300 + [256])))
    assert b"".join(parts) == b"\1" * 300
