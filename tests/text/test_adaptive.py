import math
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest

import recordsmith

FAILS = None
UTC = timezone.utc
SI, SS, II = "a:rstring b:int32", "a:rstring b:rstring", "a:int32 b:int32"
IS, III = "a:int32 b:rstring", "a:int32 b:int32 c:int32"
COMMA = {"globalDelimiter": ","}
KEYED = {"tupleScheme": "openAttrNamePaired", "globalAttrNameDelimiter": "=", **COMMA}
QUOTED = {"quotedStrings": "true"}


def moment(*parts, hours=0):
    return (datetime(*parts, tzinfo=timezone(timedelta(hours=hours))),)


# fmt: off
WORKED_EXAMPLES = {
    "1": (SI, {}, {"  pump   7": ("pump", 7)}),
    "2": (SI, {}, {"pump 7 x": FAILS}),
    "2 partial": (SI, {"parsingMode": "partial"}, {"pump 7 x": ("pump", 7)}),
    "3": (SS, {}, {"pump": FAILS}),
    "4": (SS, COMMA, {" big pump , on": ("big pump", "on")}),
    "5": (SS, {**COMMA, "globalSkipper": "none"}, {" big pump , on": (" big pump ", " on")}),
    "6": (SS + " c:rstring", {"globalSkipper": "tab"}, {"x\t\ty z": FAILS, "x\t\ty z\tw": ("x", "y z", "w")}),
    "7": (II, COMMA, {"1,2,": (1, 2), "1 2": (1, 2)}),
    "8": (III, COMMA, {"1,,3": FAILS}),
    "9": (III, {**COMMA, "allowEmpty": "true", "undefined": "NA", "b": {"defaultValue": 9}}, {"NA,,3": (0, 9, 3)}),
    "10": ("a:float64 b:int32", COMMA, {",3": (pytest.approx(math.nan, nan_ok=True), 3)}),
    "11": (SS, {"globalDelimiter": ";", "globalEscapeChar": "\\"}, {r"x\;y;p\nq": ("x;y", "pnq")}),
    "12": (SS, {**COMMA, "quotedOptStrings": "true"}, {'" x, y",z': (" x, y", "z")}),
    "13": (SI, {"a": {"prefix": "<", "suffix": ">"}}, {"<two words> 4": ("two words", 4)}),
    "14": ("a:rstring b:list<int32> c:rstring", {"globalDelimiter": ";", "b": COMMA}, {"k;1,2,3;end": ("k", [1, 2, 3], "end")}),
    "15": ("a:list<tuple<rstring+n,int32+v>>", {"a": {"globalDelimiter": "/", "inner": '<value globalDelimiter=""/>'}}, {"x 1 / y 2": ([("x", 1), ("y", 2)],)}),
    "16": ("a:list<rstring> b:int32", {"globalSkipper": "tab", "a": {"cutSkipper": "tab", **COMMA, "globalSkipper": "none"}}, {"p,q r\t5": (["p", "q r"], 5)}),
    "17": ("a:map<rstring,int32>", {"a": {"globalDelimiter": "&", "inner": '<key delimiter="="/>'}}, {"w=3&h=4": ({"w": 3, "h": 4},)}),
    "18": ("a:map<rstring,rstring>", {"a": {"inner": '<key delimiter="="/><value cutCharsetDelim="a-z"/>'}}, {"m=disk is full n=2": ({"m": "disk is full", "n": "2"},), "a= b=": ({"a": "", "b": ""},)}),
    "19": ("w:int32 h:int32", KEYED, {"h=4,w=3": (3, 4), "h=4": (0, 4), "h=4,z=1": FAILS, "h=1,h=2": (0, 2)}),
    "20": (IS, {"tupleScheme": "openTypeOrdered", **QUOTED}, {'"x"': (0, "x"), '"x" 4': FAILS}),
    "21": (IS, {"tupleScheme": "openTypeUnordered", **QUOTED}, {'"x" 4': (4, "x"), "x": FAILS}),
    "22": (IS, {"tupleScheme": "firstTypePaired"}, {"12": (12, ""), "ab": (0, "ab"), "12ab": (0, "12ab"), "12 ab": FAILS}),
    "23": (SI, {"a": {"bound": 0, "boundType": "uint8"}}, {"5 ab cd9": ("ab cd", 9)}),
    "24": ("a:int32", {"startFrom": "id=", "a": {"prefix": "id="}}, {"noise id=8": (8,), "noise": FAILS}),
    "25": ("a:rstring", {"a": {"hexCharPrefix": "%"}}, {"a%2Fb": ("a/b",), "5%": ("5%",)}),
    "26": ("a:rstring", {"a": {"base64Mode": "true"}}, {"b2shPw==": ("ok!?",), "b2s!": FAILS}),
    "27": ("a:uint16 b:uint8", {"binaryMode": "true"}, {b"\x34\x12\xff": (4660, 255), b"\n\r\n": (0x0D0A, 10)}),
    "28": ("a:timestamp", {"tsToken": "."}, {"100.250000": moment(1970, 1, 1, 0, 1, 40, 250000)}),
}
DEFECTS_NOT_COPIED = {
    "escapes keep spaces": (SS, {**COMMA, "globalEscapeChar": "\\"}, {r"a b\,c\ ,d e": ("a b,c ", "d e")}),
    "undefined is a whole field": (II, {"undefined": "-"}, {"-5 -": (-5, 0)}),
    "delimiter wins over skipper": (SS + " c:rstring", {"globalDelimiter": "\\t"}, {"a\t\tc": ("a", "", "c")}),
    "trailing skipper": (II, {}, {"1 2 \t ": (1, 2)}),
    "floats can fail": ("a:float64 b:rstring", {"a": {"optional": "true"}}, {"x": (0.0, "x"), "1.5 x": (1.5, "x")}),
    "ranges and exact decimals": ("a:int8 b:decimal64", {}, {"200 1": FAILS, "-128 0.10": (-128, Decimal("0.10"))}),
    "decimal fraction": ("a:timestamp", {"tsToken": "."}, {"1.5": moment(1970, 1, 1, 0, 0, 1, 500000)}),
    "offsets and old dates": ("a:timestamp", {"tsFormat": "%F %T %z"}, {"1960-02-03 04:05:06 -0500": moment(1960, 2, 3, 4, 5, 6, hours=-5)}),
    "binary numbers": ("a:uint8 b:float32", {"binaryMode": "true"}, {b" \0\0\xc0\x3f": (32, 1.5)}),
    "repetition ends": ("a:list<rstring> b:int32", {"listPrefix": "[", "listSuffix": "]"}, {"[p q ] 1": (["p", "q"], 1), "[]1": ([], 1)}),
    "unread text": (II, {"tuplePrefix": "(", "tupleSuffix": ")"}, {"(1 2)": (1, 2), "(1 2 3)": FAILS}),
    "many fields": (" ".join(f"f{n}:int32" for n in range(80)), {}, {" ".join(map(str, range(80))): tuple(range(80))}),
}
OTHER_DIRECTIVES = {
    "no hex, no underscores": ("a:int32", {}, {"0x10": FAILS, "1_0": FAILS, "١": FAILS, "+007": (7,)}),
    "unsigned": ("a:uint8", {}, {"+1": FAILS, "255": (255,), "256": FAILS}),
    "ASCII skippers": (SS, {}, {"a\xa0b\x1cc d": ("a\xa0b\x1cc", "d")}),
    "blank": (SS, {"globalSkipper": "blank"}, {"a\vb \tc": ("a\vb", "c")}),
    "control": (SS, {"globalSkipper": "control"}, {"a b\x01\x7fc": ("a b", "c")}),
    "punct": (II, {"globalSkipper": "punct"}, {"(1)-[2]": (1, 2)}),
    "endl": (SS, {"globalSkipper": "endl", "framing": "whole"}, {"a b\r\nc d\n": ("a b", "c d")}),
    "booleans": ("a:boolean b:boolean", {}, {"TRUE f": (True, False), "True 1": FAILS}),
    "enums": ("a:enum{on,once}", {"a": {"enumAliasesMap": "1=on"}}, {"once": ("once",), "1": ("on",), "ON": FAILS}),
    "float32": ("a:float32", {}, {"0.1": (0.10000000149011612,), "1e39": FAILS, "-INF": (-math.inf,)}),
    "ustring": ("a:ustring", {}, {"é": ("é",), b"\xe9": FAILS}),
    "blob": ("a:blob", QUOTED, {b'"\xff': (b'"\xff',)}),
    "fixed width": ("a:rstring[3] b:int32", {}, {"a c12": ("a c", 12), " a c 12": ("a c", 12), " a c12": FAILS, "é123": ("é1", 23), "ab": FAILS}),
    "bounded list": ("a:list<int32>[2] b:int32", {}, {"1 2 3": ([1, 2], 3), "1": FAILS}),
    "sets": ("a:set<int32> b:set<list<int32>>", {"b": {"listPrefix": "[", "listSuffix": "]"}}, {"2 1 2 [[1] [1]]": ({1, 2}, [[1]])}),
    "quoted and counted": ("a:rstring", {**QUOTED, "a": {"bound": 2}}, {'"abcd"': ("ab",), '"ab': FAILS}),
    "skipChars": ("a:rstring", {"a": {"skipChars": "0-9_"}}, {"a1_b-2": ("ab-",)}),
    "regexFilter": ("a:rstring", {"a": {"regexFilter": "[0-9]"}}, {"a1b": ("a1b",), "ab": FAILS}),
    "skip counts": (II, {"skipCountBefore": 2, "a": {"skipCountAfter": 1}}, {"xx1y2": (1, 2), "xx1": FAILS}),
    "variables": (IS, {"body": '<variable name="n" type="uint8"/>', "b": {"parseToState": "n", "skipCountBefore": "n"}}, {"7 3abcde": (7, "de")}),
    "asIs": (IS, {"a": {"asIs": 5}}, {"x": (5, "x")}),
    "cutStringDelim": ("a:list<rstring> b:int32", {"a": {"cutStringDelim": ";", "delimiter": ";"}}, {"p q;4": (["p", "q"], 4)}),
    "undefined collection": ("a:list<int32> b:int32", {"undefined": "- (empty)", "globalDelimiter": ";", "a": COMMA}, {"(empty);1": ([], 1), "-1,-;2": ([-1, 0], 2)}),
    "optional types": ("a:optional<int32> b:optional<rstring>", {**COMMA, "undefined": "NA"}, {",NA": (None, None), "1,x": (1, "x")}),
    "attrFieldName": ("w:int32", {**KEYED, "w": {"attrFieldName": "my width"}}, {"my width = 3": (3,)}),
    "SPL times": ("a:timestamp(us)", {"tsFormat": "SPL"}, {"(60,5000,1)": moment(1970, 1, 1, 0, 1, 0, 5)}),
    "tsToken": ("a:timestamp", {"tsToken": ":"}, {"1:5": moment(1970, 1, 1, 0, 0, 1, 5)}),
    "time zones": ("a:timestamp", {"tsFormat": "%d %B %y %I:%M%p", "timeZone": "Europe/Oslo"}, {"1 July 24 12:30am": moment(2024, 7, 1, 0, 30, hours=2), "31 June 24 1:00pm": FAILS}),
}
PAIRS = {"a": {"inner": '<key delimiter="="/>'}}
NO_MISREADS = {
    "numbers are not cut": ("a:int32 b:float64", COMMA, {"12.5": FAILS, "1-2": FAILS, "12.0,5": (12, 5.0), "1.000,5": FAILS}),
    "words are not cut": ("a:boolean b:rstring", {"b": {"skipper": "none"}}, {"False x": FAILS, "F x": (False, " x"), "1: x": (True, ": x")}),
    "literals may follow at once": (III, {"a": {"suffix": "ms"}, "c": {"prefix": "x"}}, {"1ms 2x3": (1, 2, 3)}),
    "a point as delimiter": (III, {"globalDelimiter": "."}, {"10.0.1": (10, 0, 1)}),
    "missing fields": ("a:int32 b:rstring c:float64", COMMA, {"2": FAILS, "2,": FAILS, "2,x": FAILS, "2,,1": (2, "", 1.0)}),
    "an empty last field": (SS + " c:rstring", COMMA, {"a,b,": ("a", "b", ""), "a,b": FAILS, "a,": FAILS}),
    "a default for an empty number": (III, {**COMMA, "b": {"defaultValue": 9}, "c": {"defaultValue": 8}}, {"1,,3": (1, 9, 3), "1,2": (1, 2, 8), "1,x,3": FAILS}),
    "optional last fields": ("a:int32 b:optional<rstring> c:rstring d:rstring", {**COMMA, "c": {"optional": "true"}, "d": {"defaultValue": "-"}}, {"2": (2, None, "", "-")}),
    "missing before a suffix": (SS, {**COMMA, "tuplePrefix": "(", "tupleSuffix": ")"}, {"(a)": FAILS, "(,)": ("", "")}),
    "half an item": ("a:list<tuple<rstring+k,rstring+v>>", {}, {"a b c": FAILS, "a b": ([("a", "b")],)}),
    "empty values of a map": ("a:map<rstring,rstring>", PAIRS, {"user= action=login": ({"user": "", "action": "login"},), "a= b c=": ({"a": "b", "c": ""},), "a = b=c": ({"a": "b=c"},), "a=1 b": FAILS}),
    "empty values of keys": ("u:rstring n:optional<int8> v:rstring", {**KEYED, "globalDelimiter": ""}, {"u= n= v=x": ("", None, "x")}),
    "empty values after prefixes": (SS, {"a": {"prefix": "a="}, "b": {"prefix": "b="}}, {"a= b=2": ("", "2"), "a= 1 b=2": ("1", "2")}),
    "columns do not slide": ("a:rstring[4] b:rstring[8] c:int32", {}, {"A001Oslo    1234": ("A001", "Oslo    ", 1234), "  A2Rom     5678": FAILS, "A001        12345678 9": FAILS}),
    "thousands": ("a:int32 b:float64", {"thousandsSeparator": ","}, {"1,234 1,234.5": (1234, 1234.5), "1,23 1": FAILS}),
}
# fmt: on
CASES = WORKED_EXAMPLES | DEFECTS_NOT_COPIED | NO_MISREADS | OTHER_DIRECTIVES


@pytest.mark.parametrize("case", CASES)
def test_results(case, define, read):
    fields, directives, results = CASES[case]
    definition = define(fields, **directives)
    for text, expected in results.items():
        records, drops = read(definition, text)
        assert (records, len(drops)) == (([expected], 0) if expected else ([], 1)), text


def test_a_drop_names_line_column_field_and_expectation(define, read):
    records, (drop,) = read(define(SI, **COMMA), "a,1\r\n\r\né, x\r\nc,3")
    assert records == [("a", 1), ("c", 3)]
    assert drop[:4] == (7, 7, "mismatch", "é, x\r\n".encode())
    assert (drop.line, drop.column, drop.field) == (3, 4, "b")
    assert drop.message == (
        "`b`: expected an integer from -2147483648 to 2147483647, found 'x'"
    )


def test_the_failure_that_came_furthest_is_reported(define, read):
    _, (drop,) = read(define("a:list<tuple<rstring+n,int8+v>>"), "x 1 y 300")
    assert (drop.field, drop.column) == ("a.value.v", 7)


def test_a_number_with_separators_names_the_attribute(define, read):
    _, (drop,) = read(define(II), "1,234 5")
    assert 'thousandsSeparator=","' in drop.message


def test_nested_elements_read_a_document_of_many_lines(read):
    definition = b"""
    <text framing="whole" globalTupleScheme="openAttrNamePaired" globalDelimiter=","
          globalAttrNameQuoted="true" globalAttrNameDelimiter=":" quotedOptStrings="true"
          tuplePrefix="{" tupleSuffix="}" listPrefix="[" listSuffix="]"
          mapPrefix="{" mapSuffix="}">
      <field name="items" type="list">
        <value><field name="id" type="rstring"/><field name="n" type="int32"/></value>
      </field>
      <field name="sizes" type="map"><key type="rstring"/><value type="float64"/></field>
    </text>"""
    text = (
        '{"sizes": {"a": 1.5},\n "items": [\n {"id": "x"},\n {"n": 2, "id": y }\n]}\n'
    )
    (record,), _ = read(definition, text)
    assert record == ([("x", 0), ("y", 2)], {"a": 1.5})
    assert record.items[1].id == "y"
    _, (drop,) = read(definition, text.replace("2", "two"))
    assert (drop.line, drop.column, drop.field) == (4, 8, "items.value.n")


ALTERNATIVES = b"""<text comment="#">
  <alternative name="point"><field name="x" type="int32"/><field name="y" type="int32"/></alternative>
  <alternative name="word" passAttrs="filename">
    <field name="filename" type="rstring"/><field name="w" type="rstring"/>
  </alternative></text>"""


def test_alternatives_are_tried_in_order():
    module = recordsmith.load(ALTERNATIVES, input="rstring filename")
    drops = []
    reader = module.read(b"1 2\n# no\n1\n1 2 3\n", filename="f", on_drop=drops.append)
    assert [(type(r).__name__, *r) for r in reader] == [
        ("PointRecord", 1, 2),
        ("WordRecord", "f", "1"),
    ]
    assert reader.metrics.record_counts_total == {"point": 1, "word": 1}
    assert [(d.line, d.column) for d in drops] == [(4, 5)]


def test_alternatives_in_arrow_keep_their_numbers():
    module = recordsmith.load_arrow(ALTERNATIVES, input="rstring filename")
    batches = dict(module.batches(b"1 2\nx\n3 4\n", order=True))
    assert batches["point"].to_pydict() == {"x": [1, 3], "y": [2, 4], "_number": [1, 3]}
    assert module.read(b"1 2\nx\n", "word").read_all()["w"].to_pylist() == ["x"]


def test_a_batch_resumes_at_the_next_line(define, read):
    definition = define(II, batch="true", framing="whole", tupleSuffix=";")
    records, (drop,) = read(definition, "1 2; 3\n4; \n5 x; 6 7;\n8 9;\n")
    assert records == [(1, 2), (3, 4), (8, 9)]
    assert (drop.line, drop.column, drop.head.strip()) == (3, 3, b"5 x; 6 7;")


def test_explain_prints_a_trace(define, read, capsys):
    read(define(SI, explain="true"), "pump x")
    trace = capsys.readouterr().err
    assert "'a' at 0: b'pump' gives 'pump'" in trace
    assert "'b' at 4: expected 'an integer" in trace


def test_a_line_that_would_take_quadratic_time_is_refused(define, read):
    optional = '<value><field name="s" suffix=";" optional="true"/></value>'
    definition = define("a:list<tuple<rstring+s,int32+n>>", a={"inner": optional})
    assert read(definition, "x; 1 2")[0] == [([("x", 1), ("", 2)],)]
    _, (drop,) = read(definition, "1 " * 200_000)
    assert drop.reason == "too-ambiguous"


def test_counts_are_in_bytes_of_the_input(define, read):
    definition = define("a:rstring[2] b:rstring", globalSkipper="none")
    for encoding in ("cp1252", "cp500"):
        data = "éèà\n".encode(encoding)
        assert read(definition, data, encoding=encoding) == ([("éè", "à")], [])


def test_the_rest_of_a_line_takes_no_digit_from_the_field_before(define):
    module = recordsmith.load(define("n:int32 m:rstring", m={"skipper": "none"}))
    drops = []
    records = list(module.read(b"12 a\n34\n56  b\n", on_drop=drops.append))
    assert records == [(12, " a"), (56, "  b")]
    assert [drop.line for drop in drops] == [2]
