"""The address type that holds either version of IP."""

from __future__ import annotations

from collections.abc import Iterator
from ipaddress import ip_address

from ....runtime.binary.values.characters import ip_text
from ....runtime.encode.values import write_ipv4, write_ipv6
from ... import types
from ...canonical import Node, node
from ...code import Code, helper
from ...frozen import frozen
from ..libraries import SPELLING
from ..literals import Problem
from .storage import Declaration, Spelling, Storage
from .text import Blob
from .writing import Writer


@frozen
class Spelled(Blob):
    """Bytes to expressions, and text in records."""

    type = types.String()  # type: ignore[assignment]
    zero_is_default = False

    def text_form(self, has_holes: bool) -> None:
        return None

    def quick_write(self, value: str, item: str, written: str) -> Code:
        return [f"{item} = {written}"]


@frozen
class Ip(Spelled):
    """An address of either version, as its size says. So a variable can hold both."""

    name = "ip"

    @classmethod
    def spellings(cls) -> Iterator[Spelling]:
        yield Spelling("ip", 0, in_variables=True)

    @classmethod
    def declared(cls, it: Declaration) -> Storage:
        if it.element.tag == "field" and it.size not in (4, 16):
            raise Problem("bad-size", "an `ip` has the size 4 or 16")
        return cls(it.size)

    def canonical(self) -> Node:
        return node("Ip", size=self.size)

    def literal(self, text: str, what: str) -> bytes:
        try:
            return ip_address(text := text.strip()).packed
        except ValueError:
            raise Problem("bad-literal", f"`{text}` is not an IP address") from None

    def plain(self, stored: bytes) -> str:
        return ip_text(stored)

    def decoded(self, stored: str) -> str:
        return f"{helper(ip_text)}({stored})"

    def array(self, places: str) -> str:
        return f"{SPELLING.ip_array}({places})"

    def writer(self) -> Writer:
        return Writer.of(write_ipv4 if self.size == 4 else write_ipv6)


TYPES: list[type[Storage]] = [Ip]
