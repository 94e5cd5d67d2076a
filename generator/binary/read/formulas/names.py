"""What the names in an expression stand for: fields, their members and items, and variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from ....diagnostics import suggest
from ....frozen import frozen
from ....names import identifier, identifiers
from ...expressions import (
    Constant,
    Expression,
    Fact,
    FieldRef,
    Formula,
    IsGood,
    Item,
    Not,
    Relation,
    Variable,
    domain,
    inside,
)
from ...expressions import operations as operate
from ...expressions.formula import Guard, every, implied, within
from ...expressions.tree import substituted
from ...fields.codec import Codec, is_nan
from ...fields.ip import Spelled
from ...fields.text import Blob, Text
from ...literals import Problem
from ...model import Field, Nested, Union, case_path
from ..scope import Scope, look_up

_TRUTHS = {"true": True, "false": False}


def operand(it: FieldRef | Variable | Item) -> Formula:
    """A field's own value: None where it is null, and bad where its digits are."""
    named = it.term if isinstance(it, Item) else it
    codec, storage = named.codec, named.codec.storage
    if not domain(it):
        raise Problem(
            "unusable-field", f"a field like `{named.name}` can only be output"
        )
    present: Guard = None
    if codec.null_fills and isinstance(named, FieldRef):
        if isinstance(it, Item):
            raise Problem(
                "unusable-field", "items with a `nullFill` can only be output"
            )
        present = Not(Fact("filled", named.path, named.up))
    good = IsGood(it) if storage.checked and not isinstance(it, Variable) else None
    sound = implied(present, good)
    for null in codec.nulls:
        other = Relation("!=", it, Constant(null), of_null=True)
        present = every(present, Relation("==", it, it) if is_nan(null) else other)
    if isinstance(storage, Spelled):
        storage = replace(storage, size=0)
    elif isinstance(storage, Text | Blob):
        storage = Text(0, storage.encoding) if isinstance(storage, Text) else Blob(0)
    value = Formula(it, Codec(storage, codec.meaning), present, sound)
    if operate.scale_of(value) < 0:  # a plain integer from here on
        return operate.rescaled(value, 0)
    return value


def _spelled(name: str, known: Iterable[str]) -> str | None:
    """The one among the known names whose Python name this is."""
    known = [it for it in known if it]
    if name in known and identifier(name) == name:
        return name
    if not name.startswith(tuple(map(identifier, known))):
        return None
    return dict(zip(identifiers(known), known)).get(name)


@frozen
class Place:
    """A field, as far as an expression has gone into it."""

    field: Field
    path: tuple[str, ...]
    up: int = 0
    leads: bool = True  # it lies at a fixed offset
    present: Guard = None  # of the optional fields that it lies in
    index: Formula | None = None  # into the list that it lies in
    list_path: tuple[str, ...] = ()  # of that list
    is_item: bool = False
    carry: Callable[[Formula], Formula] | None = None  # if it lies in another record
    must_lead: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def is_list(self) -> bool:
        return bool(self.field.count) and not self.is_item

    @property
    def there(self) -> Guard:
        has = Fact("has", self.path, self.up) if self.field.condition else None
        return every(self.present, has)

    def guarded(self, it: Formula) -> Formula:
        if self.index:
            it = it.given(self.index.present)
            sound = every(self.index.sound, it.sound)
            it = replace(it, sound=sound)
        it = it.given(self.there)
        return self.carry(it) if self.carry else it

    def value(self) -> Formula:
        field = self.field
        if isinstance(field.item, Union) and field.item.shared:
            return self._chosen(field.item)
        if self.is_list or not isinstance(field.item, Codec):
            what = "a list" if self.is_list else "a structure"
            help = (
                "use `len(...)` or `[0]`" if self.is_list else "name one of its fields"
            )
            raise Problem("unusable-field", f"`{self.name}` is {what}", help)
        self._require_fixed()
        if field.value:
            if self.index:
                message = "a computed field of a list's items can only be output"
                raise Problem("unusable-field", message)
            value = field.copied or field.value
            return self._unless_bad(value.inside(self.path[:-1], self.up))
        reference = FieldRef(self.path, field.item, self.up)
        return self._unless_bad(
            operand(Item(reference, self.index.value) if self.index else reference)
        )

    def _unless_bad(self, it: Formula) -> Formula:
        """With `bad="null"`, what would be bad is None."""
        if self.field.lenient:
            valid = self.field.valid if not self.field.count else None
            test = inside(valid.expression, self.path[:-1], self.up) if valid else None
            test = test and substituted(test, self._of_item)
            it = replace(
                it, present=every(it.known, self._is_time(it), test), sound=None
            )
        return self.guarded(it)

    def _of_item(self, it: Expression) -> Item | None:
        """For a field of the list's items, that of this one."""
        named = it.term if isinstance(it, Item) else it
        if not (self.index and isinstance(named, FieldRef | Fact)):
            return None
        if (named.up, named.path[: len(self.list_path)]) != (self.up, self.list_path):
            return None
        if not isinstance(it, FieldRef):
            message = f"with this `valid`, `{self.name}` of an item can only be output"
            raise Problem("unusable-field", message)
        return Item(it, self.index.value)

    def _is_time(self, it: Formula) -> Guard:
        """A count can be out of range for a time. That of a computed field is tested already."""
        item = self.field.item
        if isinstance(item, Codec) and item.valid_counts and not self.field.value:
            return within(it.value, item.valid_counts[0], item.valid_counts[-1])
        return None

    def _chosen(self, switch: Union) -> Formula:
        """The value of a switch whose cases share a type."""
        if self.index:
            raise Problem("unusable-field", "a switch in a list can only be output")
        self._require_fixed()
        value = operate.NONE
        for case in (it for it in reversed(switch.fields) if it.name):
            path = case_path(self.path, case.name)
            is_time = isinstance(case.item, Codec) and case.item.valid_counts
            spoils = self.field.lenient and bool(case.valid or is_time)
            bare = replace(case, condition=None, lenient=case.lenient or spoils)
            test = operate.typed(Fact("has", path, self.up))
            value = operate.chosen(test, Place(bare, path, self.up).value(), value)
        return self._unless_bad(replace(value, is_switch=True))

    def _require_fixed(self) -> None:
        if self.must_lead and not self.leads:
            message = f"`{self.name}` is not a single value at a fixed offset"
            help = "a structure is chosen before the fields whose size varies are read"
            raise Problem("unusable-field", message, help)

    def is_there(self) -> Formula:
        """A value of no interest, which is None where the field is."""
        item = self.field.item
        if isinstance(item, Union) and item.shared:
            return self.value()
        if self.is_list or not isinstance(item, Codec):
            self._require_fixed()
            self._require_sure()
        elif self.field.value or item.nullable or self.field.lenient:
            return self.value()
        elif self.there:
            self._require_fixed()
        return self.guarded(operate.literal(0))

    def _require_sure(self) -> None:
        """Whether a structure is None for a bad value shows too late, but for a union's case."""
        is_case = self.path[-1] != self.field.name
        if self.field.lenient and not (self.is_list or is_case):
            message = f'`{self.name}` has bad="null", so it can only be output'
            raise Problem("unusable-field", message)

    def count(self) -> Formula:
        extent = self.field.count
        assert extent
        if extent.fixed and not extent.in_bytes:
            return self.guarded(operate.literal(extent.min))
        self._require_fixed()
        return self.guarded(operate.typed(Fact("count", self.path, self.up)))

    def member(self, name: str) -> Place:
        if self.is_list or not isinstance(self.field.item, Nested):
            help = (
                f"pick an item first: `{self.name}[0].{name}`" if self.is_list else ""
            )
            raise Problem("unknown-name", f"`{self.name}` has no fields", help)
        self._require_sure()
        union = self.field.item if isinstance(self.field.item, Union) else None
        if union and (union.shared or self.index):
            message = f"the cases of `{self.name}` cannot be named here"
            raise Problem("unusable-field", message)
        fields = self.field.item.fields
        names = [it.name for it in fields]
        spelled = name if name in names else _spelled(name, names)
        if spelled is None:
            message = f"`{self.name}` has no field `{name}`"
            raise Problem("unknown-name", message, suggest(name, filter(None, names)))
        at = names.index(spelled)
        fixed = all(it.fixed for it in fields[: at + 1])
        if self.there and not (fixed or union):
            message = f"`{name}` is not at a fixed offset in the optional `{self.name}`"
            raise Problem("unusable-field", message)
        path = case_path(self.path, spelled) if union else (*self.path, spelled)
        leads = self.leads and (fixed or bool(union))
        return replace(
            self,
            field=fields[at],
            path=path,
            leads=leads,
            present=self.there,
            is_item=False,
        )

    def item(self, index: Formula) -> Place:
        if self.field.bit_item:
            raise Problem("unusable-field", "a list of bit fields has no `[i]`")
        if self.index or self.carry or not self.field.item_fixed:
            message = (
                "only a list whose items have one size, in no other list, has `[i]`"
            )
            raise Problem("unusable-field", message)
        index = checked_index(index, self.count())
        item = replace(self, index=index, list_path=self.path, is_item=True)
        if not (self.field.lenient and isinstance(self.field.item, Nested)):
            return item
        # What lies in an item that is bad is None.
        good = every(*item._tests(self.field.item, self.path))
        return replace(item, index=replace(index, present=every(index.present, good)))

    def _tests(self, nested: Nested, path: tuple[str, ...]) -> Iterator[Guard]:
        """Those that this item's fields must pass, as far as an expression can say them."""
        for field in (it for it in nested.fields if it.name and not it.lenient):
            own = replace(self, field=field, path=(*path, field.name))
            tests = [field.value.sound if field.value else None]
            if field.valid:
                tests.append(field.valid.expression)
            if isinstance(field.item, Nested) and not field.count:
                if not isinstance(field.item, Union):
                    yield from self._tests(field.item, own.path)
            elif isinstance(field.item, Codec) and not (field.count or field.value):
                with suppress(Problem):
                    it = operand(FieldRef((field.name,), field.item))
                    is_time = implied(it.present, own._is_time(it))
                    tests.insert(0, every(it.sound, is_time))
            for test in filter(None, tests):
                with suppress(Problem):
                    yield substituted(inside(test, path, self.up), self._of_item)


def checked_index(index: Formula, count: Formula) -> Formula:
    """A negative literal counts from the end."""
    index = operate.whole(index)
    if isinstance(index.value, Constant) and int(index.value.value) < 0:
        index = operate.calculated("+", count, index)
    below = operate.compared(
        "<", operate.typed(index.value), operate.typed(count.value)
    )
    inside = every(within(index.value, 0, (1 << 63) - 1), below.value)
    if inside == Constant(False):
        raise Problem("out-of-range", "this index is always out of range")
    return operate.typed(index.value, count, index).requiring(inside)


@frozen
class Prefix:
    """The name of a structure, or `variables`: a name must follow."""

    scope: Scope
    up: int = 0
    of_variables: bool = False
    carry: Callable[[Formula], Formula] | None = None

    def member(self, name: str) -> Place | Formula:
        if self.of_variables:
            known = self.scope.variables
            return operand(look_up(known, _spelled(name, known) or name, "variable"))
        if found := _field(self.scope, name, self.up):
            return replace(found, carry=self.carry)
        message = f"`{self.scope.name}` has no {self.scope.what} `{name}`"
        raise self.problem("unknown-name", message, suggest(name, self.scope.fields))

    def problem(self, code: str, message: str, help: str = "") -> Problem:
        """None to report while an outer structure may turn out to have a field of this name."""
        if (top := self.scope.outwards[-1]).may_be_open and top.unbound:
            return Problem()
        return Problem(code, message, help)


def _field(scope: Scope, name: str, up: int) -> Place | None:
    own = (key for key, it in scope.fields.items() if not it or len(it.path) == 1)
    spelled = name if name in scope.fields else _spelled(name, own)
    if spelled is None:
        return None
    member = look_up(scope.fields, spelled, "field")
    field = member.field
    is_nested = isinstance(field.item, Nested) and not (field.count or field.condition)
    leads = member.offset is not None and (field.fixed or is_nested) and not field.count
    leads = leads and not isinstance(field.item, Union)
    return Place(field, member.path, up, leads, must_lead=scope.leading_only)


def has_any(scope: Scope, names: Iterable[str]) -> bool:
    """Whether it, or a structure around it, has a field of such a name."""
    return any(_field(it, name, 0) for it in scope.outwards for name in names)


def find(scope: Scope, name: str) -> Place | Prefix | Formula:
    """A field, of the nearest structure that has it; else a variable; else a structure."""
    scopes = scope.outwards
    for up, it in enumerate(scopes):
        if found := _field(it, name, up):
            return found
    scopes[-1].unbound.add(name)
    if _spelled(name, scope.variables):
        return Prefix(scope, of_variables=True).member(name)
    for up, it in enumerate(scopes):
        if name == it.python_name:
            return Prefix(it, up)
    if name == "variables":
        return Prefix(scope, of_variables=True)
    if name in _TRUTHS:
        return operate.literal(_TRUTHS[name])
    if scopes[-1].may_be_open:
        raise Problem()
    if scope.others and (other := scope.others(name, scopes[-1].name)):
        return Prefix(other[0], carry=other[1])
    known = [key for it in scopes for key in (*it.fields, *it.variables) if key]
    what = "variable" if scope.what == "group" else f"{scope.what} or variable"
    help = suggest(
        name, identifiers(dict.fromkeys(it for it in known if "." not in it))
    )
    raise Problem("unknown-name", f"there is no {what} `{name}`", help)
