"""Canonical descriptions: what a definition means, apart from how it is spelled or compiled.

Checkpoints store the hash of one, so its words and the names of its parts are a stored format.
Never change one. A new part is left out, by `unless`, where it means what its absence meant.
"""

from __future__ import annotations

import hashlib
import json

from . import types
from .frozen import frozen

_ABSENT = object()


@frozen
class Node:
    """Each part is a node, a type, bytes, what JSON can hold, or a sequence of these."""

    word: str
    parts: dict[str, object]


def node(word: str, /, **parts: object) -> Node:
    return Node(word, {name: it for name, it in parts.items() if it is not _ABSENT})


def unless(usual: object, value: object) -> object:
    """A part that is left out where it has its usual value."""
    return _ABSENT if value == usual else value


def fingerprint(description: object) -> str:
    return hashlib.sha256(json.dumps(_plain(description)).encode()).hexdigest()[:32]


def _plain(value: object) -> object:
    match value:
        case Node(word, parts):
            return [word, [[name, _plain(parts[name])] for name in sorted(parts)]]
        case types.Type():
            return value.spl
        case tuple() | list():
            return [_plain(item) for item in value]
        case bytes():
            return value.hex()
    return value
