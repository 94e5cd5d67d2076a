"""Plan the code that packs and unpacks tuples, for `serializer/wire.py.j2`.

Each tuple gets two straight-line functions. They handle fixed-size values, `rstring` and
`optional` in place, and call the classes of `runtime/spl/` for the rest. A local that holds
an attribute ends in `_` or `_raw`, which no other name does.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence
from itertools import groupby

from .. import types
from ..code import Block, Code, source_text
from ..frozen import frozen
from ..names import Namespace, identifiers

_UTF8 = '"utf-8", "surrogateescape"'


@frozen
class Constant:
    name: str
    value: str


@frozen
class Steps:
    """Source text that works on `record`, or on `data` from `at`."""

    pack: str
    pieces: tuple[str, ...]  # of the bytes, once `pack` has run
    unpack: str  # leaves `at` after the tuple, which may be past the end of `data`
    built: str  # the record, once `unpack` has run


@frozen
class TupleCode:
    constants: tuple[Constant, ...]  # those that no tuple before needed
    name: str  # of the WireTuple
    stem: str  # of the functions
    source: str  # the class that is packed
    result: str  # the class that is unpacked
    general: Steps
    quick: Steps  # fails on strings that are not UTF-8, and is faster on the others
    slices: bool  # whether the steps slice `data`, which does not fail where that ends
    members: tuple[tuple[str, str], ...]  # each attribute with its WireType
    names: tuple[str, ...]  # of the source's attributes, if the members are not those


@frozen
class _Value:
    local: str
    type: types.Type
    wire: str  # the constant that holds its WireType

    @property
    def raw(self) -> str:
        return f"{self.local}raw"


def struct_code(type: types.Type) -> str:
    """The type's one field in a struct format, or "" if it has none."""
    match type.vendor() if not type.parts else type:
        case types.Boolean():
            return "?"
        case types.Integer(bits, signed):
            code = {8: "b", 16: "h", 32: "i", 64: "q"}[bits]
            return code if signed else code.upper()
        case types.Float(bits):
            return "f" if bits == 32 else "d"
        case types.Complex(bits):
            return f"{bits // 4}s"
        case types.FloatingDecimal(bits):
            return f"{bits // 8}s"
        case types.Time():
            return "16s"
        case types.Enum():
            return "I"
    return ""


def _is_number(type: types.Type) -> bool:
    return isinstance(type, types.Integer | types.Float)


def _runs(values: Sequence[_Value]) -> Iterator[list[_Value]]:
    """Neighbouring fixed-size values together, and each other value alone."""
    for fixed, group in groupby(values, lambda value: bool(struct_code(value.type))):
        if fixed:
            yield list(group)
        else:
            yield from ([value] for value in group)


def _tuple_of(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' if len(items) == 1 else ''})"


def _targets(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) > 1 else _tuple_of(names)


class WireCode:
    """Collects the code of tuple types whose classes have names. Inner ones come first."""

    def __init__(self) -> None:
        self.tuples: list[TupleCode] = []
        self._space = Namespace(["PAYLOAD", "PAYLOADS", "NEW"])
        self._constants: dict[str, str] = {}
        self._pending: list[Constant] = []
        self._classes: dict[str, str] = {}

    def add(self, type: types.Tuple) -> str:
        """The name of the tuple's WireTuple."""
        if type.class_name not in self._classes:
            self._classes[type.class_name] = self.add_selection(type, type, type)
        return self._classes[type.class_name]

    def add_selection(
        self, source: types.Tuple, sent: types.Tuple, result: types.Tuple
    ) -> str:
        """A WireTuple that packs the attributes `sent` of `source`, and unpacks a `result`."""
        names = [member.name for member in source.members]
        local = {name: f"{python}_" for name, python in zip(names, identifiers(names))}
        values = {
            m.name: _Value(local[m.name], m.type, self._wire(m.type, m.name))
            for m in sent.members
        }
        targets = _targets([local[name] if name in values else "_" for name in names])
        fields = _tuple_of([local[member.name] for member in result.members])
        built = f"_SPL_NEW({result.class_name}, {fields})"
        general, quick = (
            self._steps(list(values.values()), targets, built, codec)
            for codec in (_UTF8, "")
        )
        name = self._name(source.class_name if sent is source else "selection")
        self.tuples.append(
            TupleCode(
                tuple(self._pending),
                name,
                name.removeprefix("_SPL_").lower(),
                source.class_name,
                result.class_name,
                general,
                quick,
                any(types.required(part) == types.String() for part in sent.parts),
                tuple((name, value.wire) for name, value in values.items()),
                () if list(values) == names else tuple(names),
            )
        )
        self._pending.clear()
        return name

    def _steps(
        self, values: list[_Value], targets: str, built: str, codec: str
    ) -> Steps:
        """`codec` is the arguments of `encode` and `decode`."""
        pack: Code = [
            Block("if not isinstance(record, tuple)", "raise TypeError"),
            f"{targets} = record",
        ]
        pieces: list[str] = []
        unpack: Code = []
        for run in _runs(values):
            pieces += self._pack(run, pack, codec)
            unpack += self._unpack(run, codec)
        return Steps(source_text(pack), tuple(pieces), source_text(unpack), built)

    def _pack(self, run: list[_Value], code: Code, codec: str) -> list[str]:
        """Expressions for the bytes of a run. What must come before them goes into `code`."""
        value = run[0]
        if struct_code(value.type):
            return [f"{self._struct(run)}.pack({', '.join(map(_to_field, run))})"]
        if value.type == types.String():
            code.append(f"{value.raw} = {value.local}.encode({codec})")
            size = f"SHORT_SIZES[n] if (n := len({value.raw})) < 128 else pack_size(n)"
            return [size, value.raw]
        if isinstance(value.type, types.Optional):
            present: Code = []
            pieces = self._pack([self._item(value)], present, codec)
            terms = (f"({piece})" if " if " in piece else piece for piece in pieces)
            present.append(f'{value.raw} = b"\\1" + {" + ".join(terms)}')
            code.append(f'{value.raw} = b"\\0"')
            code.append(Block(f"if {value.local} is not None", *present))
            return [value.raw]
        return [f"{value.wire}.pack({value.local})"]

    def _unpack(self, run: list[_Value], codec: str) -> Code:
        value = run[0]
        if struct_code(value.type):
            plain = [_is_number(v.type) or v.type == types.Boolean() for v in run]
            targets = [v.local if as_is else v.raw for v, as_is in zip(run, plain)]
            return [
                f"{_targets(targets)} = {self._struct(run)}.unpack_from(data, at)",
                *(
                    f"{v.local} = {v.wire}.from_field({v.raw})"
                    for v, as_is in zip(run, plain)
                    if not as_is
                ),
                f"at += {struct.calcsize(_format(run))}",
            ]
        call = f"{value.local}, at = {value.wire}.unpack(data, at)"
        if value.type == types.String():
            short = Block(
                "if (n := data[at]) < 128",
                "at += n + 1",
                f"{value.local} = data[at - n : at].decode({codec})",
            )
            return [short, Block("else", call)]
        if isinstance(value.type, types.Optional):
            present = Block(
                "if data[at - 1]", *self._unpack([self._item(value)], codec)
            )
            return [f"{value.local}: Any = None", "at += 1", present]
        return [call]

    def _item(self, value: _Value) -> _Value:
        item = types.required(value.type)
        return _Value(value.local, item, self._wire(item, value.local))

    def _struct(self, run: list[_Value]) -> str:
        hint = run[0].type.spl if _is_number(run[0].type) and not run[1:] else "run"
        return self._constant(f'struct.Struct("{_format(run)}")', f"{hint}_struct")

    def _wire(self, type: types.Type, hint: str) -> str:
        """The constant that holds a type's WireType."""
        if isinstance(type, types.Tuple):
            return self.add(type)
        parts = [self._wire(part, f"{hint}_item") for part in type.parts]
        named = parts or isinstance(type, types.Enum)
        return self._constant(_constructor(type, parts), hint if named else type.spl)

    def _constant(self, value: str, hint: str) -> str:
        if value not in self._constants:
            self._constants[value] = self._name(hint)
            self._pending.append(Constant(self._constants[value], value))
        return self._constants[value]

    def _name(self, hint: str) -> str:
        words = re.findall("[A-Z]*[a-z0-9]+|[A-Z]+", hint)
        return "_SPL_" + self._space.take("_".join(words[:6]).upper() or "VALUE")


def _format(run: list[_Value]) -> str:
    return ">" + "".join(struct_code(value.type) for value in run)


def _to_field(value: _Value) -> str:
    if _is_number(value.type):
        return value.local
    if value.type == types.Boolean():
        return f"STRICT_BOOLEANS[{value.local}]"
    return f"{value.wire}.to_field({value.local})"


def _constructor(type: types.Type, parts: list[str]) -> str:
    match type:
        case types.Boolean():
            return "WireBoolean()"
        case types.Integer() | types.Float():
            return f'WireNumber("{struct_code(type)}")'
        case types.Complex(bits):
            return f"WireComplex({bits})"
        case types.FloatingDecimal(bits):
            return f"WireDecimal({bits})"
        case types.FixedDecimal(digits, scale):
            bits = 8 * struct.calcsize(struct_code(type))
            return f"WireScaledDecimal({bits}, {digits}, {scale})"
        case types.WideInteger(digits):
            return f"WireWideInteger({digits})"
        case types.Time():
            return "WireTimestamp()"
        case types.Date() | types.TimeOfDay():
            return f"WireIsoText({type.python})"
        case types.Enum(members):
            return f"WireEnum({', '.join(map(repr, members))})"
        case types.Blob():
            return "WireBlob()"
        case types.String("xml"):
            return "WireXml()"
        case types.String("ustring"):
            return "WireUnicodeString()"
        case types.String(_, bound):
            return f"WireBoundedString({bound})" if bound else "WireString()"
        case types.Optional():
            return f"WireOptional({parts[0]})"
        case types.List() | types.Set() | types.Map():
            arguments = [*parts, *([str(type.bound)] if type.bound else [])]
            if not (isinstance(type, types.List) or types.hashable(type.parts[0])):
                arguments.append("hashable=False")
            return f"Wire{type.__class__.__name__}({', '.join(arguments)})"
    raise AssertionError(f"no encoding for {type.spl}")
