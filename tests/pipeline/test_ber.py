import gzip
import random
from datetime import UTC, date, datetime
from unittest.mock import ANY

import asn1tools
import pytest

GRAMMAR = """
Calls DEFINITIONS IMPLICIT TAGS ::= BEGIN
IMPORTS Party FROM Parties;
Event ::= CHOICE { call [0] Call, sms [1] SEQUENCE { id [0] INTEGER }, ... }
Call ::= SEQUENCE {
    id [0] INTEGER, party [1] Party OPTIONAL, cells [2] SEQUENCE OF OCTET STRING OPTIONAL,
    cause [3] ENUMERATED { normal(0), busy(1) } DEFAULT normal, flags [4] BIT STRING OPTIONAL,
    start [5] GeneralizedTime OPTIONAL, forwarded [6] Call OPTIONAL }
END
Parties DEFINITIONS IMPLICIT TAGS ::= BEGIN
Party ::= CHOICE { number [0] IA5String, imsi [1] INTEGER }
END
"""
BARE = bytes.fromhex("a003 800101")
FULL = (
    bytes.fromhex("a080 800102 a104 80023439 a204 0402beef 830101 840205a0 850f")
    + b"20240229120000Z\0\0"
)
SMS = bytes.fromhex("a103 800101")


@pytest.fixture
def site(site):
    (site / "calls.asn").write_text(GRAMMAR)
    reader = '[[readers]]\npattern = "ber"\nasn1 = "calls.asn"\ntype = "Event"\n'
    return site.configure(reader + '[dedup]\nkey = "id"')


def test_each_alternative_is_a_table_with_the_grammars_columns(site):
    site.put("a.ber", BARE + b"\0\0\0" + FULL + SMS + BARE)
    site.run()
    absent = dict.fromkeys(("party", "cells", "flags", "start", "forwarded"))
    assert site.rows("call-a.ber") == [
        {"id": 1, "cause": "normal", **absent},
        {
            "id": 2,
            "party": {"number": "49", "imsi": None},
            "cells": [b"\xbe\xef"],
            "cause": "busy",
            "flags": "101",
            "start": datetime(2024, 2, 29, 12, tzinfo=UTC),
            "forwarded": None,
        },
    ]
    assert site.rows("sms-a.ber") == [{"id": 1}]


def test_a_bad_record_is_rejected_and_a_cut_file_fails(site):
    unknown = bytes.fromhex("a78200c8") + bytes(range(200))
    site.put("a.ber", BARE + unknown + b"\xa0\x00" + SMS)
    site.put("cut.ber", FULL + FULL[:-1])
    assert f"offset {len(FULL)}: the file ends within a record" in site.run(exits=1)
    assert site.ids() == {"call-a.ber": [1], "sms-a.ber": [1]}
    assert site.rejects("a.ber", "offset", "data") == [
        ("5", unknown.hex()),
        ("209", "a000"),
    ]


def test_an_archive_under_another_name_is_named(site):
    site.put("a.ber", gzip.compress(FULL * 9, mtime=0))
    assert "starts like a .gz file" in site.run(exits=1)


def test_records_across_chunks(site):
    records = (b"\xa1\x05\x80\x03" + n.to_bytes(3) + bytes(60) for n in range(20_000))
    site.put("a.ber", b"".join(records))
    site.run()
    assert site.ids() == {"sms-a.ber": list(range(20_000))}


def test_a_broken_grammar(site):
    (site / "calls.asn").write_text(GRAMMAR.replace("::= CHOICE", "CHOICE"))
    assert "calls.asn: Invalid ASN.1 syntax at line" in site.run(exits=1)
    (site / "calls.asn").write_text("M DEFINITIONS ::= BEGIN Event ::= Event END")
    assert "calls.asn: a type is defined as itself" in site.run(exits=1)


def decoded(site, type, *records, more="", tags="IMPLICIT", reader=""):
    """The rows that records of that type give, and the comments on the rejected ones."""
    grammar = f"M DEFINITIONS {tags} TAGS ::= BEGIN T ::= {type} {more} END"
    (site / "calls.asn").write_text(grammar)
    site.configure(
        f'[[readers]]\npattern = "a"\nasn1 = "calls.asn"\ntype = "T"\n{reader}'
    )
    site.put("a", b"".join(bytes.fromhex(record) for record in records))
    site.call("run", "--once", exits=ANY)
    comments = site.rejects("a", "comment") if site.names("out/rejected") else []
    return site.rows("a"), [comment for (comment,) in comments]


@pytest.mark.parametrize(("kind", "tag"), [("SET", "31"), ("SEQUENCE", "30")])
def test_extensions_are_passed_over_and_counted(site, kind, tag):
    rows, rejected = decoded(
        site,
        kind + " { a [0] INTEGER, ..., [[ c [3] NULL ]], ..., b [2] INTEGER OPTIONAL }",
        tag + "09 800101 890107 820102",
        tag + "80 800101 890107 820102 0000",
        tag + "80 800101 bf810080 a080 0500 0000 0000 820102 0000",
    )
    assert (rows, rejected) == ([{"a": 1, "c": None, "b": 2}] * 3, [])
    assert site.counts("notes") == {"a": ({"extensions": 3, "extension_bytes": 18},)}


@pytest.mark.parametrize(
    ("record", "comment"),
    [
        ("3106 800101 ffffff", "the value at byte 5 runs past the end"),
        ("3105 800101 0000", "no value starts at byte 5"),
        ("3107 800101 a902ffff", "the value at byte 7 runs past the end"),
        ("3106 800101 800102", "[0] at byte 5 comes twice"),
        ("3102 8000", "a: an INTEGER has no bytes"),
        ("3103 890101", "`a` is missing"),
        ("3109 800101 a104 0500 0500", "e: [1] at byte 5 holds 2 values"),
        ("3108 800101 a103 050107", "e: a NULL has 1 bytes"),
        ("3108 800101 a203 850101", "s: [5] at byte 7 is no member"),
        ("310b 800101 a203 800401 890101", "s: the value at byte 7 runs past"),
    ],
)
def test_garbage_within_a_record_rejects_it(site, record, comment):
    rows, (rejected,) = decoded(
        site,
        """SET { a [0] INTEGER, e [1] EXPLICIT NULL OPTIONAL,
            s [2] SEQUENCE { x [0] INTEGER OPTIONAL } OPTIONAL, ... }""",
        record,
        "3103 800109",
    )
    assert comment in rejected
    assert rows == [{"a": 9, "e": None, "s": None}]
    assert site.counts("notes") == {"a": ({},)}


def test_defaults(site):
    defaults = {
        "Flag DEFAULT TRUE": True,
        "Flag DEFAULT FALSE": False,
        "BOOLEAN DEFAULT yes": True,
        "Level DEFAULT high": 9,
        "INTEGER { low(1) } DEFAULT low": 1,
        "INTEGER DEFAULT most": 9,
        'IA5String DEFAULT "007"': "007",
        "BIT STRING DEFAULT '100'B": "100",
        "BIT STRING { x(0), y(2) } DEFAULT { y }": "001",
        "OCTET STRING DEFAULT 'A0'H": b"\xa0",
        "REAL DEFAULT 1.5": 1.5,
        "SEQUENCE OF Level DEFAULT {}": [],
    }
    members = ", ".join(f"m{n} {text}" for n, text in enumerate(defaults))
    (row,), _ = decoded(
        site,
        f"SEQUENCE {{ {members} }}",
        "3000",
        more="Flag ::= BOOLEAN Level ::= INTEGER { high(most) }"
        " most INTEGER ::= 9 yes Flag ::= TRUE",
        tags="AUTOMATIC",
    )
    assert list(row.values()) == list(defaults.values())


def times(*texts):
    return [f"18{len(text):02x}{text.encode().hex()}" for text in texts]


def test_times_with_a_zone_are_converted_and_local_ones_rejected(site):
    texts = "20240701133000+01", "2024070112.5Z", "202407010700-0530", "202407011229,5Z"
    records = times(*texts, "2024070112Z", "20240701123000")
    rows, (rejected,) = decoded(site, "GeneralizedTime", *records)
    assert [f"{row['value']:%d %T %Z}" for row in rows] == [
        *["01 12:30:00 UTC"] * 3,
        *("01 12:29:30 UTC", "01 12:00:00 UTC"),
    ]
    assert "is a local time: give the reader a `timezone`" in rejected


def test_local_times_are_in_the_readers_zone(site):
    records = times("2024070112", "20240101120000", "20241027023000")
    rows, _ = decoded(
        site, "GeneralizedTime", *records, reader='timezone = "Europe/Berlin"'
    )
    assert [f"{row['value']:%R}" for row in rows] == ["10:00", "11:00", "00:30"]
    assert site.counts("notes") == {"a": ({"ambiguous_times": 1},)}


@pytest.mark.parametrize("tags", ["AUTOMATIC", "EXPLICIT"])
def test_it_reads_what_asn1tools_writes(site, tags):
    type = """SEQUENCE { i INTEGER, j INTEGER, r REAL, o OBJECT IDENTIFIER, u UTF8String,
        b BMPString, t UTCTime, d DATE, l SET OF Pair { BOOLEAN },
        c [APPLICATION 300] CHOICE { n NULL, in CHOICE { e ENUMERATED { p, q } } } }"""
    more = "Pair { X } ::= SEQUENCE { x X, ..., y OCTET STRING }"
    codec = asn1tools.compile_string(
        f"M DEFINITIONS {tags} TAGS ::= BEGIN T ::= {type} {more} END"
    )
    dice = random.Random(0)
    values = [
        {
            "i": dice.randrange(-(2**63), 2**63),
            "j": n - 25,
            "r": dice.uniform(-1, 1) * 10.0 ** dice.randrange(-99, 99),
            "o": f"1.3.{dice.randrange(10**9)}",
            "u": "é" * n * 9,
            "b": "€",
            "t": datetime(1990 + n, 2, 3, 4, 5, 6, tzinfo=UTC),
            "d": date(2024, 2, 29),
            "l": [{"x": n % 2 == 0, "y": dice.randbytes(n)}] * (n % 3),
        }
        for n in range(50)
    ]
    records = [codec.encode("T", v | {"c": ("in", ("e", "q"))}).hex() for v in values]
    rows, _ = decoded(site, type, *records, more=more, tags=tags)
    assert rows == [v | {"c": {"n": None, "in": {"e": "q"}}} for v in values]


def test_strings_in_pieces_and_a_type_within_itself(site):
    rows, (rejected,) = decoded(
        site,
        "SEQUENCE { s IA5String OPTIONAL, b BIT STRING OPTIONAL, next [0] T OPTIONAL }",
        "3080 3680 040161 040162 0000 2308 030200ff 030207ff a005 a003 160163 0000",
        "3080" + "a080" * 2000 + "0000" * 2001,
    )
    assert rows == [{"s": "ab", "b": "1" * 9, "next": "{'next': {'s': 'c'}}"}]
    assert rejected.endswith("is nested more than 64 deep")


@pytest.mark.parametrize(
    ("tags", "type", "more", "record", "row"),
    [
        (
            "AUTOMATIC",
            "SET { a INTEGER, ..., b INTEGER, ..., c INTEGER }",
            "",
            "3109 800101 820102 810103",
            {"a": 1, "b": 2, "c": 3},
        ),
        ("IMPLICIT", "SET { a [0] ANY }", "", "3104 a002 0500", {"a": b"\5\0"}),
        (
            "IMPLICIT",
            "SET { a [0] Tagged, b [1] IMPLICIT Bare }",
            "Tagged ::= [APPLICATION 1] Bare Bare ::= CHOICE { x INTEGER }",
            "310a a003 020101 a103 020102",
            {"a": {"x": 1}, "b": {"x": 2}},
        ),
        (
            "AUTOMATIC",
            "SET { s SET { a INTEGER, COMPONENTS OF Alias } }",
            "Alias ::= U U ::= SET { b [7] INTEGER, ..., x [8] NULL, ..., c [9] INTEGER }",
            "310b a009 800101 810102 820103",
            {"s": {"a": 1, "b": 2, "c": 3}},
        ),
    ],
)
def test_tags_follow_x680(site, tags, type, more, record, row):
    assert decoded(site, type, record, more=more, tags=tags) == ([row], [])


def test_what_a_module_implies_holds_wherever_its_types_are_used(site):
    (site / "calls.asn").write_text(
        """M DEFINITIONS IMPLICIT TAGS EXTENSIBILITY IMPLIED ::= BEGIN IMPORTS U FROM N;
        Event ::= SET { l [0] SET OF SET { a [0] INTEGER }, COMPONENTS OF U } END
        N DEFINITIONS EXPLICIT TAGS ::= BEGIN U ::= SET { id [1] V } V ::= INTEGER END"""
    )
    site.put("a.ber", bytes.fromhex("310f a008 3106 800101 890100 a103 020102"))
    site.run()
    assert site.rows("a.ber") == [{"l": [{"a": 1}], "id": 2}]


def test_a_parameter_is_the_type_of_the_module_that_gives_it(site):
    (site / "calls.asn").write_text(
        """M DEFINITIONS ::= BEGIN IMPORTS Pair{} FROM N;
        Event ::= SEQUENCE { id INTEGER, pair Pair{V} } V ::= INTEGER END
        N DEFINITIONS ::= BEGIN Pair{T} ::= SEQUENCE { a T, b V } V ::= BOOLEAN END"""
    )
    site.put("a.ber", bytes.fromhex("300b 020101 3006 020105 0101ff"))
    site.run()
    assert site.rows("a.ber") == [{"id": 1, "pair": {"a": 5, "b": True}}]


def test_records_are_numbered_in_the_order_of_the_file(site):
    site.put("a.ber", BARE + SMS + BARE + SMS)
    site.run()
    assert site.rejects("a.ber", "record", "table") == [("3", "call"), ("4", "sms")]
