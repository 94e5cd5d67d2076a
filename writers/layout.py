"""The fixed text around the values of a line. Rows and batches both follow it."""

from __future__ import annotations

from json.encoder import encode_basestring

from ..generator import types
from ..generator.frozen import frozen


@frozen
class LineLayout:
    type: types.Tuple
    before: tuple[str, ...]  # each value
    end: str
    null: str
    json: bool
    guard: bool = False  # keep spreadsheets from running text as a formula


def json_layout(
    type: types.Tuple, structure: str | None = None, end: str = "\n"
) -> LineLayout:
    keys = [f"{encode_basestring(member.name)}:" for member in type.members]
    pieces = [f",{key}" for key in keys] + [f"}}{end}"]
    if structure is None:
        pieces[0] = "{" + pieces[0].removeprefix(",")
    else:
        pieces[0] = f'{{"_structure":{encode_basestring(structure)}{pieces[0]}'
    return LineLayout(type, tuple(pieces[:-1]), pieces[-1], "null", json=True)


def csv_layout(type: types.Tuple, guard: bool) -> LineLayout:
    before = tuple("," if at else "" for at in range(len(type.members)))
    # Readers skip a blank line, though database loaders take it for a lone NULL.
    null = '""' if guard and len(before) == 1 else ""
    return LineLayout(type, before, "\n", null, json=False, guard=guard)
