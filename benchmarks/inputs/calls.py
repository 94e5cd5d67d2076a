"""Seeded call records: voice (78 bytes) and SMS (49 bytes) in random order, big endian."""

from pathlib import Path

import numpy as np

DEFINITIONS = Path(__file__).parent / "definitions"
STRUCTURE = DEFINITIONS / "calls.xml"
MAPPING = DEFINITIONS / "calls_mapping.xml"
VOICE, SMS = 161, 162
_VOICE_SIZE, _SMS_SIZE = 78, 49
_BLOCK = 1 << 16

# Both tails overlap here. Each record is cut to its own size afterwards.
_FIELDS = {
    "kind": ("u1", 0),
    "id": (">u8", 1),
    "start": (">u4", 9),
    "caller": ("S16", 13),
    "callee": ("S16", 29),
    "cell": ("S12", 45),
    "imsi": (">u8", 57),
    "duration": (">u4", 65),
    "charge": (">f8", 69),
    "cause": ("u1", 77),
    "length": (">u2", 45),
    "parts": ("u1", 47),
    "sms_cause": ("u1", 48),
}


def data(count: int, first_id: int = 0) -> bytes:
    """`count` records whose ids count up from `first_id`."""
    random = np.random.default_rng(first_id)
    end = first_id + count
    return b"".join(
        _block(random, np.arange(at, min(at + _BLOCK, end)))
        for at in range(first_id, end, _BLOCK)
    )


def _block(random: np.random.Generator, ids: np.ndarray) -> bytes:
    count = len(ids)
    records = np.zeros(count, np.dtype(_FIELDS))
    is_sms = random.random(count) < 0.5
    records["kind"] = np.where(is_sms, SMS, VOICE)
    records["id"] = ids
    records["start"] = 1767225600 + ids // 100
    records["caller"] = _digits(random, count, 8, 16)
    records["callee"] = _digits(random, count, 3, 16)
    records["cell"] = _digits(random, count, 5, 12)
    records["imsi"] = random.integers(262010000000000, 262020000000000, count)
    records["duration"] = random.integers(0, 3600, count)
    records["charge"] = random.integers(0, 5000, count) / 100
    records["cause"] = random.integers(16, 32, count)
    for name, low, high in ("length", 1, 480), ("parts", 1, 4), ("sms_cause", 0, 4):
        records[name][is_sms] = random.integers(low, high, is_sms.sum())
    kept = np.ones((count, _VOICE_SIZE), bool)
    kept[is_sms, _SMS_SIZE:] = False
    return records.view("u1").reshape(count, -1)[kept].tobytes()


def _digits(
    random: np.random.Generator, count: int, least: int, size: int
) -> np.ndarray:
    """Strings of `least` to `size - 1` digits, padded with NULs."""
    digits = random.integers(ord("0"), ord("9") + 1, (count, size), "u1")
    digits *= np.arange(size, dtype="u1") < random.integers(
        least, size, (count, 1), "u1"
    )
    return digits.view(f"S{size}")[:, 0]
