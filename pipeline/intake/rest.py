"""Leave out the records that the beginning of a file gave already. This runs on a worker."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..arrays import Part, select, to_records, unnumbered
from ..rejects import Rejects
from ..workers.spool import Spool
from .namesakes import blocks_until


def copy_beginning(path: Path, size: int, folder: Path) -> Path:
    """It keeps its name, which a reader may use, and its time, which gives dates their year."""
    folder.mkdir()
    with path.open("rb") as source, (folder / path.name).open("wb") as target:
        target.writelines(blocks_until(source, size))
    stat = path.stat()
    os.utime(folder / path.name, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    return folder / path.name


class Rest:
    """Records are paired within each table, as batches of several tables come in any order."""

    def __init__(self, beginning: Iterable[Part], stem: Path, rejects: Rejects) -> None:
        spools: dict[str, Spool] = {}
        for table, batch in beginning:
            path = stem.with_suffix(f".table-{len(spools)}")
            spool = spools.setdefault(table, Spool(path))
            spool.write([(table, batch)])
        self._earlier = {table: spool.parts() for table, spool in spools.items()}
        self._held: dict[str, list[Part]] = {}
        self._rejects = rejects
        self.same = self.changed = self.lacking = 0

    def of(self, whole: Iterable[Part]) -> Iterator[Part]:
        for table, batch in whole:
            while len(batch) and (old := self._take(table, len(batch))) is not None:
                self._compare(table, old, batch[: len(old)])
                batch = batch[len(old) :]
            if len(batch):
                yield table, batch
        for table, old in chain(*self._held.values(), *self._earlier.values()):
            self.lacking += len(old)
            comment = "came before, but is not in the longer file"
            self._rejects.add_rows("changed", comment, table, old)

    def _take(self, table: str, most: int) -> pa.RecordBatch | None:
        for _, batch in chain(self._held.pop(table, ()), self._earlier.get(table, ())):
            if len(batch) > most:
                self._held[table] = [(table, batch[most:])]
            return batch[:most]
        return None

    def _compare(self, table: str, old: pa.RecordBatch, new: pa.RecordBatch) -> None:
        self.same += len(new)
        if unnumbered(old).equals(unnumbered(new)):
            return
        differs = np.array(list(map(_differ, to_records(old), to_records(new))))
        comments = [
            f"came before as {json.dumps(record, default=str, ensure_ascii=False)}"
            for record in to_records(select(old, differs))
        ]
        self._rejects.add_rows("changed", comments, table, select(new, differs))
        self.same -= len(comments)
        self.changed += len(comments)


def _differ(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """A batch's other records may add columns of nulls, and a NaN equals only as text."""
    pairs = ((old.get(name), new.get(name)) for name in old.keys() | new.keys())
    return any(a != b and repr(a) != repr(b) for a, b in pairs)
