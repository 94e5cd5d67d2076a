"""A structure's `when` as the elements that say the same, as far as those can: they are evidence."""

import ast
import re
from xml.etree.ElementTree import Element, SubElement

_OPS = {ast.Eq: "equal", ast.In: "in"}


def condition_of(element, field=lambda name: None):
    """`field` looks one up by its name."""
    if "when" not in element.attrib:
        return element.find("condition/*")
    return _spelled(ast.parse(element.get("when").strip(), mode="eval").body, field)


def is_expression(text):
    return text is not None and not re.fullmatch(r"\s*(rest|\d+|0[xX]\w+)\s*", text)


def _spelled(node, field):
    match node:
        case ast.BoolOp(op, terms):
            made = Element("logicOp", op=type(op).__name__.lower())
            made.extend(_spelled(term, field) for term in terms)
            if made.get("op") == "and" or made.find(".//expression") is None:
                return made
        case ast.Compare(low, [ast.LtE(), ast.LtE()], [name, high]):
            return _comparison(node, "between", name, [low, high], field)
        case ast.Compare(ast.Constant() as value, [ast.Eq()], [name]):
            return _comparison(node, "equal", name, [value], field)
        case ast.Compare(name, [op], [value]) if type(op) in _OPS:
            items = getattr(value, "elts", [value])
            return _comparison(node, _OPS[type(op)], name, items, field)
        case ast.Name():
            if getattr(field(node.id), "type", "") == "boolean":
                return _comparison(node, "equal", node, [ast.Constant(True)], field)
    return Element("expression", text=ast.unparse(node))


def _comparison(node, op, name, items, field):
    made = Element("cmp", op=op)
    match name:
        case ast.BinOp(inner, ast.BitAnd(), ast.Constant(mask)):
            name = inner
            made.set("mask", str(mask))
    found = field(ast.unparse(name))
    try:
        literals = [ast.literal_eval(item) for item in items]
    except ValueError:
        found = None
    if found is None or found.get("value"):
        return Element("expression", text=ast.unparse(node))
    SubElement(made, "field", name=ast.unparse(name))
    for value in literals:
        if found.type == "blob":
            value = (value.encode() if isinstance(value, str) else value).hex()
        SubElement(made, "value").text = (
            str(value).lower() if type(value) is bool else str(value)
        )
    return made
