"""The operations on formulas: their types, their bounds, and the guards that they need.

Integers are exact. A result must fit an int64 or, if it cannot be negative, a uint64. A number
with a scale is its stored integer, so sums and products of such numbers are exact too.
"""

from __future__ import annotations

from dataclasses import replace

from ..fields.codec import Codec
from ..fields.floats import Float
from ..fields.integers import Bool, Int
from ..fields.meanings import Scaled
from ..fields.storage import Value
from ..fields.text import Blob, Text
from ..literals import Problem, encode_text
from .evaluation import OPERATORS
from .formula import (
    FALSE,
    TRUE,
    Formula,
    Guard,
    either,
    every,
    picked,
    within,
)
from .tree import (
    INT64,
    UINT64,
    Arithmetic,
    Bounds,
    Conditional,
    Constant,
    Convert,
    Expression,
    Fits,
    Operator,
    Relation,
    SizeOf,
    bounds,
    domain,
)

_MOST_DECIMALS = 18
_EXACT_IN_FLOATS = 1 << 53
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def typed(value: Expression, *operands: Formula, scale: int = 0) -> Formula:
    """A value of the widest type of its kind, with the guards of its operands."""
    kind = domain(value)
    if kind == "int":
        storage = Int(8, signed=bounds(value)[1] <= INT64[1])
        codec = Codec(storage, Scaled(scale) if scale else None)
    else:
        codec = Codec({"float": Float(8), "bool": Bool(1)}.get(kind, Blob(0)))
    present = every(*(it.present for it in operands))
    return Formula(value, codec, present, every(*(it.sound for it in operands)))


def literal(value: Value | str) -> Formula:
    if isinstance(value, str):
        return Formula(Constant(encode_text(value, "utf-8")), Codec(Text(0)))
    if isinstance(value, int) and not INT64[0] <= value <= UINT64[1]:
        raise Problem("out-of-range", "this number has more than 64 bits")
    return typed(Constant(value))


NONE = replace(literal(0), present=FALSE)


def scale_of(it: Formula) -> int:
    return it.codec.meaning.scale if isinstance(it.codec.meaning, Scaled) else 0


def type_words(it: Formula) -> str:
    if it.domain == "bytes":
        return "text" if isinstance(it.codec.storage, Text) else "bytes"
    words = {"int": "an integer", "float": "a float", "bool": "a boolean"}
    return "a decimal" if scale_of(it) else words[it.domain]


def truth(it: Formula) -> Formula:
    """As in Python: None, zero and empty text are false."""
    if it.domain == "bytes":
        it = size_of(it)
    if it.domain != "bool":
        return compared("!=", it, literal(0))
    return replace(typed(every(it.present, it.value) or TRUE), sound=it.sound)


def size_of(it: Formula) -> Formula:
    match it.value:
        case Constant(bytes(value)):
            return typed(Constant(len(value)), it)
        case Conditional(test, then, otherwise):
            sizes = (size_of(replace(it, value=arm)).value for arm in (then, otherwise))
            return typed(Conditional(test, *sizes), it)
    return typed(SizeOf(it.value), it)


def number(it: Formula) -> Formula:
    """A boolean counts as 0 or 1."""
    if it.domain == "bytes":
        raise Problem("type-mismatch", f"this is {type_words(it)}, not a number")
    if it.domain == "bool":
        return typed(picked(it.value, Constant(1), Constant(0)), it)
    return it


def whole(it: Formula) -> Formula:
    it = number(it)
    if it.domain != "int" or scale_of(it):
        message = f"this is {type_words(it)}, not an integer"
        raise Problem("type-mismatch", message, "use `//` to divide, or `int(...)`")
    return it


def as_float(it: Formula) -> Formula:
    it = number(it)
    if it.domain == "float":
        return it
    value: Expression = Convert("float", it.value)
    if isinstance(it.value, Constant):
        value = Constant(float(it.value.value))
    if scale := scale_of(it):
        return _floating("/", typed(value, it), literal(float(10**scale)))
    return typed(value, it)


def as_integer(it: Formula) -> Formula:
    """Towards zero."""
    it = number(it)
    if it.domain == "float":
        low, high = (Constant(float(end)) for end in INT64)
        fits = every(Relation(">=", it.value, low), Relation("<", it.value, high))
        return typed(Convert("int", it.value), it).requiring(fits)
    stored, step = typed(it.value, it), literal(10 ** scale_of(it))
    if not scale_of(it):
        return stored
    above = _integral("//", stored, step)
    if bounds(it.value)[0] >= 0:
        return above
    below = negative(_integral("//", negative(stored), step))
    return chosen(compared("<", stored, literal(0)), below, above)


def rescaled(it: Formula, scale: int) -> Formula:
    """With as many decimals, or more."""
    if scale == scale_of(it):
        return it
    factor = literal(10 ** (scale - scale_of(it)))
    product = _integral("*", it, factor)
    return typed(product.value, product, scale=scale)


def negative(it: Formula) -> Formula:
    if it.domain == "float":
        return _floating("*", it, literal(-1.0))
    difference = _integral("-", literal(0), number(it))
    return typed(difference.value, difference, scale=scale_of(it))


def calculated(op: Operator, left: Formula, right: Formula) -> Formula:
    left, right = number(left), number(right)
    if op not in ("+", "-", "*", "/"):
        return _integral(op, whole(left), whole(right))
    if op == "/" or "float" in (left.domain, right.domain):
        return _floating(op, as_float(left), as_float(right))
    scale = scale_of(left) + scale_of(right)
    if op != "*":
        scale = max(scale_of(left), scale_of(right))
        left, right = rescaled(left, scale), rescaled(right, scale)
    elif scale > _MOST_DECIMALS:
        message = f"the product has more than {_MOST_DECIMALS} decimals"
        raise Problem("out-of-range", message, "use `float(...)`")
    result = _integral(op, left, right)
    return typed(result.value, result, scale=scale)


def _not_zero(it: Expression) -> Guard:
    if isinstance(it, Constant):
        if not it.value:
            raise Problem("bad-expression", "this divides by zero")
        return None
    if isinstance(it, Convert) and it.to == "float":
        it = it.term
    if domain(it) == "float":
        return Relation("!=", it, Constant(0.0))
    low, high = bounds(it)
    return Relation("!=", it, Constant(0)) if low <= 0 <= high else None


def _floating(op: Operator, left: Formula, right: Formula) -> Formula:
    one, other = left.value, right.value
    guard = _not_zero(other) if op == "/" else None
    value: Expression = Arithmetic(op, one, other)
    if isinstance(one, Constant) and isinstance(other, Constant):
        value = Constant(OPERATORS[op](one.value, other.value))
    return typed(value, left, right).requiring(guard)


def _integral(op: Operator, left: Formula, right: Formula) -> Formula:
    one, other = left.value, right.value
    ends, guards = [bounds(one), bounds(other)], list[Guard]()
    if op in ("<<", ">>"):
        guards.append(within(other, 0, 63))
        if guards[0] == FALSE:
            raise Problem("out-of-range", "a shift is by 0 to 63 bits")
        ends[1] = max(ends[1][0], 0), min(ends[1][1], 63)
    if op in ("//", "%"):
        guards.append(_not_zero(other))
    if isinstance(one, Constant) and isinstance(other, Constant):
        return typed(literal(OPERATORS[op](one.value, other.value)).value, left, right)
    if op in ("//", "%", "|", "^") and min(ends)[0] < 0:  # these have no mixed form
        guards += [within(one, *INT64), within(other, *INT64)]
        ends = [(min(low, INT64[1]), min(high, INT64[1])) for low, high in ends]
    if op == "//" and ends[0][0] == INT64[0] and ends[1][0] <= -1 <= ends[1][1]:
        least = Relation("==", one, Constant(INT64[0]))
        guards.append(either(least, Relation("!=", other, Constant(-1)), None))
    low, high = _exact_bounds(op, *ends)
    room = UINT64 if low >= 0 else INT64
    if low > room[1] or high < room[0]:
        raise Problem("out-of-range", "this always has more than 64 bits")
    value = Arithmetic(op, one, other, (max(low, room[0]), min(high, room[1])))
    if value.bounds != (low, high) and op != "//":
        guards.append(Fits(value))
    return typed(value, left, right).requiring(every(*guards))


def _exact_bounds(op: Operator, one: Bounds, other: Bounds) -> Bounds:
    if op == "%":
        return min(0, other[0] + 1), max(0, other[1] - 1)
    if op == "&" and max(one[0], other[0]) >= 0:
        return 0, min(high for low, high in (one, other) if low >= 0)
    if op in ("&", "|", "^"):
        bits = max((end if end >= 0 else ~end).bit_length() for end in (*one, *other))
        return -(1 << bits) if min(one[0], other[0]) < 0 else 0, (1 << bits) - 1
    seconds = set(other)
    if op == "//":
        seconds |= {it for it in (-1, 1) if other[0] <= it <= other[1]}
        seconds = seconds - {0} or {1}
    corners = [OPERATORS[op](a, b) for a in one for b in seconds]
    return min(corners), max(corners)


def _in_one_encoding(one: Formula, other: Formula) -> tuple[Formula, Formula]:
    def adapted(it: Formula, model: Formula) -> Formula:
        own, wanted = it.codec.storage, model.codec.storage
        if not (isinstance(own, Text) and isinstance(wanted, Text)):
            return it
        if own.encoding == wanted.encoding or not isinstance(it.value, Constant):
            return it
        assert isinstance(it.value.value, bytes)
        value = Constant(encode_text(own.plain(it.value.value), wanted.encoding))
        return replace(it, value=value, codec=Codec(Text(0, wanted.encoding)))

    other = adapted(other, one)
    one = adapted(one, other)
    texts = (it.codec.storage for it in (one, other))
    if len({it.encoding for it in texts if isinstance(it, Text)}) > 1:
        raise Problem("type-mismatch", "these texts have different encodings")
    return one, other


def _alike(one: Formula, other: Formula, exactly: bool) -> tuple[Formula, Formula]:
    """In one form. `exactly` leaves an integer alone that a float may not hold."""
    if one.domain == other.domain == "bytes":
        return _in_one_encoding(one, other)
    if "bytes" in (one.domain, other.domain):
        message = f"{type_words(one)} does not go with {type_words(other)}"
        raise Problem("type-mismatch", message)
    if one.domain == other.domain == "bool":
        return one, other
    pair = number(one), number(other)
    if "float" not in (one.domain, other.domain):
        scale = max(map(scale_of, pair))
        return rescaled(pair[0], scale), rescaled(pair[1], scale)

    def converted(it: Formula) -> Formula:
        is_whole = it.domain == "int" and not scale_of(it)
        is_large = is_whole and max(map(abs, bounds(it.value))) > _EXACT_IN_FLOATS
        return it if exactly and is_large else as_float(it)

    return converted(pair[0]), converted(pair[1])


def compared(op: str, left: Formula, right: Formula) -> Formula:
    """False if an operand is None."""
    left, right = _alike(left, right, exactly=True)
    if left.domain == "bool" and op not in ("==", "!="):
        raise Problem("type-mismatch", "booleans can only be compared for equality")
    return truth(typed(_relation(op, left.value, right.value), left, right))


def _relation(op: str, one: Expression, other: Expression) -> Expression:
    if isinstance(one, Constant):
        if isinstance(other, Constant):
            return Constant(OPERATORS[op](one.value, other.value))
        op, one, other = MIRRORED.get(op, op), other, one
    if domain(one) == "bytes":  # a kernel cannot choose between two arrays
        for arm, flipped in ((one, False), (other, True)):
            if isinstance(arm, Conditional):
                op, rest = (MIRRORED.get(op, op), one) if flipped else (op, other)
                each = (_relation(op, it, rest) for it in (arm.then, arm.otherwise))
                return Conditional(arm.test, *each)
    if domain(one) == domain(other) == "int":
        (low, high), (least, most) = bounds(one), bounds(other)
        if high < least or low > most:
            return Constant(OPERATORS[op](low, least))
    return Relation(op, one, other)


def chosen(test: Formula, then: Formula, otherwise: Formula) -> Formula:
    """`test` comes from `truth`."""
    if otherwise is NONE or then is NONE:
        wanted = either(
            test.value, *(FALSE if it is NONE else None for it in (then, otherwise))
        )
        result = (then if otherwise is NONE else otherwise).given(wanted)
        return replace(result, sound=every(test.sound, result.sound))
    then, otherwise = _alike(then, otherwise, exactly=False)
    value = picked(test.value, then.value, otherwise.value)
    if then.domain == "int" and min(bounds(then.value) + bounds(otherwise.value)) < 0:
        then, otherwise = (
            it.requiring(within(it.value, *INT64)) for it in (then, otherwise)
        )
    codec = typed(value, scale=scale_of(then)).codec
    if then.codec == otherwise.codec:
        codec = then.codec
    elif all(isinstance(it.codec.storage, Text) for it in (then, otherwise)):
        codec = Codec(then.codec.storage)
    sound = every(test.sound, either(test.value, then.sound, otherwise.sound))
    return Formula(
        value, codec, either(test.value, then.present, otherwise.present), sound
    )
