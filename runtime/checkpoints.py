"""The stored form of a parser's state: a mark, a version, a CRC-32, then JSON."""

from __future__ import annotations

import json
import zlib
from typing import Any

from .drops import Drop

_CHECKPOINT_MARK = b"RSCP"
_CHECKPOINT_VERSION = 2


def _spelt(value: bytes | range) -> dict[str, Any]:
    if isinstance(value, range):
        return {"$range": [value.start, value.stop]}
    return {"$hex": value.hex()}


def _unspelt(value: dict[str, Any]) -> Any:
    if "$range" in value:
        return range(*value["$range"])
    return bytes.fromhex(value["$hex"]) if "$hex" in value else value


def dump_checkpoint(fingerprint: str, state: dict[str, Any]) -> bytes:
    """`state` holds what JSON can, bytes and ranges."""
    document = {"definition": fingerprint, "state": state}
    body = json.dumps(document, default=_spelt).encode()
    check = zlib.crc32(body).to_bytes(4, "big")
    return _CHECKPOINT_MARK + bytes([_CHECKPOINT_VERSION]) + check + body


def load_checkpoint(fingerprint: str, checkpoint: bytes) -> dict[str, Any]:
    if checkpoint[:4] != _CHECKPOINT_MARK or len(checkpoint) < 9:
        raise ValueError("this is not a checkpoint")
    if not 1 <= checkpoint[4] <= _CHECKPOINT_VERSION:
        raise ValueError(f"checkpoint version {checkpoint[4]} needs a newer module")
    body = bytes(checkpoint[9:])
    if zlib.crc32(body) != int.from_bytes(checkpoint[5:9], "big"):
        raise ValueError("the checkpoint is damaged")
    document = json.loads(body, object_hook=_unspelt)
    if document["definition"] != fingerprint:
        raise ValueError("the checkpoint belongs to another definition")
    state: dict[str, Any] = document["state"]
    return state


def restored_like(model: Any, value: Any) -> Any:
    """`value`, if it has the type of `model`: for a list, item by item."""
    if isinstance(model, list):
        if len(value) == len(model):
            return list(map(restored_like, model, value))
    elif type(value) is type(model) and (
        type(value) is not int or abs(value) < 1 << 62
    ):
        return value
    raise ValueError("the checkpoint is damaged")


def restored_drop(state: Any) -> Drop | None:
    if state is None:
        return None
    restored_like([0, 0, "", b"", ""], state[:5])
    restored_like([range(0)], state[9:] or [range(0)])
    return Drop(*state)
