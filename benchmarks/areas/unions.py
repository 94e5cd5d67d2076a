"""Switches and overlays."""

import struct
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..harness import Row, cases
from ..parsers import NS, checked_arrow, drain, per_record, repeated

TITLE = "Switches and overlays"
NOTE = """
A trace has a header of 240 bytes and 1,000 samples, whose format a variable chooses. All formats give `list<float64>`.
The overlay has 24 bytes, which are text, or two packed numbers, or both.
"""
_TRACES = b"""<structures endian="big">
  <variable name="format" type="uint8" value="0"/>
  <structure name="header" at="start">
    <field name="code" type="uint8"/>
    <action><store field="code" as="format"/></action>
  </structure>
  <structure name="trace">
    <field name="n" type="uint16"/>
    <field type="filler" size="238"/>
    <field name="samples" switch="format">
      <case value="1" type="ibmfloat32" count="n"/>
      <case value="2" type="int32" count="n"/>
      <case value="3" type="int16" count="n"/>
      <case value="5" type="float32" count="n"/>
    </field>
  </structure>
</structures>"""
_ENTRIES = b"""<structures encoding="cp037">
  <structure name="amounts">
    <field name="debit" type="packed" size="6"/>
    <field name="credit" type="packed" size="6"/>
  </structure>
  <structure name="entry">
    <field name="id" type="uint32"/>
    <field name="data">
      <view name="text" type="rstring" size="24"/>
      <view name="amounts" structure="amounts" bad="null"/>
    </field>
  </structure>
</structures>"""
_COPY = "a copy into a new bytearray"


def samples_to_arrow(code: int, dtype: str) -> Iterator[Row]:
    samples = np.random.default_rng(0).integers(1, 1 << 15, 1000).astype(dtype)
    trace = struct.pack(">H238x", len(samples)) + samples.tobytes()
    arrow = checked_arrow(_TRACES, bytes([code]) + 3 * trace)
    traces, count = repeated(trace, 1)
    data = bytes([code]) + traces
    times = per_record(
        {
            "ours": (lambda: drain(arrow.read(data)), count),
            _COPY: (lambda: bytearray(data), count),
        }
    )
    yield Row("", times["ours"], NS, _COPY, times[_COPY], 0.5)


def overlay_to_arrow() -> Iterator[Row]:
    text = "A NAME OF 24 CHARACTERS ".encode("cp037")
    amounts = bytes.fromhex("00000012345c 00000000099d").ljust(24, b"\x40")
    choices = np.random.default_rng(0).integers(0, 2, 1000)
    some = b"".join(bytes(4) + (text, amounts)[it] for it in choices)
    arrow = checked_arrow(_ENTRIES, some)
    data, count = repeated(some, len(choices))
    times = per_record(
        {
            "ours": (lambda: drain(arrow.read(data)), count),
            _COPY: (lambda: bytearray(data), count),
        },
        rounds=3,
    )
    yield Row("", times["ours"], NS, _COPY, times[_COPY])


def run() -> Iterator[Row]:
    return cases(
        {
            "IBM float samples to Arrow": partial(samples_to_arrow, 1, ">u4"),
            "IEEE float samples to Arrow": partial(samples_to_arrow, 5, ">f4"),
            "16-bit samples to Arrow": partial(samples_to_arrow, 3, ">i2"),
            "An overlay to Arrow": overlay_to_arrow,
        }
    )
