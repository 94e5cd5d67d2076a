"""Read a file that its suffix may call compressed. Every byte is read or reported."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from importlib import import_module
from typing import IO, Any

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
COMPRESSIONS = {  # how such a file starts, the module that reads it, and its class
    ".gz": (b"\x1f\x8b\x08", "gzip", "open"),
    ".bz2": (b"BZh", "bz2", "BZ2Decompressor"),
    ".xz": (b"\xfd7zXZ", "lzma", "LZMADecompressor"),
    ".zst": (b"\x28\xb5\x2f\xfd", _ZSTD, "ZstdDecompressor"),
    ".zip": (b"PK\x03\x04", "zipfile", "ZipFile"),
}
_SUFFIXES = {start[:3]: suffix for suffix, (start, _, _) in COMPRESSIONS.items()}


def import_codec(suffix: str) -> Any:
    try:
        return import_module(name := COMPRESSIONS[suffix][1])
    except ImportError:
        needed = name if name == "backports.zstd" else f"a Python that has {name}"
        raise ModuleNotFoundError(f"for {suffix} files, install {needed}") from None


def compression_hint(head: bytes) -> str:
    if (suffix := _SUFFIXES.get(head[:3])) and head.startswith(COMPRESSIONS[suffix][0]):
        return f"the input starts like a {suffix} file: unpack or rename it"
    return ""


def read_pieces(file: Any, size: int, suffix: str = "") -> Iterator[Any]:
    """The content of a file or of bytes, at most `size` at a time."""
    if isinstance(file, (bytes, bytearray, memoryview)):
        view = memoryview(file).cast("B")
        return (view[at : at + size] for at in range(0, len(view), size))
    if suffix in COMPRESSIONS:
        start = getattr(import_codec(suffix), COMPRESSIONS[suffix][2])
        return _unpacked(file, size, suffix, start)
    # read1 gives what a pipe has now, and all that a cut archive has before the cut.
    return iter(lambda: getattr(file, "read1", file.read)(size), b"")


def _unpacked(file: IO[bytes], size: int, suffix: str, start: Any) -> Iterator[bytes]:
    if suffix == ".gz":
        yield from read_pieces(archive := start(file), size)
        if archive.mtime is None:  # gzip takes a file of no bytes for a whole one
            raise OSError("the file ends inside a compressed stream")
    elif suffix == ".zip":
        listed = (archive := start(file)).infolist()
        files = [m for m in listed if not m.is_dir() and "__MACOSX" not in m.filename]
        if len(files) != 1:
            raise OSError(f"the zip holds {len(files)} files, not one: unpack it")
        file.seek(archive.start_dir)
        after = file.read().rpartition(b"PK\5\6")[2][18 + len(archive.comment) :]
        if min(member.header_offset for member in listed) or after.strip(b"\0"):
            raise OSError("the zip has other data before or after it")
        # But for deflate, zipfile unpacks all that it reads. LZMA grows 7,000 times at most.
        it, inner = files[0], ""
        if it.compress_type == 12:  # bzip2 has no such bound, so take it still packed
            it.compress_type, it.file_size, it.CRC = 0, it.compress_size, None
            inner = ".bz2"
        size = size if it.compress_type in (0, 8) else min(size, 4096)
        yield from read_pieces(archive.open(it.filename), size, inner)
    else:  # Python's own readers end silently at padding, or at a damaged later stream
        stream = start()
        for data in read_pieces(file, 1 << 16):
            while data.strip(b"\0") if stream.eof else data or not stream.needs_input:
                if stream.eof:
                    stream, data = start(), data.lstrip(b"\0")
                yield stream.decompress(data, size)
                data = stream.unused_data
        if not stream.eof:
            raise OSError("the file ends inside a compressed stream")
