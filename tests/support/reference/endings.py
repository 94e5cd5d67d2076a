"""Fields that show their own end: terminators, varints, `until`, lists that fill a size, padding."""

import re

VARINTS = ("uleb128", "sleb128", "zigzag", "vlq", "berlength")
_ADDRESSES = {"ipv4": 4, "ipv6": 16}


def terminator(field):
    text = field.get("terminator")
    mark = bytes.fromhex(text[2:]) if "x" in text else bytes([int(text)])
    is_wide = field.type == "rstring" and field.encoding.startswith("utf-16")
    if is_wide and len(mark) == 1:
        mark = chr(mark[0]).encode(field.encoding)
    return mark, 2 if is_wide else 1


def terminator_place(field, raw):
    mark, unit = terminator(field)
    places = range(0, len(raw), unit)
    return next((at for at in places if raw[at : at + len(mark)] == mark), None)


def whole_value(field, raw):
    """The bytes before a terminator, or an address with its zeros."""
    if field.get("terminator", "none") != "none":
        is_odd = len(raw) % terminator(field)[1] and not field.is_measured
        return raw if is_odd else raw[: terminator_place(field, raw)]
    return raw.ljust(_ADDRESSES[field.type], b"\0") if field.is_prefix else raw


def varint_value(kind, raw):
    if kind == "berlength":
        return raw[0] if len(raw) == 1 else int(raw[1:].hex(), 16)
    bits = "".join(f"{byte:08b}"[1:] for byte in (raw if kind == "vlq" else raw[::-1]))
    number = int(bits, 2)
    if kind == "zigzag":
        return -(number + 1) // 2 if number % 2 else number // 2
    return number - 2 ** len(bits) if kind == "sleb128" and bits[0] == "1" else number


def measure(field, ahead):
    """The size of the value that `ahead` starts with, which may be more than that. None if it is bad."""
    if field.type not in VARINTS:
        most = None if field.is_list else field.get("max") and int(field.get("max"))
        place = terminator_place(field, bytes(ahead[:most]))
        if place is not None:
            return place + len(terminator(field)[0])
        return None if most and len(ahead) >= most else len(ahead) + 1
    ahead = bytes(ahead[:10])
    if field.type == "berlength" and ahead and ahead[0] > 127:
        return 1 + ahead[0] % 128 if 1 <= ahead[0] % 128 <= 8 else None
    size = len(re.match(rb"[\x80-\xff]*", ahead)[0]) + 1
    if size == 10 > len(ahead) and field.type == "vlq" and ahead[0] > 0x81:
        return None
    if size > len(ahead):
        return size if size <= 10 else None
    low = -(2**63) if field.type in ("sleb128", "zigzag") else 0
    return size if low <= varint_value(field.type, ahead[:size]) < low + 2**64 else None


def settle(field):
    """Correct what the usual rules made of a field."""
    get = field.get
    sized = bool(get("size") or get("sizeField"))
    of_items = field.type and get("size", "").isdigit()
    field.fills = sized and get("count") == "rest" and not of_items
    own_size = sized and not field.fills
    field.is_measured = field.type in VARINTS or bool(
        get("terminator") and not own_size
    )
    field.is_prefix = field.type in _ADDRESSES and own_size and not of_items
    field.is_integer |= field.type in VARINTS
    field.is_list |= bool(get("until"))
    field.is_rest &= not field.fills
    if field.is_measured or field.is_prefix:
        field.bits = None
    field.varies |= field.bits is None or field.fills or bool(get("until"))


def settle_padding(fields):
    for index, field in enumerate(fields):
        if field.get("align") and not any(it.varies for it in fields[:index]):
            before = sum(it.least_bits for it in fields[:index])
            field.bits, field.varies = -before % (8 * int(field.get("align"))), False


def least_item_bits(field):
    if field.is_measured and field.type not in VARINTS:
        return 8 * len(terminator(field)[0])
    return (field.bits or 0) if field.get("align") else None


def least_bits(field):
    if field.fills:
        return 8 * int(field.get("min", 0))
    return (
        int(field.get("min", 1)) * field.least_item_bits if field.get("until") else None
    )


def largest_amount(field):
    return _ADDRESSES[field.type] if field.is_prefix else None
