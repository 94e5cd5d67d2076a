"""`recordsmith diff`"""

from dataclasses import replace

import pytest

from recordsmith.authoring.diff import compare as compare_definitions
from recordsmith.authoring.diff.nodes import same
from recordsmith.generator.canonical import Node
from recordsmith.generator.compiler import check
from recordsmith.generator.options import Options

from support import EXAMPLES
from support.binary import (
    compare,
    computed,
    field,
    mapping,
    structure,
    structures,
    tagged,
    when,
)

WHO, SECONDS = field("who", "rstring[4]"), field("seconds", "uint16")
SPARE = '<field type="filler" size="2"/>'
CALL = tagged("call", 1, WHO, SECONDS, SPARE)
NOTE = tagged("note", 2, WHO)
MAPPING = mapping('<attribute name="who"/>', '<attribute name="seconds"/>')


@pytest.fixture
def diff(cli):
    def run(old, new, *options, status):
        files = (("old.xml", old), ("new.xml", new))
        return [
            " ".join(it.split())
            for it in cli("diff", *files, *options, status=status).splitlines()
        ]

    return run


def call_when(term):
    return structure(
        "call",
        f"<condition>{term}</condition>",
        field("tag", "uint8"),
        WHO,
        SECONDS,
        SPARE,
    )


@pytest.mark.parametrize(
    "path", sorted(EXAMPLES.glob("*/structure.xml")), ids=lambda p: p.parent.name
)
def test_spelling_is_no_change(diff, path):
    text = path.read_text("utf-8")
    respelled = (
        text.replace("\n", "\r\n\r\n").replace("UTF-8", "UTF-16").encode("utf-16")
    )
    assert diff(text.encode(), respelled, status=0) == ["no changes"]


@pytest.mark.parametrize(
    "parts, expected",
    [
        ([NOTE, CALL], "no changes"),
        (
            [tagged("ping", 3), CALL, NOTE],
            "compatible structure `ping`: is new, with 1 byte",
        ),
        ([CALL, NOTE, structure("other", WHO)], "compatible output `other`: is new"),
        (
            [tagged("call", 1, WHO, SECONDS, field("cell", "uint16")), NOTE],
            "compatible output `call`: `cell` (uint16) is new, at the end",
        ),
        (
            [call_when(compare("tag", 1, 9, op="in")), NOTE],
            "compatible structure `call`: condition: `tag` = 1 -> `tag` in 1, 9",
        ),
    ],
)
def test_compatible_changes(diff, parts, expected):
    assert expected in diff(structures(CALL, NOTE), structures(*parts), status=0)


@pytest.mark.parametrize(
    "parts, expected",
    [
        ([CALL], "data structure `note`: is gone"),
        ([CALL, tagged("memo", 2, WHO)], "readers output `note`: is gone"),
        (
            [tagged("call", 1, WHO, SECONDS), NOTE],
            "data structure `call`: size: 9 bytes -> 7 bytes",
        ),
        (
            [tagged("call", 1, WHO, SPARE, SECONDS), NOTE],
            "data structure `call`: offset of `seconds`: 5 -> 7",
        ),
        (
            [CALL.replace('"uint16"', '"uint16" endian="big"'), NOTE],
            "data structure `call`: `seconds`: uint16, little endian -> uint16, big endian",
        ),
        (
            [CALL.replace("uint16", "int16"), NOTE],
            "readers output `call`: `seconds`: uint16 -> int16",
        ),
        (
            [CALL.replace("seconds", "length"), NOTE],
            "readers output `call`: `seconds` is gone",
        ),
        (
            [tagged("call", 1, WHO, SECONDS, field("cell", "bcd", 'size="2"')), NOTE],
            "data structure `call`: `cell` (bcd) is new at offset 7, where not all bytes will do",
        ),
        (
            [call_when(compare("tag", 3)), NOTE],
            "data structure `call`: condition: `tag` = 1 -> `tag` = 3",
        ),
        (
            [call_when(compare("tag", 1, 2, op="between")), NOTE],
            "data structure `note`: `call` now comes first, and may take its records",
        ),
        (
            [structure("y", WHO), CALL, NOTE],
            "data structure `call`: `y` now comes first, and may take its records",
        ),
        (
            [CALL, tagged("note", 2, "<action/>", WHO)],
            "readers structure `note`: emits 0 records, not 1",
        ),
        (
            [CALL, NOTE, '<block trailer="note"/>'],
            "data block: now checked: from its first member to `note`",
        ),
    ],
)
def test_breaking_changes(diff, parts, expected):
    assert f"breaks {expected}" in diff(
        structures(CALL, NOTE), structures(*parts), status=1
    )


def test_a_mapping_hides_renames_but_not_other_sources(diff):
    old = structures(CALL, NOTE)
    new = structures(CALL.replace("seconds", "length"), tagged("memo", 2, WHO))
    adapted = MAPPING.replace(
        b'"seconds"/>', b'"seconds"><from field="length"/></attribute>'
    )
    mappings = ["--old-mapping", ("old.map", MAPPING), "-m"]
    assert diff(old, new, *mappings, ("new.map", adapted), status=0) == [
        "compatible structure `call`: `seconds` is now named `length`",
        "compatible structure `memo`: was named `note`",
        "2 changes, 0 breaking",
    ]
    wrong = adapted.replace(b"length", b"tag")
    found = diff(old, old, *mappings, ("new.map", wrong), status=1)
    assert (
        "breaks readers structure `call`: feeds `seconds` from `tag`, not `seconds`"
        in found
    )
    swapped = mapping('<attribute name="seconds"/>', '<attribute name="who"/>')
    found = diff(old, old, *mappings, ("new.map", swapped), status=1)
    assert found[0] == "breaks readers output: the order is now `seconds`, `who`"


def test_a_new_version_in_a_group_of_its_own_is_compatible(diff):
    old = (EXAMPLES / "cdr/structure.xml").read_bytes()
    group = f'<group name="v3">{when("version", 3, of="variable")}</group>'
    added = group + tagged("voice_v3", 1, WHO, attributes='group="v3"')
    new = old.replace(
        b'<structure name="voice_v1"', added.encode() + b'<structure name="voice_v1"'
    )
    assert diff(old, new, status=0)[-1] == "2 changes, 0 breaking"
    found = diff(old, old.replace(b'<set value="0"', b'<set value="1"'), status=1)
    assert found[0].endswith("actions: set `version` to 0 -> set `version` to 1")


def test_text_and_serializer_definitions(diff):
    def text(format, *fields):
        return f'<text format="{format}">{"".join(fields)}</text>'.encode()

    who, more = field("who", "rstring"), field("more", "optional&lt;int32>")
    assert diff(text("jsonl", who), text("jsonl", who, more), status=0)[-1].endswith(
        "0 breaking"
    )
    assert diff(text("csv", who), text("csv", who, more), status=1)[0].startswith(
        "breaks data field `more`: is new"
    )
    wire = '<serializer type="{} n"/>'.format
    found = diff(wire("int32").encode(), wire("int64").encode(), status=1)
    assert "breaks readers output: `n`: int32 -> int64" in found
    assert diff(wire("int32").encode(), text("csv", who), status=1)[0].endswith(
        "<serializer> -> <text>"
    )


def test_errors_in_a_definition_have_their_own_status(diff):
    assert diff(structures(CALL), b"<structures>", status=2)[0].startswith("error[")


def test_the_order_of_actions_counts(diff):
    store = '<store field="seconds" as="last"/>'
    old, new = (
        structures(
            '<variable name="last" type="uint16" value="0"/>',
            structure("call", f"<action>{actions}</action>", SECONDS),
        )
        for actions in (f"{store}<submit/>", f"<submit/>{store}")
    )
    assert diff(old, new, status=1)[0] == (
        "breaks data structure `call`: actions: store `seconds` as `last`; submit"
        " -> submit; store `seconds` as `last`"
    )


def test_a_change_too_fine_for_the_usual_words(diff):
    old, new = (
        structures(structure("s", field("t", "int64", f'unit="ns" epoch="{epoch}"')))
        for epoch in ("2000-01-01T00:00:00Z", "2000-01-01T00:00:00.000000500Z")
    )
    (change, _) = diff(old, new, status=1)
    assert change.startswith("breaks data structure `s`: `t`") and "500" in change


def test_filler_in_the_items_of_a_list(diff):
    size, items = field("n", "uint8"), '<field name="x" structure="i" countField="n"/>'
    text = field("text", "rstring", 'sizeField="n"')
    old, new = (
        structures(structure("i", size, text, *more), structure("s", size, items))
        for more in ((), (SPARE,))
    )
    assert diff(old, new, status=1)[0].endswith("bytes in each `x`: 1 -> 3")


@pytest.mark.parametrize("unknown, status", [("skip", 1), ("drop", 0)])
def test_taking_records_that_were_skipped(diff, unknown, status):
    length = f'<length field="size" unknownTypes="{unknown}"/>'
    frame = structure("frame", length, field("size", "uint8"), field("tag", "uint8"))

    def framed(name, *tags):
        condition = when("tag", *tags, op="in")
        return structure(name, condition, WHO, attributes='base="frame"')

    old = structures(frame, framed("a", 1, 2))
    for parts in ([framed("a", 1, 2), framed("b", 3)], [framed("a", 1, 2, 3)]):
        found = diff(old, structures(frame, *parts), status=status)
        assert ("that were skipped are now dropped" in found[0]) == (unknown == "skip")


def test_every_attribute_of_a_text_definition_counts(diff):
    old = b"""<text batch="true"><variable name="n" type="uint8"/>
        <field name="pair"><field name="s" type="rstring" parseToState="n" bound="n"/></field>
        <field name="l" type="list&lt;int8>"/></text>"""
    found = diff(old, old.replace(b'"uint8"', b'"uint16"'), status=1)
    assert found[0] == 'breaks data variable `n`: type: "uint8" -> "uint16"'
    found = diff(old, old.replace(b'bound="n"', b'bound="n" prefix="("'), status=1)
    assert found[0] == 'breaks data field `pair.s`: prefix: the default -> "("'
    respelled = old.replace(b'"true"', b'"1" description="x"').replace(b"8>", b"8 >")
    assert diff(old, respelled, status=0) == ["no changes"]


def test_how_often_a_type_list_is_sent_is_compatible(diff):
    wire = '<serializer type="int8 a, int8 b" {}/>'.format
    old = wire("").encode()
    found = diff(old, wire('iterateTypeListCount="5"').encode(), status=0)
    assert found[0] == "compatible document: iterateTypeListCount: 100 -> 5"
    assert diff(old, wire('inputAttributes="b,a"').encode(), status=1)


def with_a_new_part(value):
    """Each way to give one node a part that no rule knows."""
    if isinstance(value, Node):
        yield Node(value.word, {**value.parts, "novelty": 1})
        for name, part in value.parts.items():
            repeats_a_field = (value.word, name) == ("FieldRef", "codec")
            if not repeats_a_field and name not in ("variable", "operand"):
                for changed in with_a_new_part(part):
                    yield Node(value.word, {**value.parts, name: changed})
    elif isinstance(value, list | tuple):
        for at, item in enumerate(value):
            for changed in with_a_new_part(item):
                yield [*value[:at], changed, *value[at + 1 :]]


def test_a_part_that_no_rule_knows_is_a_breaking_change():
    inner = structure("inner", field("bit", "uint8", 'bits="8"'), SPARE)
    nested = '<field name="items" structure="inner" countField="tag"/>'
    document = structures(
        '<variable name="last" type="uint16" value="0"/>',
        f'<group name="g">{when("last", 0, of="variable")}</group>',
        inner,
        tagged(
            "call", 1, '<length field="tag"/>', SECONDS, SPARE, attributes='group="g"'
        ),
        tagged("note", 2, nested, attributes='align="2"'),
        '<block trailer="note"/>',
    )
    fed = mapping('<attribute name="n"><from record="number"/></attribute>')
    old = check(document, Options(mapping=fed))
    lender = old.plan.meaning[0].parts["structures"][0]
    count = 0
    for meaning in with_a_new_part(old.plan.meaning):
        if same(meaning[0].parts["structures"][0], lender):
            new = replace(old, plan=replace(old.plan))
            new.plan.meaning = meaning
            changes = compare_definitions(old, new)
            # Conditions are proven on the model, which here has not changed.
            assert any(it.breaks or "condition" in it.what for it in changes), meaning
            count += 1
    assert count > 30


@pytest.mark.parametrize("place", ["start", "end"])
def test_a_header_or_trailer_that_is_new_or_tested_otherwise(diff, place):
    def placed(condition):
        attributes = f'at="{place}" when="{condition}"'
        return structures(CALL, structure("h", SECONDS, attributes=attributes))

    assert diff(structures(CALL), placed("seconds == 1"), status=1)[0] == (
        f"breaks data structure `h`: is new, with 2 bytes, at the {place} of the input"
    )
    assert diff(placed("seconds == 1"), placed("seconds == 2"), status=1)[0] == (
        "breaks data structure `h`: condition: `seconds` = 1 -> `seconds` = 2"
    )
    assert diff(placed("seconds == 1"), placed("seconds > 0"), status=0)


@pytest.mark.parametrize("value, status", [("60 // seconds", 1), ("seconds // 60", 0)])
def test_a_new_value_breaks_data_if_it_can_be_bad(diff, value, status):
    old = structures(structure("s", SECONDS))
    computing = structures(structure("s", SECONDS, computed("v", value)))
    storing = structures(
        '<variable name="v" type="uint16" value="0"/>',
        structure(
            "s", f'<action><store value="{value}" as="v"/><submit/></action>', SECONDS
        ),
    )
    assert diff(old, computing, status=status) and diff(old, storing, status=status)
    seconds = '<attribute name="seconds"/>'
    mappings = (
        *("--old-mapping", ("old.map", mapping(seconds))),
        *("-m", ("new.map", mapping(seconds, '<attribute name="v"/>'))),
    )
    assert diff(computing, computing, *mappings, status=status)


@pytest.mark.parametrize("covers, status", [("after", 1), ("before", 0)])
def test_filler_that_becomes_a_skipped_tail(diff, covers, status):
    length = '<length field="seconds" unknownTails="skip"/>'
    total = field("sum", "uint8", "", f'<checksum algorithm="sum" covers="{covers}"/>')
    old, new = (
        structures(structure("s", length, SECONDS, total, WHO, *spare))
        for spare in ([SPARE], [])
    )
    assert "size: 9 bytes -> 7 bytes" in diff(old, new, status=status)[0]
