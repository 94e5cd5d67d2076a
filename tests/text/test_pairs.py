from datetime import UTC, datetime

import pytest

import recordsmith

CEF, LEEF = "CEF:0|a|b|c|d|e|5|", "LEEF:1.0|a|b|c|d|"
EIGHT = datetime(2024, 1, 31, 8, tzinfo=UTC)


@pytest.mark.parametrize(
    ("format", "text", "pairs"),
    [
        ("cef", r"sproc=C:\Windows\notepad.exe x=CORP\rita", {"sproc": r"C:\Windows\notepad.exe", "x": r"CORP\rita"}),
        ("cef", r"suser=CORP\rita cs1=C:\new msg=a\r\nb", {"suser": r"CORP\rita", "cs1": r"C:\new", "msg": "a\r\nb"}),
        ("cef", r"fname=C:\\new\\n", {"fname": r"C:\new\n"}),
        ("cef", "r=1 r=2 r=3", {"r": "1", "r#2": "2", "r#3": "3"}),
        ("cef", 'msg="from src=9 failed" src=1', {"msg": '"from src=9 failed"', "src": "1"}),
        ("cef", 'a="open b=2', {"a": '"open', "b": "2"}),
        ("cef", rf"raw={CEF}a\=1", {"raw": f"{CEF}a=1"}),
        ("leef", "src=1 usrName=ann lee    dst=2", {"src": "1", "usrName": "ann lee", "dst": "2"}),
        ("leef", "a=1 x=y#011b=2", {"a": "1 x=y", "b": "2"}),
        ("leef", "a=1 x=y\ta=2", {"a": "1 x=y", "a#2": "2"}),
        ("leef", "url=/?a=b c", {"url": "/?a=b c"}),
        ("logfmt", 'a=1 m="x y=z" on e= q="" u=/?a=b', {"a": "1", "m": "x y=z", "on": "", "e": "", "q": "", "u": "/?a=b"}),
        ("logfmt", r'a="\"\n\u00e9\x1b" a=C:\new p="C:\Windows\new"', {"a": '"\né\x1b', "a#2": r"C:\new", "p": r"C:\Windows\new"}),
    ],
)  # fmt: skip
def test_no_value_is_lost_or_changed(format, text, pairs, define):
    module = recordsmith.load_arrow(define(format=format))
    data = f"{ ({'cef': CEF, 'leef': LEEF}.get(format, '')) }{text}\n".encode() * 800
    assert [record[-1] for record in module.rows.read(data)] == [pairs] * 800
    column = module.read(data).read_all().columns[-1]
    assert column.to_pylist(maps_as_pydicts="strict") == [pairs] * 800


@pytest.mark.parametrize(("format", "head"), [("cef", CEF), ("leef", LEEF)])
def test_two_events_in_a_line_do_not_become_one(format, head, define):
    drops = []
    data = f"{head}a=1\tb=2 {head}a=2\tc=3\n".encode() * 800
    module = recordsmith.load_arrow(define(format=format))
    table = module.read(data, on_drop=drops.append).read_all()
    assert (len(table), len(drops)) == (0, 800)
    assert "second event" in drops[0].message


def test_typed_logfmt(define, read):
    records, drops = read(
        define("ts:timestamp(us) n:int8", format="logfmt"),
        'app[web.1]: ts=2024-01-31T08:00:00Z n="7" at=info\nn=x\nplain text\na="open\n',
    )
    assert records == [("app[web.1]:", EIGHT, 7, {"at": "info"})]
    assert [(drop.field, drop.column) for drop in drops] == [
        ("n", 3),
        ("pairs", 1),
        ("pairs", 1),
    ]


@pytest.mark.parametrize("load", [recordsmith.load, recordsmith.load_arrow])
def test_a_json_key_that_no_line_has_is_noted(load, define):
    fields = "usre:rstring name:rstring late:int8 gone:tuple<int8+x> d:tuple<int8+id>"
    parser = load(define(fields, format="jsonl")).Parser()
    parser.feed(b'{"user":"a","d":{"name":"b","id":null}}\n' * 500)
    parser = type(parser).restore(parser.checkpoint())
    parser.feed(b'{"late":4.0}\n')
    parser.finish()
    note = "lines without the key `{}`, which no line has"
    assert parser.metrics.notes == {
        note.format("usre") + " (did you mean `user`?)": 501,
        note.format("name") + " (did you mean `d.name`?)": 501,
        note.format("gone"): 501,
    }
