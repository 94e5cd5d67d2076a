"""What the author of a wrong definition is told."""

import codecs

import pytest

import recordsmith

from support import meters
from support.binary import compare, field, mapping, structure, structures, tagged, when

U8 = field("n", "uint8")
VARIABLE = '<variable name="v" type="uint8" value="0"/>'


def one(*parts, attributes=""):
    return structure("a", *parts, attributes=attributes)


def typed(type, attributes="", children=""):
    return one(field("x", type, attributes, children))


def acting(actions, *parts):
    return VARIABLE + one(f"<action>{actions}</action>", U8, *parts)


# The body of a structure document -> its one diagnostic
MISTAKES = {
    one(
        U8, "<feild/>"
    ): "unknown-element: unknown element `<feild>` in `<structure>` (did you mean `field`?)",
    typed(
        "uint16", 'endian="middle"'
    ): "bad-value: `middle` is no byte order (use `little`, `big`, or `big if VARIABLE else little`)",
    typed("uint12"): "unknown-type: unknown type `uint12` (did you mean `uint128`?)",
    typed("rstring"): "bad-size: a field of type `rstring` needs a `size`",
    typed(
        "blob", 'size="0"'
    ): "out-of-range: `0` is out of range for `size` (1 to 268435456)",
    typed("uint16", 'size="4"'): "bad-size: a `uint16` has the size 2, not 4",
    typed("bcd", 'size="20"'): "bad-size: the number has more than 38 digits",
    typed(
        "float32", 'scale="2"'
    ): "not-applicable: `scale` does not apply to a `float32`",
    typed(
        "rstring", 'size="4" encoding="shift_jis"'
    ): "bad-value: `shift_jis` is not a supported encoding (use `utf-8`, `utf-16` or a one-byte encoding such as `latin-1` or `cp037`)",
    typed(
        "uint8", 'bits="3"'
    ): "bad-bits: these bit fields end 5 bits short of a whole byte",
    typed(
        "uint8", 'bits="16"'
    ): "out-of-range: `16` is out of range for `bits` (1 to 8)",
    typed(
        "uint8", 'null="256"'
    ): "out-of-range: `256` is out of range for the field (0 to 255)",
    typed(
        "uint8", "", '<enum value="1" name="2"/>'
    ): "bad-name: the name `2` would look like an unknown value",
    typed(
        "uint32", 'unit="s" epoch="yesterday"'
    ): "bad-value: the epoch `yesterday` is not an ISO 8601 time",
    typed(
        "bcd", 'size="2" pattern="%H%M"'
    ): "bad-pattern: a pattern needs one whole date, and each part only once",
    typed(
        "bcd", 'size="5" pattern="%Y%m%d"'
    ): "bad-pattern: the pattern has 8 characters, the field 10",
    one(
        U8, field("x", "blob", 'size="rest"')
    ): "bad-size: `a` has a `rest` field, but no `<length>`",
    typed(
        "uint8", "", '<checksum algorithm="crc32"/>'
    ): "type-mismatch: `crc32` needs a `uint32`",
    one(
        field("x", "blob", 'sizeField="n"'), U8
    ): "unknown-name: there is no earlier field `n`",
    one(): "bad-size: the structure `a` has no field",
    one(U8, U8): "duplicate-name: the field `n` is defined twice",
    one(
        U8, attributes='size="2"'
    ): "size-mismatch: `a` declares 2 bytes, but its fields add up to 1",
    one(U8, attributes='base="a"'): "cycle: structures contain themselves: `a`, `a`",
    one(U8, attributes='group="g"'): "unknown-name: there is no group `g`",
    one(
        U8, '<field name="x" structure="a"/>'
    ): "cycle: structures contain themselves: `a`, `a`",
    tagged("a", 1)
    + tagged("a", 2): "duplicate-name: the structure `a` is defined twice",
    tagged("a", 256): "out-of-range: `256` is out of range for `tag` (0 to 255)",
    one(
        when("n", 1, op="eqaul"), U8
    ): "unknown-operator: unknown operator `eqaul` (did you mean `equal`?)",
    one(
        when("n", 1, 2), U8
    ): "bad-condition: this `<cmp>` needs two operands, not both values",
    one(
        when("x", "true", op="less"), field("x", "boolean")
    ): "type-mismatch: booleans can only be compared for equality",
    one(
        when("y", 1), U8, field("x", "blob", 'sizeField="n"'), field("y", "uint8")
    ): "unusable-field: `y` comes after a field whose size varies",
    f'<group name="g">{when("n", 1)}</group>'
    + one(
        U8, attributes='group="g"'
    ): "bad-condition: a group's condition can only test variables",
    acting(
        '<store field="x" as="v"/>', field("x", "int8")
    ): "type-mismatch: `v` (uint8) cannot hold every value of `x` (int8)",
    acting(
        '<set value="-1" as="v"/>'
    ): "out-of-range: `-1` is out of range for `v` (0 to 255)",
    acting(
        '<skip><uint8 value="0"/></skip>' * 2
    ): "repeated-element: `<action>` has more than one `<skip>`",
    acting('<expect structure="b" countField="n"/>')
    + tagged(
        "b", 1
    ): "not-applicable: `b` is announced, so it cannot have a condition, a group or an `<expect>`",
    one(
        '<length field="x"/>', field("x", "float32")
    ): "type-mismatch: `x` is not an integer",
    one(U8)
    + '<block trailer="a"><count field="m"/></block>': "unknown-name: there is no field `m` (expected one of `n`)",
}

# The body of a mapping for the meter readings -> its one diagnostic
MAPPING_MISTAKES = {
    '<attribute name="x"><from field="wathours"/></attribute>': "unknown-name: no selected structure that is detected has a field `wathours` (did you mean `wattHours`?)",
    '<attribute name="tag"><from structure="^write"/></attribute>': "unknown-name: `^write` selects no structure (expected one of `opener`, `reading`, `closer`, `gap`)",
    '<attribute name="tag"><from structure="("/></attribute>': "bad-regex: `(` is no regular expression: missing ), unterminated subpattern at position 0",
    '<attribute name="x"><from variable="rve"/></attribute>': "unknown-name: there is no variable `rve` (did you mean `rev`?)",
    '<attribute name="x"><from field="tag" record="number"/></attribute>': "not-applicable: `field` and `record` exclude each other",
    '<attribute name="x"><from constant="a" type="uint8"/></attribute>': "bad-literal: `a` is not an integer, which the constant must be",
    '<attribute name="x"><from field="tag"/><from field="wattHours"/></attribute>': "ambiguous-mapping: `x` is fed twice from `reading`; the first rule wins",
    '<attribute name="metre"/>': "unfed-attribute: no field or input attribute feeds `metre`, so it is left out (did you mean `meter`?)",
}


def summary(found):
    return f"{found.code}: {found.message}" + f" ({found.help})" * bool(found.help)


@pytest.mark.parametrize(
    "body", MISTAKES, ids=[text[:40] for text in MISTAKES.values()]
)
def test_one_mistake_gives_one_error(body):
    found = recordsmith.validate(structures(body))
    assert [(d.level, summary(d)) for d in found] == [("error", MISTAKES[body])]


@pytest.mark.parametrize("body", MAPPING_MISTAKES)
def test_mistakes_in_a_mapping(body):
    found = recordsmith.validate(
        meters.DOCUMENT, mapping=mapping(body, '<attribute name="meter"/>')
    )
    assert [(d.location.line, summary(d)) for d in found] == [
        (2, MAPPING_MISTAKES[body])
    ]


def test_all_problems_come_in_one_run_with_their_lines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (
        '<variable name="version" type="uint8" value="0"/>',
        '<structure name="call">',
        when("verison", 1, of="variable"),
        field("id", "unit32"),
        field("seconds", "uint16", 'endain="big"'),
        "</structure>",
        '<sync><structure name="cal"/></sync>',
    )
    (tmp_path / "calls.xml").write_bytes(structures(*lines))
    (tmp_path / "map.xml").write_bytes(
        mapping('<attribute name="s"><from field="secnds"/></attribute>')
    )
    with pytest.raises(recordsmith.DefinitionError) as caught:
        recordsmith.load("calls.xml", mapping="map.xml")
    assert str(caught.value) == ALL_PROBLEMS


ALL_PROBLEMS = """\
error[unknown-name]: there is no variable `verison`
  --> calls.xml:4
   | <condition><cmp op="equal" ><variable name="verison"/><value>1</value></cmp></condition>
   = help: did you mean `version`?

error[unknown-type]: unknown type `unit32`
  --> calls.xml:5
   | <field name="id" type="unit32" ></field>
   = help: did you mean `uint32`?

error[unknown-attribute]: unknown attribute `endain` on `<field>`
  --> calls.xml:6
   | <field name="seconds" type="uint16" endain="big"></field>
   = help: did you mean `endian`?

error[unknown-name]: there is no structure `cal`
  --> calls.xml:8
   | <sync><structure name="cal"/></sync>
   = help: did you mean `call`?

error[unknown-name]: no selected structure that is detected has a field `secnds`
  --> map.xml:2
   | <attribute name="s"><from field="secnds"/></attribute>
   = help: did you mean `seconds`?"""


@pytest.mark.parametrize("encoding", ("utf-8", "utf-16"))
def test_a_doctype_is_refused_and_nothing_outside_is_read(tmp_path, encoding):
    (tmp_path / "outside.txt").write_text("PRIVATE")
    entity = f'<!ENTITY e SYSTEM "{(tmp_path / "outside.txt").as_uri()}">'
    text = (
        f"<!DOCTYPE structures [{entity}]>\n"
        + structures(one(when("n", "&e;"), U8)).decode()
    )
    (found,) = recordsmith.validate(text.encode(encoding))
    assert (found.level, "DOCTYPE" in found.message) == ("error", True)
    assert "PRIVATE" not in str(found)


def test_a_document_as_editors_save_it():
    text = meters.DOCUMENT.decode()
    prefixed = (
        text.replace("<", "<p:").replace("<p:/", "</p:").replace("xmlns=", "xmlns:p=")
    )
    schema = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="a b.xsd" xmlns='
    commented = text.replace("xmlns=", schema).replace(
        "<value>1", "<!-- tag --><value>1"
    )
    original = recordsmith.generate(meters.DOCUMENT).source
    for saved in (
        codecs.BOM_UTF8 + meters.DOCUMENT.replace(b"\n", b"\r\n"),
        text.encode("utf-16"),
        prefixed.encode(),
        f"<!-- before -->{commented}<!-- after -->".encode(),
    ):
        assert recordsmith.generate(saved).source == original


def nested(depth, copies):
    """Each level holds the one below so many times."""
    levels = (
        structure(
            f"s{n + 1}",
            *(f'<field name="f{k}" structure="s{n}"/>' for k in range(copies)),
        )
        for n in range(depth)
    )
    return structure("s0", U8) + "".join(levels)


def inherited(depth):
    heirs = (
        structure(f"s{n + 1}", field(f"f{n}", "uint8"), attributes=f'base="s{n}"')
        for n in range(depth)
    )
    return "".join(reversed([structure("s0", U8), *heirs]))


LIMITS = {
    "8 MiB": lambda: one(U8) + " " * (8 << 20),
    "48": lambda: one(
        "<condition>",
        '<logicOp op="not">' * 60,
        compare("n", 1),
        "</logicOp>" * 60,
        "</condition>",
        U8,
    ),
    "4,?096": lambda: "".join(tagged(f"s{n}", 1) for n in range(4097)),
    "100,?000": lambda: nested(7, 20),
    "100,?000|deep": lambda: inherited(3000),
    "32 deep": lambda: nested(34, 1),
    "16,?777,?216": lambda: typed("blob", 'size="16777217"'),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_limits_are_refused_and_named(limit):
    with pytest.raises(recordsmith.DefinitionError, match=limit):
        recordsmith.load(structures(LIMITS[limit]()))
