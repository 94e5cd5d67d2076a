"""The options of `recordsmith import`. `kinds.py` says which kind takes which."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class ImportOptions:
    root: str | None = None
    # COBOL
    records: str = "fixed"
    encoding: str = "cp037"
    floats: str = "ibm"
    when: tuple[str, ...] = ()
    # Kaitai
    whole: bool = False
    # XTCE
    raw: bool = False
    # SBE
    framing: str = "none"
    # C
    target: str | None = None
