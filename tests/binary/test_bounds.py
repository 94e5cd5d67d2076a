"""Nested structures that a size, a stride or their own length bounds."""

import pytest

import recordsmith

from support.binary import check, field, structure, structures, tagged

N, V = field("n", "uint8"), field("v", "uint8")


def nested(name, inner, attributes=""):
    return f'<field name="{name}" structure="{inner}" {attributes}/>'


def own_length(name, *fields, attributes=""):
    length = f'<length field="len" counts="rest" {attributes}/>'
    return structure(name, length, field("len", "uint8"), *fields)


DOCUMENT = structures(
    structure("one", V),
    structure("open", V, field("text", "rstring", 'size="rest"'), field("z", "uint8")),
    own_length("lenient", V, attributes='unknownTails="skip"'),
    own_length("strict", N, field("b", "blob", 'sizeField="n"')),
    tagged("sized", 1, N, nested("x", "one", 'size="n"'), field("after", "uint8")),
    tagged("resting", 2, N, nested("x", "open", 'sizeField="n"')),
    tagged("packet", 3, N, nested("msgs", "lenient", 'countField="n"')),
    tagged("exact", 4, nested("x", "strict")),
    tagged("group", 5, field("step", "uint8"), N, nested("xs", "one", 'count="n" stride="step"')),
    tagged("padded", 6, nested("xs", "one", 'count="2" stride="3"')),
)  # fmt: skip
GOOD = {
    "01 03 07aaaa 09": ("sized", 1, 3, (7,), 9),
    "02 04 07 6869 08": ("resting", 2, 4, (7, "hi", 8)),
    "03 02 030107aa 0109": ("packet", 3, 2, [(3, 1), (1, 9)]),
    "04 03 02abcd": ("exact", 4, (3, 2, b"\xab\xcd")),
    "05 02 03 01ff 02ff 03ff": ("group", 5, 2, 3, [(1,), (2,), (3,)]),
    "05 00 00": ("group", 5, 0, 0, []),
    "06 01ffff 02ffff": ("padded", 6, [(1,), (2,)]),
}


def test_the_bound_says_where_the_next_field_is(back_end):
    check(back_end, DOCUMENT, " ".join(GOOD), GOOD.values())


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ("01 00 09", "bad-length"),
        ("01 09 07", "truncated"),
        ("03 01 00 07", "bad-length"),
        ("04 02 02abcd", "bad-length"),  # the blob overruns it
        ("04 04 02abcdef", "bad-length"),  # a byte is left over
        ("05 00 01 07", "bad-length"),
    ],
)
def test_a_bound_that_does_not_fit(back_end, data, reason):
    check(back_end, DOCUMENT, data, [], [(0, len(bytes.fromhex(data)), reason)])


def test_encoding_pads_a_structure_whose_own_length_ends_its_rest():
    inner = own_length("note", field("text", "rstring", 'size="rest"'))
    document = structures(inner, structure("s", nested("x", "note", 'size="5"'), V))
    module, data = recordsmith.load(document, encoder=True), b"\2hi\0\0\7"
    assert module.encode_all(module.read(data)) == data


def test_encoding_keeps_a_size_that_fits_and_computes_one_that_does_not():
    module = recordsmith.load(DOCUMENT, encoder=True)
    records = list(module.read(bytes.fromhex(" ".join(GOOD))))
    assert [module.encode(it).hex() for it in records] == [
        *("010307000009", "020407686908", "030201010109", "040302abcd"),
        *("050203010002000300", "050000", "06010000020000"),
    ]
    built = [
        module.build(module.SizedRecord, x={"v": 7}, after=9),
        module.build(module.RestingRecord, x={"v": 7, "text": "abc", "z": 8}),
        module.build(module.GroupRecord, xs=[{"v": 7}, {"v": 8}]),
    ]
    assert module.encode_all(built).hex() == "01010709" "02050761626308" "0501020708"  # fmt: skip


def test_a_varint_length_and_a_size_around_it():
    document = structures(
        structure(
            "tlv",
            '<length field="len" counts="rest"/>',
            field("len", "uleb128"),
            field("b", "blob", 'size="rest"'),
        ),
        structure("s", field("n", "uleb128"), nested("x", "tlv", 'size="n"'), V),
    )
    module = recordsmith.load(document, encoder=True)
    data = b"\xca\x01\xc8\x01" + bytes(200) + b"\x07"
    assert list(module.read(data)) == [(202, (200, bytes(200)), 7)]
    assert module.encode(module.build(module.SRecord, x={"b": bytes(200)}, v=7)) == data


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ("", "`inner` has a `rest` field, but nothing says where it ends"),
        ('size="1"', "`inner` needs 2 bytes, but gets at most 1"),
        ('size="4" count="2"', "the size of each item of a list is its `stride`"),
        ('stride="4"', "`stride` needs a list"),
    ],
)
def test_mistakes(attributes, message):
    inner = structure("inner", N, V, field("b", "blob", 'size="rest"'))
    document = structures(inner, structure("s", nested("x", "inner", attributes)))
    assert [it.message for it in recordsmith.validate(document)] == [message]
