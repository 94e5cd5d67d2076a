import gzip
import logging.handlers
import os
import socket
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

WRITTEN = datetime(2024, 2, 10, tzinfo=UTC)
EIGHT = datetime(2024, 1, 31, 8, tzinfo=UTC)
AT = "Jan 31 08:00:00"
LINES = {
    f"{AT} box sshd[12]: a: b": {"host": "box", "app": "sshd", "pid": "12", "message": "a: b"},
    f"<34>{AT} box su: ": {"facility": 4, "severity": 2, "host": "box", "app": "su"},
    f"<13>{AT} su[7]: x": {"facility": 1, "severity": 5, "app": "su", "pid": "7", "message": "x"},
    f"{AT} box last message repeated": {"host": "box", "message": "last message repeated"},
    f"{AT} box CEF:0|a": {"host": "box", "message": "CEF:0|a"},
    f"{AT} box cron.warn crond[1]: x": {
        "facility": 9, "severity": 4, "host": "box", "app": "crond", "pid": "1", "message": "x"},
    "Jan 31 2024 08:00:00 fw : x": {"host": "fw", "message": ": x"},
    "Jan 31 2024 03:00:00 EST fw : x": {"host": "fw", "message": ": x"},
    "Jan 31 00:00:00 PST: %SYS-5-X: y": {"app": "%SYS-5-X", "message": "y"},
    "Jan 31 09:00:00 CET box a[1]: x": {"host": "box", "app": "a", "pid": "1", "message": "x"},
    "2024-01-31 09:00:00 +0100 box a: x": {"host": "box", "app": "a", "message": "x"},
    "Jan 31 09:00:00 +01:00 a: x": {"app": "a", "message": "x"},
    f"{AT} WEST a: b: x": {"host": "WEST", "app": "a", "message": "b: x"},
    f"{AT} WEST last message repeated": {"host": "WEST", "message": "last message repeated"},
    f"{AT} CST sshd[1]: error: x": {"host": "CST", "app": "sshd", "pid": "1", "message": "error: x"},
    f"{AT} IST cron.warn a: x": {"facility": 9, "severity": 4, "host": "IST", "app": "a", "message": "x"},
    f"{AT} CRON: x": {"app": "CRON", "message": "x"},
    f"{AT} CAT[7]: x": {"app": "CAT", "pid": "7", "message": "x"},
    f"{AT} NAS disk full: x": {"host": "NAS", "message": "disk full: x"},
    f"{AT} UTC box CEF:0|a": {"host": "box", "message": "CEF:0|a"},
    "Jan 31 11:00:00 +03 a: x": {"app": "a", "message": "x"},
    "Jan 31 16:00:00 GMT+08:00 box a: x": {"host": "box", "app": "a", "message": "x"},
    "Dec  1 08:00:00 box a: x": {
        "time": EIGHT.replace(2023, 12, 1), "host": "box", "app": "a", "message": "x"},
    "2024-01-31T09:00:00.000007+01:00 ::1 postfix/smtpd[3]: x": {
        "time": EIGHT.replace(microsecond=7), "host": "::1", "app": "postfix/smtpd", "pid": "3", "message": "x"},
    "2024-01-31T03:00:00-0500 box kernel: [1.5] x": {"host": "box", "app": "kernel", "message": "[1.5] x"},
    "<189>12: *Mar 1: %SYS": {"facility": 23, "severity": 5, "time": None, "message": "12: *Mar 1: %SYS"},
    "<0>1 - - - - - -": {"facility": 0, "severity": 0, "time": None},
    '<165>1 2024-01-31T08:00:00Z h a p ID [x@1 a="1" b="]"][y] [text]': {
        "facility": 20, "severity": 5, "host": "h", "app": "a", "pid": "p", "msgid": "ID",
        "data": {"x@1": {"a": "1", "b": "]"}, "y": {}}, "message": "[text]"},
    '60 <8>1 2024-01-31T08:00:00Z - - - - [x ip="\\"\\]\\n" ip="2"] \ufeffé': {
        "facility": 1, "severity": 0, "data": {"x": {"ip": '"]\\n', "ip#2": "2"}}, "message": "é"},
}  # fmt: skip


@pytest.mark.parametrize("line", LINES)
def test_fields_in_both_engines(line, define):
    module = recordsmith.load_arrow(define(format="syslog"))
    empty = dict.fromkeys(module.rows.Record._fields)
    expected = empty | {"time": EIGHT, "message": ""} | LINES[line]
    data = f"{line}\n".encode() * 1000
    records = module.rows.read(data, file_time=WRITTEN)
    assert [record._asdict() for record in records] == [expected] * 1000
    table = module.read(data, file_time=WRITTEN).read_all()
    assert table.to_pylist(maps_as_pydicts="strict") == [expected] * 1000


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("  File x.py, line 1", "recordStart"),
        (f"<192>{AT} box a: x", "0 to 191"),
        (f"{AT} CST box a: x", "`CST` names no single zone"),
        (f"<189>{AT} AEDT: %SYS-5-X: y", "`AEDT` names no single zone"),
        ("Apr 31 08:00:00 box a: x", "a time like"),
        ('<1>1 - h a - - [x a="1] y', "RFC 5424"),
        ("2024-01-31 08:00:00 status installed libc6:amd64", "its own definition"),
    ],
)
def test_other_lines_are_dropped(line, cause, read):
    records, (drop,) = read("syslog", f"-- Boot 5f --\n{line}")
    assert not records and cause in drop.message


@pytest.mark.parametrize(
    ("zone", "line", "utc", "host", "app"),
    [
        ("America/Chicago", f"{AT} CST box a: x", "2024-01-31 14:00", "box", "a"),
        ("America/Chicago", f"{AT} CST: %S-5-X: x", "2024-01-31 14:00", None, "%S-5-X"),
        ("America/Chicago", f"{AT} CST box x", "2024-01-31 14:00", "box", None),
        ("America/Chicago", f"{AT} CST a: x", "2024-01-31 14:00", "CST", "a"),
        ("America/Chicago", f"{AT} CST 2019 box a: x", "2019-01-31 14:00", "box", "a"),
        ("America/Chicago", f"{AT} 2019 CST box a: x", "2019-01-31 14:00", "box", "a"),
        ("America/Chicago", "Nov  5 01:30:00 CST: a: x", "2023-11-05 07:30", None, "a"),
        ("America/Chicago", "Jul  5 01:30:00 CST: a: x", None, None, None),
        ("Asia/Shanghai", f"{AT} CST box user.err a: x", "2024-01-31 00:00", "box", "a"),
        ("Asia/Manila", f"{AT} PST box a: x", "2024-01-31 00:00", "box", "a"),
    ],
)  # fmt: skip
def test_the_definitions_zone_explains_a_name(zone, line, utc, host, app, define):
    module = recordsmith.load_arrow(define(format="syslog", timeZone=zone))
    data, drops = f"{line}\n".encode() * 300, []
    module.Parser.SMALL_BLOCK = 0
    options = {"file_time": WRITTEN, "on_drop": drops.append}
    rows = [record._asdict() for record in module.rows.read(data, **options)]
    assert module.read(data, **options).read_all().to_pylist() == rows
    found = {(it["time"], it["host"], it["app"], it["message"]) for it in rows}
    if utc:
        assert found == {(datetime.fromisoformat(f"{utc}Z"), host, app, "x")}
    else:
        assert not found and "America/Chicago has `CDT`" in drops[0].message


def test_local_times_in_arrow_follow_the_clock_change(define):
    oslo = ZoneInfo("Europe/Oslo")
    module = recordsmith.load_arrow(define(format="syslog", timeZone=oslo.key))
    for month in (7, 10, 12):
        first = datetime(2023, month, 27, 4, tzinfo=oslo)
        times = [first + timedelta(minutes=15 * n) for n in range(800)]
        data = "".join(f"{time:%b %e %T} box app: x\n" for time in times).encode()
        table = module.read(data, file_time=WRITTEN).read_all()
        assert table["time"].to_pylist() == [time.astimezone(UTC) for time in times]


def test_a_definition_gives_year_zone_types_and_record_starts(define, read):
    definition = define(
        "pid:uint32",
        format="syslog",
        year=2024,
        timeZone="Europe/Oslo",
        recordStart="[A-Z][a-z]{2} ",
    )
    (record,), _ = read(definition, "Jan 31 09:00:00 box a[7]: failed\n  at line 1\n")
    assert (record.time, record.pid) == (EIGHT, 7)
    assert record.message == "failed\n  at line 1"


@pytest.mark.parametrize("command", ["parse", "inspect"])
def test_commands_take_the_year_from_the_file_or_the_option(command, tmp_path):
    path = tmp_path / "syslog.2.gz"
    path.write_bytes(gzip.compress(b"Dec 31 23:59:58 box a: x\n"))
    os.utime(path, (0, datetime(2016, 1, 3, tzinfo=UTC).timestamp()))
    output = ["-o", str(tmp_path / "out.jsonl")] if command == "parse" else []
    for option, year in (([], 2015), (["--year", "2009"], 2009)):
        ran = CliRunner().invoke(main, [command, "syslog", str(path), *option, *output])
        shown = (tmp_path / "out.jsonl").read_text() if output else ran.output
        assert f"{year}-12-31T23:59:58" in shown


def test_what_pythons_own_handler_sends(read):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        handler = logging.handlers.SysLogHandler(server.getsockname(), "local3")
        handler.emit(logging.makeLogRecord({"msg": "disk full", "levelname": "ERROR"}))
        handler.close()
        (record,), _ = read("syslog", server.recv(999))
    assert (record.facility, record.severity, record.message) == (19, 3, "disk full")
