import csv
import io
from datetime import datetime, timezone
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recordsmith

ROWS = [("Oslo", 1), ("São Paulo", 2)]


@pytest.fixture
def cities(define):
    return define("city:rstring n:int32", format="csv")


@pytest.mark.parametrize(
    "text",
    [
        "city,n\nOslo,1\nSão Paulo,2\n",
        "\ufeffcity,n\r\nOslo,1\r\nSão Paulo,2",
        "city,n\rOslo,1\rSão Paulo,2\r",
        "n,other,city\n1,,Oslo\n\n  \n2,x,São Paulo\n,,\n",
        "CITY ,N \nOslo,1\nSão Paulo, 2\n",
        "sep=;\ncity;n\nOslo;1\nSão Paulo;2\n",
        "city\tn\nOslo\t1\nSão Paulo\t2\n",
        '"city","n",\n"Oslo","1",\n"São Paulo","2",\n',
        'n, city\n1, Oslo\n2, "São Paulo"\n',
    ],
)
def test_files_as_people_save_them(text, cities, read):
    assert read(cities, text) == (ROWS, [])


@given(st.lists(st.tuples(st.text('a ,"\n\r;é'), st.integers(0, 9)), min_size=1))
def test_what_the_standard_library_writes_comes_back(define, read, rows):
    text = io.StringIO()
    csv.writer(text).writerows([("city", "n"), *rows])
    definition = define("city:rstring n:int32", format="csv")
    assert read(definition, text.getvalue()) == (rows, [])


@pytest.mark.parametrize("later", ["c,3\n", 'c,3\n"d",4\n', 'c,3\nd"e,4\n'])
def test_an_unclosed_quote_costs_its_own_line(later, cities, read):
    records, (drop,) = read(cities, f'city,n\na,1\nb,"2\n{later}')
    assert [n for _, n in records] == [1, 3, 4][: 1 + later.count("\n")]
    assert (drop.reason, drop.line, drop.column, drop.field) == ("quote", 3, 3, "n")


def test_rows_of_several_lines_are_counted_and_keep_line_numbers(cities):
    drops = []
    data = b'city,n\n"a\nb",1\n"c\nd",x\ne\n'
    reader = recordsmith.load(cities).read(data, on_drop=drops.append)
    assert list(reader) == [("a\nb", 1)]
    assert reader.metrics.notes == {"rows that span several lines": 1}
    assert [(d.line, d.column, d.length, d.reason) for d in drops] == [
        (5, 4, 8, "mismatch"),
        (6, 2, 2, "columns"),
    ]


def test_a_cell_may_be_longer_than_the_standard_librarys_default(cities, read):
    long = "x\n" * 100_000
    assert read(cities, f'city,n\n"{long}",1\n') == ([(long, 1)], [])


def test_a_title_is_dropped_and_the_rows_are_kept(cities, read):
    records, (drop,) = read(cities, "Cities\n\ncity,n\nOslo,1\n")
    assert records == ROWS[:1]
    assert (drop.reason, drop.line) == ("header", 1)


@pytest.mark.parametrize(
    ("header", "cause"), [("city,m", "the column `n`"), ("city,n,n", "only one column")]
)
def test_a_header_that_does_not_fit_is_named(header, cause, cities, read):
    records, drops = read(cities, f"{header}\nOslo,1\n")
    assert not records
    assert [cause in drop.message for drop in drops] == [True, True]


def test_types_defaults_and_missing_columns(define, read):
    definition = define(
        "ok:boolean at:timestamp(us) price:decimal(6,2) n:int8 gone:rstring raw:blob",
        format="csv",
        undefined="n/a",
        decimalMark=",",
        n={"defaultValue": 7, "attrFieldName": "Count (all)"},
        gone={"optional": "true"},
    )
    head = "ok;at;price;count (all);raw\n"
    records, drops = read(
        definition, head + "Yes;9999-12-31;1,5;n/a;ff\nno;2024-01-01;1,005;1;\n"
    )
    last = datetime(9999, 12, 31, tzinfo=timezone.utc)
    assert records == [(True, last, Decimal("1.50"), 7, None, b"\xff")]
    assert [drop.field for drop in drops] == ["price"]


def test_an_empty_number_is_no_zero(cities, read):
    records, (drop,) = read(cities, "city,n\nOslo,\n")
    assert (records, drop.field) == ([], "n")


def test_columns_by_position_and_input_attributes(define):
    definition = define(
        "filename:rstring a:int32", format="csv", header="false", passAttrs="filename"
    )
    module = recordsmith.load(definition, input="rstring filename")
    assert list(module.read(b"1\n2\n", filename="f")) == [("f", 1), ("f", 2)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32", "cp037"])
def test_another_encoding_is_named_and_can_be_read(encoding, cities, read):
    data = "city,n\r\nOslo,1\r\nSão Paulo,2\r\n".encode(encoding)
    assert "--encoding" in read(cities, data)[1][0].message
    assert read(cities, data, encoding=encoding) == (ROWS, [])


def test_a_named_encoding_keeps_stray_bytes(cities, read):
    assert read(cities, b"city,n\n\xe9,1\n", encoding="utf-8") == ([("\udce9", 1)], [])
