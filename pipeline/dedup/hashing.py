"""Hash and sort the keys of one file. This runs on a worker.

Up to format 2 of the state, a key was hashed without `by_value`, and a compressed file's group came
from its whole name alone. While keys of that time count, a row is looked for under that hash too.
"""

from __future__ import annotations

from operator import is_
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..arrays import Vector, group_names, record_numbers
from ..errors import BadFile
from ..keys import by_value, hash_columns, hash_values
from ..workers.orders import Order
from .files import KeySorter


class FileKeys:
    def __init__(self, order: Order, stem: Path) -> None:
        self._order = order
        self.sorter = KeySorter(stem)
        self.former: KeySorter | None = None
        if order.has_former_keys:
            self.former = KeySorter(stem.with_name(f"{stem.name}-former"))
        pattern = order.config.group_pattern
        self._was_default = pattern and not pattern.search(order.file.name)

    def add(self, table: str, group: str, batch: pa.RecordBatch, first_row: int) -> int:
        """Returns how many of the rows have no key."""
        config = self._order.config
        dedup, column = config.dedup, config.group_column
        assert dedup
        for name in filter(None, (*dedup.key, column)):
            if name not in batch.schema.names:
                raise BadFile(
                    f"the table `{table}` has no column `{name}` to find duplicates by"
                )
        groups = group_names(batch, column) if column else None

        def hashed(group: str, parts: list[pa.Array]) -> tuple[Vector, Vector]:
            scope = (dedup.history_of(table), group, *dedup.key)
            seed = hash_values(self._order.seed, ascii(scope).encode()).tobytes()
            return hash_columns(seed, parts, groups)

        given = [batch.column(name) for name in dedup.key]
        parts, numbers = list(map(by_value, given)), record_numbers(batch)
        hashes, has_key = hashed(group, parts)
        self.sorter.add(hashes, numbers, first_row, has_key)
        former_group = "default" if self._was_default else group
        if self.former and not (former_group == group and all(map(is_, given, parts))):
            self.former.add(hashed(former_group, given)[0], numbers, first_row, has_key)
        return len(batch) - int(np.count_nonzero(has_key))

    def close(self) -> None:
        self.sorter.close()
        if self.former:
            self.former.close()
