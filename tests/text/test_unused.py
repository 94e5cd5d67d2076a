"""No part of a definition is accepted and then ignored."""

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
        ("int8", {"width": 2}, {}, "does not apply to the format `adaptive`"),
        ("int8", {}, {"format": "csv", "undefined": "NA"}, "`undefined` needs"),
        ("int8", {}, {"format": "csv", "recordStart": "a"}, "`recordStart` does not"),
        ("int8", {}, {"batch": "true", "parsingMode": "partial"}, "with `batch`"),
        ("int8", {}, {"body": '<variable name="n" type="int8"/>'}, "no `parseToState`"),
        ("int8", {}, {"thousandsSeparator": "."}, "also the decimal mark"),
    ],
)
def test_it_is_refused(type, own, root, message, define):
    with pytest.raises(recordsmith.DefinitionError, match=message):
        recordsmith.load(define(f"a:{type}", a=own, **root))
