"""Reading FileSink's `bin` format as a stream, into records and into Arrow."""

import gzip
import struct
from datetime import datetime, timezone

import pytest

import recordsmith

from support import ROOT

PERSON = "rstring name, enum{A,B} kind"
ADA, BOB = b"\3Ada\0\0\0\1", b"\3Bob\0\0\0\0"
RECORDS = [("Ada", "B"), ("Bob", "A")]
STORED = ROOT / "tests" / "stored" / "serializer"


def fed(m, data, step):
    """Through a checkpoint after every chunk."""
    drops, records = [], []
    parser = m.Parser(on_drop=drops.append)
    for at in range(0, len(data), step):
        records += parser.feed(data[at : at + step])
        parser = m.Parser.restore(parser.checkpoint(), on_drop=drops.append)
    records += parser.finish()
    metrics = parser.metrics
    assert metrics.n_bytes_dropped_total == sum(drop.length for drop in drops)
    assert metrics.n_bytes_processed_total + metrics.n_bytes_dropped_total == len(data)
    return records, drops


@pytest.mark.parametrize("step", [1, 3, 1000])
@pytest.mark.parametrize(
    ("rest", "reason", "field", "message"),
    [
        (b"", None, None, None),
        (
            ADA[:6],
            "truncated",
            "kind",
            "attribute 'kind' at 20: the input is cut short",
        ),
        (b"\0\0\0\0\2" + BOB * 9, "bad-value", "kind", "the enum index 2 is above 1"),
        (b"\x80\x7f\0\0\0" + BOB, "too-large", "name", "the limit for a record"),
    ],
)
def test_any_chunking_gives_the_same(module, step, rest, reason, field, message):
    records, drops = fed(module(PERSON), ADA + BOB + rest, step)
    assert records == RECORDS
    assert len(drops) == bool(rest)
    for drop in drops:
        assert drop[:4] == (16, len(rest), reason, rest[:64])
        assert drop.field == field
        assert message in drop.message


def test_a_record_comes_with_its_last_byte(module):
    parser = module(PERSON).Parser()
    assert [len(parser.feed(bytes([byte]))) for byte in ADA] == [0] * 7 + [1]


def test_read_gives_the_good_records_and_then_raises(module, tmp_path):
    m = module(PERSON)
    path = tmp_path / "people.bin.gz"
    path.write_bytes(gzip.compress(ADA + BOB + b"\1"))
    reader = m.read(path)
    assert [next(reader), next(reader)] == RECORDS
    with pytest.raises(m.DataError, match="offset 16"):
        next(reader)
    assert reader.metrics.record_counts_total == {"Record": 2}


def test_a_punctuation_ends_the_damage(module):
    drops = []
    parser = module(PERSON).Parser(on_drop=drops.append)
    assert parser.feed(b"\0\0\0\0\2") + parser.feed(BOB) + parser.punctuate() == []
    assert parser.feed(ADA) == RECORDS[:1]
    assert [drop.length for drop in drops] == [13]


@pytest.mark.parametrize("step", [1, 1000])
def test_files_with_punctuation(module, step):
    m = module(PERSON, writePunctuations="true")
    data = b"\0" + ADA + b"\1\1\0" + BOB + b"\2"
    records, drops = fed(m, data + b"\3", step)
    assert records == RECORDS
    assert [drop[:3] for drop in drops] == [(21, 1, "bad-value")]
    reader = m.read(data)
    assert list(reader) == RECORDS
    assert reader.metrics.notes == {"window_markers": 2, "final_markers": 1}


def test_a_file_holds_every_attribute_whatever_the_selection(module):
    assert list(module(PERSON, inputAttributes="kind").read(ADA + BOB)) == RECORDS


def test_a_long_record_is_not_read_again_for_each_chunk(module, monkeypatch):
    m = module("list<rstring> names")
    data = m.Serializer().serialize((["x" * 100] * 5000,))[20:]
    seen, unpack = [], m.Parser.WIRE.unpack
    monkeypatch.setattr(
        m.Parser.WIRE, "unpack", lambda data, at: seen.append(data) or unpack(data, at)
    )
    chunks = (data[at : at + 50] for at in range(0, len(data), 50))
    (record,) = (record for part in m.Parser().stream(chunks) for record in part)
    assert len(record.names) == 5000
    assert sum(map(len, seen)) < 10 * len(data)


def test_a_stored_checkpoint_goes_on(module):
    m = module(PERSON)
    parser = m.Parser.restore((STORED / "checkpoint-1.bin").read_bytes())
    assert parser.feed(BOB[2:]) == RECORDS[1:]
    assert parser.metrics.n_tuples_sent_total == 2
    with pytest.raises(ValueError, match="another definition"):
        module("uint8 a").Parser.restore(parser.checkpoint())


def test_arrow_gives_the_same_rows_and_drops(document):
    arrow = recordsmith.load_arrow(document(PERSON), input="rstring filename")
    with pytest.raises(arrow.DataError) as caught:
        arrow.tables(ADA + b"\1\xff\0\0\0\0" + BOB[:5], filename="a.bin")
    assert caught.value.tables["Record"].to_pylist() == [
        {"name": "Ada", "kind": "B"},
        {"name": "\\xff", "kind": "A"},
    ]
    assert [drop[:3] for drop in caught.value.drops] == [(14, 5, "truncated")]
    reader = arrow.read(ADA * 3)
    assert reader.read_all().num_rows == arrow.metrics(reader).n_tuples_sent_total == 3


def test_arrow_holds_every_kind_of_value(document):
    arrow = recordsmith.load_arrow(
        document(
            "decimal32 d, complex32 c, set<int8> s, map<rstring,optional<blob>> m,"
            "list<tuple<boolean b>>[2] l"
        )
    )
    data = bytes.fromhex("d00330a2 3f800000c0000000 020201 01016100 010100")
    assert arrow.read(data).read_all().to_pylist() == [
        {
            "d": "-7.50",
            "c": {"real": 1, "imag": -2},
            "s": [1, 2],
            "m": [("a", None)],
            "l": [{"b": True}],
        }
    ]


def test_what_arrow_cannot_hold_is_dropped_alone(document):
    arrow = recordsmith.load_arrow(document("timestamp t, map<optional<int8>,int8> m"))
    good, late = (struct.pack(">qIix", seconds, 0, 0) for seconds in (60, 10**11))
    drops = []
    data = good + late + good[:-1] + b"\1\0\5" + good
    reader = arrow.read(data, on_drop=drops.append)
    moment = datetime(1970, 1, 1, 0, 1, tzinfo=timezone.utc)
    assert reader.read_all()["t"].to_pylist() == [moment] * 2
    narrow = arrow.read(data, columns=["m"], on_drop=lambda drop: None).read_all()
    assert narrow.to_pydict() == {"m": [[], []]}
    assert [(*drop[:3], drop.field) for drop in drops] == [
        (17, 17, "out-of-range", "t"),
        (34, 19, "out-of-range", "m"),
    ]
    assert arrow.metrics(reader).record_byte_counts_total == {"Record": 34}
