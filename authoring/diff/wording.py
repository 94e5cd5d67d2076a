"""A binary definition's places, and its parts in `inspect`'s words.

Words only make a message easier to read: whether a part changed is decided on its node.
"""

from __future__ import annotations

from ...generator.binary.plan.records import Plan
from ...generator.binary.wording import condition_words
from ..inspect import words
from ..inspect.layout import Row, field_rows, size_words, source_words

Path = tuple[str, ...]


class Wording:
    """Of one structure."""

    def __init__(self, plan: Plan, name: str) -> None:
        record = plan.by_name[name]
        structure = record.structure
        self.size = size_words(structure)
        self.min_size, self.fixed = structure.min_size, structure.fixed
        rows = field_rows(structure, plan.definition.max_record)
        fallible = record.checked | record.unsure
        strict = {it.name for it in fallible if not record.nulls.catching(it)}
        strict |= {
            it.name for it in record.stated if it.field.lenient and it.field.valid
        }
        # Where a bad value drops the record.
        self.checked = {it.path for it in rows if it.name in strict}
        # The variables for which a value may be bad.
        self.guarded = {it.variable.name for it in structure.updates if it.known}
        self.sums_end = any(
            it.checksum and it.checksum.after for it in structure.fields
        )
        self.is_tested = structure.is_tested
        self.emits = record.emits
        self.parts = {
            "condition": condition_words(structure.full_condition)
            if structure.is_tested
            else "never",
            "length": words.length_words(structure.length),
            "fill": words.fill_words(structure.fill),
            "actions": "; ".join(map(words.action_words, structure.actions)),
        }
        self.sources = [source_words(it) for it in record.sources]
        self.rows: dict[Path, list[Row]] = {}  # filler's paths end in "", and repeat
        for row in rows:
            self.rows.setdefault(row.path, []).append(row)


def variable_words(plan: Plan) -> dict[str, str]:
    return {it.name: words.variable_words(it) for it in plan.definition.variables}


def block_words(plan: Plan) -> list[str]:
    return [words.block_words(it) for it in plan.definition.blocks]
