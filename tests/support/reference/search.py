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
    def __init__(self, definition, output, data, offset):
        self.definition, self.output = definition, output
        self.data, self.offset = data, offset

    def _follow(self, at, variables):
        """Yields each record from `at` on, where the next starts, and the size of its fill."""
        state = State(variables)
        while at < len(self.data):
            found = examine(self.definition, self.output, self.data[at:], state)
            if not found.is_clean:
                yield found, None, 0
                return
            state.take(found, self.definition)
            at += found.size
            fill = fill_after(found.structure, self.data[at:], self.offset + at)
            at += fill
            yield found, at, fill

    def sync_place(self, start):
        variables = State.initial(self.definition).variables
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
            if not found.is_clean:
                return found.problem == "truncated"
            needed -= found.structure.name not in self.definition.announced
            if not needed or fill >= _MOST_FILL or after - at > _LONGEST_TRIAL:
                break
        return True

    def doubtful_run(self, start, header):
        """A held header and its records as one span, if no record seems to follow them."""
        expect = header.structure.expect
        if expect is None or expect.get("hold") == "false":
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

    def lengths_lead_on(self, at, variables):
        """Whether what follows a record with a tail makes its length believable."""
        tails = 0
        for _ in range(16):
            if at == len(self.data):
                return True
            found = examine(
                self.definition, self.output, self.data[at:], State(variables)
            )
            tails = tails + 1 if found.problem == "unknown-tail" else 0
            if found.is_clean or tails == 3:
                return True
            if found.problem not in ("unknown-tail", "unknown-type"):
                return False
            at += found.size
        return False

    def good_run(self, start, damaged, variables):
        """The first place inside the record at `start` where a convincing run starts."""
        places = range(start + 1, len(self.data))
        claimed = fields_end = None
        if damaged.size is not None:
            claimed = start + damaged.size
            places = range(start + 1, claimed)
        if damaged.problem == "unknown-tail":
            fields_end = start + damaged.fields_size
            if damaged.structure.length.skips_tails:
                places = [fields_end]
        is_firm = claimed and all(
            found.is_clean
            for found, _, _ in islice(self._follow(claimed, variables), 1)
        )
        for place in places:
            bits = detected = 0
            for found, at, fill in self._follow(place, variables):
                if not found.is_clean or (is_firm and at > claimed):
                    break
                bits += found.evidence
                detected += found.structure.name not in self.definition.announced
                if not bits or detected > 16:
                    break
                if (
                    bits >= 64
                    or (at == len(self.data) and bits >= 16)
                    or (at == claimed and (bits >= 32 or place == fields_end))
                ):
                    return place
                if fill >= _MOST_FILL or at - place > self.definition.largest:
                    break
        return None
