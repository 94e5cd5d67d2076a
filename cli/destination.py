"""The file or stream that a command writes: whole, compressed as it is named, or to a terminal."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from ..generator.files import replacing
from ..generator.frozen import frozen
from ..runtime.compression import COMPRESSIONS, import_codec
from ..writers.formats import FORMATS, format_of_suffix
from .messages import usage_error
from .protection import Protected

# All control characters but tab and line feed, in UTF-8.
_CONTROLS = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")


def format_of(output: str) -> str:
    path = Path(output.lower())
    if path.suffix in COMPRESSIONS:
        path = Path(path.stem)
    return format_of_suffix(path.suffix)


@frozen
class Destination:
    name: str
    format: str
    protected: Protected

    @property
    def is_terminal(self) -> bool:
        return self.name == "-" and sys.stdout is not None and sys.stdout.isatty()

    @contextmanager
    def open(self, path: Path | None = None) -> Iterator[IO[bytes]]:
        """The file `path`, or without one the destination itself."""
        if path is None and self.name == "-":
            with self._standard_output() as file:
                yield file
            return
        if path is None and (os.path.isdir(self.name) or self.name[-1:] in ("/", "")):
            raise usage_error(f"`{self.name}` is a folder, and the output is one file")
        path = path or Path(self.name)
        self.protected.claim(path)
        with replacing(path) as file, _compressing(path, file) as compressed:
            yield compressed

    @contextmanager
    def _standard_output(self) -> Iterator[IO[bytes]]:
        self.protected.claim(1)
        if sys.stdout is None:
            raise usage_error("standard output is closed: give -o a file")
        if self.is_terminal and FORMATS[self.format].binary:
            raise usage_error(f"{self.format} is not for a terminal: give -o a file")
        if self.is_terminal:
            yield cast(IO[bytes], _TerminalFile(sys.stdout.buffer))
        elif sys.stdout is sys.__stdout__:
            # A buffer of our own: Python's may be off, and then a write can be partial.
            with open(1, "wb", closefd=False) as file:
                yield file
        else:
            yield sys.stdout.buffer


@contextmanager
def _compressing(path: Path, file: IO[bytes]) -> Iterator[IO[bytes]]:
    """As the suffix says. No time is stored, so the same records give the same bytes."""
    suffix = path.suffix.lower()
    if suffix not in COMPRESSIONS:
        yield file
        return
    codec = import_codec(suffix)
    with ExitStack() as stack:
        if suffix == ".gz":
            packed = codec.GzipFile("", "wb", 6, file, mtime=0)
        elif suffix == ".zst":
            options = {codec.CompressionParameter.checksum_flag: 1}
            packed = codec.open(file, "wb", options=options)
        elif suffix == ".zip":
            member = codec.ZipInfo(path.stem)
            member.compress_type = codec.ZIP_DEFLATED
            member.external_attr = 0o644 << 16
            archive = stack.enter_context(codec.ZipFile(file, "w"))
            packed = archive.open(member, "w", force_zip64=True)
        else:
            packed = codec.open(file, "wb")
        yield stack.enter_context(packed)


class _TerminalFile(io.RawIOBase):
    """Passes text on with its control characters spelled as in JSON."""

    def __init__(self, terminal: IO[bytes]) -> None:
        self._terminal = terminal

    def write(self, data: Any) -> int:
        self._terminal.write(_CONTROLS.sub(lambda m: rb"\u%04x" % m[0][-1], data))
        self._terminal.flush()
        return len(data)
