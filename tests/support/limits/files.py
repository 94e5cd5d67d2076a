"""Archives that unpack to very much, and datasets of very many files."""

import io
import zipfile

from recordsmith.runtime.compression import import_codec

from ..binary import field, structure, structures
from . import Limit

MIB = 1 << 20
BLOCKS = structures(
    structure("s", field("n", "uint8"), field("b", "blob", 'size="65535"'))
)
# Takes the way to read, the source, and the records that it must have.
COUNTER = """
import sys, recordsmith
way, source, expected = sys.argv[1:]
if way == "rows":
    count = sum(1 for _ in recordsmith.load("d.xml").read(source))
else:
    count = sum(map(len, recordsmith.dataset("d.xml", source).to_batches()))
assert count == int(expected), count
"""
PARTS = """
import sys, recordsmith
blocks = recordsmith.dataset("d.xml", "data", part_size=10_000, threads=64)
assert sum(map(len, blocks.to_batches())) == int(sys.argv[2])
assert sum(len(b) for it in blocks.parts() for b in blocks.read_part(it)) == int(sys.argv[2])
"""


def readings(name, count):
    scripts = (f"count.py {way} {name} {count}" for way in ("rows", "arrow"))
    return f"parse d.xml {name} --columns n", *scripts


def stored(name, make):
    return lambda size: {"d.xml": BLOCKS, "count.py": COUNTER, name: make(size)}


def zipped(method, content=bytes(MIB)):
    def make(times):
        archive = zipfile.ZipFile(file := io.BytesIO(), "w", method)
        with archive, archive.open("data", "w") as member:
            member.writelines([content] * times)
        return file.getvalue()

    return make


def members(count):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for n in range(count):
            archive.writestr(str(n), b"")
    return file.getvalue()


def zip_in_zip(depth):
    inner = zipped(zipfile.ZIP_DEFLATED)(1)
    return zipped(zipfile.ZIP_DEFLATED, inner)(1) if depth > 1 else inner


def zstd_zeros(size):
    stream = import_codec(".zst").ZstdCompressor(1)
    return b"".join(map(stream.compress, [bytes(MIB)] * size)) + stream.flush()


def zstd_window(bits):
    """A frame with a window of so many bits, and 65,536 zeros as one run."""
    block = (1 << 16 << 3 | 0b011).to_bytes(3, "little") + b"\0"
    return b"\x28\xb5\x2f\xfd\0" + bytes([bits - 10 << 3]) + block


def many_files(count):
    document = structures(structure("s", field("n", "uint8")))
    files = {f"in/{n}": b"\1" for n in range(count)}
    return {"d.xml": document, "count.py": COUNTER, **files}


ZIP, ZST = "data.zip", "data.zst"

# fmt: off
LIMITS = [
    Limit("zstd window", 27, stored(ZST, zstd_window), "too much memory", "modules: window of up to 128 MiB", readings(ZST, 1), far=1),
    Limit("zip members", 1, stored(ZIP, members), r"holds \d+ files, not one", "modules: One file", readings(ZIP, 0), far=200_000),
    Limit("zip in a zip", 1, stored(ZIP, zip_in_zip), "starts like a .zip file", "modules: Only the suffix decides", readings(ZIP, 16), far=1),
    # What has no limit of its own
    Limit("zeros in zstd", 1024, stored(ZST, zstd_zeros), None, "", readings(ZST, 16384), is_dear=True, megabytes=500),
    Limit("zeros in a zip", 1024, stored(ZIP, zipped(zipfile.ZIP_DEFLATED)), None, "", readings(ZIP, 16384), is_dear=True, megabytes=500),
    Limit("zeros in a bzip2 zip", 1024, stored(ZIP, zipped(zipfile.ZIP_BZIP2)), None, "", readings(ZIP, 16384), is_dear=True, megabytes=500),
    Limit("parts", 2000, lambda n: {"d.xml": BLOCKS, "parts.py": PARTS, "data": bytes(n << 16)}, None, "", ("parts.py arrow 2000",), is_dear=True, megabytes=1000),
    Limit("files", 20_000, many_files, None, "", ("parse d.xml in", "count.py arrow in 20000"), is_dear=True, megabytes=500),
]
