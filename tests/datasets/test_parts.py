"""Parts give what a sequential read gives."""

import os
import pickle
from itertools import chain

import pyarrow as pa
import pytest

import recordsmith
from recordsmith.datasets.engines import Engine
from recordsmith.datasets.parts import Part, read_part
from recordsmith.datasets.sources import find_files
from recordsmith.datasets.splitting import Marks, by_arithmetic, by_lines

from support import EXAMPLES
from support.binary import field, structure, structures
from support.datasets import BLOCKS, BLOCKS_MAPPING, WIDE, blocks, readings, wide_record
from support.randomized.containers import random_containers
from support.randomized.definitions import random_documents
from support.randomized.streams import random_windows
from support.reference import Definition


def in_parts(dataset):
    """As a worker elsewhere would read them: pickled, and in any order."""
    parts = pickle.loads(pickle.dumps(dataset.parts()))
    assert len(parts) > 3
    found = [list(dataset.read_part(part)) for part in reversed(parts)]
    return pa.Table.from_batches(chain(*reversed(found)), dataset.schema).to_pylist()


@pytest.fixture(autouse=True)
def threads_for_small_files(monkeypatch):
    monkeypatch.setattr("recordsmith.datasets.dataset.WORTH_THREADS", 0)


@pytest.mark.parametrize("threads", [1, 3])
def test_variables_and_numbers_carry_over(tmp_path, threads):
    data, rows = readings(1000)
    (path := tmp_path / "a.bin").write_bytes(data)
    assert in_parts(blocks(path, part_size=501, threads=threads)) == rows
    dataset = blocks(path, part_size=501, threads=threads)
    assert dataset.to_table().to_pylist() == rows
    assert dataset.to_table().to_pylist() == rows  # by the parts that the first noted


def test_drops_come_once_and_in_order(tmp_path):
    data = readings(1000)[0]
    data = data[:1000] + bytes(700) + data[1000:5000] + data[5003:-1]
    (path := tmp_path / "a.bin").write_bytes(data)
    expected, drops = [], []
    rows = blocks(path, on_drop=expected.append, threads=1).to_table()
    assert len(expected) >= 3
    dataset = blocks(path, on_drop=drops.append, part_size=300, threads=3)
    dataset.parts()
    assert drops == []
    assert dataset.to_table() == rows
    assert drops == expected


def test_reading_ahead_follows_a_file_that_grows(tmp_path, monkeypatch):
    data, rows = readings(3000)
    (path := tmp_path / "a.bin").write_bytes(data[:20_001])
    companion = recordsmith.load_arrow(BLOCKS, mapping=BLOCKS_MAPPING)
    monkeypatch.setattr(companion.Parser, "CHUNK_SIZE", 500)
    batches = companion.read(path, threads=3)
    first = next(batches)
    with path.open("ab") as file:
        file.write(data[20_001:])
    assert pa.Table.from_batches([first, *batches]).to_pylist() == rows


def test_a_file_that_has_changed_is_split_anew(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(readings(500)[0])
    dataset = blocks(path, part_size=500)
    stale = dataset.parts()[2]
    before = list(dataset.read_part(stale))
    data, rows = readings(900)
    path.write_bytes(data)
    assert dataset.to_table().to_pylist() == rows
    assert list(dataset.read_part(stale)) == before  # it has only grown
    path.write_bytes(data[:3] + data)
    with pytest.raises(recordsmith.DataError, match=r"a\.bin has changed"):
        list(dataset.read_part(stale))


def test_fixed_records_are_split_without_a_scan(tmp_path):
    size = len(wide_record(0))
    (path := tmp_path / "a.bin").write_bytes(b"".join(map(wide_record, range(100))))
    dataset = recordsmith.dataset(WIDE, path, part_size=10 * size + 3)
    assert [it.start for it in dataset.parts()] == list(range(0, 100 * size, 10 * size))
    assert dataset.to_table()["time"].cast("int64").to_pylist() == list(range(100))
    with path.open("ab") as file:
        file.write(b"cut")
    with pytest.raises(recordsmith.DataError, match=f"offset {100 * size}: ") as error:
        dataset.to_table()
    drops = []
    list(recordsmith.load(WIDE).read(path, on_drop=drops.append))
    assert list(error.value.drops) == drops


def test_tiny_parts_are_not_too_many(tmp_path):
    (path := tmp_path / "a.bin").write_bytes(wide_record(0) * 50_000)
    assert len(recordsmith.dataset(WIDE, path, part_size=1).parts()) == 1000


def test_csv_with_quoted_line_ends_and_a_second_header(tmp_path):
    document = b"""<text format="csv">
      <field name="n" type="int32"/><field name="note" type="rstring"/>
    </text>"""
    first = "".join(f'{n};"one\r\ntwo, and three"\r\n' for n in range(50))
    second = "".join(f"plain;{n}\r\n" for n in range(50, 99))
    text = f"\ufeffn;note\r\n{first}note;n\r\n{second}bad;line\r\nplain;99"
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    drops = []
    dataset = recordsmith.dataset(document, path, part_size=97, on_drop=drops.append)
    rows = in_parts(dataset)
    assert [it["n"] for it in rows] == list(range(100))
    assert [it["note"] for it in rows[50:]] == ["plain"] * 50
    assert [(it.line, it.offset) for it in drops] == [(152, text.encode().find(b"bad"))]


def read_parts(module, parts):
    steps = [it for part in parts for it in read_part(part, Engine(module))]
    drops, runs = (list(chain(*column)) for column in zip(*steps))
    return drops, [record for run in runs for record in run.records]


def assert_parts_agree(module, path, size):
    """With the row module, which needs no kernels."""
    drops = []
    records = list(module.read(path, on_drop=drops.append))
    marks = Marks(whole := Part(find_files(path)[0].current()), size)
    list(read_part(whole, Engine(module), largest_chunk=size, watch=marks))
    counted = by_arithmetic(whole.file, module.Parser, size, drops_fail=False)
    counted = counted or list(by_lines(whole.file, module.Parser, size) or ())
    for parts in filter(None, [marks.parts(), counted]):
        found_drops, found = read_parts(module, parts)
        assert found_drops == drops
        assert repr(found) == repr(records)
    return counted


@pytest.mark.parametrize("make", [random_documents, random_containers])
@pytest.mark.parametrize("seed", range(5))
def test_any_definition(tmp_path, make, seed):
    document, mapping = make(seed)
    module = recordsmith.load(document, mapping=mapping)
    for stream in range(6):
        data = b"".join(random_windows(Definition(document), stream))
        (path := tmp_path / "a.bin").write_bytes(data)
        assert_parts_agree(module, path, len(data) // 9 + 1)


def test_any_bytes_are_a_record(tmp_path):
    module = recordsmith.load(structures(structure("a", field("n", "uint32"))))
    (path := tmp_path / "a.bin").write_bytes(bytes(range(203)))
    assert len(assert_parts_agree(module, path, 22)) == 11


@pytest.mark.parametrize(
    "definition, data",
    [("nacha/text.xml", "nacha/payments.ach"), ("nginx/text.xml", "nginx/access.log")],
)
def test_text_examples(definition, data):
    assert_parts_agree(recordsmith.load(EXAMPLES / definition), EXAMPLES / data, 61)


@pytest.mark.parametrize(
    "format, line",
    [
        ("jsonl", '{"a": 1}'),
        ("logfmt", "a=1 b=2"),
        ("syslog", "Mar  1 10:00:00 host cron[1]: ran"),
    ],
)
def test_lines_that_stand_alone_are_only_counted(tmp_path, format, line):
    others = ["\n", '{"\n', f"\0\0{line}\r\n", '"' * 200 + "\n"]
    text = "".join(f"{line}\n{others[n % 4]}" for n in range(30))
    (path := tmp_path / "a.log").write_bytes(f"\ufeff{text}{line}".encode())
    assert len(assert_parts_agree(recordsmith.load(format), path, 70)) > 9
    expected, drops = [], []
    rows = recordsmith.dataset(format, path, on_drop=expected.append).to_table()
    options = {"part_size": 70, "threads": 2, "on_drop": drops.append}
    assert recordsmith.dataset(format, path, **options).to_table() == rows
    assert drops == expected != []


NOTES = b'<text format="csv"><field name="n" type="int32"/><field name="note" type="rstring"/></text>'


@pytest.mark.parametrize("size", [50, 333, 1000])
def test_a_record_longer_than_a_part_comes_once_and_so_do_the_next(tmp_path, size):
    """The parser looks at such a record again only when it has much more."""
    notes = ["line\n" * (n * 7 if n % 40 == 0 else 0) + "end" for n in range(500)]
    text = "".join(f'{n},"{note}"\n' for n, note in enumerate(notes))
    (path := tmp_path / "a.csv").write_text(f"n,note\n{text}")
    rows = in_parts(recordsmith.dataset(NOTES, path, part_size=size))
    assert rows == [{"n": n, "note": note} for n, note in enumerate(notes)]


@pytest.mark.parametrize("is_split", [False, True])
def test_a_file_that_is_cut_while_it_is_read_fails_the_query(tmp_path, is_split):
    (path := tmp_path / "a.bin").write_bytes(readings(10_000)[0])
    dataset = blocks(path, part_size=9000, threads=1, on_drop=lambda drop: None)
    if is_split:
        dataset.parts()
    next(batches := dataset.to_batches())
    os.truncate(path, len(readings(5000)[0]))
    with pytest.raises(
        recordsmith.DataError, match=r"a\.bin has (changed|become short)"
    ):
        list(batches)
