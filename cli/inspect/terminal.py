"""What `inspect` prints. Click leaves the colours out where the output is no terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle

from click import style

from ...authoring.inspect.data import Data, Entry, Part
from ...authoring.inspect.table import table
from ...generator.diagnostics import counted
from ...runtime.drops import printable
from ..messages import echo

_ROW = 8  # bytes beside a field
_MOST_ROWS = 4
_TEXT_WIDTH = 160
_TINTS = ("cyan", "green", "magenta", "blue")


def show_description(lines: Sequence[str]) -> None:
    echo(*(line if line[:1] in " " else style(line, bold=True) for line in lines))


def size_of(entry: Entry) -> str:
    size = counted(entry.end - entry.start, "byte")
    return f"at least {size}" if entry.open else size


def show_entries(entries: Sequence[Entry], data: Data) -> None:
    if not entries:
        return echo("the data is empty")
    margin = len(str(entries[-1].end)) + 2
    for entry in entries:
        echo(*_entry(entry, data, margin), "")
    last = entries[-1]
    if last.open:
        footer = f"not followed past offset {last.end}: --whole finds where it ends"
    elif data.piece(last.end):
        footer = f"more follows: see --offset {last.end}, --count and --first-drop"
    else:
        footer = f"the data ends at offset {last.end}"
    echo(style(footer, dim=True))


def _entry(entry: Entry, data: Data, margin: int) -> Iterator[str]:
    dropped = entry.kind == "drop"
    title = printable(f"offset {entry.start}: {'DROP ' if dropped else ''}{entry.name}")
    remark = (
        f"{':' if dropped else ','} {printable(entry.remark)}" if entry.remark else ""
    )
    yield f"{style(title, 'red' if dropped else None, bold=True)}, {size_of(entry)}{remark}"
    if entry.text is not None:
        yield from _text(entry.text, entry.column)
    elif not any(part.end for part in entry.parts):
        yield from _dump(entry, data, margin)
    width = min(max((len(printable(it.name)) for it in entry.parts), default=0), 40)
    for part, tint in zip(entry.parts, cycle(_TINTS)):
        yield from _part(part, "red" if part.bad else tint, data, margin, width)
    if entry.reasons:
        yield "  ruled out:"
        rows = [(it.structure, it.where, it.why) for it in entry.reasons]
        yield from (f"  {line}" for line in table(rows))
    yield from (f"  {printable(note)}" for note in entry.notes)
    for hint in entry.hints:
        yield f"  {style('help', 'yellow', bold=True)}: {printable(hint)}"


def _part(part: Part, tint: str, data: Data, margin: int, width: int) -> Iterator[str]:
    size, value = part.end - part.start, printable(part.value)
    if part.name == "...":
        value = f"{part.type}, {counted(size, 'byte')}"
    elif part.heads:
        value = printable(f"({part.type})")
    label = style(f"{printable(part.name):{width}}", tint)
    label = f"{label}  {style(f'<- {value}', 'red') if part.bad else value}".rstrip()
    if not part.end:
        yield f"  {label}"
        return
    raw = data.read(part.start, min(size, _ROW * _MOST_ROWS))
    for at in range(0, len(raw) or 1, _ROW):
        digits = raw[at : at + _ROW].hex(" ")
        place = style(f"{part.start + at:{margin}}", dim=True)
        if at:
            more = " ..." if at + _ROW == len(raw) < size else ""
            yield f"{place}  {style(digits, tint)}{more}"
        else:
            yield f"{place}  {style(f'{digits:{3 * _ROW}}', tint)} {label}"


def _dump(entry: Entry, data: Data, margin: int) -> Iterator[str]:
    size, row = entry.end - entry.start, 2 * _ROW
    rows = 1 if entry.kind == "padding" else _MOST_ROWS
    raw = data.read(entry.start, min(size, row * rows))
    for at in range(0, len(raw), row):
        piece = raw[at : at + row]
        letters = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in piece)
        digits = style(
            f"{piece.hex(' '):{3 * row}}", "red" if entry.kind == "drop" else None
        )
        more = " ..." if at + row == len(raw) < size else ""
        yield f"{style(f'{entry.start + at:{margin}}', dim=True)}  {digits} |{letters}|{more}"


def _text(text: str, column: int | None) -> Iterator[str]:
    """A long line is shown around the `column`."""
    lines = text.removesuffix("\n").split("\n")
    at = (column or 1) - 1
    first = max(0, at - _TEXT_WIDTH // 2) if _TEXT_WIDTH <= at < len(text) else 0
    for line in lines[:_MOST_ROWS]:
        shown = printable(line.removesuffix("\r")[first : first + _TEXT_WIDTH])
        more = "..." if len(line) > first + _TEXT_WIDTH else ""
        yield f"  | {'...' if first else ''}{shown}{more}"
    if len(lines) > _MOST_ROWS:
        yield "  | ..."
    elif column and at <= len(text):
        indent = 3 * bool(first) + len(printable(text[first:at]))
        yield f"  | {' ' * indent}{style('^', 'red', bold=True)}"
