"""Whether a condition holds, and how many bits it fixes."""

import operator

from .definition import number
from .expressions import Names
from .values import BadValue, literal

_COMPARISONS = {
    "equal": operator.eq,
    "notEqual": operator.ne,
    "less": operator.lt,
    "lessEqual": operator.le,
    "greater": operator.gt,
    "greaterEqual": operator.ge,
    "between": lambda value, low, high: low <= value <= high,
    "in": lambda value, *choices: value in choices,
}


def holds(condition, read, variables):
    """`read(name)` and `variables[name]` give a (Field, stored value) pair."""
    if condition is None:
        return True
    if condition.tag == "expression":
        names = read.names if read else Names((), b"", {})
        return names._replace(variables=variables).holds(condition.get("text"))
    op = condition.get("op")
    if condition.tag == "logicOp":
        results = (holds(part, read, variables) for part in condition)
        return {"and": all, "or": any, "not": lambda one: not any(one)}[op](results)
    try:
        named = {
            operand: (read if operand.tag == "field" else variables.get)(
                operand.get("name")
            )
            for operand in condition
            if operand.tag != "value"
        }
    except BadValue:
        return False
    field, mask = next(iter(named.values()))[0], number(condition, "mask")
    operands = []
    for operand in condition:
        if operand not in named:
            operands.append(literal(field, operand.text or ""))
        else:
            value = named[operand][1]
            operands.append(value if mask is None else value & mask)
    return _COMPARISONS[op](*operands)


def could_hold(condition, read):
    """Like `holds`, but only the comparisons that pin a field's bytes can fail."""
    op = None if condition is None else condition.get("op")
    if op in ("and", "or"):
        return (all if op == "and" else any)(
            could_hold(part, read) for part in condition
        )
    return not _pins(condition) or holds(condition, read, {})


def _pins(condition):
    if condition is None or condition.get("op") not in ("equal", "in", "between"):
        return False
    return condition.find("field") is not None and condition.find("value") is not None


def evidence(condition, structure):
    return sum(_fixed_bits(condition, structure).values())


def _fixed_bits(condition, structure):
    """By field, so that `and` can count each once."""
    op = None if condition is None else condition.get("op")
    if op == "and":
        most = {}
        for part in condition:
            for name, bits in _fixed_bits(part, structure).items():
                most[name] = max(bits, most.get(name, 0))
        return most
    if op == "or":
        names = frozenset(field.get("name") for field in condition.iter("field"))
        return {names: min(evidence(part, structure) for part in condition)}
    if not _pins(condition):
        return {}
    name = condition.find("field").get("name")
    field = structure.field(name)
    values = [literal(field, value.text or "") for value in condition.findall("value")]
    bits, choices = field.bits, len(set(values))
    if condition.get("mask"):
        bits = number(condition, "mask").bit_count()
    elif field.type == "rstring":
        bits = min(bits, 8 * min(map(len, values)) + 8)
    elif field.type == "boolean":
        bits = 1
    if op == "between":
        if not isinstance(values[0], int):
            return {}
        choices = values[1] - values[0] + 1
    return {frozenset([name]): max(0, bits - (choices - 1).bit_length())}
