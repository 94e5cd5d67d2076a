"""Choose the importer for a schema, run it, and check what it gives.

An importer is the package of its kind's name, with `convert(schema, options, report)`. That gives
`<structures>`, which is not looked at once `report` has an error.
"""

from __future__ import annotations

import re
from dataclasses import fields, replace
from importlib import import_module
from pathlib import Path

from ..compiler import check
from ..diagnostics import DefinitionError, Diagnostic, Location, Report
from ..frozen import frozen
from ..options import Options
from .options import ImportOptions
from .source import SchemaFile, SchemaProblem, collecting
from .writer import write


@frozen
class _Kind:
    package: str
    title: str
    options: tuple[str, ...]
    suffixes: tuple[str, ...] = ()
    root_element: str = ""


_KINDS = (
    _Kind(
        "cobol",
        "a COBOL copybook",
        (
            *("records", "encoding", "floats", "when", "rdw", "rdw_counts"),
            *("header", "trailer", "occurs", "dialect", "point", "pad", "bad"),
        ),
        (".cpy", ".cob", ".cbl", ".cobol", ".copy", ".copybook", ".cpb", ".txt", ""),
    ),
    _Kind("kaitai", "a Kaitai schema", ("whole",), (".ksy",)),
    _Kind("xtce", "an XTCE document", ("raw",), root_element="SpaceSystem"),
    _Kind("sbe", "an SBE schema", ("framing",), root_element="messageSchema"),
    _Kind("c", "a C header", ("target", "include", "define", "enums"), (".h", ".c")),
)
_KNOWN = (
    "name a copybook `.cpy`, a Kaitai schema `.ksy`, a C header `.h`, "
    "and XTCE or SBE `.xml`"
)


@frozen
class Imported:
    document: str
    warnings: tuple[Diagnostic, ...]


def import_schema(path: Path, options: ImportOptions) -> Imported:
    """A document that passes `validate`, or DefinitionError with lines of the schema."""
    report = Report()
    document = ""
    with collecting(report):
        schema = SchemaFile.read(path)
        kind = _kind_of(schema)
        _check_options(kind, options)
        convert = import_module(f".{kind.package}", __package__).convert
        root = convert(schema, options, report)
        if not report.errors:
            document, origins = write(root)
            _validate(document, origins, report)
    if report.errors:
        raise DefinitionError(report.diagnostics)
    return Imported(document, report.diagnostics)


def _kind_of(schema: SchemaFile) -> _Kind:
    suffix = schema.path.suffix.lower()
    if suffix in (".xml", ".xtce"):
        tag = schema.xml.tag.rpartition("}")[2]
        if kind := next((it for it in _KINDS if it.root_element == tag), None):
            return kind
        message = f"`<{tag}>` is the root of neither XTCE nor SBE"
        help = "expected `<SpaceSystem>` or `<messageSchema>`"
        raise SchemaProblem("unknown-root", message, schema.xml.location, help)
    if kind := next((it for it in _KINDS if suffix in it.suffixes), None):
        return kind
    message = f"no kind of schema has the suffix `{suffix}`"
    raise SchemaProblem("unknown-schema", message, schema.at(), _KNOWN)


def _check_options(kind: _Kind, options: ImportOptions) -> None:
    for it in fields(options):
        is_given = getattr(options, it.name) != it.default
        if is_given and it.name not in ("root", *kind.options):
            flag = "--" + it.name.replace("_", "-")
            message = f"`{flag}` does not apply to {kind.title}"
            raise SchemaProblem("not-applicable", message, Location(flag))


def _validate(document: str, origins: list[Location], report: Report) -> None:
    """What the compiler finds is told of the schema's line, as users have no other."""
    try:
        found = check(document.encode(), Options()).warnings
    except DefinitionError as error:
        found = error.diagnostics

    def origin(line: int) -> Location:
        return origins[min(max(line, 1), len(origins)) - 1]

    for it in found:
        note = re.sub(r"<document>:(\d+)", lambda m: str(origin(int(m[1]))), it.note)
        if quote := it.location.text.strip()[:200]:
            note += f"{'; ' if note else ''}in the definition: {quote}"
        it = replace(it, location=origin(it.location.line), note=note)
        add = report.error if it.level == "error" else report.warning
        add(it.code, it.message, it.location, it.help, it.note)
