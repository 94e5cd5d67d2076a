"""SEG-Y against segyio, on its sample and on a file of each sample type that it writes."""

import numpy as np
import pytest

from support import sample

segyio = pytest.importorskip("segyio")

# The first byte of each, from 1, as the standard counts.
TRACE_FIELDS = {
    **{"sequence_in_line": 1, "sequence_in_file": 5, "field_record": 9, "trace_number": 13},
    **{"source_point": 17, "cdp": 21, "cdp_trace": 25, "identification": 29, "offset": 37},
    **{"coordinate_scalar": 71, "source_x": 73, "source_y": 77, "group_x": 81, "group_y": 85},
    **{"delay": 109, "sample_interval": 117, "cdp_x": 181, "cdp_y": 185, "inline": 189},
    "crossline": 193,
}  # fmt: skip
HEADER_FIELDS = {"sample_count": 3221, "format": 3225, "extended_headers": 3505}


def assert_equal_to_segyio(parse, path):
    ((name, header), *traces), drops = parse("segy/structure.xml", path)
    assert (name, drops) == ("header", [])
    with segyio.open(path, ignore_geometry=True) as theirs:
        assert header["text"][:80] == theirs.text[0][:80].decode()
        assert all(header[it] == theirs.bin[at] for it, at in HEADER_FIELDS.items())
        assert [it["samples"] for _, it in traces] == theirs.trace.raw[:].tolist()
        for (_, trace), fields in zip(traces, theirs.header):
            assert all(trace[it] == fields[at] for it, at in TRACE_FIELDS.items())


def test_the_public_sample(parse):
    assert_equal_to_segyio(parse, sample("binary/segy/small.sgy"))


@pytest.mark.parametrize("format", [1, 2, 3, 5, 8])
def test_each_type_of_sample(parse, tmp_path, format):
    spec, random = segyio.spec(), np.random.default_rng(format)
    spec.format, spec.samples, spec.tracecount = format, range(37), 9
    spec.ext_headers = format % 2
    with segyio.create(tmp_path / "made.sgy", spec) as file:
        for index in range(spec.tracecount):
            file.header[index] = {at: index + at for at in TRACE_FIELDS.values()}
            file.trace[index] = random.uniform(-120, 120, 37).astype(file.dtype)
    assert_equal_to_segyio(parse, tmp_path / "made.sgy")
