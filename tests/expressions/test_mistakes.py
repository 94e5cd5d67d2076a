"""What the reader refuses, and the place that it underlines."""

import pytest

import recordsmith

from support.binary import computed, field, quoted, structure, structures, tagged

FIELDS = (
    field("n", "uint8"),
    field("name", "rstring", 'size="2"'),
    field("side", "uint8", "", '<enum name="buy" value="1"/>'),
    field("address", "ipv6"),
    field("items", "uint8", 'count="n"'),
)


def errors(*parts, attributes=""):
    found = recordsmith.validate(structures(*parts, attributes=attributes))
    return [it for it in found if it.level == "error"]


@pytest.mark.parametrize(
    ("text", "code", "underlined", "help"),
    [
        ("'é' == nam", "unknown-name", "nam", "did you mean `name`?"),
        ("n == 1 && n", "bad-expression", "&", "write `and`"),
        ("n = 1", "bad-expression", "=", "write `==` to compare"),
        ("1 + name * 2", "type-mismatch", "name", ""),
        ("n / 2 & 1", "type-mismatch", "n / 2", "use `//` to divide, or `int(...)`"),
        ("n or 5", "type-mismatch", "n", "compare it, or write `a if test else b`"),
        ("n == None", "type-mismatch", "n == None", "write `is None`"),
        ("1 + n // (2 - 2)", "bad-expression", "n // (2 - 2)", ""),
        ("n == 256", "out-of-range", "n == 256", ""),
        ("n << 64", "out-of-range", "n << 64", ""),
        ("side == 'bye'", "unknown-name", "side == 'bye'", "did you mean `buy`?"),
        ("items + 1", "unusable-field", "items", "use `len(...)` or `[0]`"),
        ("address == 1", "unusable-field", "address", ""),
        ("lenn(items)", "unknown-name", "lenn", "did you mean `len`?"),
        ("n.__class__", "unknown-name", "n.__class__", ""),
        ("1 + (lambda: 1)()", "bad-expression", "(lambda: 1)()", ""),
    ],
)
def test_the_place_is_underlined(text, code, underlined, help):
    (found,) = errors(structure("r", *FIELDS, computed("v", text)))
    quote, marks = str(found).splitlines()[2:4]
    assert "".join(c for c, mark in zip(quote, marks) if mark == "^") == underlined
    assert (found.code, found.help) == (code, help)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("n" + " + n" * 6000, "too-large"),
        ("n" + "+n" * 5000, "too-deep"),
        ("-" * 10_000 + "n", "too-deep"),
        ("(" * 5000 + "n" + ")" * 5000, "bad-expression"),
        (" or ".join(["n == 1"] * 1100), "too-large"),
        ("abs(" * 40 + "n - 9" + ")" * 40, "too-large"),
        ("9" * 5000, "bad-expression"),
    ],
    ids=range(7),
)
def test_limits(text, code):
    assert [it.code for it in errors(structure("r", *FIELDS, computed("v", text)))] == [
        code
    ]


def test_a_table_near_the_limits_compiles():
    arms = "".join(f"{n} + (n - {n}) * 0.5 if n < {n + 1} else " for n in range(58))
    module = recordsmith.load(
        structures(structure("r", FIELDS[0], computed("v", f"{arms}-1")))
    )
    assert [it.v for it in module.read(bytes([57, 58]))] == [57.0, -1.0]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (
            [structure("r", *FIELDS, attributes=f"when={quoted('len(items) > 1')}")],
            "`items` is not a single value at a fixed offset",
        ),
        (
            [structure("r", *FIELDS, computed("v", "n * 0.5", 'type="int8"'))],
            "the value is a float, not a `int8`",
        ),
        (
            [tagged("a", 1), tagged("b", 2, computed("v", "a.tag"))],
            "a `b` can come without a `a`, so it cannot read its fields",
        ),
        (
            [
                structure(
                    "r", '<field name="p" structure="p"/>', field("late", "uint8")
                ),
                structure("p", field("x", "blob", 'size="late"')),
            ],
            "there is no earlier field or variable `late`",
        ),
        (
            [
                '<variable name="v" type="boolean" value="false"/>',
                structure("r", field("x", "int24", 'endian="big if v else little"')),
            ],
            "a variable can decide the byte order only of plain integers and floats",
        ),
    ],
)
def test_what_a_place_cannot_read(parts, message):
    assert [it.message for it in errors(*parts)] == [message]
