"""Checksums that the standard library lacks."""

from __future__ import annotations

from binascii import crc_hqx
from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from operator import xor
from struct import unpack
from zlib import adler32


def xor_bytes(data: bytes) -> int:
    return reduce(xor, data, 0)


def fletcher16(data: bytes) -> int:
    return sum(accumulate(data)) % 255 << 8 | sum(data) % 255


def fletcher16_bytes(data: bytes) -> int:
    """Modulo 256, with no step in Python for each byte.

    For 256 bytes, Adler-32 has the first sum, and the second modulo 65521. The bytes as one number,
    modulo 255 squared, give the second modulo 255, and the two remainders settle it. What comes
    before such a block adds a multiple of 256 to its second sum, so blocks count from the end.
    """
    low = high = 0
    for end in range(len(data), 0, -256):
        block = data[end - 256 if end > 256 else 0 : end]
        second, first = divmod(adler32(block, 0), 65536)
        other = (int.from_bytes(block, "big") % 65025 - first) // 255 + first
        low += first
        high += second + 65521 * ((other - second) * 91 % 255)  # 91 inverts 65521
    return (high & 255) << 8 | low & 255


def fletcher32(data: bytes, big: bool) -> int:
    count = (len(data) + 1) // 2
    words = unpack(f"{'>' if big else '<'}{count}H", data.ljust(2 * count, b"\0"))
    total: int = sum(accumulate(words)) % 65535 << 16 | sum(words) % 65535
    return total


def reflected(value: int, bits: int) -> int:
    return int(f"{value:0{bits}b}"[::-1], 2)


_REFLECTED_BYTES = bytes(reflected(byte, 8) for byte in range(256))


def reflected_hqx(data: bytes, init: int) -> int:
    """The library's CRC of the polynomial 0x1021, but lowest bit first."""
    crc = crc_hqx(data.translate(_REFLECTED_BYTES), init)
    return _REFLECTED_BYTES[crc & 255] << 8 | _REFLECTED_BYTES[crc >> 8]


def swapped_bytes(value: int, bits: int) -> int:
    return int.from_bytes(value.to_bytes(bits // 8, "big"), "little")


def crc_table(bits: int, polynomial: int, reflect: bool) -> list[int]:
    """For a register that shifts right. An unreflected one is kept with its bytes swapped."""
    table = []
    for byte in range(256):
        value = (reflected(byte, 8) if reflect else byte) << bits - 8
        for _ in range(8):
            value = (value << 1 ^ polynomial * (value >> bits - 1)) & (1 << bits) - 1
        table.append((reflected if reflect else swapped_bytes)(value, bits))
    return table


def crc_function(
    bits: int, polynomial: int, init: int, reflect: bool
) -> Callable[[bytes], int]:
    """The result lacks the final xor."""
    table = crc_table(bits, polynomial, reflect)
    start = (reflected if reflect else swapped_bytes)(init, bits)

    def crc(data: bytes) -> int:
        register = start
        for byte in data:
            register = table[register & 255 ^ byte] ^ register >> 8
        return register if reflect else swapped_bytes(register, bits)

    return crc
