"""Which of the records before a drop nothing vouches for."""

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
        if self._is_proven(found.structure):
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
        if (
            reason in ("unknown-type", "unknown-tail")
            or "trailer" in reason
            or "header" in reason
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
