"""The main loop: records, drops and totals of whole windows of input."""

from copy import copy
from dataclasses import dataclass, field

from . import values
from .blocks import Block
from .definition import number
from .endings import terminator, whole_value
from .output import Mapped, Unmapped
from .records import Found, State, examine, fill_after, matches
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
    usual_size: int = 32  # of records with a `rest` field


def interpret(definition, windows, mapping=None):
    """A resetting punctuation follows each of the windows."""
    output = Mapped(definition, mapping) if mapping else Unmapped()
    zeros = dict.fromkeys(definition.structures, 0)
    outcome, offset = Outcome(counts=dict(zeros), byte_counts=dict(zeros)), 0
    bodies = (it.body for it in definition.structures.values() if it.body)
    window = LineWindow if any(it.get("width") for it in bodies) else Window
    for data in windows:
        window(definition, output, outcome, memoryview(data), offset).run()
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
        self.phase = offset  # alignment counts from so far before the data
        self.outside = 0  # the records before the container, if this is a body

    def run(self):
        first, last, data = self.definition.first, self.definition.last, self.data
        self.state.announced = [first] if first else []
        is_whole = first and Found(first, None).has_rest and not first.length
        if is_whole and len(data) > self.definition.largest:
            self._drop("bad-length", len(data))
        elif (
            last and len(data) >= last.least and matches(last, data[-last.least :], {})
        ):
            self._limit(data[: -last.least])
            self._records()
            self._trailer(last, data)
        else:
            self._records()
            if last and data and not any(it.lacks_trailer for it in self.blocks):
                self._drop("missing-trailer", 0, accuses=False)
        for block in self.blocks:
            if block.lacks_trailer:
                self._drop("missing-trailer", 0)
        variables = self.state.variables.items()
        self.outcome.variables.append(
            {name: values.shown(*v) for name, v in variables if v[0]}
        )

    def _limit(self, data):
        self.data = data
        self.search = Search(self.definition, self.output, data, self.phase)

    def _trailer(self, trailer, data):
        self._limit(data)
        if self.is_cut and not Found(trailer, None).evidence:
            self._drop("truncated", trailer.least, accuses=False)
        else:
            if self.definition.first and len(data) == trailer.least:
                self._drop("missing-header", 0, accuses=False)
            self.state.announced = [trailer]
            self._records()

    def _body(self, found, start, outside):
        """Parse it as an input of its own. Only what is announced starts afresh."""
        inner = copy(self)
        inner.definition = self.definition.streams.levels[found.body.field.records]
        inner.offset += start + found.body.start // 8
        inner.at, inner.phase, inner.outside = 0, 0, outside
        inner.state = State(self.state.variables)
        inner._limit(
            memoryview(whole_value(found.body.field, found.body.raw(found.data)))
        )
        inner._records()
        self.state.variables, self.previous = inner.state.variables, inner.previous
        self.outcome.byte_counts[found.structure.name] -= len(inner.data)

    def _records(self):
        self.is_cut = False
        while self.at < len(self.data):
            found = examine(
                self.definition, self.output, self.data[self.at :], self.state
            )
            if found.problem == "no-match":
                self.state.announced = []
                if not self.definition.is_body:
                    self.state = State.initial(self.definition, self.state.variables)
                    self.search.before = self.state.variables
                if lost := self.search.sync_place(self.at) - self.at:
                    self._drop("no-match", lost)
            elif found.problem == "discarded":
                self._discard(found)
            elif not self._skip_to_good_run(found):
                self._settle(found)
        self.is_cut |= bool(self.state.announced)
        if self.state.announced and self.previous:
            self._drop("missing-records", 0)

    def _discard(self, found):
        """What a `<drop>` does."""
        structure, reason = found.structure, found.structure.drop.get("reason")
        if found.size > found.fields_size and self._search(found):
            return
        if structure.drop.get("search") == "true":
            found.size, self.state.announced = None, []
            place = self.search.good_run(self.at, found, self.state.variables)
            self._drop(reason, (place or len(self.data)) - self.at)
        elif not self._is_overrun(found):
            self.state.announced = self.state.announced[1:]
            self._drop(reason, found.size, accuses=False)
            self._pass_fill(structure)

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
            self.definition.is_body
            or found.has_checksum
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
            self.is_cut = found.problem == "truncated"
            self._drop(found.problem, len(self.data) - self.at, found)
            return
        has_tail = found.problem == "unknown-tail" and not found.is_clean
        if has_tail and not self.search.lengths_lead_on(self.at, found, self.state):
            found.problem = "bad-length"
        if found.is_clean:
            self._process(found, found.size)
        elif found.problem == "unknown-tail":
            self._process(found, found.fields_size)
            self._drop("unknown-tail", found.size - found.fields_size)
        elif found.problem == "unknown-type" and structure.length.skips_types:
            self._count(structure, found.size)
            self.suspects.see_skipped()
            self.state.announced = self.state.announced[1:]
        else:
            self.state.announced = self.state.announced[1:]
            self._drop(found.problem, found.size, found)
        self._pass_fill(structure)

    def _pass_fill(self, structure):
        self._consume(
            structure,
            fill_after(structure, self.data[self.at :], self.phase + self.at),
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
        if found.body:
            self._body(found, self.at - size, before)

    def _count(self, structure, size):
        self.outcome.counts[structure.name] += 1
        self.previous = structure.name
        self._consume(structure, size)

    def _consume(self, structure, size):
        self.outcome.byte_counts[structure.name] += size
        self.at += size

    def _drop(self, reason, length, found=None, accuses=True):
        suspects = range(0)
        if accuses:
            suspects = self.suspects.name(reason, found, self.outside)
        head = bytes(self.data[self.at : self.at + min(length, 64)])
        self.outcome.drops.append(
            (self.offset + self.at, length, reason, head, self.previous, suspects)
        )
        self.at += length


class LineWindow(Window):
    """Of lines with a `width`. It knows no header or trailer, and names no suspects."""

    def _records(self):
        (line,) = self.definition.detectable
        end, width = terminator(line.body)[0], number(line.body.element, "width")
        fill = bytes([number(line.body.element, "fill", 0x20)])
        *lines, rest = bytes(self.data).split(end)
        for text in lines if rest in (b"", b"\x1a") else (*lines, rest):
            after, bare = self.at + len(text) + len(end), text.removesuffix(b"\r")
            if bare[width:].strip(fill):
                self._drop("bad-length", len(text), accuses=False)
            else:
                self._line(line, bare[:width].ljust(width, fill), len(bare))
            self.at = after
        dropped = sum(it[1] for it in self.outcome.drops)
        self.outcome.byte_counts = dict.fromkeys(self.definition.structures, 0)
        self.outcome.byte_counts[line.name] = self.offset + len(self.data) - dropped

    def _line(self, line, data, given):
        """A record with a fault costs the rest of its line. Fill lies at the line's end."""
        level, start, at = self.definition.streams.levels[line.body.records], self.at, 0
        self._count(line, 0)
        while at < len(data):
            found = examine(level, self.output, memoryview(data)[at:], self.state)
            self.at = start + min(at, given)
            if not found.is_clean:
                size = min(given, len(data)) - min(at, given)
                return self._drop(found.problem, size, accuses=False)
            self._process(found, found.size)
            at += found.size
