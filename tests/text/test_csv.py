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
        "city,n\nOslo,1,\nSão Paulo,2,\n",
        "city,n\nOslo,1\nSão Paulo,2,,\n",
        "city,n,\nOslo,1\nSão Paulo,2\n",
        "Cities,,\r\n,,\r\ncity,n,\r\nOslo,1.0,\r\nSão Paulo\0,2,\r\n",
        'city,"Remarks\r\n(internal)",n\r\nOslo,,1\r\nSão Paulo,,2\r\n',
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


def notes_of(definition, text):
    reader = recordsmith.load(definition).read(text.encode())
    return list(reader), reader.metrics.notes


def test_lines_above_the_header_are_counted(cities):
    text = 'Cities, 5" high\n,,\nBy,Ann\n\nx,"A\nb",city,n\n,,Oslo,1\n'
    assert notes_of(cities, text) == (ROWS[:1], {"lines above the header": 2})


def test_a_row_above_the_header_is_no_title(cities, read):
    records, (drop,) = read(cities, "Rome,7\ncity,n\nOslo,1\n")
    assert (records, drop.reason, drop.line) == (ROWS[:1], "header", 1)


def test_a_header_far_down_makes_no_title_of_the_lines_above(cities, read):
    records, drops = read(cities, "x\n" * 150 + "city,n\nOslo,1\n")
    assert (records, len(drops)) == (ROWS[:1], 150)


@pytest.mark.parametrize("type", ["rstring", "optional<rstring>", "optional<int8>"])
def test_no_record_comes_of_bare_separators_or_another_header(type, define):
    text = 'city,n\na,1\n,\n,\n\ufeffcity,n\nb,2\n"N","City"\n3,c\nx,n,city\n,4,d\n'
    records, notes = notes_of(define(f"city:rstring n:{type}", format="csv"), text)
    assert [f"{city}{n}" for city, n in records] == ["a1", "b2", "c3", "d4"]
    assert notes == {"rows of bare separators": 2, "repeated headers": 3}


def test_a_separator_in_a_value_is_not_taken_for_a_trailing_one(define, read):
    definition = define("name:rstring note:rstring", format="csv")
    records, (drop,) = read(definition, "name,note\nLee, Ann,\nBo,x\n")
    assert (records, drop.reason) == ([("Bo", "x")], "columns")


@pytest.mark.parametrize("count", [0, 1, 9000])
def test_two_stray_quotes_swallow_no_rows(count, define, read):
    definition = define("n:int32 note:rstring", format="csv")
    text = 'n,note\n1,"big\n' + "2,x\n" * count + '3,5"\n'
    records, (drop,) = read(definition, text)
    assert records == [(2, "x")] * count + [(3, '5"')]
    assert (drop.reason, drop.line) == ("quote", 2)


def test_an_address_with_commas_stays_one_cell(define, read):
    address = "1 High St\nFlat 2, top\nOslo, Norway"
    definition = define("name:rstring address:rstring", format="csv")
    text = f'name,address\nAnn,"{address}"\n'
    assert read(definition, text) == ([("Ann", address)], [])


@pytest.mark.parametrize(
    ("type", "marks", "values"),
    [
        ("int32", {}, {"4.0": 4, "-4.00": -4, "(4)": -4, "4-": -4, "４２": 42}),
        ("int32", {}, {"4.5": None, "1.000": None, "(-4)": None, ".0": None}),
        ("float64", {}, {"−0.25": -0.25, "(0.25)": -0.25, "1,234": None}),
        ("int32", {"thousandsSeparator": ","}, {"12,34,567": 1234567, "1,23": None}),
        ("int32", {"thousandsSeparator": ","}, {"1.000": 1, "0,123": None}),
        ("int32", {"decimalMark": ","}, {"4,0": 4, "4.0": None}),
        (
            "float64",
            {"thousandsSeparator": ".", "decimalMark": ","},
            {"1.234,5": 1234.5, "1.234": 1234, "1.5": None},
        ),
        ("decimal(8,1)", {"thousandsSeparator": " "}, {"1\xa0234.5": 1234.5}),
    ],
)
def test_numbers_as_people_write_them(type, marks, values, define):
    module = recordsmith.load_arrow(define(f"v:{type}", format="csv", **marks))
    for text, value in values.items():
        data = ("v;w\n" + f"7;{'x' * 400}\n{text};\n" * 60).encode()
        expected = ([7] if value is None else [7, value]) * 60
        assert [v for (v,) in module.rows.read(data, on_drop=id)] == expected, text
        assert module.read(data, on_drop=id).read_all()["v"].to_pylist() == expected


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("1,234", ['thousandsSeparator=","', 'decimalMark=","']),
        ("1.234,5", ['thousandsSeparator="." decimalMark=","']),
        ("1\u202f234", ['thousandsSeparator=" "']),
    ],
)
def test_an_ambiguous_number_names_the_attribute(text, advice, define, read):
    _, (drop,) = read(define("v:float64", format="csv"), f"v;w\n{text};\n")
    assert all(it in drop.message for it in advice)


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


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-32-be", "cp037"])
def test_another_encoding_is_named_and_can_be_read(encoding, cities, read):
    data = "city,n\r\nOslo,1\r\nSão Paulo,2\r\n".encode(encoding)
    assert "--encoding" in read(cities, data)[1][0].message
    assert read(cities, data, encoding=encoding) == (ROWS, [])


def test_a_named_encoding_keeps_stray_bytes(cities, read):
    assert read(cities, b"city,n\n\xe9,1\n", encoding="utf-8") == ([("\udce9", 1)], [])


def test_lines_that_end_in_two_crs(define, read):
    text = 'n,s\r\r\n1,a\r\r\n\r\r\n2,"b"\r\r\n3,"c\r\nd"\r\r\n'
    rows = [(1, "a"), (2, "b"), (3, "c\r\nd")]
    assert read(define("n:int8 s:rstring", format="csv"), text) == (rows, [])


def test_names_that_differ_in_case_are_two_columns(define, read):
    definition = define("t:int8 T:int8", format="csv", T={"optional": "true"})
    assert read(definition, "t\n1\n") == ([(1, None)], [])
    assert read(definition, "T,t\n1,2\n") == ([(2, 1)], [])


def test_a_comma_within_a_name_trims_no_value(define, read):
    definition = define("s:rstring", format="csv")
    assert read(definition, '"Last, first",s\nx, a \n') == ([(" a ",)], [])


def test_a_space_may_follow_the_separator_at_the_end(define, read):
    definition = define("n:int8 s:rstring", format="csv")
    text = 'n; s\n1; a; \n2; "b"; \n3; c; \n'
    assert read(definition, text) == ([(1, "a"), (2, "b"), (3, "c")], [])
