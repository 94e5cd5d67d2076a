"""The page of `inspect --html`. Data reaches it as JSON, and its script writes only text nodes."""

from __future__ import annotations

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from ...authoring.inspect.data import Data, Entry, Part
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
_MOST_ROWS = 1 << 15
_MOST_TEXT = 1 << 22  # characters


@dataclass(frozen=True)
class Call:
    definition: str
    name: str  # of the data
    command: str  # to which `--offset` can be added
    offset: int


def fitting(entries: Iterable[Entry]) -> list[Entry]:
    """As many as make a page of a few megabytes."""
    rows: set[int] = set()
    kept, text = [], 0
    for entry in entries:
        kept.append(entry)
        rows |= _rows_of(entry)
        text += len(entry.text or "")
        text += sum(len(it.name + it.value + it.type) for it in entry.parts)
        if len(rows) >= _MOST_ROWS or text >= _MOST_TEXT:
            break
    return kept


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
    call: Call,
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
        "name": printable(call.name),
        "definition": printable(call.definition),
        "command": printable(call.command),
        "shown": [overview.shown.start, overview.shown.stop - 1],
        "offset": call.offset,
        "problem": printable(data.problem),
        "size": data.size,
        "kinds": [
            [k[0], printable(k[1]), totals[k], overview.counts[k]] for k in kinds
        ],
        "slices": [
            [it.start, it.end, [[numbers[k], size] for k, size in it.sizes.items()]]
            for it in overview.slices
        ],
        "drops": [it._replace(message=printable(it.message)) for it in overview.drops],
        "rows": [[row * _ROW, data.read(row * _ROW, _ROW).hex()] for row in rows],
        "entries": [_entry(it, numbers[it.legend]) for it in entries],
    }
    script = render("inspect/page.js.j2")
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    write_text(
        path,
        render("inspect/page.html.j2", content=content, script=script, digest=digest),
    )


def _text(entry: Entry) -> list[str]:
    """In one piece, or in three around the column that is at fault."""
    if entry.text is None:
        return []
    text = entry.text.replace("\r\n", "\n").removesuffix("\n")
    pieces = [text]
    if entry.column and (at := entry.column - 1) <= len(text):
        pieces = [text[:at], text[at : at + 1], text[at + 1 :]]
    return ["\n".join(map(printable, it.split("\n"))) for it in pieces]


def _part(it: Part) -> list[Any]:
    more = {
        "heads": it.heads,
        "firstBit": it.first_bit,
        "bits": it.bits,
        "sources": it.sources,
    }
    words = map(printable, (it.name, it.value, it.type))
    return [*words, it.start, it.end, it.bad, {k: v for k, v in more.items() if v}]


def _entry(entry: Entry, kind: int) -> dict[str, Any]:
    return {
        "kind": kind,
        "name": printable(entry.name),
        "start": entry.start,
        "end": entry.end,
        "size": size_of(entry),
        "remark": printable(entry.remark),
        "within": [[printable(name), start] for name, start in entry.within],
        "text": _text(entry),
        "parts": list(map(_part, entry.parts)),
        "reasons": [list(map(printable, astuple(it))) for it in entry.reasons],
        "notes": list(map(printable, entry.notes)),
        "hints": list(map(printable, entry.hints)),
    }
