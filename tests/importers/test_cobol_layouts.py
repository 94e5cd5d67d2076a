"""Copybooks beside bytes that were laid out by IBM's rules."""

import struct
from decimal import Decimal

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support import EXAMPLES
from support.copybooks import plain
from support.importing import imported


def e(text):
    return text.encode("cp037")


def rdw(body):
    return struct.pack(">HH", len(body) + 4, 0) + body


@pytest.fixture
def read(tmp_path):
    """Gives the records' values, and the reasons of the drops."""

    def read(copybook, data, *options):
        (tmp_path / "book.cpy").write_bytes(copybook.encode())
        module = recordsmith.load(imported(tmp_path / "book.cpy", *options))
        drops = []
        rows = plain(list(module.read(data, on_drop=drops.append)))
        rows = [[v for k, v in it.items() if not k.startswith("RDW")] for it in rows]
        return rows + [it.reason for it in drops]

    return read


FORMS = {
    "free": "01 R.\n05 A PIC X(2).\n05 B PIC S9(3) COMP-3.",
    "one line": "01 R. 05 A PIC XX. 05 B PIC IS S999, USAGE IS COMPUTATIONAL-3",
    "lower case": "  01 r.\r\n    05 a pic x(2). *> it's. 05 x pic x.\r\n 05 b comp-3 pic s9(3).\r\n\x1a",
    "tabs": "\ufeff\t01\tR.\n\t\t05\tA\tPIC X(2).\n"
    + "\t" * 9
    + "05 B PIC S9(3) COMP-3.",
    "no level 01": "       05 A PIC X (2).\n       05 B PIC S9(3) PACKED-DECIMAL.",
    "sequence": "".join(
        f"{it:72}BOOK{n:04}\n"
        for n, it in enumerate(
            [
                "000100 01  R.",
                "000200*    05 OLD PIC X.",
                "*CH01*     05 A PIC X(2) VALUE 'A. 05 X PIC X",
                "000400-    'IT''S'.",
                "000500D    05 DEBUG PIC X.",
                "    60     EJECT",
                "000700     05 B PIC S9(3) CO",
                "000800-       MP-3.",
            ]
        )
    ),
    "past column 72": f"       01 R.\n       05 A PIC XX.\n{'05 B PIC S9(3) COMP':>72}-3.",
    "dclgen": "       EXEC SQL DECLARE T TABLE (A CHAR(2)) END-EXEC.\n"
    "       EXEC SQL INCLUDE SQLCA END-EXEC.\n"
    "       01 R.\n       10 A PIC XX.\n       10 B PIC S9(3)V USAGE COMP-3.",
    "file section": "FD F RECORDING MODE F.\n01 R.\n05 A PIC XX JUST RIGHT.\n"
    "88 OK VALUES 'A', 'B' THRU 'C'.\n05 B PIC S999 COMP-3 VALUE -1.\n77 N PIC 9.",
}


@pytest.mark.parametrize("form", FORMS)
def test_source_forms(read, form):
    assert read(FORMS[form], e("A ") + b"\x12\x3d") == [["A", -123]]


@pytest.mark.parametrize(
    ("clauses", "data", "value"),
    [
        ("PIC S9(3)PP", e("12L"), -12300),
        ("PIC SVPP9 COMP-3", b"\x7d", Decimal("-0.007")),
        ("PIC S9 COMP-5", b"\xff\xfe", -2),
        ("PIC X(3) COMP-X", b"\1\0\0", 65536),
        ("COMP-1", bytes.fromhex("c276a000"), -118.625),
        ("USAGE INDEX", b"\0\0\0\7", 7),
        ("PIC N(2)", "é ".encode("utf-16-be"), "é"),
        ("PIC XXBXX", e("AB C "), "AB C"),
        ("PIC ££9.9", e(" £1.5"), Decimal("1.5")),
        ("PIC ZZ9PP-", e(" 12-"), -1200),
        ("PIC 990099", e("120034"), "120034"),
        ("PIC ZZZ", e("   "), 0),
        ("PIC 9(3)", e("   "), None),
        ("PIC S9(3) COMP-3", b"\0\0", None),
    ],
)
def test_pictures(read, clauses, data, value):
    assert read(f"01 R. 05 A {clauses}.", data) == [[value]]


def test_sizes_that_gnucobol_has_of_its_own(read):
    book = "01 R. 05 A PIC XXX COMP-5. 05 B PIC S9(7) COMP-X."
    data = bytes.fromhex("02010000 fffffb")
    assert read(book, data, "--dialect=gnucobol") == [[258, -5]]


def test_decimal_comma_and_bad_digits(read):
    book = "01 R. 05 A PIC Z.ZZ9,99."
    assert read(book, e("1.234,50"), "--point=,") == [[Decimal("1234.50")]]
    assert read("01 R. 05 A PIC 99.", e("X112")) == [[12], "bad-value"]
    assert read("01 R. 05 A PIC 99.", e("X112"), "--bad=null") == [[None], [12]]


def test_groups_lend_their_usage_and_sign(read):
    book = (
        "01 R SIGN LEADING SEPARATE. 05 A PIC S9. 05 B PIC 9. 05 G COMP-3. 10 C PIC 99."
    )
    assert read(book, e("-12") + b"\x03\x4f") == [[-1, 2, {"C": 34}]]


def test_slack_bytes(read):
    book = """01 R. 05 A PIC X.
        05 T OCCURS 2 INDEXED BY I. 10 B PIC X. 10 C PIC S9(6) COMP SYNC. 10 D PIC XX.
        05 E PIC X. 05 U OCCURS 2. 10 F PIC 9(18) COMP SYNC."""
    rows = (e("A"), 1, e("B ")), (e("C"), 2, e("D "))
    data = e("A") + b"".join(struct.pack(">c2xi2s3x", *it) for it in rows)
    data += struct.pack(">c2xQQ", e("E"), 3, 4)
    table = [{"B": "A", "C": 1, "D": "B"}, {"B": "C", "C": 2, "D": "D"}]
    assert read(book, data) == [["A", table, "E", [{"F": 3}, {"F": 4}]]]


@pytest.mark.parametrize(
    ("occurs", "text"),
    [("padded", "1A  Z2BC Y"), ("shifted", "1AZ  2BCY "), ("unpadded", "1AZ2BCY")],
)
def test_tables_that_vary(read, occurs, text):
    book = (
        "01 R. 05 H. 10 N PIC 9. 05 T PIC X OCCURS 1 TO 3 DEPENDING N OF H. 05 E PIC X."
    )
    expected = [[{"N": 1}, ["A"], "Z"], [{"N": 2}, ["B", "C"], "Y"]]
    assert read(book, e(text), f"--occurs={occurs}") == expected


def test_a_bad_count_costs_one_fixed_record(read):
    book = "01 R. 05 N PIC 9. 05 T PIC X OCCURS 0 TO 2 DEPENDING N."
    found = read(book, e("1A1" + "711" + " 11" + "2BC"))
    assert found == [[1, ["A"]], [2, ["B", "C"]], "bad-length", "bad-length"]


VIEWS = """01 R. 05 KIND PIC X. 88 IS-NAME VALUE 'N' 'A' THRU 'C'.
    05 NAME PIC XXX. 05 AMOUNT REDEFINES NAME PIC S9(3) COMP-3."""
VIEWED = e("NBob$") + b"\x12\x3d\x40" + e("?xyz")


@pytest.mark.parametrize(
    ("whens", "views", "drops"),
    [
        ([], [("Bob", None), ("\x12\x15", -123), ("xyz", None)], []),
        (["AMOUNT=KIND='$'"], [("Bob", None), (None, -123), ("xyz", None)], []),
        (
            ["amount=kind=='$'", "NAME=IS-NAME"],
            [("Bob", None), (None, -123)],
            ["bad-value"],
        ),
    ],
)
def test_views(read, whens, views, drops):
    found = read(VIEWS, VIEWED, *(f"--when={it}" for it in whens))
    rows = [[k, {"NAME": a, "AMOUNT": b}] for k, (a, b) in zip("N$?", views)]
    assert found == rows + drops


def test_a_literal_of_when_may_end_in_spaces(read):
    book = "01 R. 05 K PIC XX. 05 N PIC 9."
    found = read(book, e("A 1  2B 3"), "--when=R=K = 'A ' OR K = ' '")
    assert found == [["A", 1], ["", 2], "unknown-type"]


def test_an_item_of_when_may_be_called_len(read):
    book = "01 R. 05 LEN PIC 9V9. 05 IN-1 PIC XX."
    found = read(book, e("20A 20AB10A "), "--when=R=LEN > 1.5 AND LEN(IN-1) = 0x1")
    assert found == [[2, "A"], "unknown-type", "unknown-type"]


def test_views_that_are_known_by_their_own_fields(read):
    book = """01 R. 05 ID PIC 9. 05 A. 10 TAG PIC X. 10 N PIC 99.
        05 B REDEFINES A. 10 TAG PIC X. 10 S PIC X."""
    found = read(book, e("1A122Bx 3C  "), "--when=A=TAG='A'", "--when=B=TAG='B'")
    assert found == [[1, "A", 12], [2, "B", "x"], "unknown-type"]


RECORDS = """01 HEAD. 05 TAG PIC X.
01 LINE-ITEM. 05 TAG PIC X. 05 N PIC 99. 66 AMOUNT RENAMES N.
01 TAIL. 05 TAG PIC X. 05 N PIC 9."""
TOLD = "--when=HEAD=TAG='H'", "--when=TAIL=TAG='T'"
ENDS = "--header=HEAD", "--trailer=TAIL"
BODIES = e("H"), e("L12"), e("T1")
WITH_RDW = b"".join(map(rdw, BODIES))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (e("H  L12T1 "), TOLD),
        (e("H  L12T1 "), ENDS),
        (WITH_RDW, ("--records=rdw", *TOLD)),
        (WITH_RDW, ("--records=rdw", *ENDS)),
        (rdw(WITH_RDW[:12]) + rdw(WITH_RDW[12:]), ("--records=bdw", *TOLD)),
        (b"\x80\0\0\x16" + WITH_RDW, ("--records=bdw", *TOLD)),
        (
            b"".join(struct.pack("<I", len(it)) + it for it in BODIES),
            ("--records=rdw", "--rdw=llll", "--rdw-counts=rest", *TOLD),
        ),
        (b"H\r\nL12\nT1 \n", ("--records=lines", "--encoding=ascii", *TOLD)),
    ],
)
def test_several_records(read, data, options):
    assert read(RECORDS, data, *options) == [["H"], ["L", 12, 12], ["T", 1]]


def test_records_that_are_left_out_count_for_the_longest(read):
    found = read(RECORDS, e("H  LH1H  "), TOLD[0])
    assert found == [["H"], ["H"], "unknown-type"]


def test_one_of_several_records(read):
    assert read(RECORDS, e("T1"), "--root=tail") == [["T", 1]]


def test_the_segments_of_a_spanned_record_are_dropped(read):
    data = b"\0\5\1\0" + e("A") + rdw(e("B"))
    assert read("01 R PIC X.", data, "--records=rdw") == [["B"], "bad-value"]


def test_copy(read, tmp_path):
    (tmp_path / "Money.CPY").write_text("10 :P:-SUM PIC 9(N). 10 X-UNIT PIC X.")
    book = """01 R. 05 A. COPY MONEY REPLACING ==:P:== BY ==A== ==N== BY ==2==.
        05 B. COPY 'money.cpy' OF LIB REPLACING ==:P:== BY ==B== N BY 1
            LEADING ==X-== BY ==B-== ==PIC X== BY ==PIC XX==."""
    expected = [{"A_SUM": 12, "X_UNIT": "E"}, {"B_SUM": 3, "B_UNIT": "kr"}]
    assert read(book, e("12E3kr")) == [expected]


def test_comments_and_condition_names_become_descriptions(tmp_path):
    (tmp_path / "a.cpy").write_text(
        '      *** A <b> & "c" \a ***\n       01 R.\n'
        "       05 OK PIC X. *> It's set\n       88 YES VALUE 'Y'.\n"
    )
    assert imported(tmp_path / "a.cpy").decode().splitlines()[2:4] == [
        """  <structure name="R" description='A &lt;b&gt; &amp; "c"'>""",
        """    <field name="OK" type="rstring" size="1" description="It's set (YES: 'Y')"/>""",
    ]


def test_the_example_is_what_its_copybook_gives():
    folder = EXAMPLES / "cobol"
    options = "--records=rdw", "--when=TOWN=BY-POST", "--when=COUNTER=COLLECTED"
    document = imported(folder / "orders.cpy", *options)
    assert document == (folder / "structure.xml").read_bytes()


@pytest.mark.parametrize("records", ["rdw", "bdw", "lines", "fixed"])
def test_samples_of_each_framing_read_back(tmp_path, records):
    (tmp_path / "a.cpy").write_text(
        "01 R. 05 N PIC 9. 05 T PIC X OCCURS 0 TO 2 DEPENDING N."
    )
    document = imported(tmp_path / "a.cpy", f"--records={records}", "--encoding=ascii")
    (tmp_path / "a.xml").write_bytes(document)
    arguments = ["sample", str(tmp_path / "a.xml"), "-n", "40"]
    data = CliRunner().invoke(main, arguments, catch_exceptions=False).stdout_bytes
    rows = list(recordsmith.load(document).read(data))
    assert len(rows) > 5
    assert all(len(it.T) == it.N for it in rows)
    if records == "lines":
        assert recordsmith.load_arrow(document).tables(data)["R"].to_pylist() == plain(
            rows
        )
