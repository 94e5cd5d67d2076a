"""What a copybook cannot be imported for is named, with its line."""

import pytest

from support.importing import refusal

DEEP = "".join(f"{level} G{level}.\n" for level in range(2, 36)) + "36 A PIC X."
NEARER = "05 K PIC 9. 05 G. 10 K PIC 9. 10 A PIC X. 10 B REDEFINES A PIC 9."
LINES = "--records=lines", "--encoding=ascii"


@pytest.mark.parametrize(
    ("entries", "options", "line", "message"),
    [
        ("05 A PIC X\n05 B PIC X.", (), 3, "expected a clause or a period, found `05`"),
        ("05 A PIC X(0).", (), 2, "`X(0)` is no picture"),
        ("05 A PIC 9V9V9.", (), 2, "`9V9V9` is no picture of a number"),
        ("05 A.", (), 2, "`A` has neither a picture nor items"),
        ("05 A PIC X.\n10 B PIC X.", (), 3, "`A` has a picture"),
        ("05 A PIC X VALUE 'B.", (), 2, "no closing quote"),
        ("05 A PIC X COMP-3.", (), 2, "COMP-3 needs a picture of 9"),
        ("05 A PIC G(2).", (), 2, "cannot import the picture `G(2)`"),
        ("05 A PIC +9.9E+99.", (), 2, "cannot import the picture `+9.9E+99`"),
        ("05 A PIC 9(39).", (), 2, "more than 38 digits"),
        ("05 A PIC 9 COMP-9.", (), 2, "cannot import `COMP-9`"),
        ("05 A PIC ZZ9,99.", (), 2, "may be the decimal point"),
        ("05 A PIC 9 COMP-5.", ("--encoding=ascii",), 2, "depends on the machine"),
        ("05 A PIC X.\n05 B REDEFINES C PIC X.", (), 3, "`B` redefines `C`"),
        ("05 T PIC X OCCURS 2 DEPENDING N.", (), 2, "`R` has no item `N`"),
        ("05 T PIC X OCCURS 2 DEPENDING N. 05 N PIC 9.", (), 2, "count does not come"),
        ("05 N PIC 9. 05 T PIC X OCCURS 2 DEPENDING N. 05 E PIC X.", (), 2, "--occurs"),
        ("05 A PIC X(9999) OCCURS 9999.", (), 2, "`A` has more than 16 MiB"),
        (DEEP, (), 3, "nested more than 32 deep"),
        ("05 A PIC X.\n01 S PIC X.", (), 3, "has 2 records: `R`, `S`"),
        ("COPY BOOK.", (), 2, "`book.cpy` copies itself"),
        ("COPY '../book.cpy'.", (), 2, "no copybook `../book.cpy` in the same folder"),
        ("EXEC SQL INCLUDE MORE END-EXEC.", (), 2, "write `COPY MORE.`"),
        ("05 A PIC 9 OCCURS 2 INDEXED I COMP-N.", (), 2, "cannot import `COMP-N`"),
        ("05 A PIC 9 COMP.", LINES, 2, "COMP in lines"),
        ("05 A PIC 9 COMP-3.", LINES[:1], 2, "COMP-3 in lines"),
        ("05 A PIC X.", ("--when=R=A = 'B' OR 'C'",), 0, "stands alone"),
        ("05 A PIC 9.", ("--when=R=(A = 1 or -2) and A < 5",), 0, "stands alone"),
        (NEARER, ("--when=B=R.K = 1",), 0, "`K` is both at"),
        ("MOVE A TO B.", (), 2, "expected a level number, found `MOVE`"),
        (">>IF A", (), 2, "cannot import the directive `>>IF`"),
        ("05 A PIC X.", ("--when=R=A == 1.5",), 1, "in the definition: when="),
        ("05 A PIC X.", ("--when=R=B == 1",), 0, "`R` has no item `B`"),
        ("05 A PIC X.", ("--when=A=1",), 0, "neither a record nor a view"),
        ("05 A PIC X.", ("--when=A == 1",), 0, "expected NAME=EXPRESSION"),
        ("05 A PIC X.", ("--encoding=utf-16",), 0, "no encoding of COBOL's text"),
    ],
)
def test_refusals(tmp_path, monkeypatch, entries, options, line, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book.cpy").write_text(f"01 R.\n{entries}\n")
    text = refusal("book.cpy", *options)
    assert message in text
    assert (f"--> book.cpy:{line}\n" if line else "--> --") in text


@pytest.mark.parametrize("encoding", ["utf-16", "cp037"])
def test_a_copybook_in_another_encoding(tmp_path, encoding):
    (tmp_path / "book.cpy").write_bytes(f"{'       01 R PIC X.':80}".encode(encoding))
    assert "not in UTF-8 or ASCII" in refusal(tmp_path / "book.cpy")


def test_a_librarian_s_include_is_no_debugging_line(tmp_path):
    (tmp_path / "book.cpy").write_text("       01 R.\n-INC ADDRESS\n       05 A PIC X.")
    assert "column 7 has `D`" in refusal(tmp_path / "book.cpy")


def test_copies_that_multiply(tmp_path):
    (tmp_path / "b0.cpy").write_text("05 A PIC X.")
    for n in range(1, 9):
        (tmp_path / f"b{n}.cpy").write_text(f"COPY B{n - 1}.\n" * 10)
    assert "has over 1,000,000 words" in refusal(tmp_path / "b8.cpy")
