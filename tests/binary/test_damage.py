"""What a damaged spot costs, which records are suspect, and how much work a search may take."""

import struct
import sys
from binascii import crc_hqx
from random import Random

import pytest

import recordsmith

from support import EXAMPLES, sample
from support.agreement import expected_result, parsed_result
from support.binary import check, field, mapping, structure, structures, tagged, when
from support.reference import Definition, interpret

# Where the scan plays no part of its own, a kernel is not worth compiling.
WITHOUT_KERNELS = pytest.mark.parametrize("back_end", ("reference", "rows"))
PACKETS = (
    structure(
        "head",
        '<length field="n" adjust="4" unknownTypes="skip"/>',
        field("version", "uint8", 'bits="5"'),
        field("apid", "uint16", 'bits="11"'),
        field("n", "uint16"),
    ),
    structure("a", when("apid", 40), field("t", "uint32"), attributes='base="head"'),
)
OTHER = structure(
    "other",
    when("version", 0),
    field("p", "blob", 'size="rest"'),
    attributes='base="head"',
)
SKIPPING = structures(*PACKETS, attributes='endian="big"')
CATCHING = structures(*PACKETS, OTHER, attributes='endian="big"')
CRC = '<checksum algorithm="crc16"/>'
UNTAGGED = structures(
    structure(
        "m",
        '<length field="n"/>',
        field("n", "uint16"),
        field("p", "blob", 'size="rest"'),
        field("ck", "uint16", "", CRC),
    )
)
ITEM = structure("item", field("k", "uint8"), field("v", "blob", 'sizeField="k"'))


def frames(tag_type="uint16", tag=0x62B5, checksum=""):
    frame = structure(
        "frame",
        '<length field="n" max="200"/>',
        when("tag", tag),
        field("tag", tag_type),
        field("n", "uint8"),
        field("p", "blob", 'size="rest"'),
        field("ck", "uint16", "", checksum),
    )
    return structures(frame, '<sync><structure name="frame"/></sync>')


def parse(module, data, size=None):
    """The records and drops. With a `size`, the parser is restored after each such chunk."""
    records, drops, step = [], [], size or len(data)
    parser = module.Parser(on_drop=drops.append)
    for at in range(0, len(data), step):
        records += parser.feed(data[at : at + step])
        if size:
            parser = module.Parser.restore(parser.checkpoint(), on_drop=drops.append)
    return records + parser.finish(), drops


def lines_run(work):
    """A measure of work that does not depend on the machine."""
    count, before = 0, sys.gettrace()

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("excess", (100, 768))
@pytest.mark.parametrize("damaged", (6, 7), ids=("known", "other"))
@pytest.mark.parametrize("document", (SKIPPING, CATCHING), ids=("skipped", "caught"))
def test_a_raised_length_among_other_types_costs_its_own_record(
    back_end, document, damaged, excess
):
    packets, records = [], []
    for n in range(120):
        body = b"UUUUUUUUU" if n % 2 else struct.pack(">I", 0x55550000 + n)
        apid, length = 300 if n % 2 else 40, len(body)
        packets.append(
            struct.pack(">HH", apid, length + (excess if n == damaged else 0)) + body
        )
        if n != damaged and apid == 40:
            records.append(("a", 0, 40, 4, 0x55550000 + n))
        elif n != damaged and document is CATCHING:
            records.append(("other", 0, 300, 9, body))
    # Parsing resumes only at a known type.
    lost = packets[damaged : damaged + 1 if document is CATCHING else 8]
    drop = (len(b"".join(packets[:damaged])), len(b"".join(lost)), "bad-length")
    check(back_end, document, b"".join(packets), records, [drop])


def packet(apid, body, excess=0):
    return struct.pack(">HH", apid, len(body) + excess) + body


KNOWN, KNOWN_RECORD = packet(40, b"UUUU"), ("a", 0, 40, 4, 0x55555555)


@pytest.mark.parametrize("swallowed", (3, 40, 2500))
@pytest.mark.parametrize("document", (SKIPPING, CATCHING), ids=("skipped", "caught"))
def test_a_raised_length_that_ends_at_a_record_is_noticed(
    back_end, document, swallowed
):
    damaged = packet(300, b"UUUUUUUUU", swallowed * len(KNOWN))
    data = KNOWN + damaged + KNOWN * (swallowed + 5)
    drop = (len(KNOWN), len(damaged), "bad-length")
    check(back_end, document, data, [KNOWN_RECORD] * (swallowed + 6), [drop])


@pytest.mark.parametrize(
    ("before", "body"),
    [
        (1, Random(1).randbytes(5000)),
        (1, bytes(4000)),
        (1, b"U" * 40 + KNOWN),
        (1, b"U" * 40 + KNOWN * 2),
        (1, KNOWN * 2 + bytes(400)),
        (0, KNOWN * 50),
    ],
    ids=("random", "zeros", "one", "two", "padded", "first"),
)
@WITHOUT_KERNELS
def test_an_honest_long_record_is_kept(back_end, before, body):
    data = KNOWN * before + packet(300, body) + KNOWN
    records = [KNOWN_RECORD] * before + [("other", 0, 300, len(body), body)]
    check(back_end, CATCHING, data, [*records, KNOWN_RECORD])


def test_a_long_record_may_hold_others(back_end):
    inner = struct.pack(">HHI", 40, 4, 7)
    outer = struct.pack(">HH", 300, 403) + inner * 50 + b"end"
    records = [("other", 0, 300, 403, outer[4:]), ("a", 0, 40, 4, 7)]
    check(back_end, CATCHING, outer + inner, records)


@pytest.mark.parametrize(
    ("tag_type", "tag", "text"),
    [("uint16", b"\xb5b", b"OK>"), ("uint8", b"\xd3", b"$GPGGA,1*47\r\n")],
)
@WITHOUT_KERNELS
def test_frames_with_text_between_them_are_all_read(back_end, tag_type, tag, text):
    number, size = int.from_bytes(tag, "little"), len(tag) + 5
    frame = tag + bytes([size]) + b"\xff\xfe\1\0"
    records = [("frame", number, size, b"\xff\xfe", 1)] * 10
    drops = [(n * len(text + frame), len(text), "no-match") for n in range(10)]
    check(back_end, frames(tag_type, number), (text + frame) * 10, records, drops)


@WITHOUT_KERNELS
def test_an_impossible_length_among_frames_and_text_costs_one_frame(back_end):
    good = b"\xb5b\7\xff\xfe\1\0$GP\r\n"
    drops = [(0, 12, "bad-length"), *((12 * n + 7, 5, "no-match") for n in range(1, 6))]
    records = [("frame", 0x62B5, 7, b"\xff\xfe", 1)] * 5
    check(back_end, frames(), good.replace(b"\7", b"\xf0") + good * 5, records, drops)


@WITHOUT_KERNELS
def test_a_checksum_confirms_a_tag_amid_noise(back_end):
    head = b"\xb5b\6\1"
    frame = head + struct.pack("<H", crc := crc_hqx(head, 0xFFFF))
    records = [("frame", 0x62B5, 6, b"\1", crc)] * 4
    drops = [(8 * n, 2, "no-match") for n in range(4)]
    check(back_end, frames(checksum=CRC), (b"\0\xff" + frame) * 4, records, drops)


@pytest.mark.parametrize("size", (None, 1))
@pytest.mark.parametrize(
    ("document", "data", "why"),
    [
        (
            frames(checksum=CRC),
            b"?" + b"\xb5b\6\1\0\0" * 3,
            "3 sync tags were turned down because the record fails its checksum `ck`",
        ),
        (
            structures(
                tagged("s", 7, field("v", "uint8")),
                '<sync><structure name="s"/></sync>',
            ),
            b"\0" + b"\7\1\0\0\0\0" * 4 + b"\7\1\7\1\0\0\0\0",
            "6 sync tags were turned down because too few good records follow to confirm the tag",
        ),
    ],
    ids=("checksum", "confirmation"),
)
def test_no_match_says_why_tags_were_turned_down(document, data, why, size):
    _, (drop,) = parse(recordsmith.load(document), data, size)
    assert drop.message == f"no structure matches; {why}"


@pytest.mark.parametrize("load", (recordsmith.load, recordsmith.load_arrow))
@pytest.mark.parametrize("size", (None, 3))
def test_suspects_reach_back_to_the_last_tag_that_held(load, size):
    expect = '<action><expect structure="item" countField="n" hold="false"/></action>'
    document = structures(
        structure(
            "head",
            when("tag", 0xB10C),
            field("tag", "uint16"),
            field("n", "uint8"),
            expect,
        ),
        structure("item", field("v", "uint16")),
    )
    data = b"\x0c\xb1\2aabb" + b"\x0c\xb1\3ccdee\x0c" + b"\xb1\1ff"
    _, (drop,) = parse(load(document), data, size)
    assert drop.suspects == range(3, 6)
    assert str(drop).endswith("(records 3 to 5 are suspect)")


def test_nothing_is_suspect_behind_a_checksum_or_at_a_trailer_mismatch():
    head = b"\xb5b\6\1"
    frame = head + struct.pack("<H", crc_hqx(head, 0xFFFF))
    _, drops = parse(recordsmith.load(frames(checksum=CRC)), frame * 2 + b"\0")
    readings = (EXAMPLES / "tutorial/readings.bin").read_bytes()
    tutorial = recordsmith.load(EXAMPLES / "tutorial/structure.xml")
    drops += parse(tutorial, readings[:12] + readings[27:])[1]
    assert [drop.reason for drop in drops] == ["no-match", "trailer-mismatch"]
    assert not any(drop.suspects or "suspect" in str(drop) for drop in drops)


@pytest.mark.parametrize(
    ("at", "lost", "reason", "suspects"),
    [
        (148, 3, "no-match", range(12, 18)),  # from the second header on
        (221, 78, "no-match", range(16, 24)),  # at most eight
        (115, 3, "missing-trailer", range(3, 11)),
    ],
)
@pytest.mark.parametrize("load", (recordsmith.load, recordsmith.load_arrow))
def test_short_tags_that_hold_out_of_step_are_suspect(load, at, lost, reason, suspects):
    """Each meter's number has a reading's tag in it."""
    data = (EXAMPLES / "tutorial/readings.bin").read_bytes()
    module = load(EXAMPLES / "tutorial/structure.xml")
    _, (drop, *_) = parse(module, data[:at] + data[at + lost :], 50)
    assert (drop.reason, drop.suspects) == (reason, suspects)


def test_suspects_in_counted_blocks_are_the_interpreters():
    document = (EXAMPLES / "tutorial/structure.xml").read_bytes()
    data = (EXAMPLES / "tutorial/readings.bin").read_bytes()
    module, definition, random = (
        recordsmith.load(document),
        Definition(document),
        Random(1),
    )
    for _ in range(60):
        at = random.randrange(len(data))
        windows = [data[:at] + data[at + 3 * random.randint(1, 30) :]]
        expected = expected_result(interpret(definition, windows))
        assert parsed_result(module, windows, random, restores=0.2) == expected


@pytest.mark.parametrize(
    ("definition", "name"),
    [
        ("cdr/structure.xml", None),
        ("itch50/structure.xml", "itch50/framed.itch"),
        ("jpss/structure.xml", "ccsds/jpss1_geolocation.bin"),
        ("utmp/structure.xml", "utmp/utmp.bin"),
        ("netflow5/structure.xml", "netflow5/two_routers.bin"),
        ("ebcdic/structure.xml", "ebcdic/segments.bin"),
    ],
)
def test_the_false_records_of_a_cut_are_named(definition, name):
    module, random = recordsmith.load(EXAMPLES / definition), Random(1)
    data = (
        sample(f"binary/{name}") if name else EXAMPLES / "cdr/calls.bin"
    ).read_bytes()
    true = set(module.read(data))
    data, false, named = data[:6000], 0, 0
    for _ in range(500):
        at = random.randrange(len(data) - 1)
        records, drops = parse(module, data[:at] + data[at + random.randint(1, 100) :])
        numbers = [n for n, it in enumerate(records, 1) if it not in true]
        # The slice's own end is no sign of the cut.
        if drops := [
            it for it in drops if len(data) < 6000 or it.reason != "truncated"
        ]:
            false += len(numbers)
            named += sum(any(n in it.suspects for it in drops) for n in numbers)
    assert named >= 0.98 * false > 100


N, X = '<length field="n"/>' + field("n", "uint8"), field("x", "uint8")
EXPECT = '<action><expect structure="item" countField="x"/></action>'
TAILS = {
    "fill": (
        [tagged("a", 1, N, X, attributes='align="8"')],
        "010407ff00000000 010308",
        [("a", 1, 4, 7), ("a", 1, 3, 8)],
        [(3, 1, "unknown-tail")],
    ),
    "announcer": (
        [tagged("a", 1, N, X, EXPECT), structure("item", X)],
        "010428ff" + "07" * 40 + "010301 08",
        [("item", 7)] * 40 + [("item", 8)],
        [(3, 1, "unknown-tail")],
    ),
    "raised length of an announcer": (
        [tagged("a", 1, N, X, EXPECT), structure("item", X)],
        "010402 0707 010301 08",
        [],
        [(0, 4, "bad-length"), (4, 5, "no-match")],
    ),
    "announced": (
        [tagged("a", 1, X, EXPECT), structure("item", N, X)],
        "0102 0307ff 0308ff",
        [("item", 3, 7), ("item", 3, 8)],
        [(4, 1, "unknown-tail"), (7, 1, "unknown-tail")],
    ),
    "variable": (
        [
            '<variable name="v" type="uint8" value="0"/>',
            tagged("a", 1, N, X, '<action><store field="x" as="v"/></action>'),
            structure("b", X, attributes='when="v == 2"'),
        ],
        "010402ff 07",
        [("b", 7)],
        [(3, 1, "unknown-tail")],
    ),
    "long, without its rest": (
        [tagged("a", 1, N, X, field("r", "blob", 'size="rest" when="x"'))],
        "012800" + "ff" * 37 + "010300",
        [("a", 1, 40, 0, None), ("a", 1, 3, 0, None)],
        [(3, 37, "unknown-tail")],
    ),
}


@WITHOUT_KERNELS
@pytest.mark.parametrize("case", TAILS)
def test_a_tail_costs_only_itself(back_end, case):
    parts, *expected = TAILS[case]
    check(back_end, structures(*parts), *expected)


def test_a_search_is_bounded_finds_what_follows_and_ignores_chunks():
    module = recordsmith.load(UNTAGGED)
    bodies = (struct.pack("<HI", 8, 0x70707070 + n) for n in range(20_000))
    good = b"".join(it + struct.pack("<H", crc_hqx(it, 0xFFFF)) for it in bodies)
    data = b"\0\0" + Random(1).randbytes(100_000) + good
    records, drops = parse(module, data)
    assert 20_000 - 200 < len(records) <= 20_000
    assert drops[0].message.endswith("the search left some places untried")
    assert parse(module, data, 30_011) == (records, drops)


def test_a_long_list_in_small_chunks_takes_linear_work():
    listing = structure(
        "m",
        field("n", "uint32"),
        '<field name="items" structure="item" countField="n"/>',
    )
    module = recordsmith.load(structures(listing, ITEM))
    data = struct.pack("<I", 4000) + (b"\xff" + bytes(255)) * 4000

    def work(size):
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        return lines_run(lambda: [*module.Parser().stream(chunks)])

    assert work(4096) < 8 * work(len(data))


def test_many_gaps_are_the_same_in_each_back_end_and_cost_a_companion_little():
    remembering = '<action><store field="x" as="seen"/></action>'
    document = structures(
        '<variable name="seen" type="uint8" value="7"/>',
        tagged("a", 0xA1, remembering, field("x", "uint8"), field("y", "uint16")),
        tagged("b", 0xA2, field("n", "uint8"), field("p", "blob", 'sizeField="n"')),
        '<sync><structure name="b"/></sync>',
    )
    seen = '<attribute name="seen"><from variable="seen"/></attribute>'
    rules = mapping(seen)
    companion, random = recordsmith.load_arrow(document, mapping=rules), Random(3)
    good = b"\xa2\x02\x00\x01\xa1\x03\x00\x00" * 2
    plain = (b"\xee", b"\xee\xa2\x00\xee", b"\xee\xa2\x00ab\x00")
    others = (b"$GP,1\r\n", b"\xee\xa2\x00$GP\r\n", b"\xee\xa2\x00" * 12 + b"\xee")
    data = b"".join(good + random.choice(plain * 2 + others) for _ in range(900))
    outcome = interpret(Definition(document), [data], rules)
    expected = expected_result(outcome, as_arrow=True)
    for size in 1 << 20, 1000:
        assert parsed_result(companion, [data], random, chunk_size=size) == expected
    drops = parse(companion, data)[1]
    assert drops == parse(companion.rows, data)[1]
    # A byte at a time, the end of a gap is never plain to see.
    searched, chunks = [], (data[at : at + 1] for at in range(len(data)))
    list(companion.rows.Parser(on_drop=searched.append).stream(chunks))
    assert drops == searched
    data = (good + plain[1]) * 2000
    assert lines_run(lambda: parse(companion, data)) < 50 * 2000


def test_a_stray_stop_iteration_in_on_drop_does_not_end_the_input_silently():
    module = recordsmith.load(structures(tagged("a", 1), '<sync><structure name="a"/></sync>'))  # fmt: skip
    parser = module.Parser(on_drop=lambda drop: next(iter(())))
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(parser.stream([b"\1\xff" + b"\1" * 99, b"\1" * 99]))
