import shutil

from support import ROOT


def test_a_state_of_format_1_goes_on(site):
    """It has a.json (1, 2, 3) and an updated look-up, and died at the commit of b.json (3, 4)."""
    archive = ROOT / "tests/stored/pipeline/state-1.tar.xz"
    shutil.unpack_archive(archive, site.folder)
    site.put("a.json", [1, 2, 3])
    site.put("c.json", [1, 4, 5])
    site.run()
    assert site.ids() == {"a.json": [1, 2, 3], "b.json": [4], "c.json": [5]}
    assert site.rows("c.json") == [{"id": 5, "plan": "updated"}]
    assert site.names("in/duplicate") == ["a.json"]
    assert site.state() == {("default", "sum"): 15}
    assert "c.json lost 1 records" in site.call("forget", "b.json", "--keep-state")
