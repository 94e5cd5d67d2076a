"""What the carrier is made of, in other definitions: computed stores, tables, drops and `ip`."""

import pytest

import recordsmith

from support.binary import check, computed, field, structure, structures, tagged

SENSORS = structures(
    '<variable name="gains" type="uint8" count="4" value="1"/>',
    '<variable name="total" type="uint8" value="0"/>',
    tagged(
        "setting",
        0xA1,
        '<action><store value="gain * 2" as="gains" index="sensor"/></action>',
        field("sensor", "uint8"),
        field("gain", "uint8"),
    ),
    tagged(
        "reading",
        0xA2,
        '<action><submit/><store value="total + raw" as="total"/></action>',
        field("sensor", "uint8"),
        field("raw", "uint8"),
        computed("value", "raw * gains[sensor]"),
        computed("before", "total"),
    ),
    tagged(
        "peer", 0xA3, field("old", "ip", 'size="4"'), field("new", "ip", 'size="16"')
    ),
    tagged(
        "trial",
        0xA4,
        '<action><drop reason="trial" message="a trial run"/></action>',
        field("run", "uint8"),
    ),
    structure(
        "noise",
        '<action><drop reason="noise" message="line noise" search="true"/></action>',
        field("byte", "uint8"),
    ),
)
READINGS = "a20105 a10103 a20105 a10401 a10180 a201ff a407 a20002"
PEER = "a3 0a000001 20010db8000000000000000000000001"


@pytest.mark.parametrize("back_end", ["rows", "arrow"])
def test_stores_tables_drops_and_addresses(back_end):
    records = [
        ("reading", 0xA2, 1, 5, 5, 0),
        ("reading", 0xA2, 1, 5, 30, 5),
        ("reading", 0xA2, 0, 2, 2, 10),
        *[("peer", 0xA3, "10.0.0.1", "2001:db8::1")] * 4,
    ]
    drops = [(n, 3, "bad-value") for n in (9, 12, 15)] + [
        (18, 2, "trial"),
        (23, 3, "noise"),
    ]
    check(back_end, SENSORS, READINGS + "000102" + PEER * 4, records, drops)


def test_the_encoder_refuses_what_would_be_dropped():
    module = recordsmith.load(SENSORS, encoder=True)
    records = [
        module.SettingRecord(0xA1, 1, 3),
        module.PeerRecord(0xA3, "10.0.0.1", "2001:db8::1"),
    ]
    assert module.encode_all(records) == bytes.fromhex("a10103" + PEER)
    for record, problem in (
        (module.SettingRecord(0xA1, 4, 1), "no value that `gains` can hold"),
        (module.TrialRecord(0xA4, 1), "would be dropped"),
    ):
        with pytest.raises(module.EncodeError, match=problem):
            module.encode_all([record])


@pytest.mark.parametrize(
    ("actions", "other", "message"),
    [
        ('<set value="1" as="gains"/>', "", "`gains` is a table"),
        (
            '<store value="1" as="total" index="0"/>',
            "",
            "`total` has no `count`, so it has no `index`",
        ),
        (
            '<store as="total"/>',
            "",
            "`<store>` needs either the attribute `field` or `value`",
        ),
        ('<store value="256" as="total"/>', "", "`total` can never hold this value"),
        (
            '<set value="1" as="total"/><store value="total" as="gains" index="0"/>',
            "",
            "an earlier action of this structure changes `total`",
        ),
        (
            '<submit/><drop reason="no" message="no"/>',
            "",
            "a record that is dropped has no other action",
        ),
        (
            "<submit/>",
            computed("all", "gains"),
            "`gains` is a table, so only its entries are values",
        ),
        ("<submit/>", field("host", "ip", 'size="6"'), "an `ip` has the size 4 or 16"),
    ],
)
def test_mistakes(actions, other, message):
    document = structures(
        '<variable name="gains" type="uint8" count="4" value="1"/>',
        '<variable name="total" type="uint8" value="0"/>',
        tagged("one", 1, f"<action>{actions}</action>", other),
    )
    assert [it.message for it in recordsmith.validate(document)] == [message]
