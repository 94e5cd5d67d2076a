"""Generated parsers as sources of batches. CSV goes through a text definition too."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...datasets.engines import Engine, choose_engine
from ...datasets.inputs import is_compressed, open_input
from ...datasets.scanning import Scan
from ...datasets.suspects import OnSuspects
from ...datasets.tables import has_fixed_tables
from ...generator import spl
from ...generator.loading import ParserFiles, parser_files
from ...generator.options import Options
from ...runtime.drops import Drop
from ..config.settings import Columns, Reader

_FEW_BYTES = 1 << 20
_bytes_read: Counter[Path] = Counter()  # by each parser in this process


def csv_parser(
    columns: Columns, attributes: Columns, encoding: str | None
) -> ParserFiles:
    root = Element("text", dict(attributes), format="csv")
    for name, type in columns:
        SubElement(root, "field", name=name, type=type)
    indent(root)  # a diagnostic quotes its line
    return parser_files(tostring(root), Options(arrow=True, encoding=encoding))


def reader_parser(reader: Reader) -> ParserFiles | None:
    """Compiles the reader's definition, if it has one. Raises DefinitionError."""
    if reader.columns:
        return csv_parser(reader.columns, reader.csv, reader.encoding)
    if reader.definition is None:
        return None
    options = Options(
        mapping=reader.mapping,
        schema=reader.schema,
        input="rstring filename",
        arrow=True,
        encoding=reader.encoding,
        carrier=reader.carrier,
    )
    return parser_files(reader.definition, options)


def table_columns(module: ModuleType) -> dict[str, list[str]]:
    return {
        name: [member.name for member in spl.parse_record(type).members]
        for name, type in module.TABLES.values()
    }


def _reads_alike(rows: ModuleType) -> bool:
    """Whether a file's results are the same as with the companion."""
    if hasattr(rows.Parser, "WIRE"):  # only that drops what Arrow cannot hold
        return False
    if hasattr(rows.Parser, "RULES"):
        return True
    # Of text, it has its own turns for several tables, and columns that the input names.
    return has_fixed_tables(rows) and not rows.TAGGED


def _engine_for(parser: ParserFiles, path: Path, waiting: int) -> Engine:
    """Rows at first: a small job ends before its kernels would be compiled."""
    size = path.stat().st_size
    if is_compressed(path) and _bytes_read[parser.path] < _FEW_BYTES:
        # Only within their first chunk do both engines give results in one order.
        with suppress(OSError), open_input(path) as content:  # the scan reports damage
            size = len(content.read(_FEW_BYTES))
    _bytes_read[parser.path] += size
    expected = _bytes_read[parser.path] + waiting * size
    is_small = expected < _FEW_BYTES and _reads_alike(parser.rows())
    return choose_engine(lambda _: parser, "rows" if is_small else "arrow")


def scan_file(
    parser: ParserFiles,
    path: Path,
    on_drop: Callable[[Drop], None],
    on_suspects: OnSuspects | None = None,
    waiting: int = 0,  # files, which are taken to be like this one
) -> Scan:
    engine = _engine_for(parser, path, waiting)
    inputs = {"filename": path.name} if "filename" in engine.rows.Parser.INPUTS else {}
    return Scan(
        engine, path, on_drop, on_suspects=on_suspects, inputs=inputs, as_batches=True
    )
