"""The built-in formats, which a name stands for wherever a definition is expected."""

from __future__ import annotations

import os
from pathlib import Path

_FOLDER = Path(__file__).parent / "formats"
FORMATS = {
    **{
        name: name
        for name in ("clf", "cef", "leef", "zeek", "jsonl", "syslog", "logfmt")
    },
    "bro": "zeek",
}


def locate(
    definition: str | os.PathLike[str] | bytes,
) -> str | os.PathLike[str] | bytes:
    if isinstance(definition, str) and definition in FORMATS:
        return _FOLDER / f"{FORMATS[definition]}.xml"
    return definition
