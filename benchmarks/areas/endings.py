"""Formats whose values end themselves, beside a package and loops by hand."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import recordsmith

from ..harness import Row, cases
from ..inputs import mrt
from ..parsers import EXAMPLES, NS, checked_arrow, drain, per_record, repeated

TITLE = "Values that end themselves"
NOTE = """
An MRT record is a prefix with 1 to 20 routes, each with its attributes decoded. The other records have three values each.
"""


def table_dump(to_arrow: bool) -> Iterator[Row]:
    definition, count = EXAMPLES / "mrt/structure.xml", 600
    data, module = mrt.table_dump(count), recordsmith.load(definition)
    found = [mrt.ours(mrt.as_dicts(it)) for it in module.read(data)]
    assert found == [*map(mrt.theirs, mrt.read_by_mrtparse(data))]
    del found
    if to_arrow:
        arrow, (large, total) = checked_arrow(definition, data), repeated(data, count)
        ours = (lambda: drain(arrow.batches(large)), total)
    else:
        ours = (lambda: drain(module.read(data)), count)
    theirs = (lambda: drain(mrt.read_by_mrtparse(data)), count)
    times = per_record({"ours": ours, "theirs": theirs}, 3)
    target = None if to_arrow else 5
    yield Row("", times["ours"], NS, "mrtparse", times["theirs"], target)


def _text(draw: random.Random) -> bytes:
    return draw.randbytes(draw.randint(1, 12)).hex().encode() + b"\0"


def _texts_by_hand(data: bytes) -> Iterator[tuple[Any, ...]]:
    at = 0
    while at < len(data):
        values = []
        for _ in range(3):
            end = data.index(0, at)
            values.append(data[at:end].decode())
            at = end + 1
        yield tuple(values)


def _varint(draw: random.Random) -> bytes:
    more = bytes(128 | it for it in draw.randbytes(draw.choice((0, 0, 0, 1, 1, 3))))
    return more + bytes([draw.randrange(1, 128)])


def _varints_by_hand(data: bytes) -> Iterator[tuple[Any, ...]]:
    at = 0
    while at < len(data):
        values = []
        for _ in range(3):
            number = shift = 0
            while (byte := data[at]) > 127:
                number |= (byte & 127) << shift
                at, shift = at + 1, shift + 7
            values.append(number | byte << shift)
            at += 1
        yield tuple(values)


def three_fields(
    attributes: str,
    make: Callable[[random.Random], bytes],
    by_hand: Callable[[bytes], Iterator[tuple[Any, ...]]],
) -> Iterator[Row]:
    fields = "".join(f'<field name="{name}" {attributes}/>' for name in "abc")
    text = f'<structures><structure name="r">{fields}</structure></structures>'
    draw, count = random.Random(1), 30_000
    data = b"".join(make(draw) for _ in range(3 * count))
    module, arrow = recordsmith.load(text.encode()), checked_arrow(text.encode(), data)
    assert list(module.read(data)) == list(by_hand(data))
    large, total = repeated(data, count)
    times = per_record(
        {
            "as rows": (lambda: drain(module.read(data)), count),
            "to Arrow": (lambda: drain(arrow.batches(large)), total),
            "theirs": (lambda: drain(by_hand(data)), count),
        },
        3,
    )
    theirs = times.pop("theirs")
    for case, ours in times.items():
        yield Row(case, ours, NS, "a loop by hand", theirs, 1)


def run() -> Iterator[Row]:
    text = 'type="rstring" terminator="0x00"'
    return cases(
        {
            "MRT as rows": partial(table_dump, to_arrow=False),
            "MRT to Arrow": partial(table_dump, to_arrow=True),
            "C strings": partial(three_fields, text, _text, _texts_by_hand),
            "Varints": partial(
                three_fields, 'type="uleb128"', _varint, _varints_by_hand
            ),
        }
    )
