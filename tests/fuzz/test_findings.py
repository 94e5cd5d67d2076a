"""What fuzzing and input past the limits have found."""

import json
import zlib
from decimal import Decimal

import pytest

import recordsmith

from support.binary import compare, field, structure, structures, tagged


def only_error(document):
    (found,) = recordsmith.validate(document)
    return found.code, found.message


@pytest.mark.parametrize("blank_lines", [0, 70_000])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_an_element_is_placed_on_the_line_that_it_starts_on(blank_lines, encoding):
    before = "<?note <b?><!-- <c> --><![CDATA[ ]]>" + "\n" * blank_lines
    wrong = '\n<field name="a"\n type="uint7"/>\n\n'
    document = structures(structure("s", before, wrong)).decode().encode(encoding)
    (found,) = recordsmith.validate(document)
    assert found.location.line == blank_lines + 3
    assert found.location.text == '<field name="a"'


@pytest.mark.parametrize("depth", [45, 300])
def test_deep_elements_get_one_message_whoever_notices(depth):
    term = '<logicOp op="not">' * depth + compare("a", 1) + "</logicOp>" * depth
    document = structures(structure("s", f"<condition>{term}</condition>"))
    assert only_error(document) == ("too-deep", "elements are nested more than 48 deep")


def test_checking_stops_after_500_errors():
    fields = (field(f"f{number}", "uint7") + "\n" for number in range(2000))
    found = recordsmith.validate(structures(structure("s", *fields)))
    assert len(found) == 501
    assert found[-1].message == "checking stops after 500 errors"


def test_comparisons_are_limited():
    def comparing(times):
        terms = "".join(compare("a", value) for value in range(times))
        condition = f'<condition><logicOp op="or">{terms}</logicOp></condition>'
        return structures(structure("s", condition, field("a", "uint16")))

    assert list(recordsmith.load(comparing(1024)).read(b"\xff\3")) == [(1023,)]
    message = "the condition has more than 1024 comparisons"
    assert only_error(comparing(1025)) == ("too-large", message)


def test_submits_are_limited():
    def submitting(times):
        return structures(tagged("s", 1, f"<action>{'<submit/>' * times}</action>"))

    assert len(list(recordsmith.load(submitting(64)).read(b"\1"))) == 64
    assert only_error(submitting(65)) == ("too-large", "`s` submits more than 64 times")


@pytest.mark.parametrize(
    ("document", "formats"),
    [
        (
            structures(tagged("s", 1)),
            ([[], 0.0, -1, None], [[], 1, -1, None], [[], 0, -1, ["a"] * 5]),
        ),
        (b'<serializer type="uint16 a"/>', ([], [0, 0, "", "", ""])),
    ],
    ids=("binary", "serializer"),
)
def test_an_intact_checkpoint_with_a_value_of_the_wrong_kind_is_refused(
    document, formats
):
    parser = recordsmith.load(document).Parser
    content = json.loads(parser().checkpoint()[9:])

    def restore(change):
        body = json.dumps({**content, "state": content["state"] | change}).encode()
        parser.restore(b"RSCP\1" + zlib.crc32(body).to_bytes(4, "big") + body)

    restore({})
    for change in (
        {"buffer": 1 << 40},
        {"origin": 1 << 70},
        {"sent": float("inf")},
        {"counts": ["a"]},
        {"reported": []},
        {"notes": [["a", None]]},
        *({"format": state} for state in formats),
    ):
        with pytest.raises(ValueError, match="the checkpoint is damaged"):
            restore(change)


def test_a_zeek_header_that_is_not_utf8_is_a_drop_in_both_back_ends():
    companion = recordsmith.load_arrow("zeek")
    for read in (companion.rows.read, companion.batches):
        drops = []
        assert not list(
            read(b"#fields\ta\xff\n#types\tcount\n1\n", on_drop=drops.append)
        )
        assert [(drop.reason, drop.line) for drop in drops] == [("header", 3)]


@pytest.mark.parametrize("type", ['"uint64"', '"rstring" size="8"'])
def test_a_set_of_a_thousand_values_compiles(type):
    def stored(n):
        return (n * 2**52).to_bytes(8, "little") if "uint" in type else b"%08d" % n

    spelled = [n * 2**52 if "uint" in type else f"{n:08}" for n in range(0, 3000, 3)]
    values = "".join(f"<value>{it}</value>" for it in spelled)
    document = f"""<structures><structure name="listed">
        <condition><cmp op="in"><field name="x"/>{values}</cmp></condition>
        <field name="x" type={type}/></structure>
        <structure name="other"><field name="x" type={type}/></structure></structures>"""
    data = b"".join(map(stored, range(3000)))
    tables = recordsmith.load_arrow(document.encode()).tables(data)
    assert tables["listed"]["x"].to_pylist() == spelled


def test_numbers_inside_an_absent_structure_are_valid_arrow():
    document = b"""<structures>
        <structure name="inner"><field name="d" type="packed" size="2" scale="2"/></structure>
        <structure name="outer"><field name="n" type="uint8"/>
          <field name="x" structure="inner"><condition>
            <cmp op="equal"><field name="n"/><value>1</value></cmp>
          </condition></field></structure></structures>"""
    table = recordsmith.load_arrow(document).read(b"\x00\x01\x12\x3d").read_all()
    table.validate(full=True)
    assert table["x"].to_pylist() == [None, {"d": Decimal("-1.23")}]


@pytest.mark.parametrize(
    "definition, good, forged",
    [
        ("zeek", b'"separator": "\\t"', b'"separator": ""'),
        (
            structures(
                '<variable name="t" type="int64" unit="s" value="77"/>',
                structure("s", field("x", "uint8")),
            ),
            b"[77]",
            b"[4000000000000]",
        ),
    ],
    ids=["separator", "time"],
)
def test_an_intact_checkpoint_with_an_impossible_value_is_refused(
    definition, good, forged
):
    parser = recordsmith.load(definition).Parser
    checkpoint = parser().checkpoint()
    assert good in checkpoint
    body = checkpoint[9:].replace(good, forged)
    with pytest.raises(ValueError, match="damaged"):
        parser.restore(checkpoint[:5] + zlib.crc32(body).to_bytes(4, "big") + body)
