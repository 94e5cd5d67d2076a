import shutil
import sqlite3

import pytest


def test_every_problem_is_reported_at_once(site):
    site.config.write_text(
        """
        chains = 2
        [ingest]
        directry = "in"
        settle = 5
        [[readers]]
        pattern = "*.bin"
        mapping = "m.xml"
        [dedup]
        key = []
        [groups]
        pattern = "east"
        [output]
        directory = "out"
        format = "xls"
        """
    )
    lines = site.run(exits=1).splitlines()
    assert [line.partition("pipeline.toml: ")[2] for line in lines] == [
        "[ingest]: `directory` is missing",
        '[ingest]: `settle`: expected a duration such as "30s" or "3d 12h", not 5',
        "[[readers]] 1: give exactly one of `definition`, `columns`, `asn1`, `function`",
        "[[readers]] 1: `mapping` needs `definition`",
        r"[[readers]] 1: `pattern`: expected a regular expression such as '\.bin$', not a glob",
        "[groups]: `pattern`: the expression needs exactly one capture group",
        "[dedup]: `key`: the list is empty",
        "[output]: `format`: expected one of parquet, csv, csv-raw, jsonl, arrow, none, not 'xls'",
        "unknown key `chains`",
        "[ingest]: unknown key `directry`; did you mean `directory`?",
    ]


@pytest.mark.parametrize(
    ("more", "steps", "message"),
    [
        ("[steps\n", "", "line 14"),
        ('[steps]\nvalidate = "steps:nope"', "", "`steps` has no function `nope`"),
        (
            '[steps]\nvalidate = "steps:f"',
            "def f(x): ...",
            "must take the arguments (batch, file)",
        ),
        ('[steps]\nvalidate = "steps"', "", 'expected "module:function"'),
        ("", "import nothing_like_it", "cannot import steps:read: ModuleNotFoundError"),
        ('[[readers]]\nfunction = "steps:read"', "", "`pattern` is missing"),
        (
            '[[ingest.time]]\npattern = "(a)"\nformat = "YYYYMMDD"',
            "",
            "is for strptime",
        ),
        ('[[lookups]]\nname = "a"\nkey = "k"\nfile = "a.csv"', "", "needs `columns`"),
    ],
)
def test_a_mistake_stops_the_run_before_any_file(site, more, steps, message):
    site.configure(more, steps).put("a.json", [1])
    assert message in site.run(exits=1)
    assert site.names("in") == ["a.json"]


def test_a_configuration_saved_on_windows(site):
    site.configure().put("a.json", [1])
    text = site.config.read_text()
    site.config.write_text(text, "utf-16")
    assert "save the file as UTF-8" in site.run(exits=1)
    site.config.write_text(text, "utf-8-sig", newline="\r\n")
    site.run()
    assert site.ids() == {"a.json": [1]}


def test_two_pipelines_cannot_share_a_history(site):
    site.configure().run()
    site.config = shutil.copy(site.config, site / "second.toml")
    assert "`state` of its own" in site.run(exits=1)


def test_a_state_from_a_later_release_is_refused(site):
    site.configure().run()
    ledger = sqlite3.connect(site / "state/ledger.sqlite")
    ledger.execute("PRAGMA user_version = 99")
    ledger.close()
    assert "has format 99, and this release reads up to 3" in site.run(exits=1)
