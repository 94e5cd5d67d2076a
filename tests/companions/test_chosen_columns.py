import pytest

import recordsmith

from support import EXAMPLES
from support.agreement import assert_columns_can_be_chosen

ZEEK = b"#fields\ta\tb\n#types\tcount\tstring\n1\tx\nbad\ty\n"


def test_a_column_that_is_left_out_is_still_checked(readings):
    drops = []
    data = b"\7\1\7\0\x08ab\7\3"
    reader = readings.read(data, "reading", columns=["double"], on_drop=drops.append)
    assert reader.schema.names == ["double"]
    assert reader.read_all().to_pydict() == {"double": [2, 6]}
    assert [(drop.offset, drop.reason) for drop in drops] == [(2, "bad-value")]


def test_each_table_gives_those_that_it_has_in_the_order_asked(readings):
    tables = readings.tables(b"\7\1", columns=["text", "raw", "tag"])
    assert tables["reading"].column_names == ["raw", "tag"]
    assert tables["note"].column_names == ["text", "tag"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["text"], r"no column is named 'text': there are \['tag', 'raw', 'double'\]"),
        (["raw", "raw"], "the column 'raw' is chosen twice"),
        ("raw", r"columns is a list of names, such as \['raw'\]"),
    ],
)
def test_a_wrong_choice_is_refused_at_once(readings, columns, message):
    with pytest.raises((ValueError, TypeError), match=message):
        readings.read(b"", "reading", columns=columns)


@pytest.mark.parametrize("example", ["nginx/access.log", "sensors/sensors.log"])
def test_text(example):
    path = EXAMPLES / example
    companion = recordsmith.load_arrow(path.with_name("text.xml"))
    assert_columns_can_be_chosen(companion, path.read_bytes() + b"no record\n")


def test_columns_that_come_from_a_header():
    zeek = recordsmith.load_arrow("zeek")
    assert_columns_can_be_chosen(zeek, ZEEK)
    assert zeek.read(b"", columns=["b"]).read_all().to_pydict() == {"b": []}
    with pytest.raises(ValueError, match="no column is named 'c'"):
        zeek.read(ZEEK, columns=["c"])
