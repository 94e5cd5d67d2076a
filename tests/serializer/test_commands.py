"""Serializer documents on the command line."""

import pyarrow.parquet as pq
import pytest

from support import EXAMPLES, run

DEFINITION = EXAMPLES / "serializer" / "structure.xml"
PEOPLE = b"\3Ada\x08Lovelace\x24\4Alan\6Turing\x29"


@pytest.fixture
def people(tmp_path):
    (tmp_path / "people.bin").write_bytes(PEOPLE)
    return tmp_path / "people.bin"


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("spl-bin", PEOPLE),
        ("spl-csv", b'"Ada","Lovelace",36\n"Alan","Turing",41\n'),
        ("csv", b"firstName,lastName,age Ada,Lovelace,36 Alan,Turing,41"),
    ],
)
def test_parse_reads_bin_files(people, format, expected):
    done = run("parse", DEFINITION, people, "--format", format, text=False)
    assert done.returncode == 0, done.stderr
    assert (
        b" ".join(done.stdout.split()) if format == "csv" else done.stdout
    ) == expected


def test_a_cut_file_gives_its_good_records_and_a_finding(people, tmp_path):
    people.write_bytes(PEOPLE[:-3])
    done = run("parse", DEFINITION, people, "-o", tmp_path / "people.parquet")
    assert done.returncode == 1
    assert (
        "offset 14: attribute 'lastName' at 19: the input is cut short" in done.stderr
    )
    assert pq.read_table(tmp_path / "people.parquet")["age"].to_pylist() == [36]
