"""Put a definition into the payloads of `templates/binary/pcap.xml.j2`, which is one too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

from ...diagnostics import Location, Report
from ...document import Element, read_document
from ...frozen import frozen
from ...render import render
from ..lints.warnings import lint
from ..literals import Problem, reporting
from ..model import AFTER_HEADER
from ..plan.planner import make_plan
from ..plan.records import Plan, Record
from ..read.containers import carried
from ..read.definition.reader import DefinitionReader
from ..read.mapping import Output
from .traffic import Traffic, read_traffic

PAYLOAD = "capture.payload"
# What the carried definition and its mapping can read. Each costs time, so only those
# that they name are kept.
FACTS = (
    "capture_time",
    "capture_source",
    "capture_destination",
    "capture_source_port",
    "capture_destination_port",
)


@dataclass(eq=False, kw_only=True)
class CarriedPlan(Plan):
    """Of a definition together with its carrier."""

    carried: Plan  # of the definition alone
    traffic: Traffic


def without_carrier(plan: Plan) -> Plan:
    return plan.carried if isinstance(plan, CarriedPlan) else plan


def is_rare(plan: Plan, record: Record) -> bool:
    """A capture holds few of its kinds of headers and blocks, beside the usual packets."""
    body = record.structure.body
    is_usual = body and body.records == PAYLOAD
    return isinstance(plan, CarriedPlan) and not (plan.level or is_usual)


@frozen
class Carrier:
    traffic: Traffic
    document: Element

    def declared_in(self, root: Element) -> Element:
        """The carried document, with the variables that it can read."""
        facts = (it for it in self.document.all("variable") if it.get("name") in FACTS)
        attributes = {**root.attributes, "carrier": self.traffic.text}
        children = (*_with_header_as_container(root), *facts)
        return replace(root, attributes=attributes, children=children)

    def plan_around(
        self, inner: Plan, output: Output | None, report: Report
    ) -> Plan | None:
        outer = DefinitionReader(self.document, report).read()
        own = tuple(it for it in outer.variables if it.name not in FACTS)
        with reporting(report, Location("--carrier")):
            whole = carried(inner.definition, replace(outer, variables=own), PAYLOAD)
        if report.errors:
            return None
        plan = make_plan(whole, output, inner.inputs, all_classes=False)
        # The encoder, which knows only the carried definition, may want more classes.
        plan.classes = inner.classes
        lint(inner, report, varying=FACTS)
        parts = {it.name: getattr(plan, it.name) for it in fields(plan)}
        return CarriedPlan(**parts, carried=inner, traffic=self.traffic)


def read_carrier(
    option: str | None, root: Element, mapping: Element | None, report: Report
) -> Carrier | None:
    """The option takes the place of the root's `carrier`."""
    text, at = option, Location("--carrier", 0, option or "")
    if text is None:
        text, at = root.attributes.get("carrier"), root.location
    if text is None:
        return None
    with reporting(report, at):
        traffic = read_traffic(text)
        named = {*_words(root), *(_words(mapping) if mapping else ())}
        facts = {it for it in FACTS if it in named}
        source = render("binary/pcap.xml.j2", traffic=traffic, facts=facts)
        document = read_document(source.encode(), report)
        assert document
        _check_names(root, document, report)
        return Carrier(traffic, document)
    return None


def _with_header_as_container(root: Element) -> Iterator[Element]:
    """A payload is an input of its own, so a header `at="start"` starts each, and holds the rest."""
    header = next((it for it in root.all("structure") if it.get("at") == "start"), None)
    if not header or _has_base(header) or header.first("length"):
        yield from root.children
        return
    body = {"size": "rest", "records": AFTER_HEADER}
    for it in root.children:
        if it is header:
            attributes = {k: v for k, v in it.attributes.items() if k != "at"}
            children = (*it.children, Element("field", body, (), "", it.location))
            yield replace(it, attributes=attributes, children=children)
        elif it.tag == "structure" and not _has_base(it):
            yield replace(it, attributes={**it.attributes, "base": AFTER_HEADER})
        elif it.tag != "sync":  # it plays no part in a payload
            yield it
    yield Element("structure", {"name": AFTER_HEADER}, (), "", header.location)


def _has_base(structure: Element) -> bool:
    return "base" in structure.attributes or bool(structure.first("base"))


def _words(element: Element) -> Iterator[str]:
    for text in element.attributes.values():
        yield from re.findall(r"capture_\w+", text)
    for child in element.children:
        yield from _words(child)


def _check_names(root: Element, document: Element, report: Report) -> None:
    taken = {(it.tag, it.get("name")) for it in document.children}
    for it in root.children:
        if (it.tag, name := it.get("name")) in taken:
            message = f"the carrier has a {it.tag} `{name}` too"
            report.error("duplicate-name", message, it.location, "rename this one")
            raise Problem()
