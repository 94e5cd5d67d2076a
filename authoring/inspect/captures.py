"""Tell when the data is a packet capture, and the definition is one of its payloads."""

from __future__ import annotations

from typing import Any

from ...runtime.binary.damage.trials import NeedMore, Trials
from ...runtime.binary.parser import StructureParser
from ...runtime.binary.rules import VOUCHING_BITS
from .data import BLOCK, Data

_PCAP = (b"\xa1\xb2\xc3\xd4", b"\xa1\xb2\x3c\x4d")  # for micro- and nanoseconds
_STARTS = (*_PCAP, *(it[::-1] for it in _PCAP), b"\n\r\r\n")


def capture_hint(parser: type[StructureParser[Any]], data: Data) -> str:
    head = data.read(0, BLOCK)
    if not head.startswith(_STARTS) or _expects(parser, head):
        return ""
    return (
        "the input starts like a packet capture:"
        " if the records are in its UDP payloads, add `--carrier pcap`"
    )


def _expects(parser: type[StructureParser[Any]], head: bytes) -> bool:
    """Whether the first record parses, and not by chance."""
    rules = parser.RULES
    trials = Trials(rules, head, len(head), False, 0, parser.INPUTS)
    try:
        kind = trials.step(0, list(rules.cells))[0]
    except NeedMore:
        return False
    return kind >= 0 and rules.kinds[kind].evidence >= VOUCHING_BITS
