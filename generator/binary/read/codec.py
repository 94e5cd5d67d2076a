"""From the attributes of a field or variable to its codec."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from ...diagnostics import suggest
from ...document import Element
from ..fields.addresses import Dotted, Octets
from ..fields.bit_lists import BitItem
from ..fields.catalogue import FIELD_TYPES
from ..fields.codec import Codec
from ..fields.digits import MAX_DIGITS, Digits
from ..fields.endings import Varint, with_terminator
from ..fields.integers import Bits
from ..fields.meanings import Enumerated, Scaled
from ..fields.storage import Declaration, Meaning, Spelling, Storage
from ..fields.text import Filler, Text, Utf16
from ..fields.times import Counted, WrittenTime
from ..literals import Problem, integer_attribute, is_integer, read_integer

MAX_RECORD = 256 << 20
# The attributes that only some types take. The vendor allows a byte order on any.
_PARTICULAR = {name for _, it in FIELD_TYPES.values() for name in it.attributes}
_NEEDS = {"epoch": "unit", "zone": "pattern", "bitOrder": "bits"}


def is_big(text: str) -> bool:
    match = re.fullmatch("(little|big)([-_]?endian)?", text.strip().lower())
    if not match:
        raise Problem(
            "bad-value",
            f"`{text}` is no byte order",
            "use `little`, `big`, or `big if VARIABLE else little`",
        )
    return match[1] == "big"


@cache
def _has_single_bytes(name: str) -> bool:
    each = [bytes([byte]).decode(name, "surrogateescape") for byte in range(256)]
    pairs = (bytes([byte, 0xA1]).decode(name, "surrogateescape") for byte in range(256))
    return each[0] == "\0" and list(pairs) == [one + each[0xA1] for one in each]


def read_encoding(text: str) -> str:
    try:
        name = codecs.lookup(text.strip()).name
        if name in ("utf-8", "utf-16", "utf-16-le", "utf-16-be"):
            return name
        if _has_single_bytes(name):
            return name
    except (LookupError, ValueError):
        pass
    help = "use `utf-8`, `utf-16` or a one-byte encoding such as `latin-1` or `cp037`"
    raise Problem("bad-value", f"`{text}` is not a supported encoding", help)


def read_field_codec(element: Element, defaults: Mapping[str, str]) -> Codec:
    name = element.get("type").strip()
    if sized := re.fullmatch(r"(rstring|blob)\[(.*)\]", name):
        if element.get("size", sized[2]).strip() != sized[2].strip():
            raise Problem("bad-size", f"`size` differs from the size in `{name}`")
        if not (is_integer(sized[2]) or "size" in element.attributes):
            help = f'write type="{sized[1]}" size="{sized[2]}"'
            raise Problem("bad-size", f"the size in `{name}` is not a number", help)
        name = sized[1]
        element = replace(element, attributes={**element.attributes, "size": sized[2]})
    spelling = _spelling(element, name, list(FIELD_TYPES))
    settings = {**defaults, **element.attributes}
    if name == "ipv4":
        settings["endian"] = element.get("endian", "big")
    if name == "zoned":  # it stays EBCDIC beside text in another encoding
        settings["encoding"] = element.get("encoding", "cp037")
    storage = _read_storage(element, spelling, _read_size(element, spelling), settings)
    if "terminator" in element.attributes:
        alone = not {"size", "sizeField"} & element.attributes.keys()
        storage = with_terminator(storage, element.get("terminator"), alone)
    return _with_nulls(
        Codec(storage, read_meaning(element, name, storage)), element, name
    )


def _with_nulls(codec: Codec, element: Element, name: str) -> Codec:
    storage, texts = codec.storage, null_texts(element)
    if (
        texts
        and storage.domain not in ("int", "float")
        and not isinstance(storage, Text)
    ):
        message = f"this `{name}` cannot have a `null`"
        raise Problem("not-applicable", message, "use `nullFill`")
    nulls = (
        math.nan
        if name.startswith("float") and it.strip().lower() == "nan"
        else codec.literal(it, "the field")
        for it in texts
    )
    codec = replace(codec, nulls=tuple(dict.fromkeys(nulls)))
    if "nullFill" not in element.attributes:
        return codec
    if isinstance(storage, Bits | Filler) or not storage.size:
        raise Problem(
            "not-applicable", "`nullFill` needs a value of whole, fixed bytes"
        )
    words = element.get("nullFill").replace(",", " ").split() or [""]
    fills = (read_integer(it, range(256), "`nullFill`") for it in words)
    return replace(codec, null_fills=tuple(dict.fromkeys(fills)))


def as_bit_item(codec: Codec, element: Element) -> Codec:
    """A bit field with a count is the item of a list."""
    storage, is_filler = codec.storage, element.get("type").strip() == "filler"
    is_list = {"count", "countField"} & element.attributes.keys()
    if type(storage) is not Bits or is_filler or not is_list:
        return codec
    if "unit" in element.attributes:
        raise Problem("not-applicable", "a list of bit fields cannot be of times")
    return replace(codec, storage=BitItem.of(storage))


def null_texts(element: Element) -> list[str]:
    own = [element.get("null")] if "null" in element.attributes else []
    return own + [it.get("value") for it in element.all("null")]


def read_variable_codec(element: Element, defaults: Mapping[str, str]) -> Codec:
    name = element.get("type", "rstring").strip()
    known = [it.name for _, it in FIELD_TYPES.values() if it.in_variables]
    spelling = _spelling(element, name, known)
    settings = {"encoding": element.get("encoding", defaults.get("encoding", "utf-8"))}
    # Any size but 0 will do for text and blobs: a variable holds the stored value.
    storage = _read_storage(element, spelling, spelling.size or 2, settings)
    if isinstance(storage, Utf16):
        raise Problem(
            "not-applicable", "a variable cannot be UTF-16", "give it an `encoding`"
        )
    return Codec(storage, read_meaning(element, name, storage))


def _spelling(element: Element, name: str, known: list[str]) -> Spelling:
    if name not in known:
        raise Problem(
            "unknown-type", f"unknown type `{name}`", suggest(name, known, 20)
        )
    _, spelling = FIELD_TYPES[name]
    for attribute in element.attributes:
        if attribute in _PARTICULAR and attribute not in spelling.attributes:
            raise Problem(
                "not-applicable", f"`{attribute}` does not apply to a `{name}`"
            )
        if _NEEDS.get(attribute, attribute) not in element.attributes:
            raise Problem(
                "not-applicable", f"`{attribute}` needs `{_NEEDS[attribute]}`"
            )
    return spelling


def _read_size(element: Element, spelling: Spelling) -> int:
    """0 for a bit field, and where it varies."""
    name, own = spelling.name, spelling.size
    given = [it for it in ("size", "sizeField", "bits") if it in element.attributes]
    if len(given) > 1:
        raise Problem("bad-size", f"`{given[0]}` and `{given[1]}` exclude each other")
    if FIELD_TYPES[name][0] is Varint:
        if given:
            raise Problem("bad-size", f"a `{name}` has no `size`: its bytes show that")
        return 0
    if not given:
        if not (
            own
            or name == "edited"
            or {"terminator", "align"} & element.attributes.keys()
        ):
            raise Problem("bad-size", f"a field of type `{name}` needs a `size`")
        return own
    can_vary = "sizeField" in spelling.attributes
    if given != ["size"] or (can_vary and not is_integer(element.get("size"))):
        return 0
    size = integer_attribute(element, "size", 0, 1, MAX_RECORD)
    if own and size != own:
        raise Problem("bad-size", f"a `{name}` has the size {own}, not {size}")
    return size


def _read_storage(
    element: Element, spelling: Spelling, size: int, settings: Mapping[str, str]
) -> Storage:
    name, big = spelling.name, is_big(settings.get("endian", "little"))
    encoding = "utf-8"
    if "encoding" in spelling.attributes:
        encoding = read_encoding(settings.get("encoding", encoding))
    if encoding.startswith("utf-16") and (name != "rstring" or "pattern" in settings):
        raise Problem("not-applicable", "numbers and times cannot be UTF-16")
    storage, _ = FIELD_TYPES[name]
    if "bits" in settings and "float" not in name:
        storage = Bits
    elif "pattern" in settings:
        if "digits" in settings:
            raise Problem("not-applicable", "`digits` and `pattern` exclude each other")
        storage = WrittenTime
    return storage.declared(Declaration(element, name, size, big, encoding, settings))


def read_meaning(element: Element, name: str, storage: Storage) -> Meaning | None:
    given = [
        it
        for it in ("scale", "decimals", "unit", "pattern")
        if it in element.attributes
    ]
    decimals = storage.decimals if isinstance(storage, Digits) else 0
    if decimals and name == "edited":
        given.append("picture")
    if element.all("enum"):
        given.append("<enum>")
    if len(given) > 1:
        raise Problem(
            "not-applicable", f"`{given[0]}` and `{given[1]}` exclude each other"
        )
    if given == ["<enum>"]:
        return Enumerated.declared(element, name, storage)
    if scale := decimals or integer_attribute(
        element, "scale", 0, -MAX_DIGITS, MAX_DIGITS
    ):
        if scale < 0 and Scaled(scale).digits(storage) > MAX_DIGITS:
            raise Problem("bad-size", f"the number has more than {MAX_DIGITS} digits")
        return Scaled(scale)
    if given == ["unit"]:
        if storage.domain != "int":
            raise Problem("not-applicable", "a time has at most 18 digits")
        return Counted.declared(element)
    return Dotted() if isinstance(storage, Octets) else None
