"""Random `<field>` elements of every type, and random bytes that are valid for them."""

import struct
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from xml.etree.ElementTree import Element

from ..reference.definition import integer
from ..reference.edited import edit, measures
from ..reference.floats import float_word
from ..reference.values import DIRECTIVES, literal

ENCODINGS = ("utf-8", "latin-1", "cp037", "cp500", "cp1252", "ascii")
FLOATS = (
    "float16",
    "float32",
    "float64",
    "ibmfloat32",
    "ibmfloat64",
    "milfloat32",
    "milfloat48",
)
_SIGNS = ("none", "leading", "trailing", "leading-separate", "trailing-separate")
_PICTURES = (
    "Z,ZZ9.99-",
    "$$,$$$.99CR",
    "+9(4)V99",
    "$**,***.**DB",
    "---,--9",
    "Z(19)9.9(3)+",
    "ZZVZZ",
    "99/99B9",
    "S9(3).99",
)
WORDS = ("a", "b", "ab", "ba", "A", "7")
_PATTERNS = (
    ("rstring", 14, "%Y%m%d%H%M%S"),
    ("rstring", 28, "%Y-%m-%dT%H:%M:%S.%3f%z"),
    ("rstring", 19, "%y.%j %H%M%S%f"),
    ("bcd", 6, "%y%m%d%H%M%S"),
    ("bcd", 4, "%d%m%Y"),
    ("tbcd", 5, "%y%m%d%H%M"),
    ("packed", 4, "%Y%j"),
)


def element(tag, /, *children, text=None, **attributes):
    made = Element(tag, {k: str(v) for k, v in attributes.items() if v is not None})
    made.extend(child for child in children if child is not None)
    made.text = text
    return made


class FieldMaker:
    """Deals the kinds of field from a shuffled deck, so that a large definition has all."""

    def __init__(self, random):
        self.random, self.deck = random, []

    def maybe(self, *choices, chance=0.3):
        return self.random.choice(choices) if self.random.random() < chance else None

    def field(self, **attributes):
        attributes.setdefault("endian", self.maybe("big", "little"))
        return element("field", **attributes)

    def any(self):
        if not self.deck:
            self.deck = [name for name in dir(self) if name.startswith("make_")]
            self.random.shuffle(self.deck)
        return getattr(self, self.deck.pop())()

    def integer_type(self, *widths):
        return self.random.choice(("int", "uint")) + str(self.random.choice(widths))

    def bit_fields(self):
        total, order = (
            8 * self.random.choice((1, 2, 3, 5, 11)),
            self.maybe("msb", "lsb", chance=0.6),
        )
        cuts = sorted(self.random.sample(range(1, total), self.random.randint(1, 3)))
        for start, end in pairwise([0, *cuts, total]):
            for bits in filter(None, (min(end - start, 64), max(end - start - 64, 0))):
                type = self.integer_type(*(w for w in (8, 16, 32, 64) if w >= bits))
                type = self.maybe("boolean", "filler") or type
                yield element("field", type=type, bits=bits, bitOrder=order)
            if end < total and (type := self.maybe(*FLOATS, chance=0.2)):
                yield element("field", type=type, bits=type[-2:], bitOrder=order)

    def bit_item(self):
        """It still needs a count."""
        bits = self.random.choice((1, 3, 8, 10, 12, 12, 31, 61))
        type = self.integer_type(*(w for w in (8, 16, 32, 64) if w >= bits))
        more = self.maybe({"scale": 1}, {"null": 0}, {"type": "boolean"}) or {}
        order = self.maybe("lsb", chance=0.5)
        return element("field", **{"type": type, **more}, bits=bits, bitOrder=order)

    def make_integer(self):
        return self.field(type=self.integer_type(8, 16, 32, 64))

    def make_odd_integer(self):
        return self.field(type=self.integer_type(24, 40, 48, 56), null=self.maybe(0, 1))

    def make_wide_integer(self):
        return self.field(type=self.integer_type(72, 96, 120, 128), scale=self.maybe(3))

    def make_scaled(self):
        type, scale = (
            self.integer_type(8, 16, 32, 64),
            self.random.choice((-12, -2, 1, 2, 3, 6)),
        )
        return self.field(type=type, scale=scale, null=self.maybe(0))

    def make_nullable(self):
        type = self.random.choice(("uint16", "int32", "uint64", *FLOATS))
        nulls = {"null": 1}, {"nullFill": 255}, {"null": 2, "nullFill": "255 0"}
        field = self.field(type=type, **self.random.choice(nulls))
        if self.random.random() < 0.4:
            field.append(
                element("null", value="NaN" if type.startswith("float") else 3)
            )
        return field

    def make_float(self):
        return self.field(type=self.random.choice(FLOATS))

    def make_boolean(self):
        return self.field(type="boolean")

    def make_blob(self):
        return self.field(
            type="blob", size=self.random.randint(1, 5), nullFill=self.maybe(0)
        )

    def make_text(self):
        return self.field(
            type="rstring", size=self.random.choice((2, 3, 7, 8, 9, 17, 40))
        )

    def make_encoded_text(self, encodings=ENCODINGS):
        return self.field(
            type="rstring",
            size=self.random.choice((4, 6, 10)),
            encoding=self.random.choice(encodings),
            trim=self.maybe(" ", " *", chance=0.6),
            trimStart=self.maybe("0", " 0"),
            **(self.maybe({"null": ""}, {"null": "a"}, {"nullFill": "0xFF"}) or {}),
        )

    def make_wide_text(self):
        field = self.make_encoded_text(("utf-16", "utf-16-le", "utf-16-be"))
        field.attrib.pop("null", None)
        return field

    def _digits(self, type, sizes, **more):
        size, scale = self.random.choice(sizes), self.maybe(1, 2)
        more.setdefault("scale", scale)
        return self.field(
            type=type, size=size, nullFill=self.maybe("0xFF", chance=0.2), **more
        )

    def make_bcd(self):
        return self._digits("bcd", (1, 3, 9, 10, 19))

    def make_packed(self):
        field = self._digits("packed", (2, 5, 9, 10, 19, 20), sign=self.maybe("none"))
        if self.random.random() < 0.3:
            field.set("digits", str(2 * int(field.get("size")) - 2))
        return field

    def make_zoned(self):
        return self._digits("zoned", (2, 6, 18, 19, 38), pad=self.maybe("0x00", "0x40"))

    def make_signed_zoned(self):
        sign, encoding = self.random.choice(_SIGNS), self.maybe("ascii", chance=0.5)
        scale = self.maybe(-1, -19, 2, chance=0.5)
        return self._digits(
            "zoned", (2, 9, 10, 17, 19), sign=sign, encoding=encoding, scale=scale
        )

    def make_edited(self):
        picture, point = self.random.choice(_PICTURES), self.maybe(",")
        return element(
            "field",
            type="edited",
            picture=picture.translate(str.maketrans(".,", ",.")) if point else picture,
            point=point,
            encoding=self.maybe("cp037", "latin-1", chance=0.6),
            blankWhenZero=self.maybe("true"),
        )

    def make_ascii(self):
        point = self.maybe({"decimals": 2, "scale": None}, chance=0.4) or {}
        point["sign"] = self.maybe("none", chance=0.2)
        return self._digits(
            "ascii", (4, 9, 16, 18, 19, 34), encoding=self.maybe("cp037"), **point
        )

    def make_tbcd(self):
        size = self.random.randint(1, 9)
        return self.field(type="tbcd", size=size, nullFill=self.maybe("0xFF"))

    def make_ipv4(self):
        return self.field(type="ipv4")

    def make_address(self):
        return element("field", type=self.random.choice(("ipv6", "ipv6", "mac")))

    def make_enum(self):
        field, values = self.field(type=self.integer_type(8, 16, 64)), (0, 1, 2, 127)
        if self.random.random() < 0.3:
            field, values = self.field(type="rstring", size=2), WORDS[:4]
        names = ("idle", "busy", "zażółć", "no answer")
        field.extend(element("enum", value=v, name=n) for v, n in zip(values, names))
        return field

    def make_counted_time(self):
        type, unit = self.random.choice(
            (
                ("uint16", "d"),
                ("int32", "s"),
                ("uint32", "s"),
                ("int48", "ms"),
                ("int64", "us"),
                ("uint64", "ns"),
                ("int64", "ns"),
                ("uint64", "s"),
            )
        )
        epoch = self.maybe("1958-01-01", "2000-01-01T12:00:00+01:00")
        return self.field(type=type, unit=unit, epoch=epoch, null=self.maybe(0))

    def make_patterned_time(self):
        type, size, pattern = self.random.choice(_PATTERNS)
        zone = None if "%z" in pattern else self.maybe("+01:00", "-09:30")
        return element(
            "field",
            type=type,
            size=size,
            pattern=pattern,
            zone=zone,
            nullFill=self.maybe("0xFF"),
        )


def encode(field, stored, random):
    """The bytes of a stored value. They are cut or wrapped if it does not fit."""
    size = field.bits // 8
    if "float" in field.type:
        word = float_word(field, stored)
        return word if field.is_packed else word.to_bytes(size, field.endian)
    if field.is_packed:
        return stored % 2**field.bits
    if field.is_binary or field.type in ("boolean", "ipv4"):
        return (stored % 2**field.bits).to_bytes(size, field.endian)
    if isinstance(stored, bytes):
        return stored.ljust(size, b"\0")[:size]
    digits, sign = str(abs(stored)), random.choice("bd" if stored < 0 else "acef")
    if field.type in ("bcd", "packed"):
        digits += sign if field.type == "packed" else ""
        return bytes.fromhex(digits.zfill(2 * size)[-2 * size :])
    if field.type == "zoned":
        return _zoned(field, digits, sign, random)
    if field.type == "edited":
        return _edited(field, stored, random)
    text = str(stored) if stored < 0 else random.choice(("", "", "+", "0")) + digits
    if field.get("decimals"):
        text = f"{Decimal(f'{stored}e-{field.scale}'):f}".removesuffix(
            random.choice("0x")
        )
    text = text.rjust(random.randint(1, size)).ljust(size, random.choice(" \0"))
    return text[:size].encode(field.encoding)


def _zoned(field, digits, zone, random):
    place, size = field.get("sign", ""), field.bits // 8
    room = size - place.endswith("separate")
    digits = digits.zfill(random.randint(1, room) if field.get("pad") else room)[-room:]
    at = 0 if place.startswith("leading") else len(digits) - 1
    raw = bytearray(digits.encode(field.encoding))
    if place.endswith("separate"):
        mark = "-" if zone in "bd" else "+"
        raw.insert(
            0 if place.startswith("leading") else size, *mark.encode(field.encoding)
        )
    elif field.encoding.startswith("cp"):
        raw[at] = int(zone + digits[at], 16)
    else:
        rows = {"b": b"pqrstuvwxy", "d": b"}JKLMNOPQR", "c": b"{ABCDEFGHI"}
        raw[at] = rows.get(zone, b"0123456789")[int(digits[at])]
    return bytes(raw).ljust(size, bytes([integer(field.get("pad", "0"))]))


def _edited(field, stored, random):
    most = measures(field)[1]
    digits = str(abs(stored) or "").zfill(random.choice((0, 0, 0, 3)))[-most:]
    text = edit(field, digits, stored < 0, random.choice((None, None, "+", " ")))
    if field.get("picture").startswith("S") and text[-1].isdigit():
        text = text[:-1] + ("}JKLMNOPQR" if stored < 0 else "{ABCDEFGHI")[int(text[-1])]
    return text.encode(field.encoding)


def random_raw(field, size, random):
    """Bytes for a field of that size, or the number in a bit field. They are mostly valid."""
    if field.null_fills and random.random() < 0.2:
        return bytes([random.choice(field.null_fills)]) * size
    if field.nulls and random.random() < 0.2:
        return encode(field, literal(field, random.choice(field.nulls)), random)
    if field.get("pattern"):
        return _random_time(field, random)
    if field.is_integer or field.type == "boolean":
        return encode(field, _random_integer(field, random), random)
    if field.type.startswith("float") and random.random() < 0.6:
        choices = (
            0.0,
            -0.0,
            1.0,
            0.1,
            -2.5,
            1e16 if field.bits > 16 else 65504.0,
            1e-5,
            123456.0 if field.bits > 16 else 1234.0,
            float("inf"),
            float("nan"),
        )
        return encode(field, random.choice(choices), random)
    if field.type == "rstring":
        return _random_text(field, size, random)
    if field.type == "tbcd":
        return _swapped(
            "".join(random.choices("0123456789abcde", k=random.randint(0, 2 * size))),
            size,
        )
    if field.type in ("ipv6", "ip") and size == 16:
        return struct.pack(
            ">8H", *random.choices((0, 0, 0, 1, 0xAB, 0xDB8, 0xFFFF), k=8)
        )
    return random.getrandbits(field.bits) if field.is_packed else random.randbytes(size)


def _swapped(nibbles, size):
    return bytes.fromhex(nibbles.ljust(2 * size, "f")[::-1])[::-1]


def _random_integer(field, random):
    if random.random() < 0.4:
        return random.randint(0, 3)
    if field.get("unit") and random.random() < 0.97:
        return random.getrandbits(
            {"us": 55, "ns": 61, "ms": 44}.get(field.get("unit"), 31)
        )
    if field.is_binary or field.type == "boolean":
        half = 2 ** (field.bits - 1)
        return random.choice(
            (-1, half, half - 1, *[random.getrandbits(field.bits)] * 4)
        )
    size = field.bits // 8
    digits = {"bcd": 2 * size, "packed": min(2 * size - 1, 38), "zoned": size}.get(
        field.type, size - 2
    )
    digits = (
        measures(field)[1]
        if field.type == "edited"
        else int(field.get("digits", digits))
    )
    number = random.choice(
        (10**digits - 1, random.randrange(10 ** random.randint(1, digits)))
    )
    signs = (1,) * 30 if field.get("sign") == "none" else (1,)
    return number * random.choice((*signs, -1))


def _random_text(field, size, random):
    text = "".join(random.choices('abA7  0*éß€\\"😀', k=random.randint(0, size)))
    text = random.choice((text, text, random.choice(WORDS)))
    raw = text.encode(field.encoding, "ignore")
    if random.random() < 0.1:
        raw = random.randbytes(size)
    after = random.choice(("\0", " ", "\0junk")) * size
    return (raw + after.encode(field.encoding))[:size]


def _random_time(field, random):
    moment = datetime(1969, 1, 1) + timedelta(microseconds=random.randrange(3 * 10**15))
    text = field.get("pattern").replace(
        "%z", random.choice(("+0000", "-0330", "+1400"))
    )
    for name, digits in DIRECTIVES.items():
        text = text.replace(f"%{name}", moment.strftime(f"%{name[-1]}")[:digits])
    if field.type == "rstring":
        return text.encode(field.encoding)
    if field.type == "tbcd":
        return _swapped(text, field.bits // 8)
    return bytes.fromhex(text + "c" * (field.type == "packed"))
