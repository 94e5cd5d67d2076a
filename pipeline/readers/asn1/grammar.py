"""An ASN.1 grammar as asn1tools parses it: its types, their tags, and its values."""

from __future__ import annotations

from collections.abc import Iterator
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


def _ungrouped(item: Any) -> Any:
    """Groups of extensions leave no trace in BER, and asn1tools trips over them."""
    if isinstance(item, list):
        return list(map(_ungrouped, item))
    if not isinstance(item, dict):
        return item
    if "type" in item and "members" in item:
        groups = (m if isinstance(m, list) else [m] for m in item["members"])
        item["members"] = [member for group in groups for member in group]
    return {key: _ungrouped(value) for key, value in item.items()}


class _Expander(Compiler):  # type: ignore[misc]
    """Expands COMPONENTS OF, parameters and tagging modes, and leaves the defaults alone."""

    def pre_process_default_value(self, *_: object) -> None:
        pass


class Grammar:
    def __init__(self, text: str) -> None:
        try:
            self._expander = _Expander(_ungrouped(_parse(text)))
            self._modules = self._expander.pre_process()
        except (asn1tools.Error, ValueError, RecursionError) as error:
            raise BadGrammar(str(error)) from None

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
