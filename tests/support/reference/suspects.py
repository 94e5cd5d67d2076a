"""Which of the records before a drop nothing vouches for."""

from .blocks import counts_all
from .conditions import evidence
from .definition import DECIMAL_TYPES
from .records import Found, checked_paths


def _has_digits(field):
    if field.nested:
        return any(map(_has_digits, field.nested.fields))
    return field.type in DECIMAL_TYPES or bool(field.get("pattern"))


class Suspects:
    """For one window. `records` is the list that is being emitted."""

    def __init__(self, definition, output, records):
        self.definition, self.output, self.records = definition, output, records
        self.cleared = self.first = len(records)  # the records before are not suspect
        self.in_block = 0  # records since a header or trailer
        self.weak = self._weakly_tagged()

    def _weakly_tagged(self):
        """The records of the one block, if it counts them and short tags are all they have."""
        definition = self.definition
        if len(definition.blocks) != 1 or any(it.body for it in definition.occurring):
            return []
        (block,) = definition.blocks
        ends = block.get("header"), block.get("trailer")
        others = [it for it in definition.occurring if it.name not in ends]
        is_weak = all(
            0 < Found(it, None).evidence < 16
            and it.submits == 1
            and self.output.emits(it)
            and not (it.length or self._is_proven(it))
            for it in others
        )
        names = [it.name for it in others]
        return names if is_weak and counts_all(definition, block, names) else []

    def _reach(self, structure):
        """How many records before one of these are suspect with it; None for all."""
        found = Found(structure, None)
        paths = checked_paths(self.definition, self.output, structure)
        if found.evidence >= 16:
            return 0
        has_digits = any(_has_digits(structure.field(path)) for path in paths)
        return 1 if found.evidence or structure.length or has_digits else None

    def _is_proven(self, structure):
        is_sealed = self.definition.streams.is_sealed(structure)
        return is_sealed or Found(structure, None).has_checksum

    def see(self, found, emitted):
        """After a record has passed, and given so many."""
        self.in_block = self.in_block + 1 if found.structure.name in self.weak else 0
        if self.in_block:
            self.first = len(self.records) - min(self.in_block + 1, 8)
        elif self._is_proven(found.structure):
            self.first = len(self.records)
        elif (reach := self._reach(found.structure)) is not None:
            self.first = len(self.records) - emitted - reach

    def see_skipped(self):
        """Where every structure vouches, an unknown type leaves at most one record suspect."""
        structures = self.definition.occurring
        if all(self._reach(it) is not None or self._is_proven(it) for it in structures):
            sealed = all(map(self._is_proven, structures))
            self.first = len(self.records) - (not sealed)

    def name(self, reason, found, outside=0):
        """The suspects of a drop. `found` is its record, if it has one.

        The first `outside` records came before its container.
        """
        if reason in (
            "unknown-type",
            "unknown-tail",
            "trailer-mismatch",
            "missing-header",
        ):
            return range(0)
        first, self.cleared = max(self.first, self.cleared, outside), len(self.records)
        if found:
            bits = evidence(found.structure.condition, found.structure)
            if reason == "bad-value":
                bits = found.evidence
            if bits >= (32 if reason == "bad-length" else 16):
                return range(0)
        return range(first + 1, len(self.records) + 1)
