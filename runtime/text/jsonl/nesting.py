"""One limit on the depth of JSON. Python's own varies with its version and its caller's stack."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

DEEPEST_JSON = 500
_BRACKET_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_UNMARKED = bytes(set(range(256)) - set(b'[]{}"'))


def is_too_deep(line: str) -> bool:
    if line.count("[") + line.count("{") <= DEEPEST_JSON:
        return False
    unescaped = line.replace("\\\\", "").replace('\\"', "").encode("ascii", "ignore")
    marks = unescaped.translate(_BRACKET_STEPS, _UNMARKED).replace(b'""', b"")
    steps = memoryview(b"".join(marks.split(b'"')[::2])).cast("b")
    return max(accumulate(steps), default=0) > DEEPEST_JSON


def deep_lines(text: str) -> Iterator[int]:
    """The indexes of the whole lines that are JSON, but too deep. Only long ones can be."""
    start = index = counted = 0
    while start < len(text):
        end = text.rfind("\n", start, start + 2 * DEEPEST_JSON)
        if end < 0:
            end = text.index("\n", start)
            if is_too_deep(text[start:end]):
                index, counted = index + text.count("\n", counted, start), start
                yield index
        start = end + 1
