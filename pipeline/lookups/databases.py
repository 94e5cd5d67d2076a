"""Run a look-up's query. A column's type is the one declared for it, whatever the rows hold."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..arrays import inferred
from ..config.settings import LookupSource
from ..errors import BadFile
from ..keys import plain
from ..steps.types import exactly, parse_type, type_text
from .store import PADDED

_ROWS_IN_A_FETCH = 1 << 15
_NUMERIC, _CHAR = 1700, 1042
# By the numbers in pg_type. Integers and floats are wide, so that sums of them do not overflow.
_POSTGRESQL = {
    16: pa.bool_(),
    17: pa.binary(),
    **dict.fromkeys((20, 21, 23, 26), pa.int64()),
    **dict.fromkeys((700, 701), pa.float64()),
    # name, text, cidr, macaddr, inet, char, varchar and uuid
    **dict.fromkeys((19, 25, 650, 829, 869, _CHAR, 1043, 2950), pa.string()),
    1082: pa.date32(),
    1083: pa.time64("us"),
    1114: pa.timestamp("us"),
    1184: pa.timestamp("us", "UTC"),
    1186: pa.duration("us"),
    **dict.fromkeys((1005, 1007, 1016), pa.list_(pa.int64())),
    **dict.fromkeys((1009, 1015), pa.list_(pa.string())),
}
_ANY_NUMERIC = pa.decimal256(38, 18)  # of 256 bits, so that products have room
_SQLITE = {
    r"INT|^(NUMERIC|DECIMAL) *\( *\d+ *(, *0 *)?\)": pa.int64(),
    "CHAR|CLOB|TEXT": pa.string(),
    "REAL|FLOA|DOUB|NUMERIC|DECIMAL": pa.float64(),
}


def query(source: LookupSource) -> pa.Table:
    with closing(_connect(source)) as connection:
        cursor = connection.cursor()
        cursor.execute(source.query)
        if cursor.description is None:
            raise BadFile("the query gives no rows: it must be a SELECT")
        names = [column[0] for column in cursor.description]
        if len(set(names)) < len(names):
            raise BadFile("two columns of the query have the same name")
        fields = _fields(source, connection, cursor.description)
        tables = [pa.schema(fields).empty_table()]
        while rows := cursor.fetchmany(_ROWS_IN_A_FETCH):
            if isinstance(rows[0], dict):
                rows = [row.values() for row in rows]
            values = dict(zip(names, zip(*rows)))
            arrays = [_column(values[field.name], field) for field in fields]
            typed = [field.with_type(a.type) for field, a in zip(fields, arrays)]
            tables.append(pa.table(arrays, schema=pa.schema(typed)))
    return pa.concat_tables(tables, promote_options="permissive")


def _fields(
    source: LookupSource, connection: Any, description: Sequence[Any]
) -> list[pa.Field]:
    """Their type is null where only the values can tell it."""
    fields = {column[0]: pa.field(column[0], pa.null()) for column in description}
    if isinstance(connection, sqlite3.Connection):
        fields |= _sqlite_fields(connection, source)
    elif type(description[0]).__module__.startswith("psycopg"):
        fields |= {column.name: _postgresql_field(column) for column in description}
    for name, text in source.columns:
        if name not in fields:
            raise BadFile(f"the query has no column `{name}`, only {', '.join(fields)}")
        fields[name] = fields[name].with_type(parse_type(text))
    return list(fields.values())


def _postgresql_field(column: Any) -> pa.Field:
    type = _POSTGRESQL.get(column.type_code, pa.null())
    if column.type_code == _NUMERIC:
        precision, scale = column.precision or 0, column.scale or 0
        type = _ANY_NUMERIC
        if 0 <= scale <= precision <= 76 and precision:
            type = parse_type(f"decimal({precision}, {scale})")
    labels = PADDED if column.type_code == _CHAR else None
    return pa.field(column.name, type, metadata=labels)


def _sqlite_fields(
    connection: sqlite3.Connection, source: LookupSource
) -> dict[str, pa.Field]:
    """Only a view tells them. SQLite holds no column to its type, and a key needs none."""
    fields: dict[str, pa.Field] = {}
    with suppress(sqlite3.Error):
        connection.execute(f"CREATE TEMP VIEW recordsmith_query AS {source.query}")
        for row in connection.execute("PRAGMA table_info(recordsmith_query)"):
            name, declared = tuple(row.values() if isinstance(row, dict) else row)[1:3]
            for pattern, type in _SQLITE.items():
                if name not in source.key and re.search(pattern, declared.upper()):
                    fields.setdefault(name, pa.field(name, type))
    return fields


def _column(values: Sequence[Any], field: pa.Field) -> pa.Array:
    type, fault = field.type, ""
    if field.metadata == PADDED:
        values = [value and value.rstrip(" ") for value in values]
    try:
        if type == pa.string():
            texts = [v if v is None or isinstance(v, str) else plain(v) for v in values]
            return pa.array(texts, type)
        array = inferred(values)
        if type == pa.null():
            return array
        if array.type == pa.string():
            return array.cast(type)
        if (converted := exactly(array, type)) is not None:
            return converted
    except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
        fault = f" ({error})"
    kind = "one type" if type == pa.null() else type_text(type)
    raise BadFile(
        f"the values of `{field.name}` do not all fit {kind}{fault}: cast them in the query,"
        " or give the type in `columns`"
    )


def _connect(source: LookupSource) -> Any:
    if source.connect:
        return source.connect.load()()
    if isinstance(source.database, Path):
        return sqlite3.connect(f"{source.database.as_uri()}?mode=ro", uri=True)
    try:
        import psycopg
    except ImportError:
        raise BadFile("PostgreSQL needs the package psycopg") from None
    try:
        options = psycopg.conninfo.conninfo_to_dict(source.database or "")
    except psycopg.Error:  # its message would quote the password
        raise BadFile("`database` is not a valid PostgreSQL URL") from None
    patience = options.get("connect_timeout", 10)
    try:
        return psycopg.connect(source.database or "", connect_timeout=patience)
    except (psycopg.Error, UnicodeError) as error:
        raise BadFile(f"cannot connect: {_discreet(str(error), options)}") from None


def _discreet(message: str, options: dict[str, Any]) -> str:
    """After a slip of the hand, any part of the URL may hold some of the password."""
    keys = {part: key for key, text in options.items() for part in str(text).split(",")}
    for part in sorted(filter(None, keys), key=len, reverse=True):
        message = re.sub(
            rf"(?<![\w<]){re.escape(part)}(?!\w)", f"<{keys[part]}>", message
        )
    message = re.sub(r"""(["'])(<\w+>)\1""", r"\2", message)
    return " ".join(re.sub(r"""(["']).*?\1""", "<...>", message).split())
