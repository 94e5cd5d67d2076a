"""Expressions, computed from their syntax tree with Python's own numbers.

Between 2^63 and 2^64 the manual leaves room, and this takes every such result for good.
"""

import ast
import operator
import re
from contextlib import suppress
from decimal import Context, Decimal
from typing import NamedTuple

from . import values
from .unions import Lenient
from .values import BadValue

_EXACT = Context(prec=200)
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
_ON_DECIMALS = {
    ast.Add: _EXACT.add,
    ast.Sub: _EXACT.subtract,
    ast.Mult: _EXACT.multiply,
}
_RELATIONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS = {"int": int, "float": float, "abs": abs, "min": min, "max": max}


class Known(NamedTuple):
    """A variable, or anything else whose stored value is at hand."""

    field: object
    found: object

    def stored(self, data):
        return self.found


class Computed(NamedTuple):
    field: object
    names: "Names"  # as they were at its place

    def result(self, data, variables=None):
        """As expressions see it."""
        names, field = self.names._replace(data=data), self.field
        names = names._replace(variables=variables or names.variables)
        if field.get("when") and not names.value(field.get("when")):
            return None
        tree = ast.parse(field.get("value").strip(), mode="eval").body
        found = names.evaluate(tree)
        if found is None:
            return None
        if field.type == "float64" or names.is_float(tree):
            return float(found)
        if field.is_binary:
            bits = int(field.type.partition("int")[2])
            low = -(2 ** (bits - 1)) if field.type[0] == "i" else 0
            digits = (
                found.scaleb(field.scale, _EXACT)
                if isinstance(found, Decimal)
                else found
            )
            if not low <= digits < low + 2**bits:
                raise BadValue
            found = found if isinstance(found, Decimal) else int(found)
        if field.scale and not isinstance(found, Decimal):
            return Decimal(f"{found}e-{field.scale}")
        return found

    def shown(self, data):
        found, field = self.result(data), self.field
        tree = ast.parse(field.get("value").strip(), mode="eval").body
        names = self.names._replace(data=data)
        while isinstance(found, bytes) and isinstance(tree, ast.IfExp):
            tree = tree.body if names.evaluate(tree.test) else tree.orelse
        if found is None or isinstance(found, Decimal):
            return found
        source = names.field_of(tree)
        is_plain = not (field.type or field.members or field.get("unit"))
        if is_plain and source and not source.scale:
            field = source
        if isinstance(found, bytes) and source:
            return values.shown(source, found)
        return found if isinstance(found, str) else values.shown(field, found)


def known(node, data):
    """A record's single values, for the records inside it or after it."""
    if isinstance(node, dict):
        return {name: known(it, data) for name, it in node.items()}
    with suppress(BadValue, AttributeError):
        if isinstance(node, Computed):
            return Known(None, node.result(data))
        return None if _is_null(node, data) else Known(node.field, node.stored(data))
    return None


class Names(NamedTuple):
    """`levels` has a structure's name and its cells so far, the innermost first."""

    levels: tuple
    data: bytes
    variables: dict

    def value(self, text):
        return self.evaluate(ast.parse(text.strip(), mode="eval").body)

    def holds(self, text):
        try:
            return bool(self.value(text))
        except BadValue:
            return False

    def _place(self, node):
        """A cell, or a list or dict of them, or None."""
        if isinstance(node, ast.Attribute):
            owner = self._place(node.value)
            return owner and _python_names(owner)[node.attr]
        if isinstance(node, ast.Subscript):
            owner, index = self._place(node.value), self.evaluate(node.slice)
            if owner is not None and not isinstance(owner, list):
                owner = self.evaluate(node.value)
            if owner is None or index is None:
                return None
            index += len(owner) if isinstance(node.slice, ast.UnaryOp) else 0
            if not 0 <= index < len(owner):
                raise BadValue
            return (
                owner[index] if isinstance(owner, list) else Known(None, owner[index])
            )
        variables = {name: Known(*it) for name, it in self.variables.items()}
        named = {n[:-1]: it[1] for n, it in self.variables.items() if n[-1] == "."}
        named |= dict(reversed(self.levels))
        truths = {"true": Known(None, True), "false": Known(None, False)}
        spaces = (
            *(it for _, it in self.levels),
            variables,
            named,
            {"variables": variables},
            truths,
        )
        return next(it[node.id] for it in map(_python_names, spaces) if node.id in it)

    def field_of(self, node):
        """The field that gives a bare name its meaning."""
        if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            return None
        return getattr(self._place(node), "field", None)

    def is_float(self, node):
        match node:
            case ast.Constant(value):
                return isinstance(value, float)
            case ast.BinOp(_, ast.Div()) | ast.Call(ast.Name("float")):
                return True
            case ast.BinOp(one, _, other) | ast.IfExp(_, one, other):
                return self.is_float(one) or self.is_float(other)
            case ast.UnaryOp(ast.USub(), term):
                return self.is_float(term)
            case ast.Call(ast.Name("abs" | "min" | "max"), terms):
                return any(map(self.is_float, terms))
        return isinstance(node, ast.Name) and "float" in getattr(
            self.field_of(node), "type", ""
        )

    def _operand(self, cell):
        if isinstance(cell, Computed):
            return cell.result(self.data, self.variables)
        if isinstance(cell, Lenient):
            with suppress(BadValue):
                return self._operand(cell.node) if cell.is_valid else None
            return None
        if cell is None or isinstance(cell, list | dict):
            return cell
        field = cell.field
        if not isinstance(cell, Known) and _is_null(cell, self.data):
            return None
        found = cell.stored(self.data)
        if field and field.scale < 0:
            return found * 10**-field.scale
        return Decimal(f"{found}e-{field.scale}") if field and field.scale else found

    def evaluate(self, node):
        match node:
            case ast.Constant(value):
                return value
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._operand(self._place(node))
            case ast.BoolOp(op, terms):
                return (all if isinstance(op, ast.And) else any)(
                    map(self.evaluate, terms)
                )
            case ast.UnaryOp(ast.Not(), term):
                return not self.evaluate(term)
            case ast.UnaryOp(op, term):
                left = -1 if isinstance(op, ast.Invert) else 0
                found = self.evaluate(term)
                return (
                    -found
                    if isinstance(found, float)
                    else _calculated(ast.Sub, left, found)
                )
            case ast.BinOp(left, op, right):
                return _calculated(type(op), self.evaluate(left), self.evaluate(right))
            case ast.IfExp(test, then, otherwise):
                return self.evaluate(then if self.evaluate(test) else otherwise)
            case ast.Compare(first, ops, others):
                return all(
                    self._relation(*it) for it in zip([first, *others], ops, others)
                )
        arguments = [self.evaluate(it) for it in node.args]
        if None in arguments:
            return None
        try:
            return _in_64_bits({**_FUNCTIONS, "len": len}[node.func.id](*arguments))
        except (ArithmeticError, ValueError):
            raise BadValue from None

    def _relation(self, left, op, right):
        if isinstance(op, ast.Is | ast.IsNot):
            return (self.evaluate(left) is None) == isinstance(op, ast.Is)
        if isinstance(op, ast.In | ast.NotIn):
            found = any(self._relation(left, ast.Eq(), it) for it in right.elts)
            return found == isinstance(op, ast.In)
        one, other = self._compared(left, right), self._compared(right, left)
        return (
            one is not None and other is not None and _RELATIONS[type(op)](one, other)
        )

    def _compared(self, node, beside):
        """A literal has the form of the field beside it, and a field's bad digits equal nothing."""
        field = self.field_of(beside)
        try:
            found = self.evaluate(node)
        except BadValue:
            if isinstance(node, ast.Name) and not isinstance(
                self._place(node), Computed
            ):
                return None
            raise
        if isinstance(found, str):
            is_literal = field and field.type not in ("blob", "")
            return values.literal(field, found) if is_literal else found.encode()
        if field and _is_number(node) and (field.scale or "float" in field.type):
            return (
                Decimal(repr(found))
                if field.scale
                else values.literal(field, repr(found))
            )
        return found


def _is_null(cell, data):
    try:
        return values.value(cell.field, cell.raw(data)) is None
    except BadValue:
        return False


def _is_number(node):
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _python_names(named):
    return {re.sub(r"\W", "_", name or ""): it for name, it in named.items()}


def _in_64_bits(found):
    digits = (
        found.scaleb(-found.as_tuple().exponent, _EXACT)
        if isinstance(found, Decimal)
        else found
    )
    if not isinstance(found, float) and not -(2**63) <= digits < 2**64:
        raise BadValue
    return found


def _calculated(op, one, other):
    if one is None or other is None:
        return None
    calculate = _ARITHMETIC[op]
    if op is ast.Div or float in (type(one), type(other)):
        one, other = (_as_float(it) for it in (one, other))
    elif Decimal in (type(one), type(other)):
        calculate = _ON_DECIMALS[op]
    if op in (ast.LShift, ast.RShift) and not 0 <= other < 64:
        raise BadValue
    try:
        return _in_64_bits(calculate(one * 1, other))
    except ZeroDivisionError:
        raise BadValue from None


def _as_float(number):
    if not isinstance(number, Decimal):
        return float(number)
    scale = -number.as_tuple().exponent
    return float(int(number.scaleb(scale, _EXACT))) / float(10**scale)
