"""Detection, actions, resynchronization, punctuation and metrics."""

import time

import pytest

import recordsmith

from support import meters
from support.binary import check, compare, field, structure, structures, tagged, when
from support.meters import M7, M812, OPENER, RUN

ROWS = pytest.mark.parametrize("back_end", ("reference", "rows"))
m7, m812 = ("Record", "M7", 300), ("Record", "M812", 5)


@pytest.fixture(
    params=(recordsmith.load, recordsmith.load_arrow), ids=("rows", "arrow")
)
def module(request):
    return request.param(meters.DOCUMENT, mapping=meters.MAPPING)


def test_a_worked_run(back_end):
    drops = [(13, 2, "no-match"), (24, 2, "truncated")]
    result = check(
        back_end, meters.DOCUMENT, RUN, [m7, m812], drops, mapping=meters.MAPPING
    )
    assert [drop[3:5] for drop in result["drops"]] == [
        (b"\x99\x11", "gap"),
        (b"\x11M", "reading"),
    ]
    assert result["counts"] == {"opener": 2, "reading": 2, "closer": 1, "gap": 1}
    assert result["byte_counts"] == {"opener": 4, "reading": 14, "closer": 1, "gap": 3}
    assert result["variables"] == [{"rev": "2", "idle": "False"}]


CHANCE_TAG = b"\x99" + OPENER + M7 + b"\x98" + OPENER + M812


def test_a_short_sync_tag_must_be_confirmed(back_end):
    check(
        back_end,
        meters.DOCUMENT,
        CHANCE_TAG,
        [m812],
        [(0, 11, "no-match")],
        mapping=meters.MAPPING,
    )


@ROWS
def test_confirm_zero_resumes_at_any_sync_tag(back_end):
    document, drops = (
        meters.document('confirm="0"'),
        [(0, 1, "no-match"), (10, 1, "no-match")],
    )
    check(back_end, document, CHANCE_TAG, [m7, m812], drops, mapping=meters.MAPPING)


def test_a_trial_ends_in_long_fill(back_end):
    data = b"\x99" + OPENER + b"\xaf" + bytes(70_000) + b"\x98"
    drops = [(0, 1, "no-match"), (70_004, 1, "no-match")]
    check(back_end, meters.DOCUMENT, data, [], drops, mapping=meters.MAPPING)


@ROWS
def test_without_sync_only_the_end_helps(back_end):
    check(
        back_end,
        structures(tagged("a", 1)),
        "01 02 01 01",
        [("a", 1)],
        [(1, 3, "no-match")],
    )


@ROWS
def test_the_first_structure_wins_and_the_end_rules_out_a_longer_one(back_end):
    document = structures(
        structure(
            "long", when("second", 2), field("tag", "uint8"), field("second", "uint8")
        ),
        tagged("short", 1),
    )
    check(
        back_end, document, "0102 01 01", [("long", 1, 2), ("short", 1), ("short", 1)]
    )


@ROWS
def test_actions_decide_how_often_a_structure_is_submitted(back_end):
    document = structures(
        tagged("never", 0, "<action/>"),
        tagged("twice", 2, "<action><submit/><submit/></action>"),
    )
    check(back_end, document, "00 02", [("twice", 2)] * 2)


@ROWS
@pytest.mark.parametrize(
    "condition, hits",
    [
        (compare("n", 16, op="notEqual"), [1, 17, 200]),
        (compare("n", 16, op="less"), [1]),
        (compare("n", "0x10", op="lessEqual"), [1, 16]),
        (compare("n", "017", op="greater"), [200]),
        (compare("n", "+17", op="greaterEqual"), [17, 200]),
        ('<cmp op="less"><value>16</value><field name="n"/></cmp>', [17, 200]),
        (compare("n", 1, 16, op="between"), [1, 16]),
        (compare("n", 200, 1, op="in"), [1, 200]),
        (compare("n", 16, attributes='mask="0xF0"'), [16, 17]),
        (
            f'<logicOp op="not"><logicOp op="or">{compare("n", 1)}{compare("n", 17)}</logicOp></logicOp>',
            [16, 200],
        ),
    ],
)
def test_operators(back_end, condition, hits):
    document = structures(
        structure("hit", f"<condition>{condition}</condition>", field("n", "uint8")),
        structure("other", "<action/>", field("n", "uint8")),
    )
    check(back_end, document, bytes([1, 16, 17, 200]), [("hit", n) for n in hits])


def test_the_vendors_other_spellings():
    document = structures(
        '<variable name="v" type="uint8" value="1"/>',
        f'<group name="g">{when("v", 0, of="variable", op="Greater_Than")}</group>',
        structure("p", field("a", "uint16", 'byteOrder="BigEndian"')),
        structure(
            "x",
            "<base>p</base><group>g</group>",
            when("a", 1, op="EQ"),
            field("s", "rstring[2]"),
        ),
        structure(
            "y",
            '<base structure="p"/><group name="g"/>',
            field("b", "int16", 'endianess="big-endian" size="2"'),
        ),
    )
    assert list(recordsmith.load(document).read(b"\0\1hi\0\2\xff\xfe")) == [
        (1, "hi"),
        (2, -2),
    ]


def test_a_punctuation_reports_and_then_resets(module):
    reports, before = [], int(time.time())
    parser = module.Parser(on_metrics=reports.append)
    assert parser.metrics.latest_punctuation == 0
    parser.feed(RUN[:20])
    parser.feed(RUN[20:])
    parser.punctuate()
    assert parser.metrics.variables == {"rev": 0, "idle": True}
    parser.feed(M7)
    parser.punctuate()
    parser.finish()
    first, second = (report.as_dict() for report in reports)
    assert first["latestPunctuation"] >= before
    names = ("nTuplesReceived", "nTuplesSent", "nBytesReceived", "nBytesDropped")
    assert [first[name] for name in names] == [2, 2, 26, 4]
    assert [second[name] for name in names] == [1, 0, 7, 7]
    assert [second[f"{name}Total"] for name in names] == [3, 2, 33, 11]
    assert reports[0].variables == {"rev": 2, "idle": False}
    assert reports[0].record_stats["reading"] == {"records": 2, "bytes": 14}
    assert reports[1].record_counts == {
        "opener": 0,
        "reading": 0,
        "closer": 0,
        "gap": 0,
    }


@pytest.mark.parametrize(
    "mode, threshold, received", [("tuples", 2, [9, 14]), ("bytes", 7, [9, 7, 7, 7])]
)
def test_the_other_metrics_modes_report_at_their_threshold(
    module, mode, threshold, received
):
    reports = []
    parser = module.Parser(
        on_metrics=reports.append, metrics_mode=mode, metrics_threshold=threshold
    )
    for chunk in (OPENER, M7, M7, M7, M7):
        parser.feed(chunk)
        parser.punctuate()
    assert [report.n_bytes_received for report in reports] == received


def test_in_the_other_modes_a_punctuation_resets_only_after_damage(module):
    drops = []
    parser = module.Parser(
        on_drop=drops.append, metrics_mode="tuples", metrics_threshold=99
    )
    parser.feed(OPENER + M7[:3])
    parser.punctuate()
    assert (parser.metrics.n_bytes_buffered, parser.metrics.variables["rev"]) == (3, 2)
    parser.feed(M7[3:] + b"\x99\x99")
    assert (parser.metrics.n_tuples_sent_total, drops) == (1, [])
    parser.punctuate()
    parser.feed(b"\xaf")
    assert [(drop.offset, drop.length, drop.reason) for drop in drops] == [
        (9, 2, "no-match")
    ]
    assert parser.metrics.record_counts_total["closer"] == 1


def test_finish_starts_offsets_again_and_a_punctuation_does_not(module):
    drops = []
    parser = module.Parser(on_drop=drops.append)
    for boundary in (parser.punctuate, parser.finish, parser.finish):
        parser.feed(OPENER + b"\x99")
        boundary()
    assert [drop.offset for drop in drops] == [2, 5, 2]


@pytest.mark.parametrize(
    "options",
    [
        {"metrics_mode": "tuples"},
        {"metrics_threshold": 5},
        {"metrics_mode": "bytes", "metrics_threshold": 0},
        {"metrics_mode": "records", "metrics_threshold": 1},
    ],
)
def test_impossible_metrics_options_are_refused(module, options):
    with pytest.raises(ValueError, match="metrics_"):
        module.Parser(**options)
