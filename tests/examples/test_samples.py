"""The examples on public files, against what other people's decoders made of them."""

import json
import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pytest

from support import sample


def expected(folder):
    return json.loads(sample(f"binary/{folder}/expected.json").read_text())


def as_in_json(value):
    if isinstance(value, bytes):
        return value.hex()
    # Arrow holds wide integers as decimals without a fraction.
    if isinstance(value, Decimal):
        return f"{value:f}" if value.as_tuple().exponent else int(value)
    return value


def check(rows, wanted):
    assert set(wanted) <= {"count", "sums", "first", "last", "all"}
    assert len(rows) == wanted["count"]
    for name, total in wanted.get("sums", {}).items():
        column = [row[name] for row in rows]
        if isinstance(total, float):
            assert math.fsum(column) == total, name
        else:
            assert sum(map(Fraction, column)) == Fraction(total), name
    for part, found in ("first", rows[:2]), ("last", rows[-2:]), ("all", rows):
        if part in wanted:
            names = wanted[part][0]
            assert [{n: as_in_json(row[n]) for n in names} for row in found] == wanted[
                part
            ]


def values(records):
    return [row for _, row in records]


def check_groups(pairs, wanted):
    assert {key for key, _ in pairs} == set(wanted)
    for group, expectations in wanted.items():
        check([row for key, row in pairs if key == group], expectations)


@pytest.mark.parametrize(
    ("name", "dropped"), [("utmp.bin", []), ("wtmp.bin", [(1536, 1, "truncated")])]
)
def test_utmp(parse, name, dropped):
    wanted = expected("utmp")[name]
    records, drops = parse("utmp/structure.xml", sample(f"binary/utmp/{name}"))
    check(values(records), wanted["records"])
    assert Counter(str(row["type"]) for _, row in records) == wanted["counts_by_type"]
    assert drops == dropped
    assert sum(length for _, length, _ in drops) == wanted["trailing_bytes"]


def test_jpss(parse):
    name = "jpss1_geolocation.bin"
    records, drops = parse("jpss/structure.xml", sample(f"binary/ccsds/{name}"))
    check(values(records), expected("ccsds")[name]["records"]["11"])
    assert drops == []


def test_cygnss(parse):
    wanted = expected("ccsds")["cygnss_mixed.bin"]
    records, drops = parse(
        "ccsds/structure.xml", sample("binary/ccsds/cygnss_mixed.bin")
    )
    apids = [str(row["apid"]) for _, row in records]
    assert apids == wanted["apid_order"].split()
    assert Counter(apids) == wanted["counts"]
    check(values(records), wanted["headers"])
    check([row for name, row in records if name == "pvt"], wanted["records"]["394"])
    assert drops == []


@pytest.mark.parametrize(("index", "offset", "size"), [(1, 1680, 140), (3, 1988, 76)])
def test_cygnss_loses_only_the_packet_with_a_flipped_bit(parse, index, offset, size):
    data = bytearray(sample("binary/ccsds/cygnss_mixed.bin").read_bytes())
    records, _ = parse("ccsds/structure.xml", data)
    del records[index]
    data[offset + 30] ^= 4
    assert parse("ccsds/structure.xml", data) == (
        records,
        [(offset, size, "bad-checksum")],
    )


@pytest.mark.parametrize(
    ("definition", "name"),
    [("structure.xml", "framed.itch"), ("zero_lengths.xml", "zero_lengths.itch")],
)
def test_itch(parse, definition, name):
    wanted = expected("itch50")
    records, drops = parse(f"itch50/{definition}", sample(f"binary/itch50/{name}"))
    by_type = [(row["message_type"], row) for _, row in records]
    types = "".join(key for key, _ in by_type)
    assert len(types) == wanted["total"]
    assert types.startswith(wanted["first_types"])
    assert types.endswith(wanted["last_types"])
    check_groups(by_type, wanted["records"])
    assert drops == []


@pytest.mark.parametrize("name", ["small_datagrams.bin", "two_routers.bin"])
def test_netflow(parse, name):
    records, drops = parse("netflow5/structure.xml", sample(f"binary/netflow5/{name}"))
    check_groups(records, expected("netflow5")[name]["records"])
    assert drops == []


def test_ebcdic_segments(parse):
    wanted = expected("ebcdic")["segments.bin"]
    records, drops = parse("ebcdic/structure.xml", sample("binary/ebcdic/segments.bin"))
    assert len(records) == wanted["total"]
    assert (
        "".join(str(row["SEGMENT_ID"]) for _, row in records) == wanted["segment_order"]
    )
    check_groups(records, wanted["records"])
    assert drops == []


def test_ebcdic_numbers(parse):
    records, drops = parse("ebcdic/numbers.xml", sample("binary/ebcdic/numbers.bin"))
    check(values(records), expected("ebcdic")["numbers.bin"]["records"]["RECORD"])
    assert drops == []
