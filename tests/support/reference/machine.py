"""The main loop: records, drops and totals of whole windows of input."""

from dataclasses import dataclass, field

from . import values
from .blocks import Block
from .output import Mapped, Unmapped
from .records import State, examine, fill_after
from .search import Search
from .suspects import Suspects


@dataclass
class Outcome:
    records: list = field(default_factory=list)  # (table, values)
    drops: list = field(
        default_factory=list
    )  # (offset, length, reason, head, previous, suspects)
    counts: dict = field(default_factory=dict)
    byte_counts: dict = field(default_factory=dict)
    variables: list = field(default_factory=list)  # at the end of each window
    usual_size: int = 256  # of records with a `rest` field


def interpret(definition, windows, mapping=None):
    """A resetting punctuation follows each of the windows."""
    output = Mapped(definition, mapping) if mapping else Unmapped()
    zeros = dict.fromkeys(definition.structures, 0)
    outcome, offset = Outcome(counts=dict(zeros), byte_counts=dict(zeros)), 0
    for data in windows:
        Window(definition, output, outcome, memoryview(data), offset).run()
        offset += len(data)
    return outcome


class Window:
    def __init__(self, definition, output, outcome, data, offset):
        self.definition, self.output, self.outcome = definition, output, outcome
        self.data, self.offset, self.at = data, offset, 0
        self.state, self.previous = State.initial(definition), None
        self.blocks = [Block(definition, element) for element in definition.blocks]
        self.search = Search(definition, output, data, offset)
        self.suspects = Suspects(definition, output, outcome.records)

    def run(self):
        while self.at < len(self.data):
            found = examine(
                self.definition, self.output, self.data[self.at :], self.state
            )
            if found.problem == "no-match":
                self.state = State.initial(self.definition)
                if lost := self.search.sync_place(self.at) - self.at:
                    self._drop("no-match", lost)
            elif not self._skip_to_good_run(found):
                self._settle(found)
        if self.state.announced:
            self._drop("missing-records", 0)
        for block in self.blocks:
            if block.lacks_trailer:
                self._drop("missing-trailer", 0)
        variables = self.state.variables.items()
        self.outcome.variables.append({name: values.shown(*v) for name, v in variables})

    def _skip_to_good_run(self, found):
        if found.is_clean:
            if found.problem and self._search(found):  # a tail to skip
                return True
            if self._is_overrun(found):
                return True
            held = self.search.doubtful_run(self.at, found)
            return held is not None and self._search(held)
        is_whole = not found.structure.varies and found.size == found.structure.least
        if found.problem in ("bad-value", "bad-checksum") and is_whole:
            return False
        if found.problem == "truncated" and not (
            found.structure.length or found.structure.varies
        ):
            return False
        return self._search(found)

    def _is_overrun(self, found):
        if (
            found.has_checksum
            or not found.has_rest
            or found.size <= self.outcome.usual_size
        ):
            return False
        place = self.search.overrun(self.at, self.at + found.size, self.state.variables)
        if place is None:
            self.outcome.usual_size = 2 * found.size
            return False
        self.state.announced = []
        self._drop("bad-length", place - self.at, found)
        return True

    def _search(self, found):
        place = self.search.good_run(self.at, found, self.state.variables)
        if place is not None:
            self.state.announced = []
            self._drop("bad-length", place - self.at, found)
        return place is not None

    def _settle(self, found):
        structure = found.structure
        if found.size is None:
            if found.problem == "bad-length":
                self.state.announced = []
            self._drop(found.problem, len(self.data) - self.at, found)
            return
        if found.problem == "unknown-tail" and not found.is_clean:
            variables = self.state.variables
            if not self.search.lengths_lead_on(self.at + found.size, variables):
                found.problem = "bad-length"
        if found.is_clean:
            self._process(found, found.size)
        elif found.problem == "unknown-tail":
            self._process(found, found.fields_size)
            self._drop("unknown-tail", found.size - found.fields_size)
        elif found.problem == "unknown-type" and structure.length.skips_types:
            self._count(structure, found.size)
            self.suspects.see_skipped()
        else:
            self.state.announced = self.state.announced[1:]
            self._drop(found.problem, found.size, found)
        self._consume(
            structure,
            fill_after(structure, self.data[self.at :], self.offset + self.at),
        )

    def _process(self, found, size):
        def submit():
            facts = {
                "structure": found.structure.name,
                "number": len(self.outcome.records) + 1,
                "offset": self.offset + self.at,
            }
            if record := self.output.record(found, self.state.variables, facts):
                self.outcome.records.append(record)

        for block in self.blocks:
            for reason in block.see(found):
                self._drop(reason, 0)
        before = len(self.outcome.records)
        self.state.take(found, self.definition, submit)
        self.suspects.see(found, len(self.outcome.records) - before)
        self._count(found.structure, size)

    def _count(self, structure, size):
        self.outcome.counts[structure.name] += 1
        self.previous = structure.name
        self._consume(structure, size)

    def _consume(self, structure, size):
        self.outcome.byte_counts[structure.name] += size
        self.at += size

    def _drop(self, reason, length, found=None):
        suspects = self.suspects.name(reason, found)
        head = bytes(self.data[self.at : self.at + min(length, 64)])
        self.outcome.drops.append(
            (self.offset + self.at, length, reason, head, self.previous, suspects)
        )
        self.at += length
