"""Read the parts of a document in their order, and put the definition together."""

from __future__ import annotations

from dataclasses import replace

from ....diagnostics import Report
from ....document import Element
from ... import model
from ...literals import integer_attribute, reporting
from ..actions import read_variable_value
from ..blocks import read_block
from ..codec import MAX_RECORD, read_variable_codec
from ..conditions import has_when, read_when
from ..containers import in_streams, with_streams
from ..formulas.enclosing import lasting_variables
from ..scope import Scope
from ..unused import warn_of_meaning
from ..updates import read_table
from .outline import by_name, defaults
from .roles import Roles
from .structures import StructureReader


class DefinitionReader:
    def __init__(self, root: Element, report: Report) -> None:
        self._root = root
        self._report = report
        self._settings = defaults(root, report)
        self._max_record = model.DEFAULT_MAX_RECORD
        with reporting(report, root.location):
            self._max_record = integer_attribute(
                root, "maxRecordSize", self._max_record, 1, MAX_RECORD
            )
        lasting, declared = lasting_variables(root), by_name(root, "variable", report)
        self.variables = {
            name: self._variable(declared[name], name in lasting)
            for name in sorted(declared, key=lasting.__contains__)
        }
        groups = by_name(root, "group", report)
        self._groups = {name: self._group(it) for name, it in groups.items()}
        elements = by_name(root, "structure", report)
        self._structures = StructureReader(
            root,
            elements,
            self._settings,
            self._max_record,
            self.variables,
            self._groups,
            report,
        )
        self._roles = Roles(root, elements, self._structures.bases, report)

    @property
    def scopes(self) -> dict[str, Scope | None]:
        return self._structures.scopes

    def read(self) -> model.Definition:
        """With errors in the report, what could be read of it."""
        structures, bases = self._structures.read(), self._structures.bases
        definition = model.Definition(
            self._roles.settled(in_streams(structures, bases, self._report)),
            tuple(filter(None, self.variables.values())),
            tuple(self._groups.values()),
            max_record=self._max_record,
            description=self._root.get("description"),
        )
        if not (definition.met_in("") or self._report.errors):
            message = "the document has no structure that can be detected"
            self._report.error("no-structure", message, self._root.location)
        blocks = []
        scopes = {name: scope for name, scope in self.scopes.items() if scope}
        for element in self._root.all("block") if all(structures.values()) else ():
            with reporting(self._report, element.location):
                blocks.append(read_block(element, definition, scopes, self._report))
        frames = self._roles.frames(definition)
        definition = replace(definition, blocks=tuple(blocks), frame=frames.get(""))
        if not self._report.errors:
            definition = with_streams(definition, frames, self._report)
        if not self._report.errors:
            definition = self._structures.enclosing.applied(
                definition, bases, self._report
            )
        return self._roles.with_sync(definition)

    def _variable(self, element: Element, lasts: bool) -> model.Variable | None:
        with reporting(self._report, element.location):
            name = element.get("name")
            if "count" in element.attributes:
                codec, value = read_table(element)
                warn_of_meaning(element, self._report)
            else:
                codec = read_variable_codec(element, self._settings)
                value = read_variable_value(element.get("value"), name, codec)
            return model.Variable(name, codec, value, lasts, location=element.location)
        return None

    def _group(self, element: Element) -> model.Group:
        name = element.get("name")
        if not has_when(element):
            message = f"the group `{name}` needs a `when` or a `<condition>`"
            self._report.error("bad-condition", message, element.location)
        scope = Scope({}, self.variables, what="group")
        read = read_when(element, scope, self._report)
        return model.Group(name, read, location=element.location)
