"""From a `<checksum>` element to how the checksum is computed."""

from __future__ import annotations

from collections.abc import Sequence

from ...document import Element
from ...vocabulary import is_true
from ..fields.codec import Codec
from ..fields.integers import Int
from ..literals import Problem, integer_attribute
from ..model import Checksum, Field, min_size

_CRC = ("polynomial", "reflect", "init", "xorOut", "extra")
# Each algorithm's defaults, and the attributes that can change them.
ALGORITHMS: dict[str, tuple[Checksum, tuple[str, ...]]] = {
    usual.algorithm: (usual, parameters)
    for usual, parameters in (
        (Checksum("sum"), ("init", "xorOut")),
        (Checksum("xor"), ("init", "xorOut")),
        (Checksum("fletcher16"), ("modulus",)),
        (Checksum("fletcher32"), ()),
        (Checksum("crc8", polynomial=0x07), _CRC),
        (Checksum("crc16", polynomial=0x1021, init=0xFFFF), _CRC),
        (Checksum("crc24", polynomial=0x864CFB), _CRC),
        (
            Checksum(
                "crc32",
                polynomial=0x04C11DB7,
                init=0xFFFFFFFF,
                reflect=True,
                xor_out=0xFFFFFFFF,
            ),
            _CRC,
        ),
    )
}


def read_checksum(element: Element, field: Field, before: Sequence[Field]) -> Checksum:
    item, algorithm = field.item, element.get("algorithm")
    storage = item.storage if isinstance(item, Codec) and item.is_plain else None
    if (
        not isinstance(storage, Int)
        or storage.signed
        or storage.size > 4
        or not field.fixed
        or field.count
    ):
        raise Problem(
            "type-mismatch", "a checksum is a plain unsigned integer of up to 32 bits"
        )
    bits = "".join(filter(str.isdigit, algorithm))
    if bits and int(bits) != storage.stored_bits:
        raise Problem("type-mismatch", f"`{algorithm}` needs a `uint{bits}`")
    after = element.get("covers") == "after"
    usual, parameters = ALGORITHMS[algorithm]
    for name in (*_CRC, "modulus", *(["from"] if after else [])):
        if name in element.attributes and name not in parameters:
            raise Problem("not-applicable", f"`{name}` does not apply to this checksum")
    most, extra = storage.range[-1], integer_attribute(element, "extra", -1, 0, 255)
    return Checksum(
        algorithm,
        after,
        integer_attribute(element, "from", 0, 0, min_size(before)),
        integer_attribute(element, "polynomial", usual.polynomial, 1, most),
        integer_attribute(element, "init", usual.init, 0, most),
        is_true(element.get("reflect", str(usual.reflect).lower())),
        integer_attribute(element, "xorOut", usual.xor_out, 0, most),
        integer_attribute(element, "modulus", 255, 255, 256),
        bytes([extra]) if extra >= 0 else b"",
    )
