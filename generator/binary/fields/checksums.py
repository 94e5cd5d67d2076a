"""Checksums: their value for tools, and the text that computes it in each back end."""

from __future__ import annotations

from collections.abc import Callable

from ....runtime.binary.values.checksums import (
    crc_function,
    fletcher16,
    fletcher16_bytes,
    fletcher32,
    reflected,
    reflected_hqx,
    xor_bytes,
)
from ...canonical import Node, node, unless
from ...code import Library, constant, helper, plus
from ...frozen import frozen
from ..libraries import columnar
from .integers import Int

_KERNELS = columnar("checksums")


def _xor(text: str, value: int) -> str:
    return f"({text} ^ 0x{value:X})" if value else text


@frozen
class Checksum:
    """Its methods take the `field` that holds it."""

    algorithm: str
    after: bool = False  # covers what follows the field
    start: int = 0
    polynomial: int = 0
    init: int = 0
    reflect: bool = False
    xor_out: int = 0
    modulus: int = 255  # of `fletcher16`
    extra: bytes = b""  # that a CRC takes after those of the record

    def canonical(self) -> Node:
        return node(
            "Checksum",
            algorithm=self.algorithm,
            after=unless(False, self.after),
            start=unless(0, self.start),
            polynomial=unless(0, self.polynomial),
            init=unless(0, self.init),
            reflect=unless(False, self.reflect),
            xor_out=unless(0, self.xor_out),
            modulus=unless(255, self.modulus),
            extra=unless(b"", self.extra),
        )

    @property
    def _fletcher16(self) -> Callable[[bytes], int]:
        return fletcher16 if self.modulus == 255 else fletcher16_bytes

    def of(self, covered: bytes, field: Int) -> int:
        covered += self.extra
        match self.algorithm:
            case "sum":
                value = (sum(covered) + self.init) & field.range[-1]
            case "xor":
                value = xor_bytes(covered) ^ self.init
            case "fletcher16":
                value = self._fletcher16(covered)
            case "fletcher32":
                value = fletcher32(covered, field.big)
            case _:
                form = (field.stored_bits, self.polynomial, self.init, self.reflect)
                value = crc_function(*form)(covered)
        return value ^ self.xor_out

    def in_rows(self, covered: str, field: Int) -> str:
        covered += f" + {self.extra!r}" if self.extra else ""
        match self.algorithm, self.polynomial, self.reflect:
            case "sum", _, _:
                return self._summed(f"sum({covered})", field)
            case "xor", _, _:
                return _xor(f"{helper(xor_bytes)}({covered})", self.init ^ self.xor_out)
            case "fletcher16", _, _:
                return f"{helper(self._fletcher16)}({covered})"
            case "fletcher32", _, _:
                return f"{helper(fletcher32)}({covered}, {field.big})"
            case "crc16", 0x1021, False:
                crc = f"{Library('binascii').crc_hqx}({covered}, 0x{self.init:X})"
                return _xor(crc, self.xor_out)
            case "crc16", 0x1021, True:
                return _xor(
                    f"{helper(reflected_hqx)}({covered}, 0x{self.init:X})", self.xor_out
                )
            case "crc32", 0x04C11DB7, True:
                # zlib inverts the register before and after.
                start = reflected(self.init, 32) ^ 0xFFFFFFFF
                crc = f"{Library('zlib').crc32}({covered}, 0x{start:X})"
                return _xor(crc, self.xor_out ^ 0xFFFFFFFF)
        crc = constant("crc", helper(crc_function) + self._crc_form(field))
        return _xor(f"{crc}({covered})", self.xor_out)

    def in_kernels(self, start: str, end: str, field: Int) -> str:
        span = f"data, {start}, {end}"
        match self.algorithm:
            case "sum":
                return self._summed(f"{_KERNELS.sum_span}({span})", field)
            case "xor":
                return _xor(f"{_KERNELS.xor_span}({span})", self.init ^ self.xor_out)
            case "fletcher16":
                return f"{_KERNELS.fletcher16_span}({span}, {self.modulus})"
            case "fletcher32":
                return f"{_KERNELS.fletcher32_span}({span}, {field.big})"
        tables = constant("CRC", _KERNELS.crc_tables + self._crc_form(field))
        swapped = 0 if self.reflect else field.size
        extra = self.extra[0] if self.extra else -1
        crc = f"{_KERNELS.crc_span}({span}, {extra}, {tables}, {swapped})"
        return _xor(crc, self.xor_out)

    def _summed(self, total: str, field: Int) -> str:
        return _xor(
            f"(({plus(total, self.init)}) & 0x{field.range[-1]:X})", self.xor_out
        )

    def _crc_form(self, field: Int) -> str:
        return f"({field.stored_bits}, 0x{self.polynomial:X}, 0x{self.init:X}, {self.reflect})"
