"""What `parse` found: the metrics of each input, and the closing summary of all."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from ..generator.diagnostics import counted
from ..generator.types import Float
from ..runtime.drops import DropLog
from ..writers.row_text import FORMULAS
from .inputs import Input
from .messages import say
from .outputs import Output

_DROPS_SHOWN = 5
_NAMES_SHOWN = 12


@dataclass
class Result:
    source: Input
    suspects: int = 0  # records that went to the reject file
    drops: DropLog = field(default_factory=DropLog)
    metrics: Any = None
    escaped: Counter[str] = field(default_factory=Counter)
    unreadable: str = ""  # why the input ended early

    def metrics_line(self) -> bytes:
        values = {"filename": self.source.name, **self.metrics.as_dict()}
        values["escaped"] = self.escaped
        return json.dumps(_plain(values)).encode() + b"\n"


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, float):
        return Float(64).to_json()(value)
    return value.hex() if isinstance(value, bytes) else value


class Summary:
    def __init__(self) -> None:
        self.drops = 0
        self.unreadable: list[str] = []
        self._first_drops: list[str] = []
        self._inputs = self._dropped_bytes = self._suspects = 0
        self._notes: Counter[str] = Counter()
        self._escaped: Counter[str] = Counter()

    def add(self, result: Result) -> None:
        label = result.source.label
        self._inputs += 1
        self.drops += result.drops.count
        self._dropped_bytes += result.drops.bytes
        shown = result.drops.first[: _DROPS_SHOWN - len(self._first_drops)]
        self._first_drops += [f"{label}: {drop}" for drop in shown]
        if result.unreadable:
            self.unreadable.append(f"{label}: {result.unreadable}")
        self._suspects += result.suspects
        if result.metrics:
            self._notes.update(result.metrics.notes)
        self._escaped.update(result.escaped)

    def show_early_end(self) -> None:
        self._show_problems()
        if self.drops:
            say(f"the output was closed early, after {counted(self.drops, 'drop')}")

    def _show_problems(self) -> None:
        for line in self._first_drops:
            say(line)
        if more := self.drops - len(self._first_drops):
            say(f"... and {counted(more, 'more drop')}")
        for line in self.unreadable:
            say(line)

    def show(self, out: Output) -> None:
        self._show_problems()
        notes = self._notes + out.notes
        if formulas := notes.pop(FORMULAS, 0):
            say(
                f"note: put ' before {counted(formulas, 'cell')} that a spreadsheet would "
                "run as a formula; --format csv-raw writes them as they are"
            )
        if notes:
            say(f"note: {_listed(notes)}")
        if self._escaped:
            fields = _listed(self._escaped)
            say(f"note: values with undecodable bytes, written as \\xNN: {fields}")
        text = counted(out.records.total(), "record")
        if out.tables.tagged and out.records:
            text += f" ({_listed(out.records)})"
        if self._inputs > 1:
            text += f" from {self._inputs:,} inputs"
        dropped = counted(self._dropped_bytes, "byte")
        drops = (
            f"{counted(self.drops, 'drop')} ({dropped})" if self.drops else "no drops"
        )
        if self._suspects:
            drops += f", {counted(self._suspects, 'suspect')} rejected"
        say(f"{text}, {drops}")


def _listed(counts: Counter[str]) -> str:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    text = ", ".join(f"{name} {count:,}" for name, count in ranked[:_NAMES_SHOWN])
    return f"{text}, ..." if len(ranked) > _NAMES_SHOWN else text
