"""From a mapping document and a schema to the output attributes and what feeds each."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ... import types
from ...diagnostics import Location, Report, suggest
from ...document import Element
from ...frozen import frozen
from ...vocabulary import is_true
from ..fields.storage import Value
from ..literals import Problem, reporting
from ..model import Definition, Variable
from .codec import read_variable_codec
from .scope import Scope, look_up, refuse_tables, select

_UINT64 = types.Integer(64, False)


@frozen
class FromField:
    path: tuple[str, ...]
    type: types.Type


@frozen
class FromVariable:
    variable: Variable

    @property
    def type(self) -> types.Type:
        return self.variable.codec.type


@frozen
class FromConstant:
    plain: Value | str
    type: types.Type


@frozen
class FromRecord:
    fact: str  # number or offset
    type: types.Type = _UINT64


@frozen
class FromInput:
    name: str
    type: types.Type


Source = FromField | FromVariable | FromConstant | FromRecord | FromInput


@dataclass
class _Attribute:
    location: Location
    nullable: bool = False
    description: str = ""
    sources: dict[str, Source] = field(default_factory=dict)  # by structure
    doubtful: bool = False  # a mistake elsewhere may be why it has no source


@frozen
class Output:
    """One record type, and for each structure that emits it a source or None per attribute."""

    type: types.Tuple
    sources: dict[str, tuple[Source | None, ...]]


def as_text(source: Source, attribute: types.Type) -> bool:
    """Whether a number feeds a string."""
    return _is_number(types.required(source.type)) and _is_text(
        types.required(attribute)
    )


def _is_number(type: types.Type) -> bool:
    return isinstance(type, types.Integer | types.Float)


def _is_text(type: types.Type) -> bool:
    return isinstance(type, types.String) and type.kind == "rstring"


class MappingReader:
    def __init__(
        self,
        definition: Definition,
        scopes: Mapping[str, Scope | None],
        variables: Mapping[str, Variable | None],
        report: Report,
    ) -> None:
        self._definition = definition
        self._scopes = scopes
        self._variables = variables
        self._report = report
        self._attributes: dict[str, _Attribute] = {}
        self._mapped: set[str] = set()  # structures that a rule picks out

    def read(
        self, root: Element, schema: types.Tuple | None, inputs: Sequence[types.Member]
    ) -> Output:
        wanted = {member.name: member for member in schema.members} if schema else None
        for element in root.children:
            name = element.get("name")
            if wanted is None or name in wanted:
                self._read_attribute(element)
            else:
                message = f"the schema has no attribute `{name}`, so it is left out"
                self._report.warning(
                    "not-in-schema", message, element.location, suggest(name, wanted)
                )
        fed = {name for it in self._attributes.values() for name in it.sources}
        emitting = [it.name for it in self._definition.occurring if it.submits]
        for name in emitting:
            if name not in (self._mapped or fed) and not self._report.errors:
                message = f"no rule applies to `{name}`, so its records are not emitted"
                help = "map one of its fields, or give it an `<action>` without `<submit/>`"
                at = self._definition.by_name[name].location
                self._report.warning("unmapped-structure", message, at, help)
        emitting = [name for name in emitting if name in (self._mapped or fed)]
        members, columns = [], []
        for name in self._attributes if wanted is None else wanted:
            attribute = self._attributes.get(name) or _Attribute(
                root.location, doubtful=True
            )
            declared = wanted[name].type if wanted else None
            with reporting(self._report, attribute.location):
                self._forward_input(name, attribute, declared, inputs, emitting)
                if attribute.sources or declared:
                    type = _settle_type(name, attribute, declared)
                    members.append(types.Member(name, type, attribute.description))
                    columns.append(attribute.sources)
        if not (members or self._report.errors):
            self._report.error(
                "no-attribute", "the mapping gives no attribute", root.location
            )
        by_structure = {
            name: tuple(column.get(name) for column in columns) for name in emitting
        }
        return Output(types.Tuple(tuple(members)), by_structure)

    def _read_attribute(self, element: Element) -> None:
        name = element.get("name")
        attribute = self._attributes.setdefault(name, _Attribute(element.location))
        attribute.nullable |= is_true(element.get("nullable"))
        attribute.description = element.get("description", attribute.description)
        for rule in element.children or [replace(element, attributes={})]:
            doubtful, attribute.doubtful = attribute.doubtful, True
            with reporting(self._report, rule.location):
                sources = self._read_rule(rule, name)
                self._check_emitting(rule, name, sources)
                for structure, source in sources.items():
                    if attribute.sources.setdefault(structure, source) != source:
                        message = f"`{name}` is fed twice from `{structure}`; the first rule wins"
                        self._report.warning(
                            "ambiguous-mapping", message, rule.location
                        )
                attribute.doubtful = doubtful

    def _check_emitting(self, rule: Element, name: str, fed: Collection[str]) -> None:
        emitting = {it.name for it in self._definition.occurring if it.submits}
        if fed and emitting.isdisjoint(fed) and not self._report.errors:
            message = f"this rule feeds `{name}` only from structures that emit nothing"
            help = (
                "to carry a value to later records, `<store>` it and map the variable"
            )
            self._report.warning("unused-part", message, rule.location, help)

    def _read_rule(self, rule: Element, attribute: str) -> dict[str, Source]:
        forms = [
            it
            for it in ("field", "variable", "constant", "record")
            if it in rule.attributes
        ]
        if len(forms) > 1:
            raise Problem(
                "not-applicable", f"`{forms[0]}` and `{forms[1]}` exclude each other"
            )
        if "type" in rule.attributes and forms != ["constant"]:
            raise Problem("not-applicable", "`type` needs `constant`")
        chosen = "structure" in rule.attributes
        names = (
            select(rule.get("structure"), self._scopes)
            if chosen
            else list(self._scopes)
        )
        if forms in ([], ["field"]):
            sources = self._fields(rule.get("field", attribute), names, rule)
            self._mapped.update(sources)
            return sources
        if chosen:
            self._mapped.update(names)
        if forms == ["variable"]:
            variable = look_up(self._variables, rule.get("variable"), "variable")
            refuse_tables(variable)
            return dict.fromkeys(names, FromVariable(variable))
        if forms == ["constant"]:
            codec, text = read_variable_codec(rule, {}), rule.get("constant")
            value = codec.literal(text, "the constant")
            plain = text if _is_text(codec.type) else value
            return dict.fromkeys(names, FromConstant(plain, codec.type))
        if rule.get("record") == "structure":
            return {name: FromConstant(name, types.String()) for name in names}
        return dict.fromkeys(names, FromRecord(rule.get("record")))

    def _fields(
        self, name: str, structures: list[str], rule: Element
    ) -> dict[str, Source]:
        occurring = {it.name for it in self._definition.occurring}
        sources: dict[str, Source] = {}
        doubtful = False
        for structure in structures:
            scope = self._scopes[structure]
            member = scope.fields.get(name) if scope else None
            doubtful |= scope is None or (name in scope.fields and member is None)
            if member and structure in occurring:
                sources[structure] = FromField(member.path, member.field.type)
        if doubtful and self._report.errors and not sources:
            raise Problem()
        if rule.tag == "from" and not sources:
            message = f"no selected structure that is detected has a field `{name}`"
            if doubtful:  # a nested one has it, and released mappings name such fields
                self._report.warning("unused-part", message, rule.location)
                raise Problem()
            raise Problem(
                "unknown-name", message, self._suggest_field(name, structures)
            )
        return sources

    def _suggest_field(self, name: str, structures: Sequence[str]) -> str:
        scopes = filter(None, (self._scopes[structure] for structure in structures))
        return suggest(
            name, (it for scope in scopes for it in scope.fields if it != name)
        )

    def _forward_input(
        self,
        name: str,
        attribute: _Attribute,
        declared: types.Type | None,
        inputs: Sequence[types.Member],
        emitting: list[str],
    ) -> None:
        if attribute.sources:
            return
        for it in inputs:
            if it.name == name and types.required(declared or it.type) == it.type:
                attribute.sources = dict.fromkeys(emitting, FromInput(name, it.type))
                return
        if declared and any(it.name == name for it in inputs):
            message = f"`{name}` always has its default: the input attribute is no `{declared.spl}`"
            help = "give it one type in `--input` and `--schema`"
            self._report.warning("unfed-attribute", message, attribute.location, help)
        elif not attribute.doubtful:
            fate = "always has its default" if declared else "is left out"
            message = f"no field or input attribute feeds `{name}`, so it {fate}"
            help = self._suggest_field(name, list(self._scopes))
            self._report.warning("unfed-attribute", message, attribute.location, help)


def _settle_type(
    name: str, attribute: _Attribute, declared: types.Type | None
) -> types.Type:
    fed = {structure: source.type for structure, source in attribute.sources.items()}
    plain = {structure: types.required(type) for structure, type in fed.items()}
    texts = [type for type in plain.values() if _is_text(type)]
    settled = types.required(declared or next(iter([*texts, *plain.values()])))
    first = next(iter(plain.values()), settled)
    if first.vendor() == settled:  # the schema has the nearest type that Streams has
        settled = first
    for structure, type in plain.items():
        if type != settled and not (
            _is_text(settled) and (_is_number(type) or _is_text(type))
        ):
            message = f"`{name}` is a `{settled.spl}`, but `{structure}` feeds it a `{type.spl}`"
            help = "the types must be equal; only numbers can also feed an `rstring`"
            raise Problem("type-mismatch", message, help)
    if isinstance(settled, types.String):
        settled = replace(settled, bound=None)
    nullable = any(
        isinstance(type, types.Optional) for type in (declared, *fed.values())
    )
    return types.optional(settled) if nullable or attribute.nullable else settled
