"""The page of `inspect --html`. Data reaches it as JSON, and its script writes only text nodes."""

from __future__ import annotations

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from ...authoring.inspect.data import Data, Entry
from ...authoring.inspect.map import Kind, Map
from ...generator.files import write_text
from ...generator.render import render
from ...runtime.drops import printable
from .terminal import size_of

_ROW = 16
_MOST_SHOWN = {
    "record": 512,
    "drop": 256,
    "padding": 32,
}  # bytes of an entry or a long field
_MOST_ROWS = 8192


def fitting(entries: list[Entry]) -> list[Entry]:
    """As many as a browser shows with ease."""
    rows: set[int] = set()
    for count, entry in enumerate(entries, 1):
        rows |= _rows_of(entry)
        if len(rows) >= _MOST_ROWS:
            return entries[:count]
    return entries


def _rows_of(entry: Entry) -> set[int]:
    most = _MOST_SHOWN[entry.kind]
    spans = [(entry.start, entry.end), (max(entry.start, entry.end - 1), entry.end)]
    spans += [(it.start, it.end) for it in entry.parts if it.end]
    return {
        row
        for start, end in spans
        for row in range(start // _ROW, -(-min(end, start + most) // _ROW))
    }


def write_page(
    path: Path,
    definition: str,
    name: str,
    entries: Sequence[Entry],
    overview: Map,
    data: Data,
) -> None:
    totals: Counter[Kind] = Counter()
    for it in overview.slices:
        totals.update(it.sizes)
    kinds = list(
        dict.fromkeys(
            [
                *(kind for kind, _ in totals.most_common()),
                *(it.legend for it in entries),
            ]
        )
    )
    numbers = {kind: number for number, kind in enumerate(kinds)}
    rows = sorted({row for entry in entries for row in _rows_of(entry)})
    content = {
        "name": printable(name),
        "definition": printable(definition),
        "size": data.size,
        "kinds": [
            [k[0], printable(k[1]), totals[k], overview.counts[k]] for k in kinds
        ],
        "slices": [
            [it.start, it.end, [[numbers[k], size] for k, size in it.sizes.items()]]
            for it in overview.slices
        ],
        "drops": overview.drops,
        "rows": [[row * _ROW, data.read(row * _ROW, _ROW).hex()] for row in rows],
        "entries": [_entry(it, numbers[it.legend]) for it in entries],
    }
    script = render("inspect/page.js.j2")
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    write_text(
        path,
        render("inspect/page.html.j2", content=content, script=script, digest=digest),
    )


def _entry(entry: Entry, kind: int) -> dict[str, Any]:
    return {
        "kind": kind,
        "name": printable(entry.name),
        "start": entry.start,
        "end": entry.end,
        "size": size_of(entry),
        "remark": printable(entry.remark),
        "text": [printable(line) for line in (entry.text or "").splitlines()],
        "parts": [
            [*map(printable, (it.name, it.value, it.type)), it.start, it.end, it.bad]
            for it in entry.parts
        ],
        "reasons": [list(map(printable, astuple(it))) for it in entry.reasons],
        "notes": list(map(printable, entry.notes)),
        "hints": list(map(printable, entry.hints)),
    }
