from datetime import datetime, timezone

import pytest

import recordsmith

from support import sample

UTC = timezone.utc
AT = "[03/Mar/2021:08:00:00 -0500]"


@pytest.mark.parametrize(
    ("name", "count"),
    {
        "cef/ibm_cef.txt": 5,
        "cef/metron_palo.cef": 1,
        "cef/metron_cyberark.cef": 1,
        "cef/pycef_empty_header_fields.cef": 8,
        "cef/pycef_pipe_in_value.cef": 1,
        "leef/ibm_leef1.txt": 5,
        "leef/metron_leef2.leef": 4,
        "clf/ibm_common.txt": 1,
        "clf/elastic_combined.log": 500,
        "zeek/ibm_conn.log": 300,
        "zeek/zat_conn.log": 360,
        "zeek/zat_conn_date_issue.log": 3,
        "zeek/zat_dhcp.log": 2,
        "zeek/zat_http_empty.log": 0,
        "zeek/zat_x509.log": 13,
        "zeek/zeek_pipe_separator.log": 3,
        "zeek/zeek_escapes.log": 11,
        "jsonl/zat_conn.jsonl": 50,
        "jsonl/elastic_nginx_status.jsonl": 15,
    }.items(),
)
def test_real_logs_are_read_whole(name, count, read):
    records, drops = read(name.partition("/")[0], sample(f"text/{name}"))
    assert (len(records), drops) == (count, [])


def test_real_access_logs(define, read):
    records, _ = read("clf", sample("text/clf/elastic_combined.log"))
    sizes = [record.bytes for record in records]
    assert (sizes.count(None), sum(n > 65535 for n in filter(None, sizes))) == (14, 60)
    path = sample("text/clf/apachelogs_vhost_combined.log")
    assert "logFormat" in read("clf", path)[1][0].message
    records, drops = read(define(format="clf", logFormat="vhost_combined"), path)
    assert (len(records), [drop.line for drop in drops]) == (6, [5])
    assert records[0][:3] == ("www.varonathe.org", 80, "203.62.1.80")


def test_clf_fields(read):
    first, second = read(
        "clf",
        f'::1 - ann lee {AT} "GET /a b HTTP/1.1" 200 70000\n'
        rf'192.0.2.1 - "" {AT} "-" 408 - "-" "Tab 7\" caf\xc3\xa9 \q" "10.0.0.1"',
    )[0]
    assert first._asdict() == {
        **{"host": "::1", "ident": None, "user": "ann lee", "time": first.time},
        **{"request": "GET /a b HTTP/1.1", "method": "GET", "target": "/a b"},
        **{"protocol": "HTTP/1.1", "status": 200, "bytes": 70000},
        **{"referer": None, "agent": None, "rest": None},
    }
    assert first.time.isoformat() == "2021-03-03T08:00:00-05:00"
    assert second[4:] == (*[None] * 4, 408, None, None, 'Tab 7" café \\q', '"10.0.0.1"')
    assert second.user == ""


@pytest.mark.parametrize(
    ("request_", "parts"),
    [
        ("GET /", ("GET", "/", None)),
        ("get / HTTP/1.1", (None, None, None)),
        ("", (None, None, None)),
        (r"\x16\x03", (None, None, None)),
    ],
)
def test_clf_keeps_any_request(request_, parts, read):
    (record,), _ = read("clf", f'h - - {AT} "{request_}" 400 0')
    assert record[5:8] == parts


@pytest.mark.parametrize(
    ("line", "field"),
    [
        (f'h - - {AT} "GET / HT', "request"),
        (f'h - - {AT} "-" 20 1', "status"),
        (f'h - - {AT} "-" 200 1 "-" "Mozil', "agent"),
        (f'h - - {AT} "-" 200 1 "-" "-" "10.', "rest"),
        ('h - - [31/Feb/2021:08:00:00 +0000] "-" 200 1', "time"),
    ],
)
def test_clf_damage(line, field, read):
    records, (drop,) = read("clf", line)
    assert (records, drop.field) == ([], field)


def test_format_strings(define, read):
    nginx = (
        """'$remote_addr $time_local "$request_uri" ' '$request_time $http_x_id $pid'"""
    )
    definition = define("http_x_id:uint8", format="clf", logFormat=nginx)
    (record,), _ = read(definition, f'h {AT[1:-1]} "/a b" 0.25 - 7')
    assert record._fields[:3] == ("host", "time", "target")
    assert record[2:] == ("/a b", 0.25, None, 7)
    apache = r"%a %{%F %T}t \"%U%q\" %>s %{ms}T 5%% %{X-Id}i"
    (record,), _ = read(
        define(format="clf", logFormat=apache),
        '::1 2024-01-02 03:04:05 "/?q" 200 9 5% a b',
    )
    assert record._asdict() == {
        **{"client_ip": "::1", "time": datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC)},
        **{"target": "/?q", "status": 200, "duration_ms": 9, "x_id": "a b"},
    }


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("", {}),
        ("  msg=two words  act=a|b ", {"msg": "two words ", "act": "a|b"}),
        (r"msg=x\=1\nnext dst=", {"msg": "x=1\nnext", "dst": ""}),
        ("request=/q?a=1&b=2 key=QQ==", {"request": "/q?a=1&b=2", "key": "QQ=="}),
        (r"path=C:\\new user=CORP\bob", {"path": r"C:\new", "user": r"CORP\bob"}),
        ("a=1\tb=2 a.b[0]=x a.b[0]=y", {"a": "1\tb=2", "a.b[0]": "x", "a.b[0]#2": "y"}),
    ],
)
def test_cef_extensions(text, pairs, read):
    (record,), _ = read("cef", rf"<14>CEF: 0|Acme|Gate\|Way|2|7|Disk C:\\|5|{text}")
    assert record == ("<14>", 0, "Acme", "Gate|Way", "2", "7", "Disk C:\\", "5", pairs)


def test_cef_damage(read):
    lines = 'hello\nCEF:0|a|b|c|d|e|5\nCEF:0|a|b|c|d|e|5|text x=1\n"CEF:0|||||||x=1"'
    (record,), drops = read("cef", lines)
    assert record.extension == {"x": "1"}
    assert [drop.field for drop in drops] == ["version", "severity", "extension"]


def test_typed_cef_keys(define, read):
    definition = define(
        "spt:uint16 rt:timestamp rule:rstring", format="cef", rule={"label": "Rule"}
    )
    head = "CEF:0|a|b|c|d|e|5|"
    records, (drop,) = read(
        definition,
        f"{head}cs2=x spt=80 cs2Label=Rule rt=1706688000000\n"
        f"{head}spt= rt=Jan 31 2024 09:00:00 CET\n{head}spt=http",
    )
    moment = datetime(2024, 1, 31, 8, tzinfo=UTC)
    assert [record[8:] for record in records] == [
        (80, moment, "x", {"cs2Label": "Rule"}),
        (None, moment, None, {}),
    ]
    assert (drop.field, drop.column) == ("spt", 23)


@pytest.mark.parametrize(
    ("version", "text", "pairs"),
    [
        ("1.0", "usrName=a b\turl=/x?y=1\t", {"usrName": "a b", "url": "/x?y=1"}),
        ("1.0", "a=1\tmore\tb=\\n ", {"a": "1\tmore", "b": "\\n "}),
        ("2.0", "0x5e|sev=3^cat=^", {"sev": "3", "cat": ""}),
        ("2.0", "msg=a|b\tsev=3", {"msg": "a|b", "sev": "3"}),
        ("2.0", "x7c|sev=3|cat=x", {"sev": "3", "cat": "x"}),
        ("2.0", "x|a=1xb=2", {"a": "1", "b": "2"}),
        ("2.0", "|a=1\tb=2", {"a": "1", "b": "2"}),
    ],
)
def test_leef_attributes(version, text, pairs, read):
    (record,), _ = read("leef", f"LEEF:{version}|Acme|Gate|2|login|{text}")
    assert record == ("", version, "Acme", "Gate", "2", "login", pairs)


def test_leef_times_and_another_delimiter(define, read):
    definition = define("devTime:timestamp(us)", format="leef", delimiter="#011")
    times = [
        "1706688000",
        "1706688000000",
        "Jan 31 2024 08:00:00.000 GMT",
        "31.01.24T09:00 +0100#011devTimeFormat=dd.MM.yy'T'HH:mm Z",
        "20240131080000#011devTimeFormat=YYYYMMddHHmmss",
        "2024-01-31T09:00+01:00#011devTimeFormat=uuuu-MM-ddTHH:mmxxx",
    ]
    text = "".join(f"LEEF:1.0|a|b|c|d|devTime={time}\n" for time in times)
    records, _ = read(definition, text)
    assert [r.devTime for r in records] == [datetime(2024, 1, 31, 8, tzinfo=UTC)] * 6


@pytest.mark.parametrize(
    ("text", "format"), [("20240131", "%Y%m%d"), ("20240131080000", "%Y%m%d%H%M%S")]
)
def test_a_packed_date_is_no_count_of_milliseconds(text, format, define):
    module = recordsmith.load_arrow(define("ts:timestamp(us)", format="logfmt"))
    good, drops = "ts=1706688000000\n" * 1000, []
    for data in (f"{good}ts={text}\n", f"ts={text}\n{good}"):
        times = module.read(data.encode(), on_drop=drops.append).read_all()["ts"]
        assert times.to_pylist() == [datetime(2024, 1, 31, 8, tzinfo=UTC)] * 1000
    assert [f'tsFormat="{format}"' in it.message for it in drops] == [True, True]


ZEEK = (
    "#separator \\x09\n#fields\tts\tid.orig_p\tnote\ttags\n"
    "#types\ttime\tport\tstring\tvector[string]\n"
    "1614776400.500000\t80\t\\x2d\ta\\x2cb,-,c\n1614776401.000000\t-\t(empty)\t(empty)\n"
    "#close\t2021\n"
)
LATER = (
    "#separator ||\n#unset_field||?\n#fields||note||new||||ts\n"
    "#types||string||set[count]||||time\n-||1,2||x||?\n"
)


def test_zeek_follows_each_header(read):
    (first, second, third), drops = read("bro", ZEEK + LATER)
    half = datetime(2021, 3, 3, 13, 0, 0, 500000, UTC)
    assert first._asdict() == {
        "ts": half,
        "id_orig_p": 80,
        "note": "-",
        "tags": ["a,b", None, "c"],
    }
    assert second[1:] == (None, "", [])
    assert (third._asdict(), drops) == ({"note": "-", "new": [1, 2], "ts": None}, [])


def test_zeek_in_arrow_keeps_later_columns_in_extra():
    module = recordsmith.load_arrow("zeek")
    table = module.read((ZEEK + LATER).encode()).read_all()
    assert table.column_names == ["ts", "id.orig_p", "note", "tags", "extra"]
    assert table["extra"].to_pylist() == [[], [], [("new", "1,2")]]
    assert table["note"].to_pylist() == ["-", "", "-"]
    own = [
        batch.column_names
        for _, batch in module.batches((ZEEK + LATER).encode(), extra=False)
    ]
    assert (own[0], own[-1]) == (table.column_names[:-1], ["note", "new", "ts"])
    empty = module.tables(ZEEK.partition("1614")[0].encode())["Record"]
    assert (empty.num_rows, empty.schema) == (0, table.schema)
    with pytest.raises(module.DataError, match="#fields"):
        module.read(b"no header\n").read_all()


def test_a_zeek_log_without_rows_has_its_table():
    module = recordsmith.load("zeek")
    assert list(module.read(b"#fields\tonly\n#types\tbool\n")) == []
    assert ("Record", 'tuple<optional<boolean> "only">') in module.TABLES.values()


def test_zeek_headers_may_end_in_spaces(read):
    assert read("zeek", "#fields\tn \n#types\tcount \n7\n")[0][0].n == 7


def test_chosen_zeek_columns(define, read):
    definition = define(
        "note:rstring port:uint16 new:set<int8>",
        format="zeek",
        port={"attrFieldName": "id.orig_p"},
        new={"optional": "true"},
    )
    records, drops = read(definition, "1\t2\n" + ZEEK + "1\t2\n" + LATER)
    assert records == [("-", 80, None), ("", None, None)]
    assert [drop.reason for drop in drops] == ["header", "columns", "header"]
    assert "`id.orig_p`" in drops[2].message
    headless = define("a:int8 b:list<rstring>", format="zeek", header="false")
    assert read(headless, "1\tx,y\n") == ([(1, ["x", "y"])], [])


def test_json_of_any_shape(read):
    records, drops = read("jsonl", '{"a":"\u2028"}\n\n[1,\n2]\n3,4\nnull\nNaN\n 5 \n')
    assert [record.json.value for record in records] == [{"a": "\u2028"}, None, 5]
    assert [drop.line for drop in drops] == [3, 4, 5, 7]


@pytest.mark.parametrize("beside", ["float64", "decimal64", "int8", "timestamp"])
def test_the_type_json_keeps_numbers_as_written(beside, define, read):
    texts = ["12345678901234567.89", "1e400", "1E-400", "1.50", "-0", "-0.0", "9" * 400]
    texts += ['{"NaN":["\\"NaN\\\\",0.10,"\\n",2e0],"é":null}', "[1]", '"1.0"']
    definition = define(f"any:json n:{beside}", format="jsonl")
    data = "".join(f'{{"any": {it}, "n": 2.0}}\n' for it in texts).encode()
    two = datetime.fromtimestamp(2, UTC) if beside == "timestamp" else 2
    for lines, copies in ((data, 1), (data * 50 + b"{", 50)):
        assert read(definition, lines)[0] == [(it, two) for it in texts] * copies
    value = read(definition, data)[0][3].any.value
    assert str(value) == ("1.50" if beside == "decimal64" else "1.5")
    table = recordsmith.load_arrow(definition).read(data * 50).read_all()
    assert table["any"].to_pylist() == texts * 50


def test_json_numbers_in_other_spellings(define, read):
    records, (drop,) = read(
        define("n:int8 x:float64 t:timestamp(us)", format="jsonl"),
        '{"n":4.0}\n{"n":"4","x":"1.5","t":"1706688000"}\n[\n',
    )
    eight = datetime(2024, 1, 31, 8, tzinfo=UTC)
    assert records == [(4, None, None), (4, 1.5, eight)]
    assert type(records[0].n) is int and "a whole value on each line" in drop.message


def test_zeek_rows_may_end_in_spaces(read):
    text = "#fields\ta\n#types\t{}\n{} \n".format
    for kind, cell, value in (
        ("port", 80, 80),
        ("set[string]", "(empty)", []),
        ("string", "a", "a "),
    ):
        assert read("zeek", text(kind, cell)) == ([(value,)], [])


def test_typed_json(define, read):
    definition = define(
        "n:int8 x:float64 t:timestamp u:tuple<list<rstring>+tags> m:map<rstring,boolean> any:json",
        format="jsonl",
        n={"attrFieldName": "a.n", "defaultValue": 3},
    )
    good = '{"x":1,"x":2,"t":60,"u":{"tags":["a",null]},"m":{"k":true},"any":[1],"z":0}'
    bad = ['{"a.n":true}', '{"a.n":1.5}', '{"a.n":128}', '{"x":1e999}', '{"x":"1 kg"}']
    bad += ['{"u":{"tags":[1]}}', '{"t":"soon"}', "[]", "{} {}", "[" * 5000]
    records, drops = read(definition, "\n".join([good, '{"a.n":null}', *bad]))
    minute = datetime(1970, 1, 1, 0, 1, tzinfo=UTC)
    assert records == [
        (3, 2.0, minute, (["a", None],), {"k": True}, "[1]"),
        (3, *[None] * 5),
    ]
    assert type(records[0].x) is float
    assert [drop.field for drop in drops] == [
        *"nnnxx",
        "u.tags.value",
        "t",
        *[None] * 3,
    ]
    assert drops[0].column == 8
