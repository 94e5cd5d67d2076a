"""The text that computes a checksum, in each back end."""

from __future__ import annotations

from ....runtime.binary.checksums import reflected
from ..fields.meanings import Codec
from ..fields.numbers import Int
from ..fields.storage import Constants, plus
from ..model import Checksum, Field


def _parts(field: Field) -> tuple[Checksum, Int]:
    assert (
        field.checksum
        and isinstance(field.item, Codec)
        and isinstance(field.item.storage, Int)
    )
    return field.checksum, field.item.storage


def _xor(text: str, value: int) -> str:
    return f"({text} ^ 0x{value:X})" if value else text


def _summed(total: str, checksum: Checksum, storage: Int) -> str:
    return _xor(
        f"(({plus(total, checksum.init)}) & 0x{storage.range[-1]:X})", checksum.xor_out
    )


def row_checksum(field: Field, covered: str, constants: Constants) -> str:
    """`covered` is text for the bytes."""
    it, storage = _parts(field)
    if it.algorithm == "sum":
        return _summed(f"sum({covered})", it, storage)
    if it.algorithm == "xor":
        return _xor(f"xor_bytes({covered})", it.init ^ it.xor_out)
    if it.algorithm.startswith("fletcher"):
        return f"{it.algorithm}({covered}{f', {storage.big}' * (storage.size == 4)})"
    form = (it.algorithm, it.polynomial, it.reflect)
    if form == ("crc16", 0x1021, False):
        return _xor(f"crc_hqx({covered}, 0x{it.init:X})", it.xor_out)
    if form == ("crc32", 0x04C11DB7, True):
        # zlib inverts the register before and after.
        start = reflected(it.init, 32) ^ 0xFFFFFFFF
        return _xor(f"crc32({covered}, 0x{start:X})", it.xor_out ^ 0xFFFFFFFF)
    source = f"crc_function({storage.stored_bits}, 0x{it.polynomial:X}, 0x{it.init:X}, {it.reflect})"
    return _xor(f"{constants.name('crc', source)}({covered})", it.xor_out)


def kernel_checksum(field: Field, start: str, end: str, constants: Constants) -> str:
    it, storage = _parts(field)
    span = f"data, {start}, {end}"
    if it.algorithm == "sum":
        return _summed(f"sum_span({span})", it, storage)
    if it.algorithm == "xor":
        return _xor(f"xor_span({span})", it.init ^ it.xor_out)
    if it.algorithm.startswith("fletcher"):
        return f"{it.algorithm}_span({span}{f', {storage.big}' * (storage.size == 4)})"
    source = f"crc_tables({storage.stored_bits}, 0x{it.polynomial:X}, 0x{it.init:X}, {it.reflect})"
    swapped = 0 if it.reflect else storage.size
    return _xor(
        f"crc_span({span}, {constants.name('CRC', source)}, {swapped})", it.xor_out
    )
