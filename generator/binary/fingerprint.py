"""A hash of what a definition means, which ties a checkpoint to it."""

from __future__ import annotations

import hashlib
import json
from dataclasses import fields, is_dataclass

from .. import types


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(_plain(parts)).encode()).hexdigest()[:32]


def _plain(value: object) -> object:
    """Defaults are left out, so that a new feature leaves old definitions' hashes alone."""
    if isinstance(value, types.Type):
        return value.spl
    if is_dataclass(value):
        pairs = ((it, getattr(value, it.name)) for it in fields(value) if it.compare)
        given = {it.name: _plain(part) for it, part in pairs if part != it.default}
        return [type(value).__name__, sorted(given.items())]
    if isinstance(value, tuple | list):
        return [_plain(part) for part in value]
    return value.hex() if isinstance(value, bytes) else value
