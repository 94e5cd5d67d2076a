"""The actions `<store value>` and `<drop>`, and the tables that the first can fill."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...document import Element
from ...vocabulary import is_true
from ..expressions import Formula, SizeOf, parts
from ..expressions import operations as operate
from ..expressions.formula import FALSE, within
from ..fields.codec import Codec
from ..fields.meanings import Scaled
from ..fields.storage import Value
from ..fields.tables import Table
from ..literals import Problem, integer_attribute
from ..model import Action, Discard, SetVariable, Store, Update, Variable
from .formulas import read_formula, read_number
from .formulas.names import checked_index
from .scope import Scope

MAX_ENTRIES = 1 << 16


def read_table(element: Element) -> tuple[Codec, Value]:
    """The type and first value of a `<variable>` with a `count`."""
    if element.get("type").strip() != "uint8":
        raise Problem("not-applicable", "a variable with a `count` is of type `uint8`")
    count = integer_attribute(element, "count", 0, 1, MAX_ENTRIES)
    entries = bytes([integer_attribute(element, "value", 0, 0, 255)]) * count
    return Codec(Table(count)), entries


def check_target(element: Element, variable: Variable) -> None:
    """Of a `<set>` or `<store>`."""
    if len({"field", "value"} & element.attributes.keys()) != 1:
        message = "`<store>` needs either the attribute `field` or `value`"
        raise Problem("missing-attribute", message)
    is_table = isinstance(variable.codec.storage, Table)
    if is_table and not {"index", "value"} <= element.attributes.keys():
        help = f'write <store value="..." as="{variable.name}" index="..."/>'
        raise Problem("not-applicable", f"`{variable.name}` is a table", help)
    if "index" in element.attributes and not is_table:
        message = f"`{variable.name}` has no `count`, so it has no `index`"
        raise Problem("not-applicable", message)


def read_update(element: Element, variable: Variable, scope: Scope) -> Update:
    given, index = read_formula(element, "value", scope), None
    storage = variable.codec.storage
    if isinstance(storage, Table):
        size = operate.typed(SizeOf(variable))
        index = checked_index(read_number(element, "index", scope), size)
        value = _among(operate.whole(given), range(256))
    elif storage.domain == "int" and not isinstance(variable.codec.meaning, Scaled):
        counts = variable.codec.valid_counts or storage.range
        value = _among(operate.whole(given), counts)
    elif storage.domain == "bool":
        value = operate.truth(given)
    elif storage.domain == "float" and storage.size == 8:
        value = operate.as_float(operate.number(given))
    else:
        message = f"`value` cannot fill a `{variable.codec.type.spl}`"
        raise Problem("type-mismatch", message, "`field` can")
    if value.known == FALSE:
        raise Problem("out-of-range", f"`{variable.name}` can never hold this value")
    value = replace(value, text=given.text)
    index = index and replace(index, text=element.get("index"))
    return Update(variable, value, index, location=element.location)


def _among(number: Formula, values: range) -> Formula:
    return number.requiring(within(number.value, values[0], values[-1]))


def read_discard(element: Element) -> Discard:
    reason = element.get("reason")
    if not re.fullmatch("[a-z0-9-]{1,40}", reason):
        help = "write it like `test-record`"
        raise Problem("bad-value", "a `reason` is a short lower-case word", help)
    search = is_true(element.get("search"))
    return Discard(reason, element.get("message"), search, location=element.location)


def check_order(earlier: Sequence[Action], action: Action) -> None:
    """Values are tested before any action runs, so none may depend on another action."""
    if earlier and any(isinstance(it, Discard) for it in (*earlier, action)):
        raise Problem("not-applicable", "a record that is dropped has no other action")
    if not isinstance(action, Update):
        return
    used = action.value.expression, action.index.value if action.index else None
    read = {part for it in used for part in parts(it)}
    for it in earlier:
        if isinstance(it, SetVariable | Store | Update) and it.variable in read:
            message = (
                f"an earlier action of this structure changes `{it.variable.name}`"
            )
            raise Problem("not-applicable", message, "put this one first")
