"""Signs, scales, pictures, floats, nulls and checksums, against values from outside.

The edited texts are GnuCOBOL's, the MIL-STD-1750A floats are the standard's examples, and the CRCs
are the check values of their catalogue.
"""

from decimal import Decimal
from itertools import accumulate
from random import Random

import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

from support.binary import check, field, structure, structures, tagged

BAD = "bad-value"


def texts(values, encoding="ascii"):
    return {text.encode(encoding).hex(): value for text, value in values.items()}


def edited(picture, values, more="", encoding="utf-8"):
    numbers = {
        text: Decimal(it) if isinstance(it, str) and it is not BAD else it
        for text, it in values.items()
    }
    attributes = f'picture="{picture}" encoding="{encoding}" {more}'
    return {("edited", attributes): texts(numbers, encoding)}


# (type, attributes, children) -> {hex: value}. The encoder writes the first spelling of a value.
FIELDS = {
    ("packed", 'size="2" sign="none"'): {
        "123f": 123,
        "123c": 123,
        "123d": BAD,
        "000b": BAD,
    },
    ("packed", 'size="10" digits="18"'): {
        "0" + "9" * 18 + "d": 1 - 10**18,
        "1" + "0" * 18 + "c": BAD,
    },
    ("packed", 'size="2" scale="-3"'): {"123d": -123000},
    ("packed", 'size="9" scale="-20"'): {"9" * 17 + "d": (1 - 10**17) * 10**20},
    ("uint64", 'scale="-1"'): {"ff" * 8: (2**64 - 1) * 10},
    ("zoned", 'size="3" sign="none"'): {"f1f2f3": 123, "f1f2c3": 123, "f1f2d3": BAD},
    ("zoned", 'size="3" sign="trailing"'): {
        "f1f2c3": 123,
        "f1f2d3": -123,
        "f1f2f3": 123,
    },
    ("zoned", 'size="3" sign="leading"'): {
        "c1f2f3": 123,
        "d1f2f3": -123,
        "f1f2d3": BAD,
    },
    ("zoned", 'size="3" sign="leading-separate"'): {
        "4ef1f2": 12,
        "60f1f2": -12,
        "f0f1f2": BAD,
    },
    ("zoned", 'size="3" sign="trailing-separate"'): {
        "f1f24e": 12,
        "f1f260": -12,
        "f1f240": BAD,
    },
    ("zoned", 'size="3" sign="trailing" encoding="ascii"'): texts(
        {
            "12{": 120,
            "12I": 129,
            "12}": -120,
            "12R": -129,
            "12y": -129,
            "129": 129,
            "12S": BAD,
            " 12": BAD,
        }
    ),
    ("zoned", 'size="21" sign="leading" encoding="ascii"'): texts(
        {"J" + "0" * 20: -(10**20)}
    ),
    ("zoned", 'size="3" sign="leading-separate" encoding="ascii" scale="1"'): texts(
        {"-12": Decimal("-1.2")}
    ),
    ("ascii", 'size="3" sign="none"'): texts({"012": 12, "+12": 12, "-12": BAD}),
    **edited(
        "Z,ZZ9.99-",
        {
            "1,234.50-": "-1234.50",
            "   34.50 ": "34.50",
            "    0.00 ": "0.00",
            "0,034.50+": "34.50",
            "1 234.50 ": BAD,
            "1,2 4.50 ": BAD,
            "  1234.5 ": BAD,
            " " * 9: BAD,
        },
    ),
    **edited(
        "$$,$$9.99CR",
        {"$1,234.50CR": "-1234.50", "  $234.50  ": "234.50", "  $234.50DB": BAD},
        encoding="cp037",
    ),
    **edited("$**,***.**DB", {"$****12.00DB": "-12.00", "*******.****": "0.00"}),
    **edited(
        "---,--9", {"   -123": -123, "-12,345": -12345, "      0": 0, "123,456": BAD}
    ),
    **edited(
        "9(3)", {"012": 12, "   ": 0, "000": 0, "-12": BAD}, 'blankWhenZero="true"'
    ),
    **edited("Z(3)VZZ+", {"   05-": "-0.05", "      ": "0.00"}),
    **edited("S99.9", {"12.L": "-12.3", "12.C": "12.3", "12.3": "12.3"}),
    **edited(
        "Z.ZZ9,99B$", {"1.234,50 €": "1234.50"}, 'point="," currency="€"', "cp1252"
    ),
    **edited("-Z(36).99", {"-" + "9" * 36 + ".99": "-" + "9" * 36 + ".99"}),
    ("float16", 'endian="big"'): {
        "3c00": 1.0,
        "fbff": -65504.0,
        "0001": 2.0**-24,
        "7c00": float("inf"),
        "8000": -0.0,
    },
    ("milfloat32", 'endian="big"'): {
        "7fffff7f": (1 - 2.0**-23) * 2.0**127,
        "50000004": 10.0,
        "400000ff": 0.25,
        "40000080": 2.0**-129,
        "00000000": 0.0,
        "80000000": -1.0,
        "9fffff04": -12 - 2.0**-19,
    },
    ("milfloat48", 'endian="big"'): {
        "400000010001": 1 + 2.0**-38,
        "a00000ff0000": -0.375,
        "800000ff0000": -0.5,
    },
    ("int16", 'null="-1"', '<null value="9999"/>'): {
        "ffff": None,
        "0f27": None,
        "0100": 1,
    },
    ("rstring", 'size="3" null="N/A"', '<null value=""/>'): {
        "4e2f41": None,
        "000000": None,
        "4e0000": "N",
    },
    ("packed", 'size="2" nullFill="0x40 0x00 0xFF"'): {
        "4040": None,
        "0000": None,
        "ffff": None,
        "4000": BAD,
    },
    ("float32", 'null="NaN" endian="big"'): {
        "7fc00000": None,
        "ffc00001": None,
        "3f800000": 1.0,
    },
}
CHECKSUMS = {  # of "123456789"
    'algorithm="crc8"': "f4",
    'algorithm="crc8" polynomial="0x31" reflect="true"': "a1",
    'algorithm="crc16" reflect="true"': "6f91",
    'algorithm="crc24"': "cde703",
    'algorithm="crc24" init="0xB704CE"': "21cf02",
    'algorithm="crc24" polynomial="0x65B" init="0x555555" reflect="true"': "c25a56",
    'algorithm="fletcher16" modulus="256"': "15dd",
}


def among_bits(name, tag, type, order):
    widths = {"a": ("uint8", 3), "x": (type, type[-2:]), "b": ("uint8", 5)}
    fields = (field(name, it, f'bits="{bits}"') for name, (it, bits) in widths.items())
    return tagged(
        name,
        tag,
        *fields,
        field("big", "uint8", 'when="x > 1"'),
        attributes=f'bitOrder="{order}"',
    )


# The word of 10.0 in each type of float
TENS = {
    "float16": 0x4900,
    "float32": 0x41200000,
    "float64": 0x4024 << 48,
    "ibmfloat32": 0x41A00000,
    "milfloat48": 0x50000004 << 16,
}
BIT_FLOATS = [(type, order) for type in TENS for order in ("msb", "lsb")]

# One document for all, because each companion takes seconds to compile.
DOCUMENT = structures(
    *(tagged(f"type{n}", n, field("value", *key)) for n, key in enumerate(FIELDS)),
    *(
        tagged(
            f"sum{n}",
            100 + n,
            field("text", "blob", 'size="9"'),
            field(
                "sum",
                f"uint{len(due) * 4}",
                'endian="big"',
                f'<checksum from="1" {settings}/>',
            ),
        )
        for n, (settings, due) in enumerate(CHECKSUMS.items())
    ),
    tagged(
        "extra",
        120,
        field("text", "blob", 'size="8"'),
        field(
            "sum",
            "uint16",
            "",
            '<checksum from="1" algorithm="crc16" reflect="true" extra="0x39"/>',
        ),
    ),
    *(among_bits(f"bits{n}", 130 + n, *key) for n, key in enumerate(BIT_FLOATS)),
    tagged(
        "computed",
        150,
        field("thousands", "int8", 'scale="-3" null="1000"', '<null value="2000"/>'),
        field("price", "edited", 'picture="9.9-" nullFill="0x20 0"'),
        '<field name="total" value="thousands + price"/>',
    ),
)


@pytest.fixture(scope="module")
def module():
    return recordsmith.load(DOCUMENT, encoder=True)


def check_both_ways(back_end, module, data, records):
    check(back_end, DOCUMENT, data, records)
    assert module.encode_all(module.read(data)) == data


@pytest.mark.parametrize("number, key", list(enumerate(FIELDS)), ids=lambda k: str(k))
def test_values(back_end, number, key):
    data, records, drops = b"", [], []
    for stored, value in FIELDS[key].items():
        record = bytes([number]) + bytes.fromhex(stored)
        if value is BAD:
            drops.append((len(data), len(record), BAD))
        else:
            records.append((f"type{number}", number, value))
        data += record
    check(back_end, DOCUMENT, data, records, drops)


@pytest.mark.parametrize("number, key", list(enumerate(FIELDS)), ids=lambda k: str(k))
def test_encoding(module, number, key):
    record = getattr(module, f"Type{number}Record")
    for value, stored in {v: k for k, v in reversed(FIELDS[key].items())}.items():
        if value is not BAD:
            assert module.encode(record(number, value))[1:].hex() == stored


@pytest.mark.parametrize(
    "part, value, message",
    [
        ('sign="none"', -1, "is outside 0 to 999"),
        ('scale="-3"', 1500, "is not a multiple of 1000"),
        ("---,--9", 100000, "is outside -99999 to 99999"),
        ("9999", 9999, "would be read back as None"),
        ("NaN", float("nan"), "would be read back as None"),
        ("milfloat32", 2.0**127, "is too large"),
        ("float16", 1e5, "is too large"),
    ],
)
def test_what_the_encoder_refuses(module, part, value, message):
    number = next(n for n, key in enumerate(FIELDS) if part in "".join(key))
    with pytest.raises(module.EncodeError, match=message):
        module.encode(getattr(module, f"Type{number}Record")(number, value))


@pytest.mark.parametrize("number, due", list(enumerate(CHECKSUMS.values())))
def test_checksums(back_end, module, number, due):
    good = bytes([100 + number]) + b"123456789" + bytes.fromhex(due)
    record = (f"sum{number}", 100 + number, b"123456789", int(due, 16))
    check_both_ways(back_end, module, good, [record])
    data = good + good.replace(b"123", b"023") + good
    check(
        back_end, DOCUMENT, data, [record] * 2, [(len(good), len(good), "bad-checksum")]
    )


@pytest.mark.parametrize("size", (0, 1, 23, 255, 256, 257, 1000))
def test_fletcher_modulo_256_of_long_records(size):
    parts = (
        field("data", "blob", f'size="{size + 1}"'),
        field(
            "sum",
            "uint16",
            "",
            '<checksum algorithm="fletcher16" modulus="256" from="1"/>',
        ),
    )
    records, data = [], b""
    for covered in (b"\xff" * size, Random(size).randbytes(size)):
        sums = list(accumulate(covered, initial=0))
        data += b"x" + covered + bytes([sums[-1] % 256, sum(sums) % 256])
        records.append(("s", b"x" + covered, int.from_bytes(data[-2:], "little")))
    check("rows", structures(structure("s", *parts)), data, records)


def test_a_crc_takes_its_extra_byte_last(back_end, module):
    check_both_ways(
        back_end, module, b"\x7812345678\x91\x6f", [("extra", 120, b"12345678", 0x6F91)]
    )


@pytest.mark.parametrize(
    "number, key", list(enumerate(BIT_FLOATS)), ids=lambda k: str(k)
)
def test_floats_among_bit_fields(back_end, module, number, key):
    (type, order), tag = key, 130 + number
    width = int(type[-2:])
    raw = ((5 << width | TENS[type]) << 5 | 17).to_bytes(width // 8 + 1, "big")
    if order == "lsb":
        raw = ((17 << width | TENS[type]) << 3 | 5).to_bytes(width // 8 + 1, "little")
    check_both_ways(
        back_end,
        module,
        bytes([tag, *raw, 9]),
        [(f"bits{number}", tag, 5, 10.0, 17, 9)],
    )


@pytest.mark.parametrize("back_end", ("rows", "arrow"))
def test_expressions_see_scales_and_every_null(back_end):
    records = [
        ("computed", 150, 3000, Decimal("-1.5"), Decimal("2998.5")),
        ("computed", 150, None, Decimal("1.5"), None),
        ("computed", 150, 3000, None, None),
    ]
    check(back_end, DOCUMENT, b"\x96\x031.5-\x96\x021.5 \x96\x03\0\0\0\0", records)


@pytest.mark.parametrize("back_end", ("reference", "rows"))
def test_zoned_digits_stay_ebcdic_in_a_document_of_other_text(back_end):
    document = structures(
        structure("s", field("x", "zoned", 'size="2"')), attributes='encoding="utf-16"'
    )
    check(back_end, document, "f1d2", [("s", -12)])


@pytest.mark.parametrize(
    "type, attributes, message",
    [
        ("edited", "", "needs a `picture`"),
        ("edited", 'picture="99PP"', "cannot have `P`"),
        ("edited", 'picture="9Z"', "no picture of a number"),
        ("edited", 'picture="+99-"', "no picture of a number"),
        ("edited", 'picture="--9CR"', "no picture of a number"),
        ("edited", 'picture="9.9.9"', "no picture of a number"),
        ("edited", 'picture=".$$"', "no picture of a number"),
        ("edited", 'picture="9(39)"', "more than 38 digits"),
        ("edited", 'picture="9(999)"', "more than 255 symbols"),
        ("edited", 'picture="Z9" size="3"', "has 2 bytes, not 3"),
        ("edited", 'picture="9.9" scale="1"', "exclude each other"),
        ("edited", 'picture="$9" currency="€"', "no currency sign of one byte"),
        ("packed", 'size="2" sign="leading"', "cannot be `leading`"),
        ("packed", 'size="3" digits="3"', r"\(4 to 5\)"),
        ("zoned", 'size="1" sign="leading-separate"', "no room for a digit"),
        ("uint64", 'scale="-19"', "more than 38 digits"),
        ("float32", 'bits="24"', "has 32 bits"),
    ],
)
def test_mistakes(type, attributes, message):
    with pytest.raises(recordsmith.DefinitionError, match=message):
        recordsmith.load(structures(structure("s", field("x", type, attributes))))


def test_tools(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, [str(it) for it in arguments])

    def write(name, sign):
        fields = (
            field("n", "zoned", f'size="2" sign="{sign}"'),
            field("x", "edited", 'picture="Z9.9-"'),
        )
        (tmp_path / name).write_bytes(structures(structure("s", *fields)))
        return tmp_path / name

    old, new, data = (
        write("old.xml", "trailing"),
        write("new.xml", "none"),
        tmp_path / "data",
    )
    data.write_bytes(b"\xf1\xd2 1.5-")
    assert 'edited, picture "Z9.9-"' in run("inspect", old).output
    assert "-1.5" in run("inspect", old, data).output
    assert "has a bad digit or a minus sign" in run("inspect", new, data).output
    assert "sign none" in run("diff", old, new).output
