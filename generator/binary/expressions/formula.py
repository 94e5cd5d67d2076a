"""What an expression in a definition means: a value, and the tests that guard it.

No printed operator can fail. Whatever could is ruled out by a guard, which is an expression too.
A guard that is None always holds.
"""

from __future__ import annotations

from dataclasses import field, replace
from functools import cached_property

from ...frozen import frozen
from ..fields.codec import Codec
from ..fields.storage import Domain
from .tree import (
    Conditional,
    Constant,
    Expression,
    Junction,
    Placed,
    Relation,
    bounds,
    domain,
    inside,
    joined,
    negation,
)

Guard = Expression | None
TRUE, FALSE = Constant(True), Constant(False)


@frozen
class Formula(Placed):
    """`sound` can always be computed; `present` where that holds; `value` where both do."""

    value: Expression
    codec: Codec  # its type and meaning
    present: Guard = None  # it needs no operand that is None
    sound: Guard = None  # no overflow, division by zero, bad index or bad digit
    text: str = field(default="", compare=False)
    is_switch: bool = field(default=False, compare=False)  # its value, and no more

    @property
    def domain(self) -> Domain:
        return domain(self.value)

    @property
    def known(self) -> Guard:
        return every(self.sound, self.present)

    @cached_property
    def expression(self) -> Expression:
        """Where there is no value: false, or -1, or no bytes."""
        if self.domain == "bool":
            return every(self.known, self.value) or TRUE
        absent = {"int": Constant(-1), "float": Constant(-1.0)}
        return picked(self.known, self.value, absent.get(self.domain, Constant(b"")))

    def inside(self, path: tuple[str, ...], up: int = 0) -> Formula:
        return replace(
            self,
            value=inside(self.value, path, up),
            present=self.present and inside(self.present, path, up),
            sound=self.sound and inside(self.sound, path, up),
        )

    def given(self, present: Guard) -> Formula:
        """None unless that holds."""
        sound = implied(present, self.sound)
        return replace(self, present=every(present, self.present), sound=sound)

    def requiring(self, test: Guard) -> Formula:
        """Bad unless that holds of its value."""
        return replace(self, sound=every(self.sound, implied(self.present, test)))


def _terms(it: Guard) -> tuple[Expression, ...]:
    if isinstance(it, Junction) and it.op == "and":
        return it.terms
    return () if it is None or it == TRUE else (it,)


def every(*tests: Guard) -> Guard:
    terms = dict.fromkeys(term for test in tests for term in _terms(test))
    if FALSE in terms:
        return FALSE
    return joined("and", *terms) if terms else None


def opposite(test: Guard) -> Expression:
    if test is None or isinstance(test, Constant):
        return TRUE if test == FALSE else FALSE
    return negation(test)


def _beyond(test: Guard, known: Guard) -> Guard:
    """What is left to test where `known` holds."""
    if isinstance(known, Junction) and known.op == "or":
        return None if test == known else test
    settled = _terms(known)
    return every(*(term for term in _terms(test) if term not in settled))


def implied(test: Guard, then: Guard) -> Guard:
    """`then`, wherever `test` holds."""
    then = _beyond(then, test)
    if then is None or test == FALSE:
        return None
    if not _terms(test):
        return then
    return opposite(test) if then == FALSE else Junction("or", (opposite(test), then))


def either(test: Expression, then: Guard, otherwise: Guard) -> Guard:
    then, otherwise = _beyond(then, test), _beyond(otherwise, opposite(test))
    if then is None or otherwise is None:
        return every(implied(test, then), implied(opposite(test), otherwise))
    return then if then == otherwise else picked(test, then, otherwise)


def picked(test: Guard, then: Expression, otherwise: Expression) -> Expression:
    if test is None or isinstance(test, Constant):
        return otherwise if test == FALSE else then
    is_same = then == otherwise and repr(then) == repr(otherwise)  # 0.0 is not -0.0
    return then if is_same else Conditional(test, then, otherwise)


def within(it: Expression, low: int, high: int) -> Guard:
    """Only what an integer's bounds leave open is tested."""
    least, most = bounds(it)
    if least > high or most < low:
        return FALSE
    return every(
        Relation(">=", it, Constant(low)) if least < low else None,
        Relation("<=", it, Constant(high)) if most > high else None,
    )
