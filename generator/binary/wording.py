"""Conditions in words, for the encoder's errors and for the tools. Names stand in backticks."""

from __future__ import annotations

from decimal import Decimal

from .conditions import Compare, Condition
from .expressions import Formula, Variable
from .fields.codec import Codec
from .fields.meanings import Enumerated
from .fields.storage import Value
from .fields.times import Counted
from .literals import quoted


def number_words(value: object) -> str:
    if isinstance(value, Decimal) and abs(value.adjusted()) < 80:
        return format(value, "f")
    return str(value).lower() if isinstance(value, bool) else str(value)


def stored_words(value: Value, codec: Codec) -> str:
    """A stored value, as a document would write it."""
    plain = codec.storage.plain(value)
    if isinstance(plain, str | bytes):
        return quoted(plain) if isinstance(plain, str) else f"0x{plain.hex()}"
    if codec.meaning and not isinstance(codec.meaning, Enumerated | Counted):
        plain = codec.meaning.meant(plain)
    return number_words(plain)


def operand_words(comparison: Compare) -> str:
    mask = "" if comparison.mask is None else f" & 0x{comparison.mask:x}"
    variable = "variable " if isinstance(comparison.operand, Variable) else ""
    return f"{variable}`{comparison.operand.name}`{mask}"


def wanted_words(comparison: Compare) -> str:
    """What follows the operand: `= 1`, `in 1, 2`."""
    values = [stored_words(it, comparison.operand.codec) for it in comparison.values]
    values += [f"`{comparison.other.name}`"] if comparison.other else []
    joint = " and " if comparison.op == "between" else ", "
    return f"{comparison.op.replace('==', '=')} {joint.join(values)}"


def condition_words(condition: Condition | None, inner: bool = False) -> str:
    if condition is None:
        return "always"
    if isinstance(condition, Formula):
        return f"`{condition.text}`"
    if isinstance(condition, Compare):
        return f"{operand_words(condition)} {wanted_words(condition)}"
    if condition.op == "not":
        return f"not ({condition_words(condition.terms[0])})"
    text = f" {condition.op} ".join(condition_words(it, True) for it in condition.terms)
    return f"({text})" if inner else text
