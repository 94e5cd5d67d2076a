"""An ASN.1 grammar as asn1tools parses it: its types, their tags, and its values."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import asn1tools
from asn1tools import parser
from asn1tools.codecs.compiler import Compiler

Node = dict[str, Any]  # a type


class BadGrammar(Exception):
    pass


def _parse(text: str) -> dict[str, Any]:
    """asn1tools converts a value before it knows the type: "007" to 7, a name to FALSE."""
    convert = parser.convert_value

    def as_written(tokens: Any, type: str | None = None) -> Any:
        is_word = isinstance(tokens[0], str) and type != "OBJECT IDENTIFIER"
        return tokens[0] if is_word else convert(tokens, type)

    parser.convert_value = as_written
    try:
        return dict(asn1tools.parse_string(text))
    finally:
        parser.convert_value = convert


def _nested(node: Node) -> Iterator[Node]:
    """The type, and those that are spelled out within it."""
    yield node
    for inner in filter(None, [*node.get("members", ()), node.get("element")]):
        yield from _nested(inner)


def _settle(node: Node, module: dict[str, Any], parameters: list[str]) -> None:
    """Write into the type what its module implies. `Types` settles the tags without a kind."""
    mode = module.get("tags", "EXPLICIT")
    if "tag" in node and (mode == "EXPLICIT" or node.get("type") in parameters):
        node["tag"].setdefault("kind", "EXPLICIT")
    if "members" not in node:
        return
    # Groups of extensions leave no trace in BER, and asn1tools trips over them.
    groups = (m if isinstance(m, list) else [m] for m in node["members"])
    node["members"] = [member for group in groups for member in group]
    if module["extensibility-implied"] and None not in node["members"]:
        node["members"].append(None)
    if mode == "AUTOMATIC" and not any("tag" in m for m, _ in members(node)):
        node["automatic"] = True


class Grammar:
    def __init__(self, text: str) -> None:
        try:
            self._modules = _parse(text)
            self._expander = Compiler(self._modules)
            self._expand()
        except (asn1tools.Error, ValueError, RecursionError) as error:
            raise BadGrammar(str(error)) from None

    def _expand(self) -> None:
        """asn1tools' own passes leave out types within others, and tag some wrongly."""
        for node, module, parameters in self._nodes():
            _settle(node, self._modules[module], parameters)
        for node, module, _ in self._nodes():
            if "members" in node:
                node["members"] = list(self._components(node, module))
            for actual in node.get("actual-parameters", ()):
                if isinstance(actual, dict):  # it may be given to another module's type
                    actual.setdefault("module-name", module)
        for node, _, parameters in self._nodes():
            if node.get("automatic"):  # extensions get the last numbers
                in_order = sorted(members(node), key=lambda pair: pair[1])
                for number, (member, _) in enumerate(in_order):
                    kind = {"kind": "EXPLICIT"} if member["type"] in parameters else {}
                    tag = {"class": "CONTEXT", "number": number}
                    member["tag"] = member.get("tag", kind) | tag
        for name, content in self._modules.items():
            self._expander.pre_process_parameterization_step_1(content["types"], name)

    def _nodes(self) -> Iterator[tuple[Node, str, list[str]]]:
        """Each type, with its module and the parameters that it may name."""
        for module, content in self._modules.items():
            for outer in content["types"].values():
                for node in _nested(outer):
                    yield node, module, outer.get("parameters", [])

    def _components(self, node: Node, module: str) -> Iterator[Node | None]:
        """Its members, with those that COMPONENTS OF stands for."""
        if "members" not in node:
            yield from self._components(*self.referred(node["type"], module))
        for member in node.get("members", ()):
            if member and "components-of" in member:
                other = self._components({"type": member["components-of"]}, module)
                listed = members({"members": list(other)})
                yield from (
                    deepcopy(m) for m, is_extension in listed if not is_extension
                )
            else:
                yield member and {"module-name": module} | member

    def module_of(self, name: str) -> str:
        found = [
            key for key, module in self._modules.items() if name in module["types"]
        ]
        if len(found) != 1:
            raise BadGrammar(f"no type, or more than one, is named `{name}`")
        return str(found[0])

    def referred(self, name: str, module: str) -> tuple[Node, str]:
        """The type of that name or the field of an object class, and its module."""
        if name == "EXTERNAL":
            node = self._expander.external_type_descriptor()
            return node | {"tag": {"class": "UNIVERSAL", "number": 8}}, module
        owner, is_field, field = name.partition(".&")
        node, module = self._find(
            "object-classes" if is_field else "types", owner, module
        )
        if not is_field:
            return node, module
        for member in node["members"]:
            if member["name"] == f"&{field}":
                return {"type": member["type"]}, module
        raise BadGrammar(f"`{owner}` has no field `&{field}`")

    def value(self, written: Any, module: str) -> Any:
        """Follows references to values. Anything else stays as it is."""
        for _ in range(100):
            try:
                node, module = self._find("values", str(written), module)
            except BadGrammar:
                break
            written = node["value"]
        return written

    def number(self, written: Any, module: str) -> int:
        try:
            return int(self.value(written, module))
        except (TypeError, ValueError):
            raise BadGrammar(f"`{written}` is no number") from None

    def _find(self, section: str, name: str, module: str) -> tuple[Node, str]:
        for _ in self._modules:
            if name in self._modules[module][section]:
                return self._modules[module][section][name], module
            imports = self._modules[module]["imports"]
            module = next((key for key in imports if name in imports[key]), module)
            if module not in self._modules:
                raise BadGrammar(f"the ASN.1 module {module} is in none of the files")
        raise BadGrammar(f"`{name}` is not defined in {module}")


def members(node: Node) -> Iterator[tuple[Node, bool]]:
    """Each with whether it is an extension. None marks these off."""
    is_extension = False
    for item in node["members"]:
        if item is None:
            is_extension = not is_extension
        else:
            yield item, is_extension
