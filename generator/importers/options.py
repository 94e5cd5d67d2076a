"""The options of `recordsmith import`. `kinds.py` says which kind takes which."""

from __future__ import annotations

from ..frozen import frozen


@frozen
class ImportOptions:
    root: str | None = None
    # COBOL
    records: str = "fixed"
    encoding: str = "cp037"
    floats: str | None = None  # the dialect's
    when: tuple[str, ...] = ()
    rdw: str = "LL00"
    rdw_counts: str = "record"
    header: str | None = None
    trailer: str | None = None
    occurs: str | None = None
    dialect: str | None = None
    point: str | None = None
    pad: str | None = None
    bad: str = "drop"
    # Kaitai
    whole: bool = False
    # XTCE
    raw: bool = False
    # SBE
    framing: str = "none"
    # C
    target: str | None = None
    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    enums: str | None = None

    @property
    def has_rdw(self) -> bool:
        return self.records in ("rdw", "bdw")
