import json
import os
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

EIGHT = datetime(2024, 1, 31, 8, tzinfo=UTC)
SPELLINGS = {
    "2024/01/31": EIGHT.replace(hour=0),
    "31.01.2024": EIGHT.replace(hour=0),
    "1.2.2024 08:00": EIGHT.replace(month=2, day=1),
    "31 Jan 2024": EIGHT.replace(hour=0),
    "31-JAN-2024 08:00": EIGHT,
    "January 31, 2024 8:00 AM": EIGHT,
    "Wed, 31 Jan 2024 08:00:00 GMT": EIGHT,
    "2024-1-31 8:00 pm": EIGHT.replace(hour=20),
    "2024-01-31 08:00:00 UTC": EIGHT,
    "2024-01-31 09:00:00 +0100": EIGHT,
    "2024-01-31 08:00:00,123": EIGHT.replace(microsecond=123000),
}
SYSLOG_TIME = {"tsFormat": "%b %e %H:%M:%S"}


def both_engines(definition, data, **options):
    module = recordsmith.load_arrow(definition)
    module.Parser.SMALL_BLOCK = 0
    rows = [row[0] for row in module.rows.read(data, **options)]
    assert module.read(data, **options).read_all()[0].to_pylist() == rows
    return rows


@pytest.mark.parametrize(
    ("directives", "head", "line"),
    [
        ({"format": "csv"}, "t\n", '"{}"\n'),
        ({"format": "jsonl"}, "", '{{"t":"{}"}}\n'),
        ({"format": "zeek", "tsFormat": "ISO"}, "#fields\tt\n", "{}\n"),
        ({"globalDelimiter": ";", "tsFormat": "ISO"}, "", "{};\n"),
    ],
)
def test_plain_spellings_need_no_format(directives, head, line, define):
    definition = define("t:timestamp(us)", **directives)
    for text, moment in SPELLINGS.items():
        data = (head + line.format(text) * 9).encode()
        assert both_engines(definition, data) == [moment] * 9


def test_the_adaptive_parser_leaves_the_next_field_alone(define, read):
    definition = define("t:timestamp(us) zone:rstring n:int32", tsFormat="ISO")
    assert read(definition, "2024/01/31 08:00:00 UTC -1234")[0] == [
        (EIGHT, "UTC", -1234)
    ]
    assert "%d/%m/%Y" in read(definition, "01/02/2024 UTC 1")[1][0].message


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("01/02/2024", 'set tsFormat="%d/%m/%Y" or tsFormat="%m/%d/%Y")'),
        ("31.01.24 08:00", 'set tsFormat="%d.%m.%y %H:%M")'),
        ("1/31/2024 8:00:00 PM", 'set tsFormat="%m/%d/%Y %H:%M:%S %p")'),
        ("1706688000", 'set tsFormat="epoch"'),
        ("2024-01-31 08:00 CST", "`CST` names no single zone"),
        ("2024-01-31 20:00 AM", "contradicts"),
    ],
)
def test_ambiguous_times_get_the_attribute_to_set(text, advice, define, read):
    records, (drop,) = read(define("t:timestamp(us)", format="csv"), f"t\n{text}")
    assert not records and advice in drop.message


def test_am_and_pm_count_beside_any_hour(define):
    definition = define("t:timestamp(us)", format="csv", tsFormat="%m/%d/%Y %H:%M %p")
    data = b"t\n1/31/2024 8:00 PM\n1/31/2024 12:05 AM\n1/31/2024 20:00 PM\n"
    assert [f"{t:%H:%M}" for t in both_engines(definition, data)] == [
        "20:00",
        "00:05",
        "20:00",
    ]


def test_a_missing_year_is_the_latest_before_the_files_time(define, tmp_path):
    definition = define("t:timestamp(us)", format="csv", **SYSLOG_TIME)
    path = tmp_path / "old.csv"
    path.write_text("t\n" + "Dec 31 23:59:58\nJan  1 00:00:02\nJan 15 00:00:00\n" * 4)
    os.utime(path, (0, datetime(2020, 1, 2, tzinfo=UTC).timestamp()))
    assert [t.year for t in both_engines(definition, path)] == [2019, 2020, 2019] * 4
    with path.open("rb") as file:
        assert next(recordsmith.load(definition).read(file)).t.year == 2019
    edge = b"t\n" + b"Jan  3 11:59:59\nJan  3 12:00:01\n" * 5
    times = both_engines(definition, edge, file_time=datetime(2020, 1, 2, 12))
    assert [t.year for t in times] == [2020, 2019] * 5


def test_without_a_file_a_missing_year_goes_by_now(define):
    definition = define("t:timestamp(us)", format="csv", tsFormat="%j %H:%M")
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    times = [now - timedelta(days=300), now + timedelta(hours=20)]
    data = "".join(["t\n", *(f"{t:%j %H:%M}\n" for t in times)]).encode()
    assert both_engines(definition, data) == times


def test_a_checkpoint_keeps_the_files_time(define):
    module = recordsmith.load(define("t:timestamp(us)", **SYSLOG_TIME))
    drops = []
    saved = module.Parser(file_time=datetime(2019, 6, 1)).checkpoint()
    parser = module.Parser.restore(saved, on_drop=drops.append)
    assert parser.feed(b"Jul  1 00:00:00\nFeb 29 10:00:00\n")[0].t.year == 2018
    assert "2019 has no 29 February" in drops[0].message


def test_the_year_can_be_named_and_the_zone_applies(define):
    oslo = ZoneInfo("Europe/Oslo")
    definition = define(
        "t:timestamp(us)", format="csv", year=2024, timeZone=oslo.key, **SYSLOG_TIME
    )
    for first in (datetime(2024, 2, 28), datetime(2024, 3, 30), datetime(2024, 7, 9)):
        times = [first.replace(tzinfo=oslo) + timedelta(hours=4 * n) for n in range(12)]
        data = "".join(["t\n", *(f"{t:%b %e %T}\n" for t in times)]).encode()
        assert both_engines(definition, data) == times


@pytest.mark.parametrize("engine", ["rows", "arrow"])
def test_dates_and_times_of_day_reach_every_output(engine, define, tmp_path):
    definition, source = tmp_path / "d.xml", tmp_path / "in.csv"
    fields = "date:date time:optional<time> due:date"
    own = {"tsFormat": "%d.%m.%Y", "defaultValue": "2000-01-01"}
    definition.write_bytes(define(fields, format="csv", due=own))
    source.write_text(
        "date,time,due\n31 Jan 2024,8:05 PM,01.02.2024\n2024-02-01 00:00:00,,\n"
    )

    def parse(*more):
        command = ["parse", str(definition), str(source), "--engine", engine, *more]
        result = CliRunner().invoke(main, command)
        assert result.exit_code == 0, result.output

    def written(format):
        parse("--format", format, "-o", str(tmp_path / format))
        return (tmp_path / format).read_bytes()

    assert written("csv").splitlines()[1:] == [
        b"2024-01-31,20:05:00,2024-02-01",
        b"2024-02-01,,2000-01-01",
    ]
    assert json.loads(written("jsonl").splitlines()[0])["time"] == "20:05:00"
    written("parquet")
    assert pq.read_table(tmp_path / "parquet").to_pylist()[0] == {
        "date": date(2024, 1, 31),
        "time": time(20, 5),
        "due": date(2024, 2, 1),
    }
    if engine == "rows":
        assert written("spl-csv").startswith(b'"2024-01-31","20:05:00",')
        assert written("spl-bin").startswith(b"\x0a2024-01-31\x01\x0820:05:00")


def test_a_date_does_not_lose_a_time_silently(define, read):
    records, drops = read(
        define("d:date t:time"), "2024-01-31 08:00\n31 Jan 2024 25:00"
    )
    assert (records, len(drops)) == ([(date(2024, 1, 31), time(8))], 1)
    assert not read(define("d:date", format="csv"), "d\n2024-01-31 08:00")[0]


def test_a_fraction_of_exactly_so_many_digits(define):
    definition = define("t:timestamp(us)", format="csv", tsFormat="%F %T%3f%%")
    data = b"t\n2024-01-31 08:00:00250%\n"
    assert both_engines(definition, data) == [EIGHT.replace(microsecond=250_000)]


@pytest.mark.parametrize(
    ("directives", "numbers"),
    [
        (
            {},
            {"1706688000.123456789": 1706688000123456789, "0": 0, "-1.5": -15 * 10**8},
        ),
        ({}, {"1706688000.1234568": 1706688000123456800, "1e-48": 0}),
        ({}, {"1706688000.1234567891": 1706688000123456789}),
        ({"tsFormat": "epochMillis"}, {"1706688000123.456789": 1706688000123456789}),
    ],
)
def test_a_json_number_keeps_its_nanoseconds(define, read, directives, numbers):
    definition = define("t:timestamp x:float64", format="jsonl", **directives)
    data = "".join(f'{{"t":{it},"x":0.1}}\n' for it in numbers).encode()
    records, _ = read(definition, data)
    epoch, step = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
    assert [
        (datetime.combine(t.date(), t.timetz()) - epoch) // step * 1000 + t.nanosecond
        for t, _ in records
    ] == [*numbers.values()]
    table = recordsmith.load_arrow(definition).read(data * 5000).read_all()
    assert table["t"].cast("int64").to_pylist() == [*numbers.values()] * 5000
    assert {*table["x"].to_pylist(), *(it.x for it in records)} == {0.1}


def test_an_epoch_time_with_very_many_decimals(define):
    texts = [f"0.{'0' * zeros}1" for zeros in range(36, 100)] + ["1." + "0" * 60]
    definition = define("t:timestamp", format="csv", tsFormat="epoch")
    for text in texts:
        times = both_engines(definition, f"t\n2.5\n{text}\n".encode())
        assert [it.timestamp() for it in times] == [2.5, int(text[0])]


def test_json_of_any_shape_holds_floats_beside_a_timestamp(define, read):
    definition = define("t:timestamp any:json", format="jsonl")
    (record,), _ = read(definition, '{"t":1.5,"any":{"x":[0.1]}}')
    assert (record.any, record.any.value) == ('{"x":[0.1]}', {"x": [0.1]})


def test_seconds_that_run_into_their_fraction_have_ten_digits(define):
    definition = define("t:timestamp(us)", format="csv", tsFormat="%s%f")
    assert both_engines(definition, b"t\n1706688000125\n") == [
        EIGHT.replace(microsecond=125000)
    ]


@pytest.mark.parametrize(
    ("type", "format", "text", "value"),
    [
        ("date", "%s", "1706659200", date(2024, 1, 30)),
        ("time", "%s", "1706659200", time(18)),
        ("time", "%s %z", "1706659200 +0100", time(1)),
        ("date", "%F %R %z", "2024-01-31 00:30 +0100", date(2024, 1, 31)),
        ("timestamp(us)", "%F %T %Z", "2024-01-31 02:00:00 CST", EIGHT),
    ],
)
def test_the_zone_places_counts_and_names(type, format, text, value, define):
    zone = {"timeZone": "America/Chicago", "t": {"tsFormat": format}}
    definition = define(f"t:{type}", format="csv", **zone)
    assert both_engines(definition, ("t\n" + f"{text}\n" * 9).encode()) == [value] * 9


DAY, LATER = EIGHT.replace(hour=0), EIGHT.replace(microsecond=978000)
COUNTED = "t:timestamp(us) n:int32 s:rstring"


@pytest.mark.parametrize(
    ("fields", "directives", "line", "record"),
    [
        (COUNTED, {}, "2024-01-31 12 items", (DAY, 12, "items")),
        (COUNTED, {"globalDelimiter": " "}, "2024-01-31 123 a", (DAY, 123, "a")),
        (COUNTED, {}, "2024-01-31T08 12 a", (EIGHT, 12, "a")),
        (COUNTED, {"globalDelimiter": ";"}, "2024-01-31 08;1;a", (EIGHT, 1, "a")),
        (COUNTED, {"globalSkipper": "tab"}, "2024-01-31 08\t1\ta", (EIGHT, 1, "a")),
        (COUNTED, {"n": {"prefix": "n="}}, "2024-01-31 08 n=1 a", (EIGHT, 1, "a")),
        ("t:timestamp(us)", {}, "2024-01-31 08", (EIGHT,)),
        ("t:timestamp(us)", {"parsingMode": "partial"}, "2024-01-31 08 a", (DAY,)),
        (COUNTED, {}, "2024-01-31 08:00:00,978 1 a", (LATER, 1, "a")),
        ("t:time n:int32", {}, "08:00:00,978 1", (LATER.time(), 1)),
        ("t:time n:int32", {"globalDelimiter": ","}, "08:00:00,978", (time(8), 978)),
        ("t:time n:int32", {"n": {"prefix": ","}}, "08:00:00,978", (time(8), 978)),
        ("t:time n:int32", {"t": {"skipCountAfter": 1}}, "08:00:00,978", (time(8), 978)),
        ("t:time n:int32", {"globalDelimiter": ",", "t": {"suffix": "]"}},
         "08:00:00,978],1", (LATER.time(), 1)),
    ],
)  # fmt: skip
def test_where_an_adaptive_time_ends(fields, directives, line, record, define):
    module = recordsmith.load_arrow(define(fields, tsFormat="ISO", **directives))
    module.Parser.SMALL_BLOCK = 0
    data = f"{line}\n".encode() * 9
    assert list(module.rows.read(data)) == [record] * 9
    rows = module.read(data).read_all().to_pylist()
    assert [tuple(it.values()) for it in rows] == [record] * 9
