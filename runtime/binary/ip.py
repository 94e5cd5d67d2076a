"""Addresses of either version of IP."""

from __future__ import annotations

from functools import lru_cache

from .characters import ipv6_text


@lru_cache(1024)
def ip_text(raw: bytes) -> str:
    return ipv6_text(raw) if len(raw) == 16 else ".".join(map(str, raw))
