"""The data that `parse` reads, and the input attributes that go with it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, cast

import click

from ..datasets.inputs import open_input, suffix_of
from ..datasets.sources import File, find_files, open_whole
from ..datasets.urls import RemoteFile
from ..generator.diagnostics import suggest
from ..runtime.compression import COMPRESSIONS
from ..runtime.drops import printable
from .pipes import Pipe

_USUAL_RATIO = 5  # of compression


class Input:
    def __init__(self, name: str, stored: File | None = None) -> None:
        """With `stored` it opens for a parser, and else as a whole file object."""
        self.name, self._stored = name, stored
        self.remote = remote = stored if isinstance(stored, RemoteFile) else None
        self.is_standard = name == "-" and not stored  # a glob may find a file `-`
        self.file: str | int = 0 if self.is_standard else name
        # As stored. A pipe has none.
        self.size = os.stat(self.file).st_size if os.path.isfile(self.file) else None
        if remote:
            self.size = remote.size
            if getattr(remote.store, "local_file", False):  # as for `file://`
                self.file = remote.path
        self._compressed = (
            stored.suffix if stored else suffix_of(name)
        ) in COMPRESSIONS
        self._pipe: Pipe | None = None

    @property
    def label(self) -> str:
        return "standard input" if self.is_standard else self.name

    def expected_size(self, enough: int) -> int:
        """After decompression. A pipe is read ahead to see if it brings `enough` at once."""
        if self.size is not None:
            return self.size * (_USUAL_RATIO if self._compressed else 1)
        # Only on POSIX can one wait on a pipe.
        if self._compressed or self.remote or os.name != "posix":
            return 0
        self._pipe = Pipe(0 if self.is_standard else os.open(self.name, os.O_RDONLY))
        return self._pipe.look_ahead(enough, seconds=0.5)

    @contextmanager
    def open(self, threads: int = 1) -> Iterator[IO[bytes]]:
        if self.is_standard and self.size is None and os.name == "posix":
            os.set_blocking(0, True)  # else a pause would pass for the end
        if self._pipe:
            yield cast(IO[bytes], self._pipe)
        elif self.is_standard:
            yield sys.stdin.buffer
        elif self._stored:
            with open_whole(self._stored, threads > 1) as file:
                yield file
        else:
            with open_input(self.name) as file:
                yield file

    def values(self, given: dict[str, Any]) -> dict[str, Any]:
        """`given`, with this input's name where `filename` is still open."""
        if given.get("filename", "") is None:
            return {**given, "filename": self.name}
        return given


def find_inputs(sources: Sequence[str]) -> list[Input]:
    inputs = []
    for source in sources:
        if source == "-":
            inputs.append(Input(source))
            continue
        try:
            files = find_files(source)
        except FileNotFoundError as error:
            problem = printable(f"{error.filename}: {error.strerror}")
            raise click.BadParameter(problem, param_hint="DATA") from None
        inputs += [Input(it.name, it) for it in files]
    return inputs


def input_values(parser: Any, settings: Sequence[str]) -> dict[str, Any]:
    """The values of `--set`, typed like the defaults. `filename` is None until it is known."""
    defaults = parser.INPUTS
    values: dict[str, Any] = {}
    if isinstance(defaults.get("filename"), str):
        values["filename"] = None
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals or name not in defaults:
            help = suggest(name, defaults) or "declare it with --input"
            problem = f"`{name}` is no input attribute: {help}"
            raise _bad(problem if equals else f"`{setting}` is not NAME=VALUE")
        kind = type(defaults[name])
        try:
            values[name] = _READERS.get(kind, kind)(text)
        except (ValueError, KeyError):
            raise _bad(
                f"`{text}` is no value for `{name}`, a {kind.__name__}"
            ) from None
    try:
        parser().feed(b"", **values)
    except ValueError as error:
        raise _bad(str(error)) from None
    return values


_READERS: dict[type, Any] = {
    bool: {"true": True, "false": False}.__getitem__,
    bytes: bytes.fromhex,
}


def _bad(problem: str) -> click.BadParameter:
    return click.BadParameter(printable(problem), param_hint="--set")
