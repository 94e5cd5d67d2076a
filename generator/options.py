"""What a user can ask of the compiler, besides the definition."""

from __future__ import annotations

import os
from dataclasses import dataclass

Document = str | os.PathLike[str] | bytes  # a path, or the document itself


@dataclass(frozen=True)
class Options:
    mapping: Document | None = None
    schema: str | None = None  # SPL attributes of the output
    input: str | None = None  # SPL attributes that `feed` takes as keywords
    name: str = "parser"  # of the module; the Arrow companion imports it by this
    arrow: bool = False
    encoder: bool = False
    serializer: bool = False
    all_structures: bool = False  # emit every structure, whatever its actions say
    encoding: str | None = None  # of text input, in place of the definition's
    year: int | None = None  # of dates in text that have none, likewise
    carrier: str | None = None  # what the records travel in, such as "pcap port 2055"
