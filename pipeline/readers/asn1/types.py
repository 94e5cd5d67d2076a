"""The Arrow form of ASN.1 types, so that every file of a grammar has the same columns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import pyarrow as pa

from ...errors import PipelineError

Node = dict[str, Any]  # a type, as asn1tools parses it


class Form(NamedTuple):
    arrow: pa.DataType
    convert: Callable[[Any], Any]  # from what asn1tools decodes


def _same(value: Any) -> Any:
    return value


def _integer(value: int) -> int:
    if not -(1 << 63) <= value < 1 << 63:
        raise ValueError("an INTEGER needs more than 64 bits")
    return value


def _enumerated(value: str | None) -> str:
    if value is None:
        raise ValueError("an ENUMERATED has a value that the grammar lacks")
    return value


def _bits(value: tuple[bytes, int]) -> str:
    return "".join(f"{byte:08b}" for byte in value[0])[: value[1]]


_SCALARS = {
    "INTEGER": Form(pa.int64(), _integer),
    "ENUMERATED": Form(pa.string(), _enumerated),
    "BIT STRING": Form(pa.string(), _bits),
    "BOOLEAN": Form(pa.bool_(), _same),
    "NULL": Form(pa.bool_(), lambda _: True),
    "REAL": Form(pa.float64(), _same),
    "DATE": Form(pa.date32(), _same),
    "TIME-OF-DAY": Form(pa.time64("us"), _same),
    **dict.fromkeys(
        ("OCTET STRING", "ANY", "ANY DEFINED BY"), Form(pa.binary(), bytes)
    ),
    **dict.fromkeys(
        ("OBJECT IDENTIFIER", "ObjectDescriptor"), Form(pa.string(), _same)
    ),
    **dict.fromkeys(
        ("UTCTime", "GeneralizedTime", "DATE-TIME"),
        Form(pa.timestamp("us", "UTC"), _same),
    ),
}
_AS_TEXT = Form(pa.string(), str)


class Types:
    def __init__(self, modules: dict[str, Any]) -> None:
        self._modules = modules

    def tables(self, name: str) -> tuple[bool, dict[str, Form]]:
        """Whether the type is a CHOICE, and the form of each table's records."""
        module = next(
            key for key, value in self._modules.items() if name in value["types"]
        )
        node, module, within = self._resolve({"type": name}, module, ())
        if node["type"] != "CHOICE":
            return False, {"Record": _as_record(self._form(node, module, within))}
        members = _members(node["members"])
        return True, {
            m["name"]: _as_record(self._form(m, module, within)) for m in members
        }

    def _resolve(
        self, node: Node, module: str, within: tuple[str, ...]
    ) -> tuple[Node, str, tuple[str, ...]]:
        """Follow references. `within` names the types around, to tell recursion."""
        while True:
            name, here = node["type"], self._modules[module]
            origins = [key for key, names in here["imports"].items() if name in names]
            if name in here["types"]:
                if f"{module}.{name}" in within:
                    return {"type": "recursive"}, module, within
                node, within = here["types"][name], (*within, f"{module}.{name}")
            elif origins and origins[0] in self._modules:
                module = origins[0]
            elif origins:
                raise PipelineError(
                    f"the ASN.1 module {origins[0]} is in none of the files"
                )
            else:
                return node, module, within

    def _form(self, node: Node, module: str, within: tuple[str, ...]) -> Form:
        node, module, within = self._resolve(node, module, within)
        kind = node["type"]
        if kind in ("SEQUENCE OF", "SET OF"):
            item = self._form(node["element"], module, within)
            return Form(
                pa.list_(item.arrow), lambda values: list(map(item.convert, values))
            )
        if kind not in ("SEQUENCE", "SET", "CHOICE") or not _members(node["members"]):
            return _SCALARS.get(kind, _AS_TEXT)
        forms = {
            m["name"]: self._form(m, module, within) for m in _members(node["members"])
        }
        arrow = pa.struct({name: form.arrow for name, form in forms.items()})

        def members(value: dict[str, Any]) -> dict[str, Any]:
            return {name: forms[name].convert(item) for name, item in value.items()}

        def alternative(value: tuple[str | None, Any]) -> dict[str, Any]:
            if value[0] is None:
                raise ValueError("a CHOICE has an alternative that the grammar lacks")
            return members({value[0]: value[1]})

        return Form(arrow, alternative if kind == "CHOICE" else members)


def _members(items: list[Any]) -> list[Node]:
    """None marks where extensions begin, and a list is a group of them."""
    groups = (
        _members(item) if isinstance(item, list) else [item] for item in items if item
    )
    return [member for group in groups for member in group]


def _as_record(form: Form) -> Form:
    if pa.types.is_struct(form.arrow):
        return form
    return Form(
        pa.struct({"value": form.arrow}), lambda value: {"value": form.convert(value)}
    )
