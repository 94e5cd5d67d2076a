"""A definition and seeded data for each field type and each kind of framing."""

import binascii
import random
import struct
import zlib
from collections.abc import Callable
from datetime import datetime, timedelta

from .layouts import document, structure, word

Maker = Callable[[random.Random], bytes]


def _noise(size: int) -> Maker:
    return lambda rng: rng.randbytes(size)


def _digits(rng: random.Random, count: int) -> str:
    return f"{rng.randrange(10**count):0{count}}"


def _packed(size: int) -> Maker:
    return lambda rng: bytes.fromhex(_digits(rng, size * 2 - 1) + rng.choice("cd"))


def _zoned(rng: random.Random) -> bytes:
    return _digits(rng, 8).encode("cp037") + bytes(
        [rng.choice(b"\xc0\xd0") + rng.randrange(10)]
    )


def _tbcd(rng: random.Random) -> bytes:
    return bytes.fromhex(_digits(rng, rng.randint(8, 15)).ljust(16, "f")[::-1])[::-1]


def _time(rng: random.Random) -> str:
    return (
        f"{datetime(2026, 1, 1) + timedelta(seconds=rng.randrange(10**7)):%Y%m%d%H%M%S}"
    )


def _ipv6(rng: random.Random) -> bytes:
    return (b"\x20\x01\x0d\xb8" + rng.randbytes(4)) + rng.randbytes(
        rng.choice((2, 8))
    ).rjust(8, b"\0")


def _four(field: str, value: Maker) -> tuple[bytes, Maker]:
    return document(structure([field] * 4)), lambda rng: b"".join(
        value(rng) for _ in range(4)
    )


def _record(fields: str, *others: str) -> bytes:
    return document(f'<structure name="record">{fields}</structure>', *others)


def _counted(item_size: int) -> Maker:
    return lambda rng: bytes([n := rng.randrange(9)]) + rng.randbytes(n * item_size)


def _prefixed_text(rng: random.Random) -> bytes:
    text = word(rng, 24).rstrip(b"\0")
    return bytes([len(text)]) + text


def _checked(
    algorithm: str, size: int, compute: Callable[[bytes], int]
) -> tuple[bytes, Maker]:
    fields = "".join(f'<field name="f{n}" type="uint64"/>' for n in range(4))
    fields += f'<field name="check" type="uint{size * 8}"><checksum algorithm="{algorithm}"/></field>'
    return _record(
        fields
    ), lambda rng: (body := rng.randbytes(32)) + compute(body).to_bytes(size, "big")


_N = '<field name="n" type="uint8"/>'
_PAIR = structure(['type="uint16"', 'type="uint32"'], "pair")
_MEMBERS = "".join(f'<enum value="{n}" name="cause_{n}"/>' for n in range(12))
_IF_N = '<condition><cmp op="equal"><field name="n"/><value>1</value></cmp></condition>'
_PATTERN = 'pattern="%Y%m%d%H%M%S"'

FIELD_TYPES: dict[str, tuple[bytes, Maker]] = {
    "uint32": _four('type="uint32"', _noise(4)),
    "uint48": _four('type="uint48"', _noise(6)),
    "int128": _four('type="int128"', _noise(16)),
    "float64": _four('type="float64"', lambda rng: struct.pack(">d", rng.random())),
    "boolean": _four('type="boolean"', lambda rng: bytes([rng.randrange(2)])),
    "bit fields": (
        document(structure([f'type="int16" bits="{n}"' for n in (3, 11, 5, 13)])),
        _noise(4),
    ),
    "implied decimals": _four('type="int32" scale="2"', _noise(4)),
    "bcd": _four('type="bcd" size="5"', lambda rng: bytes.fromhex(_digits(rng, 10))),
    "packed": _four('type="packed" size="5"', _packed(5)),
    "packed, 31 digits": _four('type="packed" size="16" scale="2"', _packed(16)),
    "zoned": _four('type="zoned" size="9"', _zoned),
    "ascii": _four(
        'type="ascii" size="10"',
        lambda rng: b"%10d" % rng.randrange(10 ** rng.randint(1, 9)),
    ),
    "tbcd": _four('type="tbcd" size="8"', _tbcd),
    "UTF-8 text": _four('type="rstring" size="16"', lambda rng: word(rng, 16)),
    "EBCDIC text": _four(
        'type="rstring" size="16" encoding="cp037" trim=" "',
        lambda rng: word(rng, 16, encoding="cp037", pad=b"\x40"),
    ),
    "UTF-16 text": _four(
        'type="rstring" size="32" encoding="utf-16-le"',
        lambda rng: word(rng, 32, encoding="utf-16-le"),
    ),
    "blob": _four('type="blob" size="16"', _noise(16)),
    "enum": (
        _record(
            "".join(
                f'<field name="f{n}" type="uint8">{_MEMBERS}</field>' for n in range(4)
            )
        ),
        lambda rng: bytes(rng.choices(range(13), k=4)),
    ),
    "time as a count": _four('type="uint32" unit="s"', _noise(4)),
    "time as a pattern": _four(
        f'type="rstring" size="14" {_PATTERN}', lambda rng: _time(rng).encode()
    ),
    "ipv4": _four('type="ipv4"', _noise(4)),
    "ipv6": _four('type="ipv6"', _ipv6),
    "mac": _four('type="mac"', _noise(6)),
    "null": _four(
        'type="uint16" null="0"',
        lambda rng: rng.randbytes(2) if rng.random() < 0.8 else bytes(2),
    ),
    "fixed array": (document(structure(['type="int16" count="8"'])), _noise(16)),
    "counted array": (
        _record(f'{_N}<field name="items" type="int16" countField="n"/>'),
        _counted(2),
    ),
    "nested array": (
        _record(f'{_N}<field name="items" structure="pair" countField="n"/>', _PAIR),
        _counted(6),
    ),
    "sized text": (
        _record(f'{_N}<field name="text" type="rstring" sizeField="n"/>'),
        _prefixed_text,
    ),
    "optional field": (
        _record(f'{_N}<field name="extra" type="uint32">{_IF_N}</field>'),
        lambda rng: rng.choice((b"\0", b"\1" + rng.randbytes(4))),
    ),
    "sum": _checked("sum", 2, sum),
    "crc16": _checked("crc16", 2, lambda body: binascii.crc_hqx(body, 0xFFFF)),
    "crc32": _checked("crc32", 4, zlib.crc32),
}
