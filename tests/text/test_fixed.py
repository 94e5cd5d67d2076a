import random
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest

import recordsmith

from support import EXAMPLES

NACHA = EXAMPLES / "nacha"


@pytest.fixture
def stock(define):
    def stock(**settings):
        fields = "id:rstring name:rstring price:decimal(6,2) note:rstring"
        price = {"start": 13, "end": 17, "impliedDecimals": 2} | settings.pop(
            "price", {}
        )
        widths = {"id": {"width": 4}, "name": {"width": 8}, "note": {"width": 4}}
        return define(fields, format="fixed", price=price, **widths, **settings)

    return stock


def test_columns_stay_in_place(stock, read):
    text = "A001Oslo    01234note\r\n  A2        -1.5 \n\n    Málaga  0012-a   \0\0\n"
    assert read(stock(), text) == (
        [
            ("A001", "Oslo", Decimal("12.34"), "note"),
            ("A2", "", Decimal("-1.50"), ""),
            ("", "Málaga", Decimal("-0.12"), "a"),
        ],
        [],
    )


@pytest.mark.parametrize(
    ("line", "settings", "cause"),
    [
        ("A001Oslo    012", {}, "all 5 places"),
        ("A001Oslo", {}, "`price`: expected a number"),
        ("A001Oslo    01234note!", {}, "end after 21 characters"),
        ("A001Oslo\t01234", {}, "tabs"),
        ("A001Málaga 012340000", {}, 'widthsIn="bytes"'),
        ("A001Oslo    01234", {"length": 21}, "a line of 21 characters"),
        ("A00éOslo   01234note", {"widthsIn": "bytes"}, "whole characters"),
    ],
)
def test_a_line_that_may_have_shifted_is_dropped(line, settings, cause, stock, read):
    records, (drop,) = read(stock(**settings), line)
    assert not records and cause in drop.message


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("A001Málaga 00012", {"widthsIn": "bytes"}),
        ("A001Málaga  12\n", {"price": {"align": "left"}}),
        ("A001Málaga  00012    rest", {"length": 25}),
        ("ID  NAME    PRICE\nA001Málaga  00012", {"header": "true"}),
        ("A001Málaga  00012", {"header": "true"}),
    ],
)
def test_settings(text, settings, stock, read):
    assert read(stock(**settings), text) == (
        [("A001", "Málaga", Decimal("0.12"), "")],
        [],
    )


def test_many_lines_of_full_length(stock, read):
    lines = [f"{n:4}{'Oslo':^8}{n:05}é   " for n in range(3000)]
    lines[1000], lines[2000] = " " * 21, "x" * 21
    records, (drop,) = read(stock(), "\n".join(lines))
    numbers = [n for n in range(3000) if n not in (1000, 2000)]
    assert records == [(str(n), "Oslo", Decimal(n) / 100, "é") for n in numbers]
    assert drop.line == 2001


def test_numbers_are_what_python_makes_of_them(define):
    chance = random.Random(1)
    numbers = [chance.randint(-(10**n), 10**n) for n in range(1, 18) for _ in range(40)]
    wide = {"width": 20}
    implied = {**wide, "impliedDecimals": 3}
    fields = "i:int64 f:float64 d:decimal(22,4) g:float64 h:float64"
    narrow = {"start": 26, "width": 15, "impliedDecimals": 2}
    module = recordsmith.load_arrow(
        define(fields, format="fixed", i=wide, f=implied, d=implied, g=wide, h=narrow)
    )
    for some in (numbers[:400], numbers):
        lines = (f"{n:20}{n:020}{n:<+20}{Decimal(n).scaleb(-1):20f}\n" for n in some)
        data = "".join(lines).encode()
        expected = [
            (n, n / 1000, Decimal(n).scaleb(-3), n / 10, abs(n) % 10**15 / 100)
            for n in some
        ]
        assert list(module.rows.read(data)) == expected
        assert list(zip(*module.read(data).read_all().to_pydict().values())) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<field name="a" type="int8"/>', "needs a `width` or an `end`"),
        ('<field name="a" type="int8" start="2" end="3" width="3"/>', "do not agree"),
        ('<field name="a" type="int8" width="0"/>', "a number from 1"),
        ('<field name="a" type="int8" width="10"/>', "needs 10 places"),
        ('<field name="a" type="int8" width="2" impliedDecimals="1"/>', "or a decimal"),
        (
            '<alternative name="a" tag="9"><field name="a" type="int8" width="1"/></alternative>'
            '<alternative name="b" tag="99" skip="true"/>',
            "`a` takes them first",
        ),
    ],
)
def test_mistakes_in_the_definition(content, message):
    with pytest.raises(recordsmith.DefinitionError, match=message):
        recordsmith.load(f'<text format="fixed" length="9">{content}</text>'.encode())


def run(script, *arguments):
    command = [sys.executable, NACHA / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_nacha_totals_are_checked(tmp_path):
    text = (NACHA / "payments.ach").read_text()
    assert run("make_file.py").stdout == text
    checked = run("check_totals.py", NACHA / "payments.ach")
    assert checked.stdout in (NACHA / "README.md").read_text()
    assert (checked.returncode, checked.stdout.count("\n")) == (0, 3)
    lines = text.split("\n")
    lines[2] = f"{lines[2][:29]}1{lines[2][30:]}"
    (tmp_path / "wrong.ach").write_text("\n".join(lines))
    assert "batch 1: `credits`" in run("check_totals.py", tmp_path / "wrong.ach").stderr


def test_the_tables_of_a_large_nacha_file_add_up_and_keep_their_order():
    data = run("make_file.py", "1500").stdout.replace("\n", "\r\n").encode()
    module = recordsmith.load_arrow(NACHA / "text.xml")
    tables = module.tables(data, order=True)
    (control,) = tables["file_control"].to_pylist()
    entries = tables["entry"].to_pydict()
    assert sum(entries["amount"]) == control["debits"] + control["credits"]
    assert sum(map(int, entries["bank"])) % 10**10 == control["hash"]
    lines = enumerate(data.split(b"\n"), 1)
    assert entries["_number"] == [n for n, line in lines if line.startswith(b"6")]


def test_an_input_attribute_makes_no_record_of_the_header(define, read):
    settings = {"header": "true", "passAttrs": "k", "s": {"width": 4}}
    definition = define("k:int32 s:rstring", format="fixed", **settings)
    assert read(definition, "name\nabcd\n", input="int32 k") == ([(0, "abcd")], [])


def both_engines(definition, text):
    """The last column's values, which rows and Arrow must agree on, and the drops' lines."""
    module, data, drops, others = (
        recordsmith.load_arrow(definition),
        text.encode(),
        [],
        [],
    )
    values = [record[-1] for record in module.rows.read(data, on_drop=drops.append)]
    table = module.read(data, on_drop=others.append).read_all()
    assert (table.columns[-1].to_pylist(), others) == (values, drops)
    return values, [drop.line for drop in drops]


@pytest.mark.parametrize(
    ("type", "own", "whole", "cut"),
    [
        ("date", {}, "2024-01-31", "2024-01-3"),
        ("date", {}, "2024-1-3", "2024-01-3"),
        ("date", {"tsFormat": "%Y-%j"}, "2024-031", "2024-03"),
        ("time", {"tsFormat": "%H.%M"}, "08.45", "08.4"),
        ("time", {"tsFormat": "%T.%f"}, "08:00:00.5", "08:00:0"),
        ("timestamp", {"tsFormat": "epoch"}, "1706688000", "170668"),
        ("timestamp", {"tsFormat": "%s"}, "1706688000", "170668"),
    ],
)
def test_a_time_that_lost_a_digit_is_dropped(type, own, whole, cut, define):
    columns = {"id": {"width": 4}, "at": {"width": 12, **own}}
    definition = define(f"id:rstring at:{type}", format="fixed", **columns)
    (padded,), _ = both_engines(definition, f"A001{whole:12}\n")
    lines = f"A001{whole}\n" * 1000
    assert both_engines(definition, f"{lines}A001{cut}\n{lines}") == (
        [padded] * 2000,
        [1001],
    )


def test_a_time_at_the_left_may_end_in_one_digit(define, read):
    definition = define("at:date", format="fixed", at={"width": 10, "align": "left"})
    assert read(definition, "2024-11-3\n") == ([(date(2024, 11, 3),)], [])


@pytest.mark.parametrize(
    ("type", "own", "text"),
    [
        ("date", {"width": 12}, "2024-1-31"),
        ("timestamp", {"width": 29}, "2024-01-31 08:45:15.125+05:30"),
        ("time", {"width": 8}, "08:45 PM"),
        ("int32", {"width": 4, "align": "left"}, "1234"),
        ("optional<int32>", {"width": 4}, "  12"),
        ("enum{A,AB}", {"width": 4}, "AB"),
        ("blob", {"width": 4}, "0a0b"),
    ],
)
def test_an_input_that_is_cut_gives_no_other_value(type, own, text, define, read):
    definition = define(
        f"id:rstring at:{type}", format="fixed", id={"width": 1}, at=own
    )
    (record,), _ = read(definition, f"x{text}\n")
    assert read(definition, f"x{text}") == ([record], [])
    for size in range(1, len(text)):
        records, (drop,) = read(definition, f"x{text}\n" * 40 + f"x{text[:size]}")
        assert (records, drop.line) == ([record] * 40, 41)


@pytest.mark.parametrize(
    ("encoding", "saved_as", "name"),
    [
        ("utf-16", "utf-16", "é😀"),
        ("utf-16-be", "utf-16-be", "Oslo"),
        ("utf-32", "utf-32", "é😀"),
        ("shift_jis", "shift_jis", "東京ｱ"),
        ("cp037", "cp037", "Málaga"),
        ("utf-8", "utf-16", "Málaga"),
    ],
)
def test_bytes_are_those_of_the_definitions_encoding(
    encoding, saved_as, name, define, read
):
    def size(text):
        return len(text.encode(encoding)) - len("".encode(encoding))

    columns = {"name": {"width": 8}, "n": {"width": size("12")}}
    settings = {"format": "fixed", "widthsIn": "bytes", "encoding": encoding}
    padded = name + " " * ((8 - size(name)) // size(" "))
    data = (f"{padded}12\n" * 40 + f"{padded}xx\n").encode(saved_as)
    records, (drop,) = read(define("name:rstring n:int8", **columns, **settings), data)
    assert (records, drop.column) == ([(name, 12)] * 40, len(padded) + 1)


def test_half_a_character_is_no_width(define):
    settings = {"format": "fixed", "widthsIn": "bytes", "encoding": "utf-16"}
    with pytest.raises(recordsmith.DefinitionError, match="character of 2 bytes"):
        recordsmith.load(define("a:rstring", a={"width": 3}, **settings))
