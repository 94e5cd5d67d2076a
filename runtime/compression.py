"""Read a file that its suffix may call compressed. Every byte is read or reported."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import IO, Any

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# By suffix: how such a file starts, and the module that reads it.
COMPRESSIONS = {
    ".gz": (b"\x1f\x8b\x08", "gzip"),
    ".bz2": (b"BZh", "bz2"),
    ".xz": (b"\xfd7zXZ", "lzma"),
    ".zst": (b"\x28\xb5\x2f\xfd", _ZSTD),
    ".zip": (b"PK\x03\x04", "zipfile"),
}


def suffix_of(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(path)[1].lower()


def import_codec(suffix: str) -> Any:
    name = COMPRESSIONS[suffix][1]
    try:
        return import_module(name)
    except ImportError:
        needed = name if name == "backports.zstd" else f"a Python that has {name}"
        raise ModuleNotFoundError(f"for {suffix} files, install {needed}") from None


def compression_hint(head: bytes) -> str:
    """What to add to a drop's message, where the input starts with `head`."""
    for suffix, (start, _) in COMPRESSIONS.items():
        if head.startswith(start):
            return f" (the input starts like a {suffix} file: unpack it, or name it so)"
    return ""


def read_pieces(file: IO[bytes], suffix: str, size: int) -> Iterator[bytes]:
    """The content, at most `size` bytes at a time."""
    if suffix in COMPRESSIONS:
        return _unpacked(file, suffix, import_codec(suffix), size)
    # read1 gives what a pipe has now, and all that a cut archive has before the cut.
    return iter(partial(getattr(file, "read1", file.read), size), b"")


def _unpacked(file: IO[bytes], suffix: str, codec: Any, size: int) -> Iterator[bytes]:
    if suffix == ".gz":
        yield from read_pieces(codec.open(file), "", size)
    elif suffix == ".zip":
        archive = codec.ZipFile(file)
        names = [n for n in archive.namelist() if n[-1:] != "/" and "__MACOSX" not in n]
        if len(names) != 1:
            raise OSError(f"the zip holds {len(names)} files, not one: unpack it")
        if min(member.header_offset for member in archive.infolist()):
            raise OSError("the zip has other data before it")
        yield from read_pieces(archive.open(names[0]), "", size)
    else:  # Python's own readers end silently at padding, or at a damaged later stream
        kind = {".bz2": "BZ2", ".xz": "LZMA", ".zst": "Zstd"}[suffix] + "Decompressor"
        stream = getattr(codec, kind)()
        for data in read_pieces(file, "", 1 << 16):
            while data.strip(b"\0") if stream.eof else data or not stream.needs_input:
                if stream.eof:
                    stream, data = getattr(codec, kind)(), data.lstrip(b"\0")
                yield stream.decompress(data, size)
                data = stream.unused_data
        if not stream.eof:
            raise OSError("the file ends inside a compressed stream")
