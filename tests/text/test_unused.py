"""No part of a definition is ignored without a word."""

import pytest

import recordsmith


@pytest.mark.parametrize(
    ("type", "own", "root", "message"),
    [
        ("int8", {"tsFormat": "%F"}, {"format": "csv"}, "`tsFormat` applies to times"),
        ("rstring", {"decimalMark": ","}, {}, "`decimalMark` applies to numbers"),
        ("list<int8>", {"quotedStrings": "true"}, {}, "applies to strings"),
        ("list<int8>", {"mapPrefix": "{"}, {}, "applies to maps"),
        ("list<int8>", {"skipper": "tab"}, {}, "use `globalSkipper`"),
        ("int8", {"globalDelimiter": ","}, {}, "use `delimiter`"),
        ("int8", {"attrFieldName": "b"}, {}, "needs `tupleScheme"),
        ("int8", {"attrFieldName": "b"}, {"format": "csv", "header": "0"}, "is none"),
        ("int8", {"asIs": 1, "prefix": "x"}, {}, "`prefix` has no effect beside"),
        ("rstring[2]", {"hexCharPrefix": "%"}, {}, "counted"),
        ("int8", {}, {"format": "csv", "undefined": "NA"}, "`undefined` needs"),
        ("int8", {}, {"batch": "true", "parsingMode": "partial"}, "with `batch`"),
        ("int8", {}, {"body": '<variable name="n" type="int8"/>'}, "no `parseToState`"),
    ],
)
def test_it_warns_and_still_loads(type, own, root, message, define):
    definition = define(f"a:{type}", a=own, **root)
    (found,) = recordsmith.validate(definition)
    assert (found.level, found.code) == ("warning", "unused-part")
    assert message in found.message
    assert list(recordsmith.load(definition).read(b"")) == []


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("%{%F}t %{%T}t %h", "time_2"),
        ("%{%F %T}t.%{msec_frac}t %h", "msec_frac"),
        ("%{%F %T}t.%{usec_frac}t %h", "usec_frac"),
    ],
)
def test_a_field_for_a_piece_of_a_time(format, name, define):
    definition = define(f"{name}:rstring", format="clf", logFormat=format)
    assert [it.code for it in recordsmith.validate(definition)] == ["unused-part"]
    assert recordsmith.load(definition).Record._fields == ("time", "host")


@pytest.mark.parametrize(
    ("type", "own", "root", "message"),
    [
        ("int8", {"width": 2}, {}, "does not apply to the format `adaptive`"),
        ("int8", {}, {"format": "csv", "recordStart": "a"}, "`recordStart` does not"),
        ("int8", {}, {"thousandsSeparator": "."}, "also the decimal mark"),
    ],
)
def test_it_is_refused(type, own, root, message, define):
    with pytest.raises(recordsmith.DefinitionError, match=message):
        recordsmith.load(define(f"a:{type}", a=own, **root))
