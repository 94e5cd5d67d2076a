import gzip
from datetime import UTC, datetime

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
