"""The items of lists of bit fields. Such a list takes whole bytes, and is unpacked at once."""

from __future__ import annotations

from collections.abc import Sequence

from ....runtime.binary.values.bit_lists import bits_packer, bits_unpacker
from ...code import constant, helper
from ...frozen import frozen
from ...render import arrow_type
from ..libraries import NUMBERS
from .integers import Bits


@frozen
class BitItem(Bits):
    bit_form = None

    @classmethod
    def of(cls, it: Bits) -> BitItem:
        return cls((it.width + 7) // 8, 0, it.width, it.result, it.big)

    @property
    def advance(self) -> int:
        return self.size

    def span(self, count: int) -> int:
        """The bytes that so many items take."""
        return (count * self.width + 7) // 8

    @property
    def _form(self) -> tuple[int, bool, bool]:
        return self.width, self.signed, self.big

    def read_all(self, raw: bytes, count: int) -> Sequence[int]:
        numbers = bits_unpacker(*self._form)(raw, 0, count)
        return list(map(bool, numbers)) if self.domain == "bool" else numbers

    def unpacked(self, data: str, start: str, count: str) -> str:
        """Row text for a list of the numbers that `stored` takes."""
        unpack = constant("unpack_bits", f"{helper(bits_unpacker)}{self._form}")
        return f"{unpack}({data}, {start}, {count})"

    def stored(self, items: Sequence[str]) -> str:
        return f"({items[0]} != 0)" if self.domain == "bool" else items[0]

    def array(self, places: str) -> str:
        """The places are those of the lists, and their size is the lists' offsets."""
        return f"{NUMBERS.bit_items_array}({places}, {arrow_type(self.type)}, *{self._form})"

    def packed(self, numbers: str) -> str:
        pack = constant("pack_bits", f"{helper(bits_packer)}({self.width}, {self.big})")
        return f"{pack}({numbers})"
