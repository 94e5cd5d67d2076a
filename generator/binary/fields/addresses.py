"""IPv4, IPv6 and MAC addresses."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from ipaddress import IPv4Address
from random import Random

from ....runtime.binary.values.characters import (
    ipv4_prefix_text,
    ipv4_text,
    ipv6_prefix_text,
    ipv6_text,
)
from ....runtime.encode.endings import write_ipv4_prefix, write_ipv6_prefix
from ....runtime.encode.values import ipv4_number, write_ipv6, write_mac
from ... import types
from ...canonical import Node, node
from ...code import helper
from ...frozen import frozen
from ..libraries import SPELLING, columnar
from ..literals import Problem
from .endings import Stretchable
from .integers import Int
from .ip import Spelled
from .storage import Comparable, Declaration, Meaning, Sampler, Spelling, Storage
from .writing import Writer


@frozen
class Octets(Int):
    """An IPv4 address. Its bytes are unpacked one by one, since that is how it is spelled."""

    name = "ipv4"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("ipv4", 4, ("sizeField",), in_variables=True)

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return super().declared(it) if it.size else Prefix.declared(it)

    def canonical(self) -> Node:
        return replace(super().canonical(), word="Octets")

    @property
    def _parts(self) -> list[int]:
        return [1] * self.size


@frozen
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

    def value(self, plain: str, storage: Storage) -> str:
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


@frozen
class Ipv6(_Address):
    name = "ipv6"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("ipv6", 16, ("sizeField",))

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        return cls(it.size) if it.size else Prefix.declared(it)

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


@frozen
class Mac(Spelled):
    name = "mac"
    domain = ""  # no variable has this type

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("mac", 6)

    def canonical(self) -> Node:
        return node("Mac", size=self.size)

    def plain(self, stored: bytes) -> str:
        return stored.hex(":")

    def literal(self, text: str, what: str) -> bytes:
        if not re.fullmatch("[0-9a-f]{2}([:-][0-9a-f]{2}){5}", text, re.IGNORECASE):
            raise Problem("bad-literal", f"`{text}` is not a MAC address")
        return bytes.fromhex(re.sub("[:-]", "", text))

    def decoded(self, stored: str) -> str:
        return f'{stored}.hex(":")'

    def array(self, places: str) -> str:
        return f"{SPELLING.mac_array}({places})"

    def writer(self) -> Writer:
        return Writer.of(write_mac)


@frozen
class Prefix(_Address, Stretchable):
    """The first bytes of an address of `whole` bytes. The others are zero."""

    whole: int

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield from ()  # it is an `ipv4` or `ipv6` whose size varies

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        if it.name == "ipv4" and not it.big:
            message = "an address whose size varies is in network order"
            raise Problem("not-applicable", message, "remove `endian`")
        return cls(0, 4 if it.name == "ipv4" else 16)

    @property
    def name(self) -> str:
        return "ipv4" if self.whole == 4 else "ipv6"

    @property
    def _text(self) -> Callable[[bytes], str]:
        return ipv4_prefix_text if self.whole == 4 else ipv6_prefix_text

    def canonical(self) -> Node:
        return node("Prefix", whole=self.whole)

    def plain(self, stored: bytes) -> str:
        return self._text(stored)

    def sampler(self, random: Random) -> Sampler:
        return lambda size: random.randbytes(min(size, self.whole))

    def decoded(self, stored: str) -> str:
        return f"{helper(self._text)}({stored})"

    def array(self, places: str) -> str:
        return f"{columnar('zeros').prefix_array}({places}, {self.whole})"

    def writer(self) -> Writer:
        return Writer.of(write_ipv4_prefix if self.whole == 4 else write_ipv6_prefix)


TYPES: list[type[Storage]] = [Octets, Ipv6, Mac]
