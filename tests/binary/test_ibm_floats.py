"""IBM hexadecimal floats in each back end and tool, against values worked out by hand."""

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support.binary import check, field, structure, structures, when

SHORT = {
    "c276a000": -118.625,
    "41100000": 1.0,
    "00000000": 0.0,
    "7fffffff": 16.0**63 - 16.0**57,
    "00100000": 16.0**-65,
    "00000001": 16.0**-70,
}
LONG = {"401999999999999a": 0.1, "c110000000000000": -1.0, "7f" + "ff" * 7: 16.0**63}
CASES = [("ibmfloat32", SHORT), ("ibmfloat64", LONG)]


def document(type, *parts):
    return structures(
        structure("s", *parts, field("x", type)), attributes='endian="big"'
    )


@pytest.mark.parametrize("back_end", ("reference", "rows", "arrow"))
def test_values_and_conditions(back_end):
    fields = field("x", "ibmfloat32", 'endian="big"'), field("y", "ibmfloat64")
    small = structure("small", when("x", "1e-9", op="less"), *fields)
    others = {"42001000": 0.0625, "80000000": -0.0}  # spellings that are never written
    longs = list(LONG.items()) * 3
    data, records = b"", []
    for (short, x), (long, y) in zip({**SHORT, **others}.items(), longs):
        data += bytes.fromhex(short) + bytes.fromhex(long)[::-1]
        records.append(("small" if x < 1e-9 else "large", x, y))
    check(back_end, structures(small, structure("large", *fields)), data, records)


@pytest.mark.parametrize(("type", "values"), CASES)
def test_encoding(type, values):
    module = recordsmith.load(document(type), encoder=True)
    assert [module.encode(module.SRecord(x)).hex() for x in values.values()] == [
        *values
    ]
    for misfit in (1e76, float("nan"), float("inf"), "1"):
        with pytest.raises(module.EncodeError, match="`x`"):
            module.encode(module.SRecord(misfit))


def test_encoding_rounds_to_the_nearest():
    module = recordsmith.load(document("ibmfloat32"), encoder=True)
    written = [module.encode(module.SRecord(x)).hex() for x in (0.1, 1 - 1e-9, 1e-99)]
    assert written == ["4019999a", "41100000", "00000000"]


def test_sample_inspect_and_diff(tmp_path):
    ibm, ieee, data = (tmp_path / name for name in ("ibm.xml", "ieee.xml", "data.bin"))
    ibm.write_bytes(document("ibmfloat64"))
    ieee.write_bytes(document("float64"))

    def run(*arguments):
        return CliRunner().invoke(main, [str(it) for it in arguments]).output

    run("sample", ibm, "-n", 50, "-o", data)
    samples = {it.x for it in recordsmith.load(ibm).read(data)}
    assert len(samples) == 50 and all(abs(x) <= 1000 for x in samples)
    data.write_bytes(bytes.fromhex("c276a00000000000"))
    shown = run("inspect", ibm, data)
    assert "-118.625" in shown and "ibmfloat64, big endian" in run("inspect", ibm)
    changes = run("diff", ieee, ibm)
    assert "float64" in changes.replace("ibmfloat64", "") and "ibmfloat64" in changes
