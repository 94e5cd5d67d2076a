"""SEG-Y beside segyio, and what it costs to read records out of containers."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import segyio

import recordsmith

from ..harness import Row, cases, race
from ..parsers import EXAMPLES, NS, drain

TITLE = "Containers"
NOTE = """
The SEG-Y files have 100 MB of traces with 1,500 samples each, and are in the page cache. segyio maps the file and fills one
array of the file's own type; we stream `float64` lists, and 21 fields of each trace's header too. The blocks hold 700 records of
40 bytes, as a mainframe's variable blocked files do, and are compared with the same records without blocks.
"""
_SAMPLES, _SIZE = 1500, 100_000_000
_RECORDS = """
  <structure name="call">
    <length field="length"/>
    <field name="length" type="uint16"/><field type="filler" size="2"/>
    <field name="caller" type="uint64"/><field name="called" type="uint64"/>
    <field name="start" type="uint64"/><field name="seconds" type="uint32"/><field name="charge" type="int64"/>
  </structure>"""
_BLOCKS = """
  <structure name="block">
    <length field="length"/><action/>
    <field name="length" type="uint16"/><field type="filler" size="2"/>
    <field name="body" size="rest" records="call"/>
  </structure>"""


def _write_survey(path: Path, format: int) -> int:
    """Gives the number of samples."""
    spec, random = segyio.spec(), np.random.default_rng(1)
    spec.format, spec.samples, spec.tracecount = format, range(_SAMPLES), 100
    with segyio.create(path, spec) as file:
        for index in range(spec.tracecount):
            file.trace[index] = random.normal(0, 2000, _SAMPLES).astype(file.dtype)
    data = path.read_bytes()
    times = _SIZE // len(data)
    path.write_bytes(data[:3600] + data[3600:] * times)
    return times * spec.tracecount * _SAMPLES


def segy(format: int) -> Iterator[Row]:
    arrow = recordsmith.load_arrow(EXAMPLES / "segy/structure.xml")
    with TemporaryDirectory() as folder:
        path = Path(folder, "survey.sgy")
        count = _write_survey(path, format)

        def theirs():
            with segyio.open(path, ignore_geometry=True) as file:
                file.mmap()
                return file.trace.raw[:]

        samples = arrow.read(path, "trace").read_all()["samples"]
        flat = np.concatenate([it.flatten().to_numpy() for it in samples.chunks])
        assert np.array_equal(flat, theirs().ravel())
        del samples, flat
        times = race(
            {"ours": lambda: drain(arrow.read(path, "trace")), "segyio": theirs}
        )
    ours, peer = (times[it] / count * 1e9 for it in ("ours", "segyio"))
    yield Row("", ours, "ns/sample", "segyio", peer, 1)


def blocks() -> Iterator[Row]:
    record = b"\0\x28\0\0" + bytes(range(36))
    block = (4 + 700 * len(record)).to_bytes(2, "big") + b"\0\0" + record * 700
    documents = (
        f'<structures endian="big">{it}{_RECORDS}</structures>' for it in (_BLOCKS, "")
    )
    blocked, plain = (recordsmith.load_arrow(it.encode()) for it in documents)
    assert list(blocked.rows.read(block)) == list(plain.rows.read(record * 700))
    assert blocked.read(block).read_all() == plain.read(record * 700).read_all()
    ways = {"rows": (blocked.rows, plain.rows, 300), "Arrow": (blocked, plain, 3000)}
    for way, (ours, other, count) in ways.items():
        data, bare = block * count, record * 700 * count
        times = race(
            {
                "ours": lambda it=ours, data=data: drain(it.read(data)),
                "bare": lambda it=other, data=bare: drain(it.read(data)),
            }
        )
        each = {name: it / (700 * count) * 1e9 for name, it in times.items()}
        yield Row(way, each["ours"], NS, "without blocks", each["bare"])


def run() -> Iterator[Row]:
    formats = {"IBM floats": 1, "IEEE floats": 5, "16-bit integers": 3}
    named = {f"SEG-Y to Arrow, {it}": partial(segy, n) for it, n in formats.items()}
    return cases({**named, "Blocked records": blocks})
