"""One-byte encodings, enum names and addresses."""

from __future__ import annotations

import re
from functools import lru_cache
from struct import Struct
from typing import Any

_ipv6_groups = Struct(">8H").unpack
SINGLE_BYTES = [bytes([byte]) for byte in range(256)]
OCTETS = [str(octet) for octet in range(256)]
_find_zero_groups = re.compile("(?::0){2,}:").findall


def decode_escaping(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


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


def ipv4_text(address: int) -> str:
    return ".".join(map(str, address.to_bytes(4, "big")))


def ipv6_text(raw: bytes) -> str:
    """RFC 5952. `ipaddress` is slower, and spells some addresses by Python version."""
    text = ":%x:%x:%x:%x:%x:%x:%x:%x:" % _ipv6_groups(raw)  # noqa: UP031
    if zeros := _find_zero_groups(text):
        before, _, after = text.partition(max(zeros))
        return f"{before[1:]}::{after[:-1]}"
    return text[1:-1]


def ipv4_prefix_text(raw: bytes) -> str:
    """Of an address whose last bytes, which are zero, are left out."""
    a, b, c, d = raw.ljust(4, b"\0")
    return f"{OCTETS[a]}.{OCTETS[b]}.{OCTETS[c]}.{OCTETS[d]}"


def ipv6_prefix_text(raw: bytes) -> str:
    return ipv6_text(raw.ljust(16, b"\0"))


@lru_cache(1024)
def ip_text(raw: bytes) -> str:
    """Of either version."""
    return ipv6_text(raw) if len(raw) == 16 else ".".join(map(str, raw))
