"""Line sequential files: each line is one record, however its end was saved."""

import re
import shutil
import subprocess
from decimal import Decimal

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support.agreement import assert_balanced
from support.copybooks import plain
from support.importing import imported

BOOK = """\
       01  R.
           05  ID-NO     PIC 9(2).
           05  TOWN      PIC X(4).
           05  FILLER    PIC X.
           05  AMOUNT    PIC 9V9.
           05  TAG       PIC X OCCURS 2.
"""
LINES = [b"01OSLO 15ab", b"02ROME 20a", b"03BONN", b"04A", b"", b"05"]
ROWS = [
    [1, "OSLO", Decimal("1.5"), ["a", "b"]],
    [2, "ROME", Decimal("2.0"), ["a", ""]],
    [3, "BONN", None, ["", ""]],
    [4, "A", None, ["", ""]],
    [None, "", None, ["", ""]],
    [5, "", None, ["", ""]],
]
FILES = {
    "padded": b"".join(it.ljust(11) + b"\n" for it in LINES),
    "padded further": b"".join(it.ljust(22) + b"\r\n" for it in LINES),
    "stripped": b"\n".join(LINES) + b"\n",
    "CR LF": b"\r\n".join(LINES) + b"\r\n",
    "DOS": b"\r\n".join(LINES) + b"\r\n\x1a",
    "no last end": b"\n".join(LINES),
}


@pytest.fixture
def document(tmp_path):
    def document(*options, book=BOOK):
        (tmp_path / "book.cpy").write_text(book)
        options = "--records=lines", "--encoding=ascii", *options
        return imported(tmp_path / "book.cpy", *options)

    return document


def parsed(module, data, size=1 << 20):
    """The values, and the place, bytes and reason of each drop."""
    drops, found = [], []
    parser = module.Parser(on_drop=drops.append)
    for at in range(0, len(data), size):
        found += parser.feed(data[at : at + size])
        parser = module.Parser.restore(parser.checkpoint(), on_drop=drops.append)
    found += parser.finish()
    assert_balanced(parser.metrics, len(data))
    assert parser.metrics.n_bytes_dropped_total == sum(it.length for it in drops)
    assert all(data.startswith(it.head, it.offset) for it in drops)
    if hasattr(module, "SCHEMAS"):
        rows = [row for _, batch in found for row in batch.to_pylist()]
    else:
        rows = plain(found)
    places = [(it.offset, it.length, it.reason) for it in drops]
    return [list(it.values()) for it in rows], places


@pytest.mark.parametrize("load", [recordsmith.load, recordsmith.load_arrow])
def test_lines_as_they_are_saved(document, load):
    module = load(document())
    twice = LINES[0] * 2
    damaged = b"\n".join([LINES[3], twice, b"06KIEL 1\r", LINES[2], b"xx", twice])
    drops = [(4, 22, "bad-length"), (27, 8, "bad-value")]
    drops += [(44, 2, "bad-value"), (47, 22, "bad-length")]
    for size in 1, 7, 1000:
        for name, data in FILES.items():
            assert parsed(module, data, size) == (ROWS, []), name
        assert parsed(module, damaged, size) == ([ROWS[3], ROWS[2]], drops)


def test_ebcdic_lines_between_a_header_and_a_trailer(document):
    module = recordsmith.load(document("--encoding=cp037", "--header=3", "--trailer=2"))
    data = (
        b"H\x15H" + b"\x15".join(it.decode().encode("cp037") for it in LINES) + b"T\x15"
    )
    for size in 1, 4, 1000:
        assert parsed(module, data, size) == (ROWS, [])


def test_a_line_never_gives_a_second_record(document):
    book = "01 R. 05 K PIC X(4). 05 N PIC 9. 05 T PIC 9 OCCURS 0 TO 9 DEPENDING N."
    module = recordsmith.load(document("--when=R=K = 'KIND'", book=book))
    data = b"KIND11KIND12\nKINDxKIND13\nKIND1xKIND14\n"
    rows, drops = parsed(module, data)
    assert rows == [["KIND", 1, [1]]]
    assert [it[:2] for it in drops] == [(13, 11), (25, 12)]


def test_a_line_without_an_end_is_not_kept(document):
    module = recordsmith.load(document())
    data = b"1" * 7_000_000 + b"\n04A\n"
    rows, drops = parsed(module, data, len(data))
    assert (rows, sum(it[1] for it in drops)) == ([ROWS[3]], 7_000_000)
    parser = module.Parser(on_drop=(again := []).append)
    for at in range(0, len(data), 4096):
        parser.feed(data[at : at + 4096])
        assert parser.metrics.n_bytes_buffered < 5_000_000
    parser.finish()
    assert [it[:3] for it in again] == drops


def test_mapped_offsets_are_those_of_the_file(document):
    mapping = b"""<mapping><attribute name="at"><from record="offset"/></attribute></mapping>"""
    module = recordsmith.load(document(), mapping=mapping)
    assert [it.at for it in module.read(FILES["stripped"])] == [0, 12, 23, 30, 34, 35]


def test_inspect_shows_what_a_short_line_gives(document, tmp_path):
    (tmp_path / "a.xml").write_bytes(document())
    (tmp_path / "a.txt").write_bytes(b"04A\r\n03BONN")
    arguments = ["inspect", str(tmp_path / "a.xml"), str(tmp_path / "a.txt")]
    shown = CliRunner().invoke(main, arguments, catch_exceptions=False).stdout
    assert re.findall(r"TOWN +(.*)", shown) == ['"A"', '"BONN"']
    assert "offset 5: R, 6 bytes" in shown


@pytest.mark.skipif(not shutil.which("cobc"), reason="GnuCOBOL is not installed")
def test_lines_that_gnucobol_writes(document, tmp_path):
    module = recordsmith.load(document())
    lines = ["IDENTIFICATION DIVISION.", "PROGRAM-ID. writer.", "ENVIRONMENT DIVISION."]
    lines += ["INPUT-OUTPUT SECTION.", "FILE-CONTROL."]
    lines += ['SELECT F ASSIGN TO "./out.txt" LINE SEQUENTIAL.', "DATA DIVISION."]
    lines += ["FILE SECTION.", "FD F.", 'COPY "book.cpy".', "PROCEDURE DIVISION."]
    lines += ["OPEN OUTPUT F"]
    for number, town, amount, tags in ROWS:
        names = "ID-NO", "TOWN", "AMOUNT", "TAG(1)", "TAG(2)"
        moves = (it for it in zip((number, town, amount, *tags), names) if it[0])
        lines.append("MOVE SPACES TO R")
        for value, name in moves:
            lines.append(
                f"MOVE {repr(value) if type(value) is str else value} TO {name}"
            )
        lines.append("WRITE R")
    source = "".join(f"       {it}\n" for it in [*lines, "CLOSE F."])
    (tmp_path / "writer.cob").write_text(source)
    subprocess.run(["cobc", "-xj", "writer.cob"], cwd=tmp_path, check=True, timeout=60)
    data = (tmp_path / "out.txt").read_bytes()
    assert data == FILES["stripped"]
    assert parsed(module, data) == (ROWS, [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('terminator="0x0A"', 'size="11"', "needs `records` and a `terminator`"),
        ("<action/>", '<field name="n" type="uint8"/>', "such lines alone"),
        ("<structures ", '<structures carrier="pcap" ', "nothing can carry it"),
    ],
)
def test_what_a_width_cannot_go_with(document, old, new, message):
    edited = document().replace(old.encode(), new.encode(), 1)
    assert message in str(recordsmith.validate(edited)[0])
