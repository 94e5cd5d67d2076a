"""From documents to source text, for every kind of definition."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace

from .. import __version__
from .builtin import locate
from .bundle import Bundle, bundle
from .code import undefined_names
from .diagnostics import DefinitionError, Diagnostic, Location, Report, suggest
from .document import NAMESPACE, Element, read_document
from .frontend import KINDS, Plan, front_end
from .loading import OWN_PART
from .names import identifier
from .options import Document, Options
from .render import render
from .vocabulary import conform

_SHARED = (
    "# The runtime: what this module needs of the code that all such modules share."
)
_LONGEST_FORMATTED = 1 << 19  # characters


@dataclass(frozen=True)
class Checked:
    kind: str  # the root element
    plan: Plan
    warnings: tuple[Diagnostic, ...]


@dataclass(frozen=True)
class Generated:
    source: str
    arrow_source: str | None
    warnings: tuple[Diagnostic, ...]


def check(definition: Document, options: Options) -> Checked:
    """Read, check and plan. Raises DefinitionError with every problem found."""
    report = Report()
    root = read_document(locate(definition), report)
    plan = None
    if root and _is_definition(root, report):
        kind = front_end(root.tag)
        root = _with_year(root, options.year, report)
        if options.carrier and root.tag != "structures":
            message = (
                "`--carrier` is for binary definitions, whose root is `<structures>`"
            )
            report.error("not-applicable", message, Location("--carrier"))
        if conformed := conform(root, kind.VOCABULARY, report):
            plan = kind.plan(conformed, options, report)
    if options.arrow and identifier(options.name) != options.name:
        message = f"the Arrow companion cannot import a module named `{options.name}`"
        help = f"name it `{identifier(options.name)}`"
        report.error("bad-name", message, Location("--output"), help)
    if root is None or plan is None or report.errors:
        raise DefinitionError(report.diagnostics)
    return Checked(root.tag, plan, report.diagnostics)


def _with_year(root: Element, year: int | None, report: Report) -> Element:
    if year is None:
        return root
    if root.tag == "text":
        return replace(root, attributes={**root.attributes, "year": str(year)})
    message = "`--year` is for `<text>` definitions"
    report.error("not-applicable", message, Location("--year"), "leave it out")
    return root


def _is_definition(root: Element, report: Report) -> bool:
    if root.tag in KINDS:
        return True
    help = suggest(root.tag, KINDS)
    if root.tag == "mapping":
        help = "give the structure document as the definition, and this one with `-m`"
    elif root.tag.startswith("{"):
        help = f"use the namespace {NAMESPACE}, or none"
    message = f"`<{root.tag}>` is not the root of a definition"
    report.error("unknown-root", message, root.location, help)
    return False


def generate(
    definition: Document, options: Options, *, pretty: bool = True
) -> Generated:
    """The same documents give the same text. `pretty=False`, for loading, skips the slow steps."""
    checked = check(definition, options)
    kind = front_end(checked.kind)
    text = kind.render_rows(checked.plan, options)
    if options.serializer and checked.kind != "serializer":
        from .serializer.frontend import render_addition

        text += render_addition(checked.plan.tables)
    rows = bundle(text)
    build = hashlib.sha256((rows.front + rows.copied + rows.body).encode()).hexdigest()[
        :16
    ]
    arrow_source = None
    if options.arrow:
        companion = bundle(kind.render_arrow(checked.plan, options), rows.names)
        arrow_source = _assemble("companion.py.j2", companion, build, options, pretty)
    source = _assemble("module.py.j2", rows, build, options, pretty)
    return Generated(source, arrow_source, checked.warnings)


def _titled(comment: str, code: str) -> str:
    """With the blank lines that black puts there."""
    is_compound = code.startswith(("def ", "class ", "@"))
    return code and comment + ("\n\n\n" if is_compound else "\n\n") + code


def _formatted(code: str) -> str:
    """As it is where black would take minutes and gigabytes, or where its stack runs out."""
    import black

    if len(code) <= _LONGEST_FORMATTED:
        with suppress(RecursionError):
            return black.format_str(code, mode=black.Mode())
    return code


def _assemble(
    head: str, parts: Bundle, build: str, options: Options, pretty: bool
) -> str:
    top = render(head, parts=parts, build=build, name=options.name, version=__version__)
    top, body = f"{top}\n\n\n{parts.front}", parts.body
    if pretty:  # the copied parts are formatted already
        top, body = _formatted(top), _formatted(body)
    sections = top, _titled(_SHARED, parts.copied), _titled(OWN_PART, body)
    source = "\n\n\n".join(it.strip("\n") for it in sections if it) + "\n"
    if pretty and (missing := undefined_names(source)):
        report = Report()
        message = f"the generated module would lack `{'`, `'.join(missing)}`"
        help = "this is a fault of recordsmith: please report it, with the definition"
        report.error("internal-error", message, Location("--output"), help)
        raise DefinitionError(report.diagnostics)
    return source
