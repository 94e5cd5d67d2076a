"""IPv4, IPv6 and MAC addresses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from ipaddress import IPv4Address
from random import Random

from ....runtime.binary.characters import ipv4_text, ipv6_text
from ....runtime.encode.values import ipv4_number, write_ipv6, write_mac
from ... import types
from ...canonical import Node, node
from ...code import helper
from ..libraries import SPELLING
from ..literals import Problem
from .integers import Int
from .storage import Comparable, Declaration, Meaning, Sampler, Spelling, Storage
from .writing import Writer


@dataclass(frozen=True)
class Octets(Int):
    """An IPv4 address. Its bytes are unpacked one by one, since that is how it is spelled."""

    name = "ipv4"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("ipv4", 4, in_variables=True)

    def canonical(self) -> Node:
        return replace(super().canonical(), word="Octets")

    @property
    def _parts(self) -> list[int]:
        return [1] * self.size


@dataclass(frozen=True)
class Dotted(Meaning):
    """What `Octets` mean."""

    repeats = True

    def type(self, storage: Storage) -> types.Type:
        return types.String()

    def canonical(self) -> Node:
        return node("Dotted")

    def details(self) -> Iterator[str]:
        yield from ()

    def literal(self, text: str, storage: Comparable, what: str) -> int:
        try:
            return int(IPv4Address(text := text.strip()))
        except ValueError:
            raise Problem("bad-literal", f"`{text}` is not an IPv4 address") from None

    def meant(self, plain: int) -> str:
        return ipv4_text(plain)

    def value(self, plain: str) -> str:
        return f"{helper(ipv4_text)}({plain})"

    def array(self, plain: str, storage: Storage) -> str:
        return f"{SPELLING.ipv4_array}({plain})"

    def writer(self, plain: Writer, storage: Storage) -> Writer:
        return Writer.of(ipv4_number)


class _Address(Storage):
    type = types.String()

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size)

    def read(self, raw: bytes) -> bytes:
        return raw

    def stored(self, items: Sequence[str]) -> str:
        return items[0]


@dataclass(frozen=True)
class Ipv6(_Address):
    name = "ipv6"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("ipv6", 16)

    def canonical(self) -> Node:
        return node("Ipv6", size=self.size)

    def plain(self, stored: bytes) -> str:
        return ipv6_text(stored)

    def sampler(self, random: Random) -> Sampler:
        return lambda _: b"\x20\x01\x0d\xb8" + random.randbytes(12)

    def decoded(self, stored: str) -> str:
        return f"{helper(ipv6_text)}({stored})"

    def array(self, places: str) -> str:
        return f"{SPELLING.ipv6_array}({places})"

    def writer(self) -> Writer:
        return Writer.of(write_ipv6)


@dataclass(frozen=True)
class Mac(_Address):
    name = "mac"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("mac", 6)

    def canonical(self) -> Node:
        return node("Mac", size=self.size)

    def plain(self, stored: bytes) -> str:
        return stored.hex(":")

    def sampler(self, random: Random) -> Sampler:
        return lambda _: random.randbytes(6)

    def decoded(self, stored: str) -> str:
        return f'{stored}.hex(":")'

    def array(self, places: str) -> str:
        return f"{SPELLING.mac_array}({places})"

    def writer(self) -> Writer:
        return Writer.of(write_mac)


TYPES: list[type[Storage]] = [Octets, Ipv6, Mac]
