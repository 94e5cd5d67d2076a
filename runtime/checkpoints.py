"""The stored form of a parser's state: a mark, a version, a CRC-32, then JSON."""

from __future__ import annotations

import json
import re
import zlib
from typing import Any

from .drops import Drop

_CHECKPOINT_MARK, _CHECKPOINT_VERSION = b"RSCP", 2


def dump_checkpoint(fingerprint: str, state: dict[str, Any]) -> bytes:
    """`state` holds what JSON can, and bytes."""
    document = {"definition": fingerprint, "state": state}
    body = json.dumps(document, default=lambda raw: {"$hex": raw.hex()}).encode()
    check = zlib.crc32(body).to_bytes(4, "big")
    return _CHECKPOINT_MARK + bytes([_CHECKPOINT_VERSION]) + check + body


def load_checkpoint(fingerprint: str, checkpoint: bytes) -> Any:
    def with_bytes(value: dict[str, Any]) -> Any:
        return bytes.fromhex(value["$hex"]) if "$hex" in value else value

    if checkpoint[:4] != _CHECKPOINT_MARK or len(checkpoint) < 9:
        raise ValueError("this is not a checkpoint")
    if not 1 <= checkpoint[4] <= _CHECKPOINT_VERSION:
        raise ValueError(f"checkpoint version {checkpoint[4]} needs a newer module")
    if zlib.crc32(checkpoint[9:]) != int.from_bytes(checkpoint[5:9], "big"):
        raise ValueError("the checkpoint is damaged")
    document = json.loads(bytes(checkpoint[9:]), object_hook=with_bytes)
    if document["definition"] != fingerprint:
        raise ValueError("the checkpoint belongs to another definition")
    return document["state"]


def migrated_for(parser: Any, checkpoint: bytes) -> bytes:
    own = re.search(rb'"definition": "(\w*)"', checkpoint)
    state = load_checkpoint(own[1].decode() if own else "", checkpoint)
    fresh = getattr(getattr(parser, "RULES", None), "cells", ())
    cells: Any = restored_like({}, state["format"]).get("cells", fresh) if fresh else ()
    if len(cells) < len(fresh):
        cells = [*fresh[: getattr(parser, "_ADDED_CELLS", 0)], *cells]
        # More values may now be bad. Their counters come last, and start again.
        counters = len(fresh) - len(getattr(parser, "_NULLS", ()))
        if counters <= len(cells) < len(fresh):
            cells[counters:] = fresh[counters:]
        state["format"]["cells"] = cells
    return dump_checkpoint(parser.FINGERPRINT, state)


def restored_like(model: Any, value: Any) -> Any:
    """`value`, if it has the type of `model`: for a list, item by item."""
    if isinstance(model, list) and len(value) == len(model):
        return list(map(restored_like, model, value))
    is_huge = type(value) is int and abs(value) >= 1 << 62
    if isinstance(model, list) or type(value) is not type(model) or is_huge:
        raise ValueError("the checkpoint is damaged")
    return value


def saved_drop(drop: Drop | None) -> Any:
    if drop is None:
        return None
    return [*drop[:9], {"$range": [drop.suspects.start, drop.suspects.stop]}]


def restored_drop(state: Any) -> Drop | None:
    if state is None:
        return None
    restored_like([0, 0, "", b"", ""], state[:5])
    # Version 1 has no suspects.
    suspects = [range(*restored_like([0, 0], it["$range"])) for it in state[9:]]
    return Drop(*state[:9], *suspects)
