"""Structure and mapping documents, from elements to source text."""

from __future__ import annotations

from .. import types
from ..diagnostics import Location, Report
from ..document import Element, read_document
from ..frontend import read_attributes, read_inputs
from ..options import Options
from ..vocabulary import conform
from .carrier.pcap import CarriedPlan, read_carrier
from .lints.warnings import lint
from .literals import reporting
from .plan.front import check_front
from .plan.planner import make_plan, submitting_all
from .plan.records import Plan
from .read.definition.reader import DefinitionReader
from .read.mapping import MappingReader
from .read.vocabulary import MAPPING, STRUCTURES

VOCABULARY = STRUCTURES


def plan(root: Element, options: Options, report: Report) -> Plan | None:
    at = Location("--schema", 0, options.schema or "")
    schema = read_attributes(options.schema, at, report) if options.schema else None
    mapping = _mapping(options, schema, at, report)
    carrier = read_carrier(options.carrier, root, mapping, report)
    reader = DefinitionReader(carrier.declared_in(root) if carrier else root, report)
    definition = reader.read()
    if options.all_structures:
        definition = submitting_all(definition)
    if options.encoding:
        message = "`--encoding` is for text definitions"
        help = "give the fields, or `<structures>`, an `encoding`"
        report.error("not-applicable", message, Location("--encoding"), help)
    inputs = read_inputs(options, report)
    output = None
    if mapping:
        mapper = MappingReader(definition, reader.scopes, reader.variables, report)
        output = mapper.read(mapping, schema, inputs)
    if report.errors:
        return None
    planned = make_plan(definition, output, inputs, all_classes=options.encoder)
    for it in planned.records:
        with reporting(report, it.structure.location):
            check_front(it.structure.condition, it.layout)
    if report.errors:
        return None
    if carrier:
        return carrier.plan_around(planned, output, report)
    lint(planned, report)
    return planned


def _mapping(
    options: Options, schema: types.Tuple | None, at: Location, report: Report
) -> Element | None:
    if options.mapping is None:
        if schema is None:
            return None
        bare = (
            Element("attribute", {"name": it.name}, (), "", at) for it in schema.members
        )
        return Element("mapping", {}, tuple(bare), "", at)
    root = read_document(options.mapping, report)
    if root and root.tag != "mapping":
        message = f"the root of a mapping document is `<mapping>`, not `<{root.tag}>`"
        report.error("unknown-root", message, root.location)
        return None
    return root and conform(root, MAPPING, report)


def render_rows(plan: Plan, options: Options) -> str:
    from .emit.rows.module import render_module
    from .lower.procedures import lower

    program = lower(plan)
    if not options.encoder:
        return render_module(program)
    from .emit.encoder import render_encoder
    from .lower.encoder.structures import lower_encoder

    if isinstance(plan, CarriedPlan):
        encoding = lower_encoder(lower(plan.carried), plan.traffic.example())
    else:
        encoding = lower_encoder(program)
    return f"{render_module(program)}\n\n{render_encoder(encoding)}"


def render_arrow(plan: Plan, options: Options) -> str:
    from .emit.arrow.companion import render_companion
    from .lower.columns.tables import lower_columns
    from .lower.procedures import lower

    return render_companion(lower(plan), lower_columns(plan))
