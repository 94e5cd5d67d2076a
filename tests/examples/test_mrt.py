"""The MRT example against mrtparse."""

import runpy

import pytest

from support import ROOT, sample

MRT = runpy.run_path(str(ROOT / "benchmarks/inputs/mrt.py"))


@pytest.mark.parametrize("source", ["quagga", "made up"])
def test_equals_mrtparse(parse, source):
    if source == "quagga":
        data = sample("binary/mrt/quagga_rib").read_bytes()
    else:
        data = MRT["table_dump"](40)
    records, drops = parse("mrt/structure.xml", data)
    assert drops == []
    assert {it["subtype"] for table, it in records if table == "rib"} == {2, 4}
    found = [
        MRT["ours"]({name: MRT["as_dicts"](it) for name, it in record.items()})
        for _, record in records
    ]
    assert found == [*map(MRT["theirs"], MRT["read_by_mrtparse"](data))]
