import gzip
import shutil

import pytest

from support import ROOT


@pytest.mark.parametrize("format", [1, 2, 3])
def test_a_state_of_each_format_goes_on(site, format):
    """It has a.json (1, 2, 3) and an updated look-up, and died at the commit of b.json (3, 4)."""
    archive = ROOT / f"tests/stored/pipeline/state-{format}.tar.xz"
    shutil.unpack_archive(archive, site.folder)
    site.put("a.json", [1, 2, 3])
    site.put("c.json", [1, 4, 5])
    site.run()
    assert site.ids() == {"a.json": [1, 2, 3], "b.json": [4], "c.json": [5]}
    assert site.rows("c.json") == [{"id": 5, "plan": "updated"}]
    assert site.names("in/duplicate") == ["a.json"]
    assert site.state() == {("default", "sum"): 15}
    assert "c.json lost 1 records" in site.call("forget", "b.json", "--keep-state")


def test_a_file_that_format_1_has_archived_may_turn_out_longer(site):
    shutil.unpack_archive(ROOT / "tests/stored/pipeline/state-1.tar.xz", site.folder)
    with (site / "in/archive/a.json").open("a") as upload:
        upload.write('{"id": 6}')
    assert "only the rest" in site.run()  # as b.json has built on its context
    assert site.ids() == {"a.json": [1, 2, 3], "a.json.1": [6], "b.json": [4]}


def test_keys_that_format_2_hashed_otherwise_still_count(site):
    """It has 5 ms, 00:01:00, the decimals 0 and 1.5, and 1 from a_east.json.gz."""
    shutil.unpack_archive(ROOT / "tests/stored/pipeline/keys-2.tar.xz", site.folder)
    old = [{"ms": 5}, {"clock": 60}, {"decimal": "0"}, {"decimal": "1.5"}]
    site.put("b.json", [*old, {"ms": 5000}, {"clock": 61}, {"int": 2}])
    site.put("b_east.json.gz", gzip.compress(b'{"int": 1}'))
    site.run()
    site.put("c.json", [{"us": 5_000_000}])
    site.put("c_east.json.gz", gzip.compress(b'{"int": 2}'))  # not b.json's group
    site.run()
    assert list(site.counts("written", "duplicates").values())[2:] == [
        (3, 4),
        (0, 1),
        (0, 1),
        (1, 0),
    ]
    assert "b.json lost 4 records" in site.call("forget", "a.json")
