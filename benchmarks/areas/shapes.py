"""The module and its companion on inputs of other sizes and shapes than they were tuned on."""

import random
import struct
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import recordsmith
from recordsmith.runtime.compression import import_codec

from ..harness import Row, cases, race
from ..inputs import calls, layouts
from ..parsers import NS, checked_arrow, drain, ignore, per_record, repeated
from ..peers import calls as call_peers

TITLE = "Sizes and shapes"
NOTE = """
The input is the call records unless the case names another. Rows are compared with a hand-written `unpack_from` loop that
makes the same named tuples, and Arrow with copying 100 MB into a new `bytearray`, under the targets for call records.
The calls' sync tag is one byte, so every 128th byte of garbage looks like a record's start. A tenfold input counts as
linear if it keeps 80% of the speed.
"""
_USUAL = 160_000  # call records: 10 MB
_UNTAGGED = {
    "a checksum": b"""<structures><structure name="m"><length field="n"/>
        <field name="n" type="uint16"/><field name="p" type="blob" size="rest"/>
        <field name="c" type="uint16"><checksum algorithm="crc16"/></field>
        </structure></structures>""",
    "a list": b"""<structures><structure name="m"><length field="n"/>
        <field name="n" type="uint16"/><field name="count" type="uint16"/>
        <field name="items" structure="item" countField="count"/></structure>
        <structure name="item"><field name="k" type="uint8"/>
        <field name="v" type="blob" sizeField="k"/></structure></structures>""",
}
Loop = Callable[[ModuleType, bytes], Iterator[tuple]]
Shape = tuple[
    bytes, bytes, int, Loop
]  # a definition, data, its records, a hand-written loop


def _numbers_by_hand(codes: str, module: ModuleType, data: bytes) -> Iterator[tuple]:
    (record,) = module.TABLES
    layout = struct.Struct(f">{codes}")
    for at in range(0, len(data), layout.size):
        yield record._make(layout.unpack_from(data, at))


def _text_by_hand(module: ModuleType, data: bytes) -> Iterator[tuple]:
    (record,) = module.TABLES
    layout = struct.Struct("48s" * 10)
    for at in range(0, len(data), layout.size):
        yield record._make(
            [v.partition(b"\0")[0].decode() for v in layout.unpack_from(data, at)]
        )


def tiny() -> Shape:
    fields = ['type="uint32"', 'type="int16"', 'type="uint16"']
    data = random.Random(8).randbytes(8 * 200_000)
    definition = layouts.document(layouts.structure(fields))
    return definition, data, 200_000, partial(_numbers_by_hand, "IhH")


def wide() -> Shape:
    rng = random.Random(500)
    fields, codes = layouts.numbers(rng, 500)
    data = b"".join(layouts.pack_numbers(rng, codes) for _ in range(4000))
    definition = layouts.document(layouts.structure(fields))
    return definition, data, 4000, partial(_numbers_by_hand, codes)


def text(letters: str) -> Shape:
    rng = random.Random(10)
    words = [layouts.word(rng, 48, letters) for _ in range(20_000)]
    definition = layouts.document(layouts.structure(['type="rstring" size="48"'] * 10))
    return definition, b"".join(rng.choices(words, k=200_000)), 20_000, _text_by_hand


def many() -> Shape:
    definition, formats, data = layouts.many_structures(200, 50_000)

    def by_hand(module: ModuleType, data: bytes) -> Iterator[tuple]:
        classes, at = list(module.TABLES), 0
        while at < len(data):
            tag = data[at]
            *numbers, text = formats[tag].unpack_from(data, at)
            yield classes[tag](*numbers, text.partition(b"\0")[0].decode())
            at += formats[tag].size

    return definition, data, 50_000, by_hand


def shape_as_rows(shape: Callable[[], Shape]) -> Iterator[Row]:
    definition, data, count, by_hand = shape()
    module = recordsmith.load(definition)
    pairs = zip(module.read(data), by_hand(module, data), strict=True)
    assert all(ours == theirs for ours, theirs in pairs)
    times = race(
        {
            "ours": lambda: drain(module.read(data)),
            "loop": lambda: drain(by_hand(module, data)),
        }
    )
    yield Row(
        "",
        times["ours"] / count * 1e9,
        NS,
        "hand-written loop",
        times["loop"] / count * 1e9,
        1.2,
    )


def shape_to_arrow(shape: Callable[[], Shape]) -> Iterator[Row]:
    definition, data, count, _ = shape()
    arrow = checked_arrow(definition, data[:100_000])
    data, count = repeated(data, count)
    assert sum(len(batch) for _, batch in arrow.batches(data)) == count
    times = per_record(
        {
            "ours": (lambda: drain(arrow.batches(data)), count),
            "copy": (lambda: bytearray(data), count),
        },
        3,
    )
    yield Row("", times["ours"], NS, "a copy into a new bytearray", times["copy"], 0.4)


def _against_all(
    arrow: ModuleType, data: bytes, count: int, columns: list[str], target: float
) -> Iterator[Row]:
    whole = arrow.read(data).read_all()
    assert arrow.read(data, columns=columns).read_all() == whole.select(columns)
    del whole
    times = per_record(
        {
            "ours": (lambda: drain(arrow.read(data, columns=columns)), count),
            "all": (lambda: drain(arrow.read(data)), count),
        }
    )
    yield Row("", times["ours"], NS, "all columns", times["all"], target)


def two_columns() -> Iterator[Row]:
    count = _USUAL * 10
    return _against_all(call_arrow(), calls.data(count), count, ["id", "duration"], 2.5)


def five_columns() -> Iterator[Row]:
    definition, data, count, _ = wide()
    columns = [f"f{n}" for n in range(50, 500, 100)]
    arrow = recordsmith.load_arrow(definition)
    return _against_all(arrow, *repeated(data, count), columns, 10)


def call_rows() -> ModuleType:
    return recordsmith.load(calls.STRUCTURE, mapping=calls.MAPPING)


def call_arrow() -> ModuleType:
    return checked_arrow(calls.STRUCTURE, _damaged(2000), mapping=calls.MAPPING)


def _damaged(count: int) -> bytes:
    """Call records of which 1% have a wrong tag."""
    rng, data, at = random.Random(1), bytearray(calls.data(count)), 0
    while at < len(data):
        size = 78 if data[at] == calls.VOICE else 49
        if rng.random() < 0.01:
            data[at] = 0xEE
        at += size
    return bytes(data)


def kilobyte(module: ModuleType) -> Iterator[Row]:
    data, calls_a_round = calls.data(16), 300

    def often(read: Callable) -> Callable[[], None]:
        return lambda: drain(drain(read(data)) for _ in range(calls_a_round))

    times = race({"ours": often(module.read), "loop": often(call_peers.by_hand)})
    ours, loop = (seconds / calls_a_round * 1e6 for seconds in times.values())
    yield Row("", ours, "µs/read", "hand-written loop", loop)


def ten_times(module: ModuleType) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        usual, large = Path(folder, "usual"), Path(folder, "large")
        usual.write_bytes(calls.data(_USUAL))
        large.write_bytes(calls.data(_USUAL * 10))
        times = per_record(
            {
                "usual": (lambda: drain(module.read(usual)), _USUAL),
                "large": (lambda: drain(module.read(large)), _USUAL * 10),
            },
            3,
        )
    yield Row("", times["large"], NS, "a 10 MB file", times["usual"], 0.8)


def _against_clean(
    module: ModuleType,
    work: Callable[[], object],
    size: int,
    target: float | None = None,
) -> Iterator[Row]:
    clean = calls.data(_USUAL)
    times = per_record(
        {
            "ours": (work, size),
            "clean": (lambda: drain(module.read(clean)), len(clean)),
        },
        3,
    )
    yield Row(
        "", times["ours"], "ns/byte", "`read` of clean input", times["clean"], target
    )


def dirty(
    make: Callable[[], bytes], module: ModuleType, target: float | None = None
) -> Iterator[Row]:
    data = make()
    return _against_clean(
        module, lambda: drain(module.read(data, on_drop=ignore)), len(data), target
    )


def searched(name: str) -> Iterator[Row]:
    """Garbage in which every place could start a record."""
    module = recordsmith.load(_UNTAGGED[name])
    data = random.Random(0).randbytes(3_000_000)
    seconds = race({"ours": lambda: drain(module.read(data, on_drop=ignore))}, 1)[
        "ours"
    ]
    yield Row("", seconds / len(data) * 1e9, "ns/byte", "1 MB/s", 1000, 1)


def feeds(size: int, count: int, module: ModuleType) -> Iterator[Row]:
    data = calls.data(count)
    chunks = [data[at : at + size] for at in range(0, len(data), size)]

    def feed() -> None:
        parser = module.Parser()
        drain(map(parser.feed, chunks))
        parser.finish()
        assert parser.metrics.n_tuples_sent_total == count

    return _against_clean(module, feed, len(data))


def packets() -> Iterator[Row]:
    arrow, data = call_arrow(), calls.data(40_000)
    chunks = [data[at : at + 1500] for at in range(0, len(data), 1500)]
    fed = arrow.Parser().feed
    assert sum(len(batch) for it in chunks for _, batch in fed(it)) == 40_000
    times = per_record(
        {
            "ours": (lambda: drain(map(arrow.Parser().feed, chunks)), len(chunks)),
            "rows": (lambda: drain(map(arrow.rows.Parser().feed, chunks)), len(chunks)),
        }
    )
    yield Row("", times["ours"] / 1000, "µs/feed", "our rows", times["rows"] / 1000, 1)


def compressed(suffix: str, module: ModuleType) -> Iterator[Row]:
    codec = import_codec(suffix)
    with TemporaryDirectory() as folder:
        path = Path(folder, f"calls{suffix}")
        path.write_bytes(codec.compress(calls.data(_USUAL), 1))

        def decompress() -> None:
            with codec.open(path) as file:
                drain(iter(partial(file.read, 1 << 18), b""))

        times = per_record(
            {
                "ours": (lambda: drain(module.read(path)), _USUAL),
                "codec": (decompress, _USUAL),
            },
            3,
        )
    yield Row("", times["ours"], NS, "decompressing alone", times["codec"])


def two_threads() -> Iterator[Row]:
    arrow, count = call_arrow(), _USUAL * 20
    with TemporaryDirectory() as folder:
        path = Path(folder, "calls")
        path.write_bytes(calls.data(count))
        assert arrow.read(path, threads=2).read_all() == arrow.read(path).read_all()
        contestants = {
            str(n): (lambda n=n: drain(arrow.read(path, threads=n)), count)
            for n in (1, 2)
        }
        times = per_record(contestants, clock=time.perf_counter)
    yield Row("", times["2"], NS, "one thread", times["1"], 1.6)


def run() -> Iterator[Row]:
    named = {"Two threads on a 200 MB file, Arrow": two_threads}
    for name, shape in {
        "8-byte records": tiny,
        "500 fields": wide,
        "200 structures": many,
        "Ten strings": partial(text, "abcdefghijklmnopqrstuvwxyz "),
        "Ten non-ASCII strings": partial(text, "abc éüßжщя東京語"),
    }.items():
        named[f"{name}, rows"] = partial(shape_as_rows, shape)
        named[f"{name}, Arrow"] = partial(shape_to_arrow, shape)
    for name, case in {
        "1 KB": kilobyte,
        "100 MB file": ten_times,
        "1% damage": partial(dirty, partial(_damaged, _USUAL)),
        "All garbage": partial(dirty, lambda: random.Random(0).randbytes(4_000_000)),
        "1-byte feeds": partial(feeds, 1, 1000),
        "1,500-byte feeds": partial(feeds, 1500, 40_000),
        "gzip": partial(compressed, ".gz"),
        "zstd": partial(compressed, ".zst"),
    }.items():
        named[f"{name}, rows"] = lambda case=case: case(call_rows())
        named[f"{name}, Arrow"] = lambda case=case: case(call_arrow())
    named["1% damage, Arrow"] = lambda: dirty(
        partial(_damaged, _USUAL), call_arrow(), 0.35
    )
    named["1,500-byte feeds, Arrow"] = packets
    named["2 of 12 columns, Arrow"] = two_columns
    named["5 of 500 columns, Arrow"] = five_columns
    for name in _UNTAGGED:
        named[f"Garbage with {name} and no tag"] = partial(searched, name)
    return cases(named)
