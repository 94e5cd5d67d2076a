"""The two ways of finding good records again after damage."""

from itertools import islice

from .conditions import could_hold, evidence
from .layout import BadSize, Short, fixed_part, reader
from .records import (
    Found,
    State,
    announced_count,
    examine,
    fill_after,
    matches,
    stated_size,
)

_MOST_FILL = 64 << 10
_MOST_HELD = 1 << 20
_LONGEST_TRIAL = 16 << 20


def _has_fill(structure):
    return structure.skip is not None or "align" in structure.settings


def _is_text(data):
    return all(32 <= byte < 127 or byte in b"\t\r\n" for byte in data)


def _may_be(structure, data):
    try:
        return could_hold(structure.condition, reader(fixed_part(structure), data))
    except Short:
        return False


def _looks_like(structure, data):
    length = structure.length
    if not Found(structure, data).evidence:
        return False
    is_pinned = length and not length.skips_tails and not structure.varies
    try:
        if is_pinned and stated_size(structure, data) != structure.least:
            return False
        return could_hold(structure.condition, reader(fixed_part(structure), data))
    except (Short, BadSize):
        return False


class Search:
    before = ()  # the variables where nothing matched

    def __init__(self, definition, output, data, offset):
        """Alignment counts from `offset` bytes before the data."""
        self.definition, self.output = definition, output
        self.data, self.offset = data, offset

    def _follow(self, at, variables):
        """Yields each record from `at` on, where the next starts, and the size of its fill.

        It goes on after an unknown type, and after text that leads to a sync tag.
        """
        state, previous = State(variables), at
        while at < len(self.data):
            found = examine(self.definition, self.output, self.data[at:], state)
            after, fill = None, 0
            if found.is_clean:
                state.take(found, self.definition)
                after = at + found.size
                fill = fill_after(
                    found.structure, self.data[after:], self.offset + after
                )
                after += fill
            elif found.problem == "unknown-type":
                after = at + found.size
            elif found.problem == "no-match" and (
                after := self._after_text(previous, at)
            ):
                state.variables = State.initial(
                    self.definition, state.variables
                ).variables
            yield found, after, fill
            if after is None:
                return
            previous, at = at, after

    def _after_text(self, previous, at):
        if not self.definition.sync or _is_text(self.data[previous:at]):
            return None
        for after in range(at + 1, min(at + 4096, len(self.data) + 1)):
            if not _is_text(self.data[after - 1 : after]):
                return None
            tags = [s for s in self.definition.sync if _may_be(s, self.data[after:])]
            if tags or after == len(self.data):
                is_long = (
                    min(evidence(s.condition, s) for s in self.definition.sync) >= 16
                )
                return after if is_long or self.data[after - 1] in b"\r\n" else None
        return None

    def sync_place(self, start):
        variables = State.initial(self.definition, self.before).variables
        for at in range(start, len(self.data)):
            needs = [
                1 + (self.definition.confirm if evidence(s.condition, s) < 32 else 0)
                for s in self.definition.sync
                if matches(s, self.data[at:], variables)
            ]
            if needs and self._passes_trial(at, variables, min(needs)):
                return at
        return len(self.data)

    def _passes_trial(self, at, variables, needed):
        for found, after, fill in self._follow(at, variables):
            if found.problem == "no-match" and after:
                continue
            if not found.is_clean:
                return found.problem == "truncated"
            needed -= found.structure.name not in self.definition.announced
            if found.has_checksum and found.evidence >= 32:
                break
            if not needed or fill >= _MOST_FILL or after - at > _LONGEST_TRIAL:
                break
        return True

    def doubtful_run(self, start, header):
        """A held header and its records as one span, if no record seems to follow them."""
        expect = header.structure.expect
        if expect is None or expect.get("hold") == "false" or expect.get("records"):
            return None
        item = self.definition.structures[expect.get("structure")]
        if item.varies or item.length or _has_fill(item) or _has_fill(header.structure):
            return None
        size = header.size + announced_count(header) * item.least
        after = self.data[start + size :]
        if size in (header.size, len(header.data)) or size > _MOST_HELD:
            return None
        if any(_looks_like(s, after) for s in self.definition.detectable):
            return None
        return Found(header.structure, header.data, size=size if after else None)

    def lengths_lead_on(self, at, found, before):
        """Whether what follows a record with a tail makes its length believable."""
        state, tails, followed = State(before.variables, before.announced), 0, 0
        while followed < 16:
            at += found.size
            if found.problem == "unknown-type":
                state.announced = state.announced[1:]
            else:
                state.take(found, self.definition)
                at += fill_after(found.structure, self.data[at:], self.offset + at)
            if at == len(self.data):
                return True
            found = examine(self.definition, self.output, self.data[at:], state)
            if found.is_clean and (found.evidence or not state.announced):
                return True
            tails = tails + 1 if found.problem == "unknown-tail" else 0
            if tails == 3 or found.problem not in (
                None,
                "unknown-tail",
                "unknown-type",
            ):
                return tails == 3
            followed += 1 / 16 if found.is_clean else 1
        return False

    def good_run(self, start, damaged, variables):
        """The first place inside the record at `start` where a convincing run starts."""
        places = range(start + 1, len(self.data))
        claimed = fields_end = None
        if damaged.size is not None:
            claimed = start + damaged.size
            places = range(start + 1, claimed)
        if claimed and damaged.problem in ("unknown-tail", "discarded"):
            fields_end = start + damaged.fields_size
            if damaged.structure.length.skips_tails or damaged.problem == "discarded":
                places = [fields_end]
        return self._first_run(places, variables, claimed, fields_end)

    def _first_run(self, places, variables, claimed=None, fields_end=None, least=1):
        resume = 0
        for place in places:
            if place < resume or not self._convinces(
                place, variables, claimed, fields_end, least
            ):
                continue
            first, after, _ = next(self._follow(place, variables))
            is_weak = first.is_open_ended and first.evidence < 16
            if not (
                is_weak and (resume := self.swallowed(place, after, variables) or 0)
            ):
                return place
        return None

    def _convinces(self, place, variables, claimed, fields_end, least):
        bits = detected = bridges = 0
        for found, at, fill in self._follow(place, variables):
            if found.is_clean:
                bits += found.evidence if found.evidence >= least else 0
                detected += found.structure.name not in self.definition.announced
            else:
                bridges += 1
            if at is None or not bits or detected > 16 or bridges > 256:
                return False
            if claimed and at > claimed:
                if bridges or self._are_clean(claimed, 1, variables):
                    return False
                claimed, bridges = None, 256
            if (
                bits >= 64
                or (at == len(self.data) and bits >= 16)
                or (at == claimed and (bits >= 32 or place == fields_end))
            ):
                return True
            if fill >= _MOST_FILL or at - place > self.definition.largest:
                return False
        return False

    def _are_clean(self, at, count, variables):
        return all(
            it.is_clean for it, _, _ in islice(self._follow(at, variables), count)
        )

    def swallowed(self, start, end, variables):
        """Where records of strong evidence convince, wholly inside the one at `start`."""
        inner = Search(self.definition, self.output, self.data[:end], self.offset)
        return inner._first_run(range(start + 1, end), variables, least=16)

    def overrun(self, start, end, variables):
        """Where records start inside a long one, if they cross its end or three lead to it."""
        place = self.swallowed(start, end, variables)
        if place is None:
            return None
        pieces, previous = [], place
        for found, at, _ in self._follow(place, variables):
            if not found.is_clean and found.problem != "unknown-type":
                break
            pieces.append(self.data[previous:at])
            previous = at
            if at > end:
                return None if self._are_clean(end, 4, variables) else place
            if at == end:
                varied = sum(len(set(it)) > 1 for it in pieces)
                return place if varied >= 3 and self.offset + start else None
        return None
