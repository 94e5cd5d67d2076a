"""Every way of reading gives the same: line by line, in blocks, in any chunks, and into Arrow."""

import os
import random
from datetime import UTC, datetime, time
from functools import partial

import pyarrow as pa
import pytest

import recordsmith
from recordsmith.columnar.from_rows import batch_from_rows

from support.agreement import assert_records_are_the_rows

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "12"))
NOISE = [
    *(
        bytes([byte])
        for byte in b'""\\,,;|\t\t  \r\n\n-+=.0199eExXNT:/#%[]{}\0\x1c\xff'
    ),
    *(b"0x10", b"1_0", b"nan", b"nan(1)", b"Inf", b"NaN", b"1e999", b"9" * 25, b"+-"),
    *(b"(empty)", b"\\x2d", b"\\xff", b"null", b"NA", b'""', b"\r\n", b"\n\n", b" a="),
    *(word.encode() for word in ("é", "١", "\ufeff", "\u2028", "\xa0")),
]
AT = "[03/Mar/2021:08:00:00 -0500]"
ZEEK = (
    "#separator \\x09\n#fields\tts\tp\tnote\ttags\td\tok\tn\n"
    "#types\ttime\tport\tstring\tvector[string]\tinterval\tbool\tset[int]\n",
    "1614776400.500001\t80\thi there\ta,-,c\t0.25\tT\t1,-2",
    "1614776401.000000\t-\t(empty)\t(empty)\t-\t-\t-",
    "-\t443\tcaf\\xc3\\xa9\t-\t4.2e+09\tF\t(empty)",
)
TYPES = "s:rstring i:int16 f:float32 t:timestamp b:boolean"

# fmt: off
# Fields, directives, then the header and some good lines.
FORMATS = {
    "split": (TYPES, {"globalDelimiter": ",", "undefined": "NA", "comment": "#", "globalEscapeChar": "\\"},
        ("", "big pump,12,1.5,1700000000,true", " é , -3 ,,0,F", "NA,NA,NA,NA,NA")),
    "tabs": ("a:uint8 s:rstring d:decimal(8,2) e:enum{on,off} z:rstring", {"globalDelimiter": "\\t", "allowEmpty": "true", "s": {"defaultValue": "none"}},
        ("", "1\tx y\t1.25\ton\tz", "\t\t\t\t", "255\t\t-3\toff\t")),
    "long separator": ("a:rstring b:optional<int64>", {"globalDelimiter": " | "}, ("", "a b | 1", "c | ")),
    "spaced": (TYPES, {"tsToken": "."}, ("", "pump 12 1.5 1700000000.25 true", "  é\t-3   2e3 1.123456789 0 ")),
    "one column": ("a:rstring", {"globalDelimiter": ","}, ("", "a", "b c")),
    "pattern": ("t:timestamp(us) a:rstring q:ustring n:int32 w:rstring[2] z:rstring", {"tsFormat": "%F %T", "a": {"prefix": "[", "suffix": "]"}, "q": {"quotedStrings": "true", "delimiter": ","}, "n": {"suffix": "ms"}},
        ("", '2024-01-31 08:00:00 [a b] "é x", 12ms ok end', '1999-12-01 23:59:59  []"",-1ms no z')),
    "nested": ("a:list<int32> m:map<rstring,float64>", {"globalDelimiter": ",", "listPrefix": "[", "listSuffix": "]", "m": {"inner": '<key delimiter="="/>'}},
        ("", "[1,2],a=1,b=2.5", "[]")),
    "batch": ("a:int32 b:rstring", {"batch": "true", "tupleSuffix": ";"}, ("", "1 a; 2 b;", "3 é;")),
    "csv": (TYPES + " o:optional<uint64>", {"format": "csv"},
        ("s,x,i,f,t,b,o\n", "pump,,12,1.5,2024-01-31 08:00:00,true,", '"a,""b""","","-3",1e3,1999-12-01 23:59:59,no,7', '"two\nlines",x,0,0,2024-01-31T08:00:00+01:00,1,1')),
    "csv with dates": ("t:optional<timestamp(us)> s:optional<rstring> d:decimal64", {"format": "csv", "tsFormat": "%d %b %Y", "encoding": "utf-8"},
        ("t; s; d\n", "31 Jan 2024; a; 1.50", "01 May 1999; ; -2", "; b; 0")),
    "csv of text": ("s:rstring t:optional<rstring>", {"format": "csv"}, ("A title\n,\ns,t\n", "a,b,", 'c,"d\ne",', ",x,", "s,u,")),
    "csv with marks": ("n:int32 f:float64 d:optional<decimal(9,2)>", {"format": "csv", "thousandsSeparator": ".", "decimalMark": ","},
        ("n;f;d\n", "1.234;1,5;1.000,25", "7;-1.234.567;", "4,0;(2);3")),
    "several lines": ("n:int32 s:rstring", {"globalDelimiter": ",", "recordStart": "[0-9]", "comment": "#"}, ("", "1,a", "2,b\n  c\n\nd", "3,é")),
    "the rest of a line": ("d:date t:time n:uint8 w:rstring m:rstring", {"n": {"prefix": "[", "suffix": "]"}, "w": {"skipCountAfter": 1}, "m": {"skipper": "none"}},
        ("", "2024-01-31 08:00:00.25 [1] INFO a b ", " 1999-12-01\t23:59:59[ 2 ]é  -", "2024-01-31 08:00:00 [3] - -")),
    "the rest of a record": ("n:int8 m:rstring", {"recordStart": "[0-9#]", "comment": "#", "m": {"skipper": "none", "escapeChar": "\\"}},
        ("", "1 a", "2 b\n\tat é\n\n c\n\n", "3\n d", "12 x", "4 \n ", "5 e\nf\\g")),
    "syslog with traces": ("", {"format": "syslog", "recordStart": "[A-Z][a-z]{2} |<"},
        ("", "Jan  5 08:00:00 box sshd[12]: é a", "<13>Dec 31 23:59:59 box su: \n a", "Feb 28 08:00:00 box a: b \n\tat é\n\n c \n", '<1>1 - h a 1 - [x a="1"] b\nc', "<0>1 - - - - - -\nd")),
    "fixed": ("s:rstring i:int16 d:optional<decimal(6,2)> f:float32 u:uint8 t:rstring",
        {"format": "fixed", "comment": "#", "s": {"width": 4}, "i": {"width": 5}, "d": {"width": 6, "impliedDecimals": 2}, "f": {"width": 5}, "u": {"width": 3, "defaultValue": 7}, "t": {"width": 12, "trim": "false"}},
        ("", "ab  -0012001250 1.50255twelve chars", " é     12      -3         x ", "      +1  -1.5  .25   0", "abcd   1-     0    0  1a               ")),
    "fixed in bytes": ("s:rstring i:int64", {"format": "fixed", "widthsIn": "bytes", "header": "true", "length": 8, "s": {"width": 4}, "i": {"width": 3}},
        ("name n\n", "ab   12 ", "é    1x", "abcd001 ")),
    "tagged": ("", {"format": "fixed", "body": '<alternative name="a" tag="A"><field name="n" type="int8" start="2" width="3"/></alternative><alternative name="z" tag="99" skip="true"/>'
        '<alternative name="b" tag="B" tagStart="3"><field name="s" type="rstring" width="6"/></alternative>'}, ("", "A 12", "éxBs", "A-01\n99", "  B")),
    "clf": ("", {"format": "clf"},
        ("", f'1.2.3.4 - - {AT} "GET /a HTTP/1.1" 200 512 "http://r/" "Agent (é) 1"', f'::1 - ann {AT} "POST /b c HTTP/2" 404 -', f'h - - {AT} "-" 408 0 "-" "-" "10.0.0.1"')),
    "nginx": ("", {"format": "clf", "logFormat": '$remote_addr $time_local "$request" $request_time $msec'},
        ("", f'h {AT[1:-1]} "GET / HTTP/1.1" 0.003 1700000000.123', f'- {AT[1:-1]} "x" - 1.5')),
    "lists and split time": ("upstream_status:list<uint16>", {"format": "clf", "logFormat": "%{X-Forwarded-For}i %{%b %d}t %h:%p %{%T}t.%{msec_frac}t %{upstream_status}x %{Id}i %{User-Agent}i"},
        ("", "1.1.1.1 Jan 31 h:80 08:00:00.123 200 x curl", "1.1.1.1, ::2 Dec 01 h:80 23:59:59.000 502, - : 200 x Agent (é) 1", "- Dec 01 ::1:80 23:59:59.000 - - -")),
    "syslog": ("", {"format": "syslog"},
        ("", "Jan  5 08:00:00 box sshd[12]: é a", "<13>Dec 31 23:59:59 box su: ", "2024-01-31T08:00:00.123456+01:00 ::1 a/b[1]: x", "Feb 28 08:00:00 box -- MARK --",
         '<165>1 2024-01-31T08:00:00.003Z h a 1 ID [x@1 a="1" b=""][y] text', "<0>1 - - - - - -", r'<9>1 2024-01-31T08:00:00-05:00 h - - - [x a="\]" a="2"]')),
    "logfmt": ("n:int8 t:timestamp(us) s:rstring", {"format": "logfmt", "s": {"defaultValue": "none"}},
        ("", 'n=1 t=2024-01-31T08:00:00Z msg="two é" flag s=', 'app[1]: x  a=b=c t=1706688000 q=""', r'a="x\n\"" a=2', r's="\\\"é\t" b=c\n d="\r\\" n="1"', r'p="C:\n\dir" q="\u00e9"')),
    "typed leef": ("devTime:timestamp rule:rstring", {"format": "leef", "rule": {"label": "R"}},
        ("", "LEEF:1.0|a|b|1|e|devTime=31.01.24 08:00\tdevTimeFormat=dd.MM.yy HH:mm", "LEEF:1.0|a|b|1|e|x=R\tcs1=x\tcs1Label=R\tdevTime=1706688000", "LEEF:1.0|a|b|1|e|a=1 b=2")),
    "cef": ("", {"format": "cef"}, ("", "<1>h CEF:0|a|b|1|2|n é|5|src=1 msg=two words  url=/?a=b z=", "CEF:1|||||||", 'CEF:0|||||||a="x b=1" b="y" c=|', r"CEF:0|a\|b|c|1|2|n|5| a=x\=y")),
    "typed cef": ("n:int8 rt:timestamp", {"format": "cef"}, ("", "CEF:0|a|b|1|2|n|5|n=1 rt=1706688000000 x=y", "CEF:0|a|b|1|2|n|5|rt=Jan 31 2024 08:00:00.5 GMT+01:00")),
    "leef": ("", {"format": "leef"}, ("", "h LEEF:1.0|a|b|1|e|a=1\tb=x=é\t", "LEEF:2.0|a|b|1|e|^|a=1^b=", "LEEF:2.0|a|b|1|e|0x7C|a=1|b=2", "LEEF:2.0|a|b|1|e|msg=long|x\tb=2")),
    "zeek": ("", {"format": "zeek"}, ZEEK),
    "chosen zeek": ("ts:timestamp n:set<int8> tags:list<rstring> p:int32", {"format": "zeek", "p": {"defaultValue": 1}}, ZEEK),
    "json": (TYPES + " u:list<tuple<uint8+n,float64+x>>", {"format": "jsonl", "i": {"defaultValue": 5}},
        ("", '{"s":"é\\n","i":-12,"f":1.5,"t":1700000000.25,"b":true,"u":[{"n":1,"x":2},null]}', '{"other":{"a":[1,"x"]},"i":null,"u":[]}', '{"t":17,"u":[{}]}')),
    "json with dates": ("t:timestamp(us) e:enum{on,off}", {"format": "jsonl"}, ("", '{"t":"2024-01-31T08:00:00.5Z","e":"on"}', "{}")),
    "any json": ("", {"format": "jsonl"}, ("", '{"a":[1,2]}', '"x"', "[1,[2]]")),
}
# fmt: on


def damaged(chance, header, lines):
    lines = chance.sample(lines, chance.randint(1, len(lines)))
    rate = chance.choice([0, 0.02, 0.1, 0.6])
    parts = [header.encode()]
    for _ in range(chance.randint(1, 60)):
        line = chance.choice(lines).encode()
        while chance.random() < rate:
            at = chance.randint(0, len(line))
            noise = chance.choice(NOISE) * (chance.random() < 0.8)
            line = line[:at] + noise + line[at + chance.choice([0, 0, 1, 2, 4, 99]) :]
        parts += [line, b"\n", header.encode() * (chance.random() < 0.01)]
    data = b"".join(parts)
    data = data.replace(b"\n", b"\r\n") if chance.random() < 0.1 else data
    return data.rstrip() if chance.random() < 0.2 else data


def outcome(parser_class, chunks, restore=False):
    drops, items = [], []
    parser = parser_class(on_drop=drops.append)
    for chunk in chunks:
        items += parser.feed(chunk)
        if restore:
            parser = parser_class.restore(parser.checkpoint(), on_drop=drops.append)
    items += parser.finish()
    metrics = parser.metrics
    assert metrics.n_bytes_dropped_total == sum(drop.length for drop in drops)
    counts = (metrics.record_counts_total, metrics.record_byte_counts_total)
    return items, (drops, metrics.n_tuples_sent_total, counts, metrics.notes)


def cut(chance, data):
    places = sorted(chance.choices(range(len(data) + 1), k=chance.choice([2, 30])))
    return [data[a:b] for a, b in zip([0, *places], [*places, None])]


def texts(items):
    return list(map(ascii, items))  # tells 1 from 1.0, and takes NaN for NaN


def table_rows(batches):
    for batch in batches:
        batch.validate(full=True)
        columns = [
            column.view(pa.int64()) if pa.types.is_timestamp(column.type) else column
            for name, column in zip(batch.column_names, batch.columns)
            if name != "extra"
        ]
        yield from map(ascii, zip(*(column.to_pylist() for column in columns)))


@pytest.mark.parametrize("name", FORMATS)
def test_all_paths_agree(name, define):
    fields, directives, (header, *lines) = FORMATS[name]
    module = recordsmith.load_arrow(define(fields, **directives))
    rows = module.rows

    class LineByLine(rows.Parser):
        def _guess(self, *block):
            return None

    class Columnar(module.Parser):
        SMALL_BLOCK = 0

    clean, facts = outcome(rows.Parser, [(header + "\n".join(lines)).encode()])
    assert len(clean) >= len(lines) and not facts[0]
    chance = random.Random(name)
    for round in range(ROUNDS):
        LineByLine.MAX_LINE = Columnar.MAX_LINE = rows.Parser.MAX_LINE = (
            100 if round % 6 == 5 else 1 << 20
        )
        data = damaged(chance, header, lines)
        expected, facts = outcome(LineByLine, [data])
        for chunks in ([data], cut(chance, data)):
            records, found = outcome(rows.Parser, chunks, restore=True)
            assert (texts(records), found) == (texts(expected), facts), data
        if not round:  # enough lines for the kernels
            assert_records_are_the_rows(module, data * (1 + 20_000 // len(data)))
        pairs, found = outcome(Columnar, [data[:150], data[150:]], restore=round % 2)
        assert found == facts, data
        if expected and len({type(record) for record in expected}) == 1:
            schema = pa.schema(f for f in pairs[0][1].schema if f.name != "extra")
            wanted = list(table_rows([batch_from_rows(expected, schema, {})]))
            assert list(table_rows(batch for _, batch in pairs)) == wanted, data
        if pairs:
            names = pairs[0][1].schema.names
            chosen = chance.sample(names, min(round % 3, len(names)))
            assert_only_columns_differ(Columnar, data, chosen)


def assert_only_columns_differ(parser_class, data, chosen):
    def read(**options):
        drops = []
        parser = parser_class(on_drop=drops.append, order=True, **options)
        pairs = parser.feed(data[:150]) + parser.feed(data[150:]) + parser.finish()
        metrics = parser.metrics._replace(latest_punctuation=0)
        return pairs, (drops, metrics)

    def contents(pairs):
        return [(name, it.schema, list(table_rows([it]))) for name, it in pairs]

    (whole, facts), (some, found) = read(), read(columns=chosen)
    assert found == facts, (chosen, data)
    expected = [
        (name, it.select([n for n in (*chosen, "_number") if n in it.schema.names]))
        for name, it in whole
    ]
    assert contents(some) == contents(expected), (chosen, data)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32-be", "shift_jis"])
def test_any_chunks_in_other_encodings(encoding, define):
    module = recordsmith.load(
        define("a:rstring n:int8", format="csv"), encoding=encoding
    )
    data = 'a,n\r\n上,1\r\n"三\n丈",2\r\nbad\r\n表,3'.encode(encoding)
    records, facts = outcome(module.Parser, [data])
    assert records == [("上", 1), ("三\n丈", 2), ("表", 3)]
    assert [drop.line for drop in facts[0]] == [5]
    bytewise = [bytes([byte]) for byte in data]
    assert outcome(module.Parser, bytewise, restore=True) == (records, facts)


NUMBERS = (
    "0x10 0X1 +5 +-5 -+5 --5 -0 007 1. .5 . - 1e 1e2 1E+2 1e-400 1e400 1_0 1/2 1.2.3 1/.2 0.005 "
    "nan -NaN nan(1) inf +Infinity infinit 1f 1d 256 9223372036854775808 1700000000.1234567899"
)
TIMES = (
    "2024-02-30 0000-01-01 1500-01-01 9999-12-31 2024-01-31T08 2024-01-31T24:00 2024-01-31Z "
    "2024-01-31T23:59:60 2024-01-31T08:00:00.1234567 2024-01-31T08:00:00. 2024-01-31T0800 "
    "2024-01-31T08:00+01 2024-01-31T08:00+2400 2024-01-31T08:00+0160 2024-01-31t08:00z 20240131"
)
JSON_VALUES = (
    r'"\ud800" "\udc80" "\ud83d\ude00" "\u0000" "\x" "a" [] {} true 1,"v":2 1,"w":-Inf'
)


@pytest.mark.parametrize(
    ("format", "type", "good", "odd"),
    [
        *(
            (format, type, "1", f"{NUMBERS} {JSON_VALUES if format == 'jsonl' else ''}")
            for format in ("csv", "jsonl")
            for type in ("uint8", "int64", "float32", "float64", "decimal(5,2)")
        ),
        ("jsonl", "rstring", '"a"', JSON_VALUES),
        ("jsonl", "timestamp", "1.5", NUMBERS),
        ("jsonl", "timestamp(us)", "1.5", NUMBERS),
        (
            "csv",
            "time",
            "08:00:00.5",
            "23:59:59.123456 24:00:00 23:59:60 08:00:00.1234567 8:00",
        ),
        ("csv", "timestamp", "2024-01-31", TIMES),
        ("csv", "timestamp(us)", "2024-01-31", TIMES),
        ("csv", "timestamp(us)", "2024-01-31T08:00Z", TIMES),
    ],
    ids=lambda value: value[:14],
)
def test_pyarrow_gets_no_say_on_odd_values(format, type, good, odd, define):
    module = recordsmith.load_arrow(define(f"v:{type}", format=format))
    head, line = ("v,w\n", "{},x\n") if format == "csv" else ("", '{{"v":{}}}\n')

    class Columnar(module.Parser):
        SMALL_BLOCK = 0

    for value in odd.split():
        chunks = [
            head.encode(),
            "".join(map(line.format, [good, value, good])).encode(),
        ]
        records, facts = outcome(module.rows.Parser, chunks)
        pairs, found = outcome(Columnar, chunks)
        wanted = batch_from_rows(records, module.SCHEMAS["Record"], {})
        assert found == facts, value
        assert outcome(partial(Columnar, columns=[]), chunks)[1] == facts, value
        assert list(table_rows(b for _, b in pairs)) == list(table_rows([wanted])), (
            value
        )


def test_a_large_chunk_may_end_within_a_line(define):
    module = recordsmith.load_arrow(define("v:int64", format="csv"))
    data = b"v\n" + b"".join(b"%d\n" % n for n in range(10**12, 10**12 + 40_000))
    pairs, (drops, *_) = outcome(
        module.Parser, [data[:99], data[99:300_000], data[300_000:]]
    )
    values = [it for _, batch in pairs for it in batch["v"].to_pylist()]
    assert (values, drops) == (list(range(10**12, 10**12 + 40_000)), [])


def test_an_empty_line_that_matches_the_start_ends_a_record(define):
    fields, directives, _ = FORMATS["the rest of a record"]
    directives = {**directives, "recordStart": r"(?!\s)"}
    module = recordsmith.load_arrow(define(fields, **directives))

    class Columnar(module.Parser):
        SMALL_BLOCK = 0

    pairs, (drops, *_) = outcome(Columnar, [b"1 a\n b\n\n c\n2 d\n e\n3 f\n4 g\n"])
    texts = [it for _, batch in pairs for it in batch["m"].to_pylist()]
    assert texts == [" a\n b", " d\n e", " f", " g"]
    assert [drop.line for drop in drops] == [4]


ACCESS = 'h - {} [2024-01-31 08:00:00] "GET / HTTP/1.1" 200 5'
EIGHT = datetime(2024, 1, 31, 8, tzinfo=UTC)
CSV, JSON = {"format": "csv", "header": "false"}, {"format": "jsonl"}

# fmt: off
# Fields, directives, a usual line, another, and some values of that, or None for a drop.
AMONG_USUAL_LINES = {
    "digits in a time's format": ("t:timestamp(us)", {**CSV, "tsFormat": "%FT%T.000Z"}, "2024-01-31T08:00:00.000Z", "2024-01-31T08:00:00.500Z", None),
    "hour 24": ("t:timestamp(us)", CSV, "2024-01-31T08:00:00", "2024-01-31T24:00:00", None),
    "a packed date that lost a digit": ("t:date", {**CSV, "tsFormat": "%d%m%Y"}, "01012024", "1012024", None),
    "a packed clock that lost a digit": ("t:time", {**CSV, "tsFormat": "%H%M"}, "0130", "130", None),
    "a packed clock without its zero": ("t:time", {**CSV, "tsFormat": "%k%M"}, "1300", "130", {"t": time(1, 30)}),
    "late microseconds": ("t:timestamp(us)", {**CSV, "tsFormat": "epoch"}, "1.5", "8999999999.000001", {"t": datetime(2255, 3, 14, 15, 59, 59, 1, UTC)}),
    "no value as a float": ("n:optional<int32>", {**CSV, "undefined": "-999.0"}, "4.0", "-999.0", {"n": None}),
    "a space before the fraction": ("n:int32", CSV, "4.0", "4 .0", None),
    "PM is no zone": ("t:timestamp(us)", {"format": "logfmt"}, "t=2024-01-31T08:00:00Z", 't="Jan 31 2024 08:00:00 PM"', {"t": EIGHT.replace(hour=20)}),
    "no time, as text": ("time:rstring", {"format": "syslog"}, "<1>1 2024-01-31T08:00:00Z h a 1 - - m", "<1>1 - h a 1 - - m", {"time": None}),
    "prose for a time": ("time:rstring", {"format": "syslog"}, "Jan 31 08:00:00 h a: m", "some text THAT goes on: x", None),
    "another time in an access log": ("time:timestamp(us)", {"format": "clf", "time": {"tsFormat": "%F %T"}}, ACCESS.format("-"), ACCESS.format("a b"), {"user": "a b", "time": EIGHT}),
    "IPv6 before a port as text": ("port:rstring", {"format": "clf", "logFormat": "%v:%p %b"}, "h:80 1", "::1:80 1", {"vhost": "::1", "port": "80"}),
    "one key twice": ("a:int8 b:int32", {**JSON, "b": {"attrFieldName": "a"}}, '{"a":1}', '{"a":300}', None),
    "a key with a dot in front": ("u:tuple<int8+a,int8+b>", {**JSON, "u": {"inner": '<field name="a" attrFieldName=".b"/>'}}, "{}", '{"u":{".b":1,"b":2}}', {"u": (1, 2)}),
    "a BOM before a later line": ("s:rstring", {"recordStart": r"\S", "s": {"skipper": "none"}}, "a", "b\n\ufeff c", {"s": "b\n c"}),
    "a byte that escapes": ("a:rstring b:rstring", {"encoding": "latin-1", "globalDelimiter": ",", "globalEscapeChar": r"\xa7"}, "a,b", "x§y,c", {"a": "xy"}),
}
# fmt: on


@pytest.mark.parametrize("name", AMONG_USUAL_LINES)
def test_a_line_among_usual_ones_gets_its_own_reading(name, define):
    fields, directives, usual, line, values = AMONG_USUAL_LINES[name]
    module = recordsmith.load_arrow(define(fields, **directives))

    class Columnar(module.Parser):
        SMALL_BLOCK = 0

    text = "\n".join([*[usual] * 20, line, usual, usual, ""])
    data = text.encode(directives.get("encoding", "utf-8"))
    records, facts = outcome(module.rows.Parser, [data])
    assert [drop.line for drop in facts[0]] == ([] if values else [21])
    assert {key: getattr(records[20], key) for key in values or ()} == (values or {})
    pairs, found = outcome(Columnar, [data])
    wanted = batch_from_rows(records, module.SCHEMAS["Record"], {})
    assert found == facts
    assert list(table_rows(it for _, it in pairs)) == list(table_rows([wanted]))
