"""One-byte encodings, enum names and addresses."""

from __future__ import annotations

import re
from struct import Struct
from typing import Any

_unpack_ipv6 = Struct(">8H").unpack
_OCTETS = [str(octet) for octet in range(256)]
_find_zero_groups = re.compile("(?::0){2,}:").findall


def decoding_table(encoding: str) -> str:
    return bytes(range(256)).decode(encoding, "surrogateescape")


def ascii_translation(encoding: str) -> bytes:
    """For `bytes.translate`. Characters outside ASCII become 0xFF."""
    if encoding == "utf-8":
        encoding = "ascii"
    return bytes(ord(c) if c.isascii() else 0xFF for c in decoding_table(encoding))


class EnumNames(dict[Any, str]):
    """An unknown value is kept, as text."""

    def __missing__(self, value: Any) -> str:
        return str(value)


class _Ipv4Texts(dict[int, str]):
    """Real traffic repeats its addresses, so the recent ones are kept."""

    def __missing__(self, address: int) -> str:
        if len(self) > 1 << 15:
            self.clear()
        a, b, c, d = address.to_bytes(4, "big")
        text = self[address] = f"{_OCTETS[a]}.{_OCTETS[b]}.{_OCTETS[c]}.{_OCTETS[d]}"
        return text


IPV4_TEXTS = _Ipv4Texts()


def ipv6_text(raw: bytes) -> str:
    """RFC 5952. `ipaddress` is slower, and spells some addresses by Python version."""
    text = ":%x:%x:%x:%x:%x:%x:%x:%x:" % _unpack_ipv6(raw)  # noqa: UP031
    if zeros := _find_zero_groups(text):
        before, _, after = text.partition(max(zeros))
        return f"{before[1:]}::{after[:-1]}"
    return text[1:-1]
