"""BER's tags and lengths (X.690, clause 8.1). Bad data raises ValueError."""

from __future__ import annotations

# Its tag; whether it is constructed; where it starts; where its contents start and end; and
# where it ends; and how deep it lies.
Element = tuple[int, bool, int, int, int, int, int]
MAX_DEPTH = 64  # each level of indefinite length is another pass over its contents
CLASSES = {"UNIVERSAL": 0x00, "APPLICATION": 0x40, "CONTEXT": 0x80, "PRIVATE": 0xC0}


class Short(ValueError):
    def __init__(self, at: int) -> None:
        super().__init__(f"the value at byte {at} runs past the end of what holds it")


def tag_of(kind: str, number: int) -> int:
    return number << 8 | CLASSES[kind]


def tag_text(tag: int) -> str:
    kind = next(name for name, bits in CLASSES.items() if bits == tag & 0xC0)
    return f"[{kind} {tag >> 8}]".replace("CONTEXT ", "")


def _header(data: bytes, at: int, limit: int) -> tuple[int, bool, int, int | None]:
    """The tag, whether it is constructed, and the start and the end of the contents."""
    try:
        first, start = data[at], at + 1
        number = first & 0x1F
        if number == 0x1F:
            number = 0
            while True:
                number, start = number << 7 | data[start] & 0x7F, start + 1
                if data[start - 1] < 0x80:
                    break
                if start - at > 9:
                    raise ValueError(f"the tag at byte {at} does not end")
        length, start = data[start], start + 1
    except IndexError:
        raise Short(at) from None
    end = None
    if length > 0x80:
        count = length & 0x7F
        end = start + count + int.from_bytes(data[start : start + count])
        start += count
    elif length < 0x80:
        end = start + length
    if (end or start) > limit:
        raise Short(at)
    return number << 8 | first & 0xC0, first & 0x20 != 0, start, end


def end_of(data: bytes, at: int, limit: int) -> int:
    """Where the element ends. One of indefinite length does so at two zero bytes."""
    depth = 0
    while True:
        tag, _, start, end = _header(data, at, limit)
        if end is None:
            depth += 1
        elif depth and not tag and end == at + 2:
            depth -= 1
        at = end or start
        if not depth:
            return at


def elements(data: bytes, at: int, limit: int, depth: int = 1) -> list[Element]:
    """They must fill the range exactly."""
    if depth > MAX_DEPTH and at < limit:
        raise ValueError(f"the value at byte {at} is nested more than {MAX_DEPTH} deep")
    found = []
    while at < limit:
        tag, constructed, start, end = _header(data, at, limit)
        if not tag or (end is None and not constructed):
            raise ValueError(f"no value starts at byte {at}")
        if end is None:
            after = end_of(data, at, limit)
            end = after - 2
        else:
            after = end
        found.append((tag, constructed, at, start, end, after, depth))
        at = after
    return found


def children(data: bytes, element: Element) -> list[Element]:
    if not element[1]:
        raise ValueError(f"the value at byte {element[2]} should be constructed")
    return elements(data, element[3], element[4], element[6] + 1)


def leaves(data: bytes, element: Element) -> list[Element]:
    """The primitive elements within, in order. So all of it is checked to be BER."""
    if not element[1]:
        return [element]
    return [leaf for child in children(data, element) for leaf in leaves(data, child)]
