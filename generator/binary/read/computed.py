"""Computed fields (`value`), and the test of a field's value (`valid`)."""

from __future__ import annotations

from dataclasses import replace

from ... import types
from ...diagnostics import Report, suggest
from ...document import Element
from ..conditions import Condition, soundness
from ..expressions import Formula
from ..expressions import operations as operate
from ..expressions.formula import FALSE, every, opposite, within
from ..fields.codec import Codec
from ..fields.floats import Float, FloatBits
from ..fields.integers import Bits, Bool, Int, Integral
from ..fields.ip import Spelled
from ..fields.meanings import Scaled
from ..fields.orders import Switched
from ..fields.storage import Storage
from ..fields.text import Blob, Text
from ..literals import Problem
from ..model import Field
from .codec import read_meaning, read_variable_codec
from .conditions import read_when
from .formulas import read_formula, read_test
from .formulas.comparisons import as_formula, junction
from .formulas.copies import as_copy
from .formulas.names import Place
from .scope import Scope

_ALLOWED = ("name", "value", "type", "scale", "unit", "epoch", "when", "valid")
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_TYPES = [*_INTEGERS, "float64", "boolean", "rstring", "blob", "ipv4"]


def read_computed(element: Element, scope: Scope, report: Report) -> Field:
    if not element.get("name"):
        raise Problem("missing-attribute", "`<field>` needs the attribute `name`")
    extras = [
        it for it in element.attributes if it not in (*_ALLOWED, "bad", "description")
    ]
    extras += [it.tag for it in element.children if it.tag not in ("enum", "condition")]
    for extra in extras:
        message = f"`{extra}` does not apply to a computed field"
        help = "a field with a `value` takes no bytes; `valid` tests the bytes of one"
        raise Problem("not-applicable", message, help)
    written = read_formula(element, "value", scope)
    condition = read_when(element, scope, report)

    def declared(it: Formula) -> Formula:
        it = _as_declared(it, element)
        if not condition:
            return it
        it = it.given(as_formula(condition).value)
        return replace(it, sound=every(soundness(condition), it.sound))

    formula, copied = declared(written), None
    if {"type", "scale", "unit"} & element.attributes.keys() or element.all("enum"):
        formula = replace(formula, is_switch=False)
    elif written.is_switch:
        formula, copied = declared(as_copy(written, element, report)), formula
    if formula.sound == FALSE:
        message = f"`{written.text}` is never a `{formula.codec.type.spl}`"
        raise Problem("out-of-range", message)
    when = f" if {element.get('when').strip()}" if element.get("when") else ""
    return Field(
        element.get("name"),
        formula.codec,
        value=replace(formula, text=written.text + when, location=element.location),
        copied=copied,
        description=element.get("description"),
        location=element.location,
    )


def _as_declared(it: Formula, element: Element) -> Formula:
    name = element.get("type").strip()
    if name and name not in _TYPES:
        message = f"a computed field cannot be a `{name}`"
        raise Problem("unknown-type", message, suggest(name, _TYPES, 20))
    if "epoch" in element.attributes and "unit" not in element.attributes:
        raise Problem("not-applicable", "`epoch` needs `unit`")
    storage, meaning = widened(it.codec.storage), it.codec.meaning
    if name:
        declared = read_variable_codec(
            replace(element, attributes={"type": name}, children=()), {}
        )
        it, storage = _converted(it, declared.storage, "scale" in element.attributes)
        meaning = declared.meaning
    if {"scale", "unit"} & element.attributes.keys() or element.all("enum"):
        if "scale" in element.attributes and it.domain != "int":
            message = f"`scale` needs an integer, not {operate.type_words(it)}"
            raise Problem("type-mismatch", message, "round it: `int(x * 100 + 0.5)`")
        meaning = read_meaning(element, name or storage.name, storage)
        if isinstance(meaning, Scaled) and meaning.scale < 0:
            message = "a computed field cannot have a negative `scale`"
            raise Problem("not-applicable", message, "multiply its value")
        if has := operate.scale_of(it):
            wanted = meaning.scale if isinstance(meaning, Scaled) else 0
            if wanted < has:
                message = f"the value has {has} decimals, which the field would lose"
                raise Problem("type-mismatch", message, "use `int(...)`")
            it = operate.rescaled(it, wanted)
            storage = storage if name else it.codec.storage
    codec = Codec(storage, meaning)
    if it.domain == "int":
        held = codec.valid_counts or storage.range
        it = it.requiring(within(it.value, held[0], held[-1]))
    return replace(it, codec=codec)


def widened(storage: Storage) -> Storage:
    """Of the same type of value, but without a place in the data."""
    if storage.domain == "bool":
        return Bool(1)
    if isinstance(storage, FloatBits):
        return storage.form
    if isinstance(storage, Switched):
        return storage.plain_form
    if storage.domain == "float":
        return Float(4 if storage.type == types.Float(32) else 8)
    if isinstance(storage, Bits):
        assert isinstance(storage.type, types.Integer)
        return Int(storage.type.bits // 8, storage.signed)
    if isinstance(storage, Int):
        return replace(storage, big=False)
    return Int(8, True) if isinstance(storage, Integral) else storage


def _converted(it: Formula, storage: Storage, scaled: bool) -> tuple[Formula, Storage]:
    if storage.domain == "bytes" and it.domain == "bytes":
        is_text = isinstance(storage, Text)
        is_kept = isinstance(it.codec.storage, Text | Spelled)
        own = it.codec.storage if is_kept else Text(0)
        return it, own if is_text else Blob(0)
    if storage.domain == "float" and it.domain != "bytes":
        return operate.as_float(it), storage
    if (
        storage.domain == "int"
        and it.domain in ("int", "bool")
        and (scaled or not operate.scale_of(it))
    ):
        return operate.number(it), storage
    if storage.domain == it.domain == "bool":
        return it, storage
    message = f"the value is {operate.type_words(it)}, not a `{storage.name}`"
    help = {"int": "use `int(...)`", "bool": "compare it"}.get(storage.domain, "")
    raise Problem("type-mismatch", message, help)


def with_valid(field: Field, element: Element, scope: Scope) -> Field:
    """`valid` sees the field itself, and is not tested where that is None."""
    if "valid" not in element.attributes:
        return field
    if not field.name:
        message = "`valid` needs a field with a name"
        raise Problem("not-applicable", message, "make the filler a `blob`")
    there = replace(field, condition=None)
    test: Condition = read_test(element, "valid", scope.seeing(there))
    own_value = Place(there, scope.path_of(there)).is_there()
    if present := own_value.present:
        absent = replace(operate.typed(opposite(present)), text=f"{field.name} is None")
        either = junction("or", [absent, test])
        text = element.get("valid").strip()
        test = replace(as_formula(either), text=text, location=element.location)
        if field.value:  # only what can be computed can be asked whether it is None
            test = replace(test, sound=every(own_value.sound, test.sound))
    return replace(field, valid=test)
