"""What an expression gives by the rules of docs/expressions.md, without any of the compiler."""

import ast
import operator
from contextlib import suppress
from ctypes import c_float
from ipaddress import IPv4Address

from .operands import BLOB, BOOL, FLOAT, INT, MEMBERS, OPERANDS, SIGNED, VARIABLES, Type

_NONE = Type("none")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Bad(Exception):
    """It cannot be computed."""


class Unspecified(Exception):
    """The manual leaves the result open."""


def _common(*types):
    types = [it for it in types if it != _NONE] or [_NONE]
    kinds = {it.kind for it in types}
    if len(set(types)) == 1:
        return types[0]
    if kinds == {"text"}:
        return Type("text", encoding=max(it.encoding for it in types))
    if kinds & {"text", "blob"}:
        return BLOB
    if "float" in kinds:
        return FLOAT
    return Type("int", max(it.scale for it in types), any(it.signed for it in types))


def _as_number(type):
    return INT if type == BOOL else type


class Meaning:
    def __init__(self, text):
        text = text.replace("\r", " ").replace("\n", " ").strip()
        self.tree, self._types = ast.parse(text, mode="eval").body, {}

    def of(self, fields):
        """The value. Afterwards, `may_be_bad` says whether it rests on a step whose sign is open."""
        self._fields, self.may_be_bad = fields, False
        return self._value(self.tree)

    def type(self, node):
        if node not in self._types:
            self._types[node] = self._type(node)
        return self._types[node]

    def _type(self, node):
        match node:
            case ast.Constant(value):
                types = {bool: BOOL, int: INT, float: FLOAT, bytes: BLOB}
                return {**types, str: Type("text")}.get(type(value), _NONE)
            case ast.Name(name) if name in OPERANDS:
                return OPERANDS[name].type
            case ast.Name(name) | ast.Attribute(_, name) if name in VARIABLES:
                return VARIABLES[name][0]
            case ast.Name("true" | "false"):
                return BOOL
            case ast.Attribute(_, name) if name in MEMBERS:
                return MEMBERS[name]
            case ast.Name() | ast.Attribute():
                raise Unspecified
            case ast.Subscript(owner):
                return self.type(owner).item or INT
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return BOOL
            case ast.UnaryOp(op, term):
                own = _as_number(self.type(term))
                keeps = own == FLOAT or isinstance(op, ast.UAdd)
                return own if keeps else own._replace(signed=True)
            case ast.BinOp(left, ast.Pow(), right):
                base = _as_number(self.type(left))
                return base._replace(
                    scale=base.scale and base.scale * self._value(right)
                )
            case ast.BinOp(left, op, right):
                one, other = self.type(left), self.type(right)
                both = _as_number(_common(one, other))
                if isinstance(op, ast.Div) or both == FLOAT:
                    return FLOAT
                if isinstance(op, ast.Mult):
                    return both._replace(scale=one.scale + other.scale)
                return both._replace(signed=both.signed or isinstance(op, ast.Sub))
            case ast.IfExp(_, then, otherwise):
                return _common(self.type(then), self.type(otherwise))
            case ast.Call(ast.Name("len")):
                return INT
            case ast.Call(ast.Name("float")):
                return FLOAT
            case ast.Call(ast.Name("int"), [term]):
                own = self.type(term)
                return SIGNED if own.signed or own == FLOAT else INT
            case ast.Call(ast.Name("abs" | "min" | "max"), terms):
                return _as_number(_common(*map(self.type, terms)))
        raise AssertionError(f"{ast.dump(node)} is not in the language")

    def _step(self, result, type, *operands):
        if result is None or type.kind != "int":
            return result
        if not -(2**63) <= result < 2**64:
            raise Bad
        self.may_be_bad |= type.signed and max(result, *operands, 0) >= 2**63
        return result

    def _as(self, value, own, wanted):
        if value is None or own == wanted:
            return value
        if wanted.kind == "float":
            return float(value) / 10.0**own.scale
        if wanted.kind == "int":
            stored = value * 10 ** (wanted.scale - own.scale)
            return self._step(stored, own) if wanted.scale > own.scale else stored
        if wanted == BLOB:
            return value.encode(own.encoding or "utf-8", "surrogateescape")
        return value

    def _all_as(self, nodes, wanted):
        values = [self._value(it) for it in nodes]
        if None in values:
            for value, node in zip(values, nodes):
                try:
                    stored = self._as(value, self.type(node), wanted)
                    self._step(stored, wanted)
                except Bad:
                    self.may_be_bad = True
            return None
        return [self._as(it, self.type(n), wanted) for it, n in zip(values, nodes)]

    def _value(self, node):
        own = self.type(node)
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) | ast.Attribute(_, name) if name in VARIABLES:
                return VARIABLES[name][1]
            case ast.Name(name):
                return self._fields.get(name, name == "true")
            case ast.Attribute(owner, name):
                return (self._value(owner) or {}).get(name)
            case ast.Subscript(owner, index):
                return self._item(self._value(owner), self._value(index), index)
            case ast.BoolOp(op, terms):
                return (all if isinstance(op, ast.And) else any)(
                    map(self._value, terms)
                )
            case ast.UnaryOp(ast.Not(), term):
                return not self._value(term)
            case ast.UnaryOp(op, term):
                if (value := self._value(term)) is None:
                    return None
                signs = {ast.USub: operator.neg, ast.UAdd: operator.pos}
                result = signs.get(type(op), lambda it: -1 - it)(value)
                return self._step(result, own, value)
            case ast.Compare(first, ops, others):
                return all(map(self._holds, [first, *others], ops, others))
            case ast.BinOp(left, op, right):
                return self._calculated(own, left, op, right)
            case ast.IfExp(test, then, otherwise):
                arm = then if self._value(test) else otherwise
                return self._step(self._as(self._value(arm), self.type(arm), own), own)
        return self._called(own, node.func.id, node.args)

    def _item(self, items, index, node):
        if items is None or index is None:
            return None
        if index < 0 and not _is_literal(node):
            if -index <= len(items) and _may_be_literal(node):
                raise Unspecified
            raise Bad
        if not -len(items) <= index < len(items):
            raise Bad
        return items[index]

    def _calculated(self, own, left, op, right):
        if isinstance(op, ast.Pow):
            return self._power(own, self._value(left), self._value(right))
        if own == FLOAT or isinstance(op, ast.Add | ast.Sub):
            pair = self._all_as([left, right], own)
        else:
            pair = [self._value(left), self._value(right)]
        if pair is None or None in pair:
            return None
        if isinstance(op, ast.LShift | ast.RShift) and not 0 <= pair[1] <= 63:
            raise Bad
        try:
            return self._step(_OPERATORS[type(op)](*pair) * 1, own, *pair)
        except ZeroDivisionError:
            raise Bad from None

    def _power(self, own, base, exponent):
        if base is None or exponent is None:
            return None
        if not 0 <= exponent <= 64:
            raise Bad
        result = 1
        for _ in range(exponent):
            result = self._step(result * base, own)
        return result

    def _called(self, own, name, terms):
        if name in ("min", "max"):
            with suppress(Bad):
                values = self._all_as(terms, own)
                pick = min if name == "min" else max
                return values and self._step(pick(values), own, *values)
            for term in terms:
                with suppress(Bad):
                    if self._value(term) is None:
                        raise Unspecified  # None, or bad
            raise Bad
        value, given = self._value(terms[0]), self.type(terms[0])
        if value is None:
            return None
        if name == "len":
            return len(self._as(value, given, BLOB) if given.kind == "text" else value)
        if name == "float":
            return self._as(value, given, FLOAT)
        if name == "abs":
            return self._step(abs(value), own)
        if given == FLOAT:
            if not -(2**63) <= value < 2**64:
                raise Bad
            return self._step(int(value), own)
        whole = abs(value) // 10**given.scale
        self._step(abs(value), given)  # a negative one is turned first
        return self._step(whole if value > 0 else -whole, own)

    def _holds(self, left, op, right):
        match op:
            case ast.Is() | ast.IsNot():
                return (self._value(left) is None) == isinstance(op, ast.Is)
            case ast.In():
                return any(self._holds(left, ast.Eq(), it) for it in right.elts)
            case ast.NotIn():
                return not self._holds(left, ast.In(), right)
        types = self.type(left), self.type(right)
        if len({it.encoding for it in types} - {""}) > 1:
            raise Unspecified  # accepted only where one side comes to a literal
        one, other = self._value(left), self._value(right)
        if one is None or other is None:
            is_masked = any(isinstance(it, ast.BitAnd) for it in ast.walk(self.tree))
            may_name_null = isinstance(op, ast.Eq) and (is_masked or 7 in (one, other))
            if may_name_null and self._fields.get("maybe", 0) is None:
                raise Unspecified
            self._all_as([left, right], _common(*types))
            return False
        for value, node, beside in (one, left, right), (other, right, left):
            if self.type(beside) == FLOAT and _may_be_literal(node):
                is_narrow = "f" in self._fields
                if value != (c_float(value).value if is_narrow else float(value)):
                    raise Unspecified  # it is rounded to the width of the other
        return _OPERATORS[type(op)](
            *map(self._comparable, (one, other), types, types[::-1])
        )

    def _comparable(self, value, own, other):
        if own.kind == "text" and other.kind == "int":
            return 1 if value == "buy" else int(IPv4Address(value))
        if own.kind == "text":
            encoding = own.encoding or other.encoding or "utf-8"
            return value.encode(encoding, "surrogateescape")
        if other.kind == "text" or (other == FLOAT and not own.scale):
            return value
        return self._as(value, own, _common(own, other))


def _is_literal(node):
    return not any(isinstance(it, ast.Name) for it in ast.walk(node))


def _may_be_literal(node):
    """A choice or a comparison may be settled whatever the fields hold."""
    if isinstance(node, ast.IfExp | ast.Compare | ast.BoolOp):
        return True
    if isinstance(node, ast.Call) and node.func.id in ("min", "max"):
        return True
    if isinstance(node, ast.Name):
        return node.id not in (*OPERANDS, *VARIABLES) or node.id == "points"
    return all(map(_may_be_literal, ast.iter_child_nodes(node)))
