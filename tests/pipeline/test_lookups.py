import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
import uuid
from contextlib import closing
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from unittest.mock import ANY

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LOOKUP = (
    '[steps]\ntransform = "steps:join"\n[[lookups]]\nname = "plans"\nkey = "number"\n'
)
CSV = 'file = "plans.csv"\ncolumns = { number = "rstring", plan = "rstring" }\n'
QUERY = 'query = "SELECT number, plan FROM plans"\n'
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
JOIN = """
def join(batch, file):
    return file.lookups["plans"].join(batch, on="id")
"""


def plans(site, exits=0):
    """What the numbers 1, 2 and 3 find now."""
    name = f"{len(site.statistics())}.json"
    site.put(name, [1, 2, 3])
    site.output = site.run(exits)
    return [row["plan"] for row in site.rows(name)]


def command(site, text, **files):
    for name, content in files.items():
        site.put(f"{name.replace('_', '.')}.csv", content, "in/cmd")
    site.put("change.cmd", text, "in/cmd")


def test_init_update_and_delete(site):
    site.configure(LOOKUP + CSV, JOIN).put(
        "plans.csv", b"number,plan\n1,a\n2,b\n03,c\n", "."
    )
    assert plans(site) == ["a", "b", None]
    command(
        site, b"update;plans", plans=b"Changes of May\r\n\r\nPlan;Number\r\nB;2\r\nC;3"
    )
    assert plans(site) == ["a", "B", "C"]
    assert site.statistics("lookups")[-1]["lookups"]["plans"]["title_lines"] == 1
    command(site, b"\xef\xbb\xbf# churn\r\nDELETE;\r\n", plans_del=b"number\n1\n9\n")
    assert plans(site) == [None, "B", "C"]
    assert plans(site) == [None, "B", "C"]
    command(site, b"init;")
    assert plans(site) == ["a", "b", None]
    assert [line["lookups"]["plans"] for line in site.statistics()] == [1, 2, 3, 3, 4]
    assert [
        line["lookups"]["plans"]["rows"] for line in site.statistics("lookups")
    ] == [3, 4, 3, 3]
    assert site.names("in/cmd") == []


@pytest.mark.parametrize(
    ("text", "data", "message"),
    [
        (b"update;plans", b"number,plan\n1,x\n2\n", "line 3"),
        (b"update;plans", b"number,plan\n1,x\n,y\n", "row 2 has no key"),
        (b"init;plans", b"", "plans.csv: the file has no rows"),
        (b"init;plans", b"2,y\nnumber,plan\n1,x\n", "the header before the first row"),
        (b"init;plans", b"1,x\n", "expected a header"),
        (
            b"update;plans\ndelete;plans",
            b"number,plan\n1,x\n",
            "line 2: `delete` needs plans.del.csv",
        ),
        (b"update;plan", b"", "no look-up is named `plan`"),
        (b"upsert", b"", "expected `init;name`"),
    ],
)
def test_a_failed_command_changes_nothing(site, text, data, message):
    site.configure(LOOKUP + CSV, JOIN).put("plans.csv", b"number,plan\n1,a\n", ".")
    command(site, text, plans=data)
    assert plans(site, exits=1) == ["a", None, None]
    assert message in site.output
    assert "change.cmd" in site.names("in/cmd/failed")


def test_a_changed_source_is_loaded_again_unless_it_is_broken(site):
    site.configure(LOOKUP + 'file = "plans.parquet"', JOIN).put("waits.json", [1])
    assert "`plans` has no data" in site.run(exits=1)
    assert site.names("in") == ["waits.json"]
    pq.write_table(
        pa.table({"number": [1, 2, 1], "plan": ["a", "b", "A"]}), site / "plans.parquet"
    )
    assert plans(site) == ["A", "b", None]
    assert "1 gave way to later rows" in site.output
    (site / "plans.parquet").write_bytes(b"PAR1")
    assert plans(site, exits=1) == ["A", "b", None]
    pq.write_table(pa.table({"number": [3], "plan": ["c"]}), site / "plans.parquet")
    assert plans(site) == [None, None, "c"]


def test_every_way_to_ask_with_a_key_of_two_parts(site):
    site.configure(
        LOOKUP.replace('"number"', '["a", "b"]') + 'file = "plans.parquet"',
        """
        def join(batch, file):
            plans, keys = file.lookups["plans"], (batch["a"], batch["b"])
            one_by_one = [plans.get(row["a"], row["b"]) for row in batch.to_pylist()]
            return pa.table({
                "find": plans.find(*keys)["plan"],
                "contains": plans.contains(*keys),
                "get": [found and found["plan"] for found in one_by_one],
            })
        """,
    )
    numbers = range(5000)
    table = {"a": [Decimal(n) / 2 for n in numbers], "b": ["é"] * 5000, "plan": numbers}
    pq.write_table(pa.table(table), site / "plans.parquet")
    site.put(
        "a.json",
        [
            {"a": a, "b": b}
            for a, b in [(10, "é"), (2499.5, "é"), (1, "e"), (None, "é")]
        ],
    )
    site.run()
    assert [tuple(row.values()) for row in site.rows("a.json")] == [
        (20, True, 20),
        (4999, True, 4999),
        (None, False, None),
        (None, False, None),
    ]


def check_database(site, execute):
    execute("CREATE TABLE plans (number bigint, plan text)")
    execute("INSERT INTO plans VALUES (1, 'a'), (2, 'b')")
    assert plans(site) == ["a", "b", None]
    execute("UPDATE plans SET number = 3, plan = 'c' WHERE number = 2")
    command(site, b"update;plans")
    assert plans(site) == ["a", "b", "c"]
    execute("DROP TABLE plans")
    command(site, b"init;plans")
    assert plans(site, exits=1) == ["a", "b", "c"]


@pytest.mark.parametrize("source", ['database = "crm.db"', 'connect = "steps:connect"'])
def test_sqlite(site, source):
    connect = "import sqlite3\ndef connect(): return sqlite3.connect(HERE / 'crm.db')"
    site.configure(LOOKUP + QUERY + source, JOIN + connect)
    with closing(sqlite3.connect(site / "crm.db", isolation_level=None)) as database:
        check_database(site, database.execute)


@pytest.fixture(scope="module")
def postgres():
    """The URL of a new server that listens on a socket in a folder of its own."""
    found = glob.glob("/usr/lib/postgresql/*/bin/initdb") or [shutil.which("initdb")]
    if found == [None]:
        pytest.skip("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            program = os.path.join(os.path.dirname(max(found)), program)
            subprocess.run(
                [program, "-D", "data", *arguments], cwd=folder, user=user, check=True
            )

        call(
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=test",
            "--no-locale",
            "-EUTF8",
        )
        call(
            "pg_ctl", "-l", "log", "-o", f"-k {folder} -c listen_addresses=''", "start"
        )
        try:
            yield f"postgresql://test@/postgres?host={folder}"
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


def test_postgresql(site, postgres):
    site.configure(LOOKUP + QUERY + f'database = "{postgres}"', JOIN)
    with psycopg.connect(postgres, autocommit=True) as database:
        check_database(site, database.execute)


@pytest.mark.parametrize(
    ("type", "key", "asked"),
    [
        ("uuid", UUID, UUID),
        ("inet", "10.0.0.1", "10.0.0.1"),
        ("char(15)", "4917", "4917"),
        ("char(15)", "4917", "4917   "),
        ("numeric", "89490200001234567890", "89490200001234567890"),
        ("numeric(9, 2)", "10.50", "10.50"),
        ("numeric(9, 2)", "100", "100.00"),
        ("numeric(20, 10)", "0", 0),
        ("numeric(15)", "4917", "4917"),
    ],
)
def test_keys_of_postgresql(site, postgres, type, key, asked):
    query = f"query = \"SELECT '{key}'::{type} AS number, 'a' AS plan\"\n"
    check = (
        'def check(record, file): return bool(file.lookups["plans"].get(record["id"]))'
    )
    validate = '[steps]\nvalidate = { records = "steps:check" }'
    lookup = LOOKUP.replace("[steps]", validate)
    site.configure(lookup + query + f'database = "{postgres}"', JOIN + check)
    site.put("a.json", [asked])
    site.run()
    assert site.rows("a.json") == [{"id": asked, "plan": "a"}]


def test_values_have_the_types_that_postgresql_declares(site, postgres):
    query = """query = '''SELECT 1 AS number, 1.5::numeric(12, 4) AS price, 2::numeric AS any,
        NULL::int AS none, 'x'::char(3) AS code, 7::numeric AS own, 'epoch'::timestamptz AS at'''
        columns = { number = "int64", own = "uint8" }
    """
    site.configure(LOOKUP + query + f'database = "{postgres}"', JOIN).put("a.json", [1])
    site.run()
    assert list(
        map(str, pq.read_schema(site / "out/load/a.json.parquet").types[1:])
    ) == [
        *("decimal128(12, 4)", "decimal128(38, 18)", "int64", "string", "uint8"),
        "timestamp[us, tz=UTC]",
    ]
    assert list(site.rows("a.json")[0].values())[:-1] == [1, 1.5, 2, None, "x", 7]


def test_values_have_the_types_that_sqlite_declares(site):
    site.configure(LOOKUP + QUERY + 'database = "crm.db"', JOIN)
    with closing(sqlite3.connect(site / "crm.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE plans (number, plan DECIMAL(9, 2))")
        database.execute("INSERT INTO plans VALUES (1, 2.00)")
        assert str(plans(site)) == "[2.0, None, None]"
        database.execute("DELETE FROM plans")
    site.configure(LOOKUP + QUERY + 'database = "crm.db"\nrefresh = "1h"', JOIN)
    assert plans(site, exits=1) == [2, None, None]
    assert "would shrink from 1 rows to 0" in site.output
    (site / "crm.db").unlink()
    assert plans(site, exits=1) == [2, None, None]
    assert "has lost its source" in site.output


def test_a_source_that_shrinks_or_goes_does_not_go_live_unasked(site):
    site.configure(LOOKUP + CSV, JOIN)
    site.put("plans.csv", b"number,plan\n1,a\n2,b\n3,c\n", ".")
    assert plans(site) == ["a", "b", "c"]
    site.put("plans.csv", b"number,plan\n1,A\n", ".")
    assert plans(site, exits=1) == ["a", "b", "c"]
    assert (
        "from 3 rows to 1; if that is right, give the command `init;plans`"
        in site.call("status")
    )
    command(site, b"init;plans")
    assert plans(site) == plans(site) == ["A", None, None]
    assert site.status()["problems"] == []
    (site / "plans.csv").unlink()
    assert plans(site, exits=1) == ["A", None, None]
    assert "problem: `plans` keeps its rows, but has lost its source" in site.call(
        "status"
    )


def test_a_first_query_without_rows_keeps_files_waiting(site):
    query = 'query = "SELECT 1 AS number WHERE 0"\ndatabase = "crm.db"'
    site.configure(LOOKUP + query, JOIN).put("crm.db", b"", ".")
    site.put("a.json", [1])
    assert "`plans` has no rows" in site.run(exits=1)
    assert site.names("in") == ["a.json"]


@pytest.mark.parametrize(
    "database",
    [
        '"postgresql://me:secret%zz@/db"',
        '"postgresql:/me:secret@localhost/db"',
        '"postgresql//me:secret@localhost/db"',
        '"host=localhost password=secret"',
        '["postgresql://me:secret@localhost/db"]',
        '"postgresql://me;secret@/db?host=SOCKET"',
        '"postgresql://test@/db&password=secret?host=SOCKET"',
        '"postgresql://test@/db?host=SOCKET&port=secret"',
    ],
)
def test_a_password_stays_out_of_messages(site, postgres, database):
    database = database.replace("SOCKET", postgres.partition("=")[2])
    site.configure(LOOKUP + QUERY + f"database = {database}", JOIN)
    output = site.run(exits=1)
    assert "`database`" in output or "cannot connect" in output
    output += site.call("status", exits=ANY) + str(site.statistics("lookups"))
    assert "secret" not in output


@pytest.mark.parametrize(
    "type",
    [pa.time64("ns"), pa.time32("ms"), pa.duration("ms"), pa.timestamp("ns", "UTC")],
)
def test_a_time_is_found_whatever_its_unit_and_a_step_cannot_spoil_its_values(
    site, type
):
    steps = """
        def read(stream, file):
            yield file.lookups["plans"].rows.select(["number"]).take([0, 0])
        def tag(record, file):
            plan = file.lookups["plans"].get(record["number"])
            plan["tags"].append("mine")
            return plan
    """
    number = pa.array([7_000 if type == pa.time64("ns") else 7], type)
    pq.write_table(pa.table({"number": number, "tags": [["a"]]}), site / "p.parquet")
    lookup = LOOKUP.replace('"steps:join"', '{ records = "steps:tag" }')
    site.configure(lookup + 'file = "p.parquet"', steps).put("a.json", [])
    site.run()
    assert site.rows("a.json") == [{"tags": ["a", "mine"]}] * 2


def shown(site):
    """The rows that a step sees."""
    name = f"{len(site.statistics())}.json"
    site.put(name, [])
    site.run()
    return site.rows(name)


SHOWN = LOOKUP.replace('transform = "steps:join"', "")
SHOW = "def read(stream, file): yield file.lookups['plans'].rows"


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ([datetime(2026, 1, 2, 3), datetime(9999, 1, 1)], "2026-01-02 03:00:00"),
        (pa.array([0, 1], pa.timestamp("ms", "UTC")), "1970-01-01T01:00:00+01:00"),
        (pa.array([time(1, 2), time(4)], pa.time32("ms")), "01:02"),
        ([1.5, 2.0], "1.50"),
        ([True, False], "TRUE"),
        ([uuid.UUID(UUID), uuid.UUID(int=0)], UUID),
    ],
)
def test_csv_deletes_a_key_however_it_is_spelled(site, keys, text):
    pq.write_table(pa.table({"number": keys, "plan": ["a", "b"]}), site / "p.parquet")
    site.configure(SHOWN + 'file = "p.parquet"', SHOW)
    command(site, b"delete", plans_del=f"number\n{text}\n".encode())
    assert [row["plan"] for row in shown(site)] == ["b"]


def test_csv_cannot_name_a_duration(site):
    pq.write_table(pa.table({"number": [timedelta(1)]}), site / "p.parquet")
    site.configure(SHOWN + 'file = "p.parquet"', SHOW)
    command(site, b"delete", plans_del=b"number\n24:00:00\n")
    assert "`number`, which is duration[us]: use Parquet" in site.run(exits=1)


@pytest.mark.parametrize("action", [b"init", b"update"])
def test_csv_changes_a_query_whose_columns_have_the_types_of_a_table(site, action):
    sqlite3.connect(site / "crm.db").execute("CREATE TABLE t (a)").connection.close()
    query = "SELECT 1 AS number, '2026-01-02' AS day, 7 AS rate"
    columns = 'columns = { number = "string", day = "date32" }'
    site.configure(SHOWN + f'database = "crm.db"\nquery = "{query}"\n{columns}', SHOW)
    site.run()
    data = b"rate,day,number\n,2026-03-04,1\n8,2026-03-04,2"
    command(site, action + b"\ndelete", plans=data, plans_del=b"number\n2")
    assert shown(site) == [{"number": "1", "day": date(2026, 3, 4), "rate": None}]


def test_an_update_with_floats_keeps_the_decimals(site):
    rows = {"number": [1], "rate": [Decimal("0.10")]}
    pq.write_table(pa.table(rows), site / "p.parquet")
    site.configure(SHOWN + 'file = "p.parquet"', SHOW).put("a.cmd", b"update", "in/cmd")
    update = pa.table({"rate": [0.3], "number": [2]})
    pq.write_table(update, site / "in/cmd/plans.parquet")
    assert [row["rate"] for row in shown(site)] == [Decimal("0.1"), Decimal("0.3")]
