"""The built-in formats, which a name stands for wherever a definition is expected."""

from __future__ import annotations

from pathlib import Path

from .options import Document

_FOLDER = Path(__file__).parent / "formats"
FORMATS = {
    **{
        name: name
        for name in ("clf", "cef", "leef", "zeek", "jsonl", "syslog", "logfmt")
    },
    "bro": "zeek",
}


def locate(definition: Document) -> Document:
    if isinstance(definition, str) and definition in FORMATS:
        return _FOLDER / f"{FORMATS[definition]}.xml"
    return definition
