"""What a comparison gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from ...generator.frozen import frozen
from .nodes import differences, same

# "data" that parsed is read differently, or dropped; "readers" of the output must change.
Breaks = Literal["data", "readers", ""]


@frozen
class Change:
    subject: str
    what: str
    breaks: Breaks = ""


def data_if(breaking: object) -> Breaks:
    return "data" if breaking else ""


def readers_if(breaking: object) -> Breaks:
    return "readers" if breaking else ""


def was(what: str, old: object, new: object) -> str:
    return f"{what}: {old or 'none'} -> {new or 'none'}"


def described(
    label: str, old: object, new: object, words: tuple[str, str] = ("", "")
) -> Iterator[str]:
    """How a part changed, if it did: in the `words` for each side, or where these are alike in its own."""
    if same(old, new):
        return
    if words[0] != words[1]:
        yield was(label, *words)
        return
    for it in differences(old, new, path=(label,) if label else ()):
        owners = [f"`{owner.parts['name']}`" for owner in it.owners]
        yield " ".join(filter(None, (label if owners else "", *owners, it.what)))
