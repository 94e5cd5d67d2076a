"""From the attributes of a field or variable to its codec."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping
from dataclasses import replace

from ....runtime.time_patterns import TIME_PARTS
from ....runtime.times import parse_iso_time, to_nanoseconds
from ... import types
from ...diagnostics import suggest
from ...document import Element
from ..fields.meanings import Codec, Counted, Dotted, Enumerated, Meaning, Scaled
from ..fields.numbers import MAX_DIGITS, Bits, Bool, Digits, Float, Int, Octets
from ..fields.storage import Filler, Storage
from ..fields.text import Blob, Ipv6, Mac, Tbcd, Text, Utf16, WrittenTime
from .literals import (
    Problem,
    encode_text,
    integer_attribute,
    read_integer,
    read_literal,
)

MAX_RECORD = 256 << 20
_INTEGERS = [f"{u}int{bits}" for bits in range(8, 129, 8) for u in ("", "u")]
_WIDTHS = {"boolean": 1, "float32": 4, "float64": 8, "ipv4": 4, "ipv6": 16, "mac": 6}
_WIDTHS |= {name: int(name.partition("int")[2]) // 8 for name in _INTEGERS}
_DIGITS = ("bcd", "packed", "zoned", "ascii")
VARYING = ("rstring", "blob", "filler")
_TYPES = (*_WIDTHS, *VARYING, *_DIGITS, "tbcd")
_VARIABLE_TYPES = (
    *(name for name in _INTEGERS if _WIDTHS[name] in (1, 2, 4, 8)),
    *("boolean", "float32", "float64", "rstring", "blob", "ipv4"),
)
# The types that an attribute can stand on. The vendor allows a byte order on any.
_APPLIES_TO = {
    "bits": (*_INTEGERS[:16], "boolean", "filler"),
    "encoding": ("rstring", "ascii"),
    "trim": ("rstring",),
    "trimStart": ("rstring",),
    "pad": ("zoned",),
    "decimals": ("ascii",),
    "scale": (*_INTEGERS, *_DIGITS),
    "unit": (*_INTEGERS[:16], *_DIGITS),
    "pattern": ("rstring", "bcd", "tbcd", "packed"),
    "sizeField": VARYING,
}
_NEEDS = {"epoch": "unit", "zone": "pattern", "bitOrder": "bits"}


def is_big(text: str) -> bool:
    match = re.fullmatch("(little|big)([-_]?endian)?", text.strip().lower())
    if not match:
        raise Problem(
            "bad-value", f"`{text}` is no byte order", "use `little` or `big`"
        )
    return match[1] == "big"


def read_encoding(text: str) -> str:
    try:
        name = codecs.lookup(text.strip()).name
        if name in ("utf-8", "utf-16", "utf-16-le", "utf-16-be"):
            return name
        each = [bytes([byte]).decode(name, "surrogateescape") for byte in range(256)]
        pairs = (
            bytes([byte, 0xA1]).decode(name, "surrogateescape") for byte in range(256)
        )
        if each[0] == "\0" and list(pairs) == [one + each[0xA1] for one in each]:
            return name
    except (LookupError, ValueError):
        pass
    help = "use `utf-8`, `utf-16` or a one-byte encoding such as `latin-1` or `cp037`"
    raise Problem("bad-value", f"`{text}` is not a supported encoding", help)


def read_field_codec(element: Element, defaults: Mapping[str, str]) -> Codec:
    """A bit field comes back as if it stood alone; its structure then places it."""
    name = element.get("type").strip()
    if sized := re.fullmatch(r"(rstring|blob)\[(.*)\]", name):
        if element.get("size", sized[2]).strip() != sized[2].strip():
            raise Problem("bad-size", f"`size` differs from the size in `{name}`")
        name = sized[1]
        element = replace(element, attributes={**element.attributes, "size": sized[2]})
    _check_type(element, name, _TYPES)
    settings = {**defaults, **element.attributes}
    if name == "ipv4":
        settings["endian"] = element.get("endian", "big")
    storage = _read_storage(element, name, _read_size(element, name), settings)
    codec = Codec(storage, _read_meaning(element, name, storage))
    if "null" in element.attributes:
        if storage.domain not in ("int", "float") and not isinstance(storage, Text):
            raise Problem(
                "not-applicable",
                f"this `{name}` cannot have a `null`",
                "use `nullFill`",
            )
        codec = replace(
            codec, null=read_literal(element.get("null"), codec, "the field")
        )
    if "nullFill" in element.attributes:
        if isinstance(storage, Bits | Filler) or not storage.size:
            raise Problem(
                "not-applicable", "`nullFill` needs a value of whole, fixed bytes"
            )
        codec = replace(
            codec, null_fill=integer_attribute(element, "nullFill", 0, 0, 255)
        )
    return codec


def read_variable_codec(element: Element, defaults: Mapping[str, str]) -> Codec:
    name = element.get("type", "rstring").strip()
    _check_type(element, name, _VARIABLE_TYPES)
    settings = {"encoding": element.get("encoding", defaults.get("encoding", "utf-8"))}
    # Any size but 0 will do for text and blobs: a variable holds the stored value.
    storage = _read_storage(element, name, _WIDTHS.get(name, 2), settings)
    if isinstance(storage, Utf16):
        raise Problem(
            "not-applicable", "a variable cannot be UTF-16", "give it an `encoding`"
        )
    return Codec(storage, _read_meaning(element, name, storage))


def _check_type(element: Element, name: str, known: tuple[str, ...]) -> None:
    if name not in known:
        raise Problem(
            "unknown-type", f"unknown type `{name}`", suggest(name, known, 20)
        )
    for attribute in element.attributes:
        if name not in _APPLIES_TO.get(attribute, known):
            raise Problem(
                "not-applicable", f"`{attribute}` does not apply to a `{name}`"
            )
        if _NEEDS.get(attribute, attribute) not in element.attributes:
            raise Problem(
                "not-applicable", f"`{attribute}` needs `{_NEEDS[attribute]}`"
            )


def _read_size(element: Element, name: str) -> int:
    """0 for a bit field, and where it varies."""
    given = [it for it in ("size", "sizeField", "bits") if it in element.attributes]
    if len(given) > 1:
        raise Problem("bad-size", f"`{given[0]}` and `{given[1]}` exclude each other")
    if not given:
        if name not in _WIDTHS:
            raise Problem("bad-size", f"a field of type `{name}` needs a `size`")
        return _WIDTHS[name]
    if given != ["size"] or (element.get("size").strip() == "rest" and name in VARYING):
        return 0
    size = integer_attribute(element, "size", 0, 1, MAX_RECORD)
    if size != _WIDTHS.get(name, size):
        raise Problem(
            "bad-size", f"a `{name}` has the size {_WIDTHS[name]}, not {size}"
        )
    return size


def _read_storage(
    element: Element, name: str, size: int, settings: Mapping[str, str]
) -> Storage:
    big = is_big(settings.get("endian", "little"))
    encoding = "utf-8"
    if name in _APPLIES_TO["encoding"]:
        encoding = read_encoding(settings.get("encoding", encoding))
    if encoding.startswith("utf-16") and (name == "ascii" or "pattern" in settings):
        raise Problem("not-applicable", "numbers and times cannot be UTF-16")
    if "bits" in settings:
        return _read_bits(element, name, settings.get("bitOrder", "msb") == "msb")
    if "pattern" in settings:
        return _read_pattern(element, name, size, encoding)
    if name == "rstring":
        return _read_text(size, encoding, big, settings)
    if name in _DIGITS:
        pad = integer_attribute(element, "pad", -1, 0, 0x9F)
        decimals = integer_attribute(element, "decimals", 0, 1, MAX_DIGITS)
        digits = Digits(size, name, pad, decimals, encoding)
        if digits.digits > MAX_DIGITS:
            raise Problem("bad-size", f"the number has more than {MAX_DIGITS} digits")
        return digits
    if name.startswith("float"):
        return Float(size, big)
    if name == "ipv4":
        return Octets(size, big=big)
    if name in _INTEGERS:
        return Int(size, name.startswith("int"), big and size > 1)
    plain = {
        "boolean": Bool,
        "blob": Blob,
        "filler": Filler,
        "tbcd": Tbcd,
        "ipv6": Ipv6,
        "mac": Mac,
    }
    return plain[name](size)


def _read_bits(element: Element, name: str, big: bool) -> Bits:
    result: types.Integer | types.Boolean = types.Boolean()
    most = {"filler": 1024, "boolean": 64}.get(name) or 8 * _WIDTHS[name]
    if name in _INTEGERS:
        result = types.Integer(
            8 << (_WIDTHS[name] - 1).bit_length(), name.startswith("int")
        )
    return Bits(0, 0, integer_attribute(element, "bits", 0, 1, most), result, big)


def _read_text(
    size: int, encoding: str, big: bool, settings: Mapping[str, str]
) -> Storage:
    pads = settings.get("trim", ""), settings.get("trimStart", "")
    if encoding.startswith("utf") and not "".join(pads).isascii():
        raise Problem(
            "bad-value", f"the pad characters of {encoding} text must be ASCII"
        )
    if not encoding.startswith("utf-16"):
        return Text(size, encoding, *(encode_text(pad, encoding) for pad in pads))
    if size % 2:
        raise Problem("bad-size", "UTF-16 text needs an even size")
    return Utf16(size, big if encoding == "utf-16" else encoding == "utf-16-be", *pads)


def _read_pattern(element: Element, name: str, size: int, encoding: str) -> WrittenTime:
    pattern = element.get("pattern")
    shape = [
        part.replace("%f", "%6f")
        for part in re.findall("%[1-6]f|%.?|.", pattern, re.DOTALL)
    ]
    shape = ["%" if part == "%%" else part for part in shape]
    for part in shape:
        if len(part) > 1 and part not in TIME_PARTS:
            raise Problem("bad-pattern", f"`{part}` is not supported in a pattern")
        if not part.isascii() or (
            name != "rstring" and (part == "%z" or len(part) == 1)
        ):
            raise Problem("bad-pattern", f"this `{name}` cannot hold `{part}`")
    letters = [part[-1].replace("y", "Y") for part in shape if len(part) > 1]
    date = sorted(set(letters) & set("Ymdj"))
    if len(set(letters)) < len(letters) or date not in (["Y", "d", "m"], ["Y", "j"]):
        raise Problem(
            "bad-pattern", "a pattern needs one whole date, and each part only once"
        )
    width = sum(TIME_PARTS.get(part, 1) for part in shape)
    room = {"rstring": size, "packed": 2 * size - 1}.get(name, 2 * size)
    if width != room:
        raise Problem(
            "bad-pattern", f"the pattern has {width} characters, the field {room}"
        )
    zone = re.fullmatch(
        "Z|UTC|([+-])([01][0-9]|2[0-3]):?([0-5][0-9])", element.get("zone", "Z")
    )
    if not zone or (zone[1] and "z" in letters):
        raise Problem(
            "bad-value",
            "`zone` is an offset such as `+01:00`, for a pattern without %z",
        )
    minutes = int(zone[1] + "1") * (60 * int(zone[2]) + int(zone[3])) if zone[1] else 0
    return WrittenTime(
        size, name.replace("rstring", "text"), tuple(shape), minutes, encoding
    )


def _read_meaning(element: Element, name: str, storage: Storage) -> Meaning | None:
    given = [
        it
        for it in ("scale", "decimals", "unit", "pattern")
        if it in element.attributes
    ]
    given += ["<enum>"] * bool(element.all("enum"))
    if len(given) > 1:
        raise Problem(
            "not-applicable", f"`{given[0]}` and `{given[1]}` exclude each other"
        )
    if given == ["<enum>"]:
        return _read_enum(element, name, storage)
    if given in (["scale"], ["decimals"]):
        scale = integer_attribute(element, given[0], 0, 0, MAX_DIGITS)
        return Scaled(scale) if scale else None
    if given == ["unit"]:
        if storage.domain != "int":
            raise Problem("not-applicable", "a time has at most 18 digits")
        return _read_counted(element)
    return Dotted() if name == "ipv4" else None


def _read_counted(element: Element) -> Counted:
    text = element.get("epoch", "1970-01-01").strip()
    try:
        epoch = to_nanoseconds(parse_iso_time(text))
    except (ValueError, OverflowError):
        raise Problem(
            "bad-value", f"the epoch `{text}` is not an ISO 8601 time"
        ) from None
    counted = Counted(element.get("unit"), epoch)
    if 0 not in counted.valid or (epoch % 1000 and counted.unit != "ns"):
        raise Problem("bad-value", f"times in this unit cannot hold the epoch `{text}`")
    return counted


def _read_enum(element: Element, name: str, storage: Storage) -> Enumerated:
    is_text = isinstance(storage, Text | Utf16)
    if not is_text and (storage.domain != "int" or name == "ipv4"):
        raise Problem("not-applicable", f"this `{name}` cannot be an enum")
    members: dict[int | str, str] = {}
    names: set[str] = set()
    for member in element.all("enum"):
        text, label = member.get("value"), member.get("name")
        value = text if is_text else read_integer(text, storage.range, "the field")
        if value in members or label in names:
            raise Problem("duplicate-name", f"the enum has `{label}` or `{text}` twice")
        if not is_text and re.fullmatch("-?[0-9]+", label):
            raise Problem(
                "bad-name", f"the name `{label}` would look like an unknown value"
            )
        members[value] = label
        names.add(label)
    return Enumerated(tuple(members.items()))
