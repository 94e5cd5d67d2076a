"""Bring generated modules up to date: for `generate` and for the build hooks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..compiler import Generated, generate
from ..diagnostics import DefinitionError, Diagnostic
from ..files import write_text
from ..frozen import frozen
from .settings import Target
from .staleness import stale_paths


@frozen
class Outcome:
    changed: list[Path]  # the files written, or with `write=False` those that are stale
    diagnostics: list[Diagnostic]

    @property
    def failed(self) -> bool:
        return any(found.level == "error" for found in self.diagnostics)


def build(targets: Sequence[Target], *, write: bool = True) -> Outcome:
    """A bad definition does not keep the other targets from being built."""
    changed: list[Path] = []
    diagnostics: list[Diagnostic] = []
    for target in targets:
        try:
            paths, warnings = _build(target, write)
        except DefinitionError as error:
            diagnostics += error.diagnostics
        else:
            changed += paths
            diagnostics += warnings
    return Outcome(changed, list(dict.fromkeys(diagnostics)))


def _build(target: Target, write: bool) -> tuple[list[Path], Sequence[Diagnostic]]:
    if not write or target.output.exists():
        plain = generate(target.definition, target.options, pretty=False)
        stale = stale_paths(target.paths, _sources(plain))
        if not (write and stale):
            return stale, plain.warnings
    generated = generate(target.definition, target.options)
    written = []
    # A companion takes only the row module of its own build, so the two change together.
    for path, source in zip(target.paths, _sources(generated)):
        if not path.is_file() or path.read_bytes() != source.encode():
            write_text(path, source)
            written.append(path)
    return written, generated.warnings


def _sources(generated: Generated) -> list[str]:
    return [text for text in (generated.source, generated.arrow_source) if text]
