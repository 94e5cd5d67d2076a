"""Checksums by their textbook definitions, a bit at a time."""

from .definition import number

_CRC_DEFAULTS = {
    "crc8": (8, 0x07, 0, "false", 0),
    "crc24": (24, 0x864CFB, 0, "false", 0),
    "crc16": (16, 0x1021, 0xFFFF, "false", 0),
    "crc32": (32, 0x04C11DB7, 0xFFFFFFFF, "true", 0xFFFFFFFF),
}


def checksum(field, record, start):
    """What belongs in the field at byte `start` of `record`, which ends with its last field."""
    settings = field.checksum
    data = record[number(settings, "from", 0) : start]
    if settings.get("covers") == "after":
        data = record[start + field.bits // 8 :]
    algorithm = settings.get("algorithm")
    init, xor_out = number(settings, "init", 0), number(settings, "xorOut", 0)
    if algorithm == "sum":
        return (init + sum(data)) % (1 << field.bits) ^ xor_out
    if algorithm == "xor":
        for byte in data:
            init ^= byte
        return init ^ xor_out
    if algorithm == "fletcher16":
        return _fletcher(data, 8, number(settings, "modulus", 255))
    if algorithm == "fletcher32":
        pairs = (data[at : at + 2].ljust(2, b"\0") for at in range(0, len(data), 2))
        return _fletcher(
            (int.from_bytes(pair, field.endian) for pair in pairs), 16, 65535
        )
    if settings.get("extra"):
        data += bytes([number(settings, "extra")])
    return _crc(data, settings, *_CRC_DEFAULTS[algorithm])


def _fletcher(words, width, modulus):
    low = high = 0
    for word in words:
        low = (low + word) % modulus
        high = (high + low) % modulus
    return high << width | low


def _crc(data, settings, width, polynomial, init, reflect, xor_out):
    polynomial = number(settings, "polynomial", polynomial)
    step = -1 if settings.get("reflect", reflect) == "true" else 1
    register = number(settings, "init", init)
    for byte in data:
        for bit in f"{byte:08b}"[::step]:
            carry = register >> (width - 1) ^ int(bit)
            register = (register << 1) % 2**width ^ polynomial * carry
    return int(f"{register:0{width}b}"[::step], 2) ^ number(settings, "xorOut", xor_out)
