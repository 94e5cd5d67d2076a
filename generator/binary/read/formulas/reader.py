"""From a syntax tree to a typed formula, or to a condition."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import reduce

from ....diagnostics import suggest
from ...conditions import Condition
from ...expressions import ByteOf, Conditional, Constant, Formula, bounds
from ...expressions import operations as operate
from ...expressions.formula import TRUE, every, opposite
from ...expressions.tree import Operator
from ...fields.text import Text
from ...literals import Problem
from ..scope import Scope
from .comparisons import as_formula, comparison, junction, truth
from .names import Place, Prefix, checked_index, find
from .source import Source

MAX_COMPARISONS = 1024
_HIGHEST_POWER = 16
_OPERATORS: dict[type, Operator] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
}
_RELATIONS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_FUNCTIONS = ("len", "int", "float", "abs", "min", "max")


class Reader:
    def __init__(self, source: Source, scope: Scope) -> None:
        self._source, self._scope = source, scope
        self._comparisons = 0

    def test(self, node: ast.expr) -> Condition:
        with self._source.at(node):
            return self._placed(self._test(node), node)

    def _placed(self, it: Condition, node: ast.expr) -> Condition:
        if isinstance(it, Formula):
            it = replace(self._source.limited(it), text=self._source.of(node))
        return replace(it, location=self._source.location)

    def _test(self, node: ast.expr) -> Condition:
        match node:
            case ast.BoolOp(op, values):
                word = "and" if isinstance(op, ast.And) else "or"
                return junction(word, [self.test(it) for it in values])
            case ast.UnaryOp(ast.Not(), term):
                return junction("not", [self.test(term)])
            case ast.Compare(low, [ast.LtE(), ast.LtE()], [term, high]):
                ends = [self.value(low), self.value(high)]
                return self._comparison("between", self.value(term), ends)
            case ast.Compare(first, ops, others):
                links = zip([first, *others], ops, others)
                terms = [self._placed(self._link(*it), node) for it in links]
                return junction("and", terms)
        self._count(1)
        return truth(self.value(node))

    def _count(self, comparisons: int) -> None:
        self._comparisons += comparisons
        if self._comparisons > MAX_COMPARISONS:
            message = f"the expression has more than {MAX_COMPARISONS} comparisons"
            raise Problem("too-large", message, "one `in` takes any number of literals")

    def _comparison(self, op: str, left: Formula, others: list[Formula]) -> Condition:
        if any(it is operate.NONE for it in (left, *others)):
            message = "a comparison with `None` never holds"
            raise Problem("type-mismatch", message, "write `is None`")
        self._count(max(1, sum(not isinstance(it.value, Constant) for it in others)))
        return comparison(op, left, others)

    def _link(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Condition:
        match op, right:
            case ast.Is() | ast.IsNot(), ast.Constant(None):
                found = self._place(left)
                it = found.is_there() if isinstance(found, Place) else self.value(left)
                test = opposite(it.present) if isinstance(op, ast.Is) else it.present
                return replace(operate.typed(test or TRUE), sound=it.sound)
            case ast.Is() | ast.IsNot(), _:
                raise Problem("bad-expression", "`is` is only for `None`", "write `==`")
            case ast.In() | ast.NotIn(), ast.Tuple(items) | ast.List(items) | ast.Set(
                items
            ) if items:
                among = self._comparison(
                    "in", self.value(left), [*map(self.value, items)]
                )
                if isinstance(op, ast.In):
                    return among
                if isinstance(among, Formula):
                    among = replace(
                        among,
                        text=f"{self._source.of(left)} in {self._source.of(right)}",
                    )
                return junction("not", [replace(among, location=self._source.location)])
            case ast.In() | ast.NotIn(), _:
                with self._source.at(right):
                    message = "`in` needs values in brackets"
                    help = "write `x in (1, 2)`, or `1 <= x <= 9`"
                    raise Problem("bad-expression", message, help)
        return self._comparison(
            _RELATIONS[type(op)], self.value(left), [self.value(right)]
        )

    def value(self, node: ast.expr) -> Formula:
        with self._source.at(node):
            it = self._source.limited(self._value(node))
            return it if it is operate.NONE else replace(it, text=self._source.of(node))

    def number(self, node: ast.expr, whole: bool = False) -> Formula:
        with self._source.at(node):
            it = self.value(node)
            if it is operate.NONE:
                raise Problem("type-mismatch", "`None` is not a number")
            return operate.whole(it) if whole else operate.number(it)

    def _value(self, node: ast.expr) -> Formula:
        match node:
            case ast.Constant(None):
                return operate.NONE
            case ast.Constant(int() | float() | str() | bytes() as value):
                return operate.literal(value)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                found = self._place(node)
                if isinstance(found, Prefix):
                    raise found.problem(
                        "bad-expression", "a `.` and a name must follow"
                    )
                assert found
                return found.value() if isinstance(found, Place) else found
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self.number(left), self.number(right, whole=True))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                sign = _OPERATORS[type(op)]
                whole = sign not in ("+", "-", "*", "/")
                operands = self.number(left, whole), self.number(right, whole)
                return operate.calculated(sign, *operands)
            case ast.UnaryOp(ast.USub(), term):
                return operate.negative(self.number(term))
            case ast.UnaryOp(ast.UAdd(), term):
                return self.number(term)
            case ast.UnaryOp(ast.Invert(), term):
                return operate.calculated(
                    "-", operate.literal(-1), self.number(term, True)
                )
            case ast.BoolOp(_, terms):
                for term in terms:
                    self._require_boolean(term)
                return as_formula(self._test(node))
            case ast.Compare() | ast.UnaryOp():
                return as_formula(self._test(node))
            case ast.IfExp(test, then, otherwise):
                arms = self.value(then), self.value(otherwise)
                return operate.chosen(as_formula(self.test(test)), *arms)
            case ast.Call(ast.Name(name) as function, arguments, []):
                if name not in _FUNCTIONS:
                    with self._source.at(function):
                        message = f"there is no function `{name}`"
                        raise Problem(
                            "unknown-name", message, suggest(name, _FUNCTIONS)
                        )
                return self._call(name, arguments)
        raise Problem("bad-expression", "this is not part of the expression language")

    def _require_boolean(self, node: ast.expr) -> None:
        """Python would give the operand itself."""
        if not isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp):
            with self._source.at(node):
                if self.value(node).domain != "bool":
                    message = "here `and` and `or` take only booleans"
                    help = "compare it, or write `a if test else b`"
                    raise Problem("type-mismatch", message, help)

    def _place(self, node: ast.expr) -> Place | Prefix | Formula | None:
        """None for what is no name, member or item."""
        with self._source.at(node):
            match node:
                case ast.Name(name):
                    return find(self._scope, name)
                case ast.Attribute(owner, name):
                    if not isinstance(found := self._place(owner), Place | Prefix):
                        raise Problem("bad-expression", "only a structure has fields")
                    return found.member(name)
                case ast.Subscript(owner, index):
                    found = self._place(owner)
                    if isinstance(found, Place) and found.is_list:
                        return found.item(self.number(index, whole=True))
                    return _byte(self._valued(found, owner), self.number(index, True))
        return None

    def _valued(
        self, found: Place | Prefix | Formula | None, node: ast.expr
    ) -> Formula:
        with self._source.at(node):
            if isinstance(found, Place):
                return found.value()
            return found if isinstance(found, Formula) else self.value(node)

    def _power(self, base: Formula, exponent: Formula) -> Formula:
        if (
            base.value == Constant(2)
            and base.domain == "int"
            and not base.codec.meaning
        ):
            return operate.calculated("<<", operate.typed(Constant(1), base), exponent)
        most = 64 if isinstance(base.value, Constant) else _HIGHEST_POWER
        count = exponent.value.value if isinstance(exponent.value, Constant) else 0
        if exponent.known or not 1 <= int(count) <= most:
            message = f"an exponent is a literal from 1 to {most}"
            raise Problem("bad-expression", message)
        power = base
        for _ in range(int(count) - 1):
            power = self._source.limited(operate.calculated("*", power, base))
        return power

    def _call(self, name: str, arguments: list[ast.expr]) -> Formula:
        picks = name in ("min", "max")
        if len(arguments) < 2 if picks else len(arguments) != 1:
            wanted = "two numbers or more" if picks else "one argument"
            raise Problem("bad-expression", f"`{name}` takes {wanted}")
        if name == "len":
            found = self._place(arguments[0])
            if isinstance(found, Place) and found.is_list:
                return found.count()
            if (it := self._valued(found, arguments[0])).domain != "bytes":
                raise Problem("type-mismatch", "`len` takes a list, text or bytes")
            return operate.size_of(it)
        first, *others = map(self.number, arguments)
        if name in ("int", "float"):
            return (operate.as_integer if name == "int" else operate.as_float)(first)
        if name == "abs":
            if first.domain == "int" and bounds(first.value)[0] >= 0:
                return operate.typed(first.value, first, scale=operate.scale_of(first))
            above = operate.compared(">", first, operate.literal(0))
            below = operate.calculated("-", operate.literal(0), first)
            return operate.chosen(above, first, below)

        def pick(best: Formula, it: Formula) -> Formula:
            beats = operate.compared("<" if name == "min" else ">", it, best)
            better = operate.chosen(beats, it, best)
            better = better.given(every(best.present, it.present))
            # Only what can be computed can be asked whether it is None.
            asked = (each.sound for each in (best, it) if each.present)
            sound = every(*asked, better.sound)
            return self._source.limited(replace(better, sound=sound))

        return reduce(pick, others, first)


def _byte(owner: Formula, index: Formula) -> Formula:
    is_blob = owner.domain == "bytes" and not isinstance(owner.codec.storage, Text)
    if not is_blob or isinstance(owner.value, Conditional):
        raise Problem("type-mismatch", "only a list or a blob has `[i]`")
    index = checked_index(index, operate.size_of(owner))
    return operate.typed(ByteOf(owner.value, index.value), index)
