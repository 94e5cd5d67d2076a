"""A float of any type, to and from its bits as an unsigned integer."""

import struct
from fractions import Fraction

from .ibm import ibm_value, ibm_word

_IEEE = {"float16": ">e", "float32": ">f", "float64": ">d"}


def _signed(bits):
    return int(bits, 2) - int(bits[0]) * 2 ** len(bits)


def float_value(field, word):
    if field.type in _IEEE:
        return struct.unpack(_IEEE[field.type], word.to_bytes(field.bits // 8, "big"))[
            0
        ]
    if field.type.startswith("ibm"):
        return ibm_value(word, field.bits // 8)
    bits = f"{word:0{field.bits}b}"
    fraction = Fraction(_signed(bits[:24] + bits[32:]), 2 ** (field.bits - 9))
    return float(fraction * Fraction(2) ** _signed(bits[24:32]))


def float_word(field, number):
    if field.type in _IEEE:
        return int.from_bytes(struct.pack(_IEEE[field.type], number), "big")
    if field.type.startswith("ibm"):
        return ibm_word(number, field.bits // 8)
    width = field.bits - 8
    for power in range(-128, 128):
        fraction = round(Fraction(number) / Fraction(2) ** (power - width + 1))
        if -(2 ** (width - 1)) <= fraction < 2 ** (width - 1):
            bits = f"{fraction % 2**width:0{width}b}"
            return int(f"{bits[:24]}{power % 256:08b}{bits[24:]}", 2)
    raise OverflowError
