from datetime import datetime, timedelta, timezone

import pytest

import recordsmith

from support import EXAMPLES
from support.agreement import assert_records_are_the_rows


def test_records_come_in_stream_order_and_then_the_error(readings):
    records = readings.records(b"\7\1\x08ab\7\0\7\3")
    assert [next(records) for _ in range(3)] == [(7, 1, 2), (8, "ab"), (7, 3, 6)]
    with pytest.raises(readings.DataError, match="offset 5"):
        next(records)
    assert records.metrics.n_tuples_sent_total == 3


def test_bytes_that_do_not_decode_are_kept_and_drops_come_once(readings):
    drops, clean = [], b"\7\1\x08ab" * 10
    data = clean + b"\x08\xffa\7\0\x08\\x" + clean
    reader = readings.records(data, on_drop=drops.append)
    assert list(reader)[20:22] == [(8, "\udcffa"), (8, "\\x")]
    assert (len(drops), reader.metrics.escaped) == (1, {})


def test_many_chunks_of_which_one_has_such_a_byte(readings, monkeypatch):
    monkeypatch.setattr(readings.Parser, "CHUNK_SIZE", 1001)
    clean = b"".join(bytes([7, 1 + n % 200]) + b"\x08ab" * (n % 3) for n in range(999))
    assert_records_are_the_rows(readings, clean + b"\x08\xffa" + clean + b"\x08")


@pytest.mark.parametrize(
    "texts", [["a", "b"], ["", "ab"], ["é", ""], ["a", "bc", ""] * 900]
)
def test_texts_with_as_many_bytes_as_values(readings, texts):
    data = b"".join(b"\x08" + it.encode().ljust(2, b"\0") for it in texts)
    assert list(readings.records(data)) == [(8, it) for it in texts]


def test_options_of_batches_are_refused(readings):
    with pytest.raises(TypeError, match="columns"):
        readings.records(b"", columns=["raw"])


def test_text_keeps_what_a_column_cannot_hold():
    log = EXAMPLES / "nginx/access.log"
    companion = recordsmith.load_arrow(log.with_name("text.xml"))
    line = log.read_bytes().splitlines()[0]
    start = line.index(b"]") - 5
    (record,) = companion.records(line[:start] + b"+0530" + line[start + 5 :])
    (moment,) = (it for it in record if isinstance(it, datetime))
    assert moment.tzinfo == timezone(timedelta(minutes=330))
