"""UBX frames beside pyubx2, and a mainframe's records beside a copy."""

import io
import random
import string
from collections.abc import Iterator

import recordsmith

from ..harness import Row, cases
from ..parsers import EXAMPLES, NS, checked_arrow, drain, per_record, repeated

TITLE = "Checksums and mainframe numbers"
NOTE = """
The UBX frames are NAV-PVT and NAV-SAT with 20 satellites, in turn. Both sides test the checksums, and leave flags as they are.
The transactions have the layout of AWS CardDemo's: 350 bytes of EBCDIC, with ten padded texts and three zoned numbers.
"""
_TEXTS = (16, 2, 10, 100, 50, 50, 10, 16, 26, 26)


def ubx() -> Iterator[Row]:
    from pyubx2 import GET, UBXMessage, UBXReader

    rng, frames = random.Random(1), []
    for _ in range(100):
        satellites = bytes([0, 0, 0, 0, 1, 20, 0, 0]) + rng.randbytes(240)
        for name, payload in ("NAV-PVT", rng.randbytes(92)), ("NAV-SAT", satellites):
            frames.append(UBXMessage("NAV", name, GET, payload=payload).serialize())
    few, module = b"".join(frames), recordsmith.load(EXAMPLES / "ubx/structure.xml")

    def theirs() -> Iterator[tuple[bytes, UBXMessage]]:
        return UBXReader(io.BytesIO(few), parsebitfield=False)

    for ours, (_, message) in zip(module.read(few), theirs(), strict=True):
        if message.identity == "NAV-PVT":
            assert (ours.hMSL, float(ours.lat)) == (message.hMSL, message.lat)
        else:
            assert ours.satellites[-1].azim == message.azim_20
    data = few * 30
    times = per_record(
        {
            "ours": (lambda: drain(module.read(data)), 30 * len(frames)),
            "theirs": (lambda: drain(theirs()), len(frames)),
        }
    )
    yield Row("", times["ours"], NS, "pyubx2", times["theirs"], 30)


def _transaction(rng: random.Random) -> bytes:
    lengths = (rng.randint(1, min(size, 40)) for size in _TEXTS)
    words = ("".join(rng.choices(string.ascii_letters, k=it)) for it in lengths)
    texts = "".join(word.ljust(size) for word, size in zip(words, _TEXTS))
    numbers = f"{rng.randrange(10**23):023}{rng.choice('{AB}JK')}"
    return (texts + numbers).ljust(350).encode("cp037")


def transactions() -> Iterator[Row]:
    texts = (
        f'<field name="t{n}" type="rstring" size="{it}"/>'
        for n, it in enumerate(_TEXTS)
    )
    definition = f"""<structures encoding="cp037" trim=" "><structure name="transaction">
        {"".join(texts)}
        <field name="category" type="zoned" size="4" sign="none"/>
        <field name="merchant" type="zoned" size="9" sign="none"/>
        <field name="amount" type="zoned" size="11" scale="2" sign="trailing"/>
        <field type="filler" size="20"/>
    </structure></structures>""".encode()
    rng = random.Random(2)
    few = b"".join(_transaction(rng) for _ in range(5000))
    arrow = checked_arrow(definition, few[: 350 * 500])
    data, count = repeated(few, 5000)
    times = per_record(
        {
            "ours": (lambda: drain(arrow.read(data)), count),
            "copy": (lambda: bytearray(data), count),
        }
    )
    yield Row("", times["ours"], NS, "a copy into a new bytearray", times["copy"], 0.5)


def run() -> Iterator[Row]:
    return cases({"UBX as rows": ubx, "EBCDIC transactions to Arrow": transactions})
