"""Public copybooks give the values of Cobrix, and of CardDemo's twin in ASCII."""

import json
from decimal import Decimal

import pytest

import recordsmith

from support import sample
from support.copybooks import plain
from support.importing import imported

ADDED = ("File_Id", "Record_Id", "Record_Byte_Length", "Seg_Id", "RDW_")
RDW = ("--records=rdw", "--rdw-counts=rest")
SEGMENTS = ("COMPANY", "DEPT", "EMPLOYEE", "OFFICE", "CUSTOMER", "CONTACT", "CONTRACT")


def whens(field, views):
    return [f"--when={name}={field} == {value!r}" for name, value in views]


COMPANIES = whens("SEGMENT-ID", [("STATIC-DETAILS", "C"), ("CONTACTS", "P")])
COBRIX = {
    "5b": ("test5_copybook", "test5b_data", *RDW, *COMPANIES),
    "6": ("test6_copybook", "test6_data", "--floats=ieee"),
    "13a": (
        "test13a_file_header_footer",
        "test13a_data",
        "--header=10",
        "--trailer=12",
    ),
    "13b": (
        *("test13b_vrl_file_headers", "test13b_data", *RDW, *COMPANIES),
        *("--header=100", "--trailer=120"),
    ),
    "16": (
        *("test16_fix_len_segments", "test16_data"),
        *whens("SEGMENT-ID", zip(("COMPANY", "PERSON", "PO-BOX"), "CPB")),
    ),
    "17a": (
        *("test17_hierarchical", "test17", *RDW, "--rdw=00ll", "--pad=nul"),
        *whens("SEGMENT-ID", zip(SEGMENTS, range(1, 8))),
    ),
    "19": ("test19_display_num", "test19_display_num", "--bad=null"),
    "21": ("test21_copybook", "test21_data", "--encoding=ascii", "--occurs=unpadded"),
}


def as_cobrix(value):
    """Views beside the other fields, and no nulls."""
    if isinstance(value, list):
        return list(map(as_cobrix, value))
    if isinstance(value, float):
        return pytest.approx(Decimal(value), rel=Decimal("1e-7"))
    if not isinstance(value, dict):
        return value.strip() if isinstance(value, str) else value
    flat = {}
    for name, it in value.items():
        if it is not None and not name.startswith(ADDED):
            flat |= as_cobrix(it) if name.endswith("_VIEWS") else {name: as_cobrix(it)}
    return flat


def documents(text):
    decoder, at = json.JSONDecoder(parse_float=Decimal), 0
    while (at := text.find("{", at)) >= 0:
        value, at = decoder.raw_decode(text, at)
        yield as_cobrix(value.get("RECORD", value))


@pytest.mark.parametrize("test", COBRIX)
def test_cobrix(test):
    folder = sample("schemas/cobol/cobrix")
    copybook, data, *options = COBRIX[test]
    module = recordsmith.load(imported(folder / f"{copybook}.cob", *options))
    (path,) = (folder / data).iterdir()
    found = as_cobrix(plain(list(module.read(path))))
    (path,) = folder.glob(f"*_expected/test{test}.txt")
    expected = list(documents(path.read_text()))
    if test == "19":  # Cobrix reads spaces as null, but as 0.00 if there are decimals
        del expected[5]["WS_AMOUNT_FRACTION"]
    if test in ("5b", "13b"):
        for ours, theirs in zip(found, expected):
            theirs.pop(
                "CONTACTS" if theirs["SEGMENT_ID"] == "C" else "STATIC_DETAILS", 0
            )
            if payer := ours.get("STATIC_DETAILS", {}).get("TAXPAYER"):
                unused = "NUM" if payer["TAXPAYER_TYPE"] == "A" else "STR"
                for it in (payer, theirs["STATIC_DETAILS"]["TAXPAYER"]):
                    it.pop(f"TAXPAYER_{unused}", None)
    if test == "13a":  # its output is sorted
        found.sort(key=lambda it: (it["COMPANY_ID"], it["AMOUNT"]))
    assert len(expected) >= 5
    assert found[: len(expected)] == expected


def test_carddemo_twins():
    folder = sample("schemas/cobol/carddemo")
    copybook = folder / "dailytran.cpy"
    ebcdic = recordsmith.load_arrow(imported(copybook))
    lines = recordsmith.load(imported(copybook, "--records=lines", "--encoding=ascii"))
    twin = plain(list(lines.read(folder / "dailytran.txt")))
    assert plain(list(ebcdic.rows.read(folder / "dailytran.ebcdic"))) == twin
    (table,) = ebcdic.tables(folder / "dailytran.ebcdic").values()
    assert [list(it.values()) for it in table.to_pylist()] == [
        list(it.values()) for it in twin
    ]
    assert (len(twin), twin[0]["DALYTRAN_AMT"]) == (300, Decimal("504.77"))
