"""A parser's counters at one moment."""

from __future__ import annotations

import re
from typing import Any, NamedTuple


class Metrics(NamedTuple):
    """Counters without `_total` restart at each metrics report. A tuple received is a chunk."""

    n_tuples_received_total: int
    n_tuples_sent_total: int
    n_bytes_received_total: int
    n_bytes_dropped_total: int
    n_tuples_received: int
    n_tuples_sent: int
    n_bytes_received: int
    n_bytes_dropped: int
    latest_punctuation: int
    n_bytes_processed_total: int
    n_bytes_buffered: int
    n_drops_total: int
    record_counts: dict[str, int]
    record_byte_counts: dict[str, int]
    record_counts_total: dict[str, int]
    record_byte_counts_total: dict[str, int]
    variables: dict[str, Any]
    inputs: dict[str, Any]
    notes: dict[str, int]  # what was kept but is worth knowing, by name
    escaped: dict[str, int]  # Arrow values with bytes written as \xNN, by field

    @property
    def record_stats(self) -> dict[str, dict[str, int]]:
        counts, sizes = self.record_counts, self.record_byte_counts
        return {it: {"records": counts[it], "bytes": sizes[it]} for it in counts}

    def as_dict(self) -> dict[str, Any]:
        """The same under the names that IBM Streams uses, such as `nBytesDroppedTotal`."""
        values = {**self._asdict(), "record_stats": self.record_stats}
        return {re.sub("_(.)", lambda m: m[1].upper(), k): v for k, v in values.items()}
