"""Every compressed byte is read or reported."""

import bz2
import gzip
import io
import lzma
import random
import sys
import tracemalloc
import zipfile

import pyarrow as pa
import pytest
from click.testing import CliRunner

import recordsmith
from recordsmith.cli.main import main

DEFINITION = b"""<structures><structure name="n">
  <condition><cmp op="equal"><field name="tag"/><value>7</value></cmp></condition>
  <field name="tag" type="uint8"/><field name="v" type="uint16"/>
</structure></structures>"""
VALUES = list(range(300))
DATA = b"".join(b"\7" + v.to_bytes(2, "little") for v in VALUES)


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return file.getvalue()


STREAMS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
PACKERS = {**STREAMS, "zip": lambda data: zipped(("a.bin", data))}


@pytest.fixture(scope="module")
def module():
    return recordsmith.load(DEFINITION)


@pytest.fixture
def values(module, tmp_path):
    def values(name, content):
        (tmp_path / name).write_bytes(content)
        return [record.v for record in module.read(tmp_path / name, on_drop=id)]

    return values


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.xml").write_bytes(DEFINITION)
    (tmp_path / "a.bin").write_bytes(DATA)
    return lambda name, *rest: CliRunner().invoke(main, [name, "s.xml", *rest])


@pytest.mark.parametrize("suffix", STREAMS)
@pytest.mark.parametrize("padding", [0, 4, 200_000])
def test_all_streams_are_read(values, suffix, padding):
    parts = [STREAMS[suffix](data) + bytes(padding) for data in (DATA, b"", DATA * 50)]
    assert values(f"a.{suffix.upper()}", b"".join(parts)) == VALUES * 51


@pytest.mark.parametrize("suffix", STREAMS)
def test_a_cut_or_trailing_garbage_is_reported(module, values, suffix):
    stream = STREAMS[suffix](DATA)
    for tail in (stream[:1], stream[:9], stream[:-1], b"x", bytes(8) + b"garbage" * 9):
        with pytest.raises(module.DataError, match="cannot be read further"):
            values(f"a.{suffix}", stream + tail)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])  # these always have a checksum
def test_damage_in_a_later_stream_is_never_silent(module, values, suffix):
    stream, chance = STREAMS[suffix](DATA), random.Random(1)
    for at in [*range(12), *chance.sample(range(len(stream)), 60)]:
        damaged = bytearray(stream)
        damaged[at] ^= 1 << chance.randrange(8)
        try:
            assert values(f"a.{suffix}", stream + damaged) == VALUES * 2
        except module.DataError as error:
            assert "cannot be read further" in str(error)


def test_a_zip_holds_one_file(module, values):
    finder = zipped(("d/", b""), ("d/a", DATA), ("__MACOSX/d/._a", b"fork"))
    assert values("a.zip", finder) == VALUES
    assert values("a.zip", finder[:-2] + b"\4\0note" + bytes(500)) == VALUES
    for content, cause in [
        (zipped(("a", DATA), ("b", DATA)), "holds 2 files"),
        (finder + finder, "other data before or after it"),
        (finder + finder[:-30], "other data before or after it"),
        (finder + DATA, "other data before or after it"),
        (finder[:-30], "not a zip file"),
    ]:
        with pytest.raises(module.DataError, match=cause):
            values("a.zip", content)


@pytest.mark.parametrize("method", [0, 8, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_each_method_of_a_zip_is_read_and_checked(module, values, method):
    content = zipped(("a", DATA * 20), method=method)
    assert values("a.zip", content) == VALUES * 20
    at = content.index(b"PK\1\2") - 20
    with pytest.raises(module.DataError, match="cannot be read further"):
        values("a.zip", content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])


def test_a_zip_that_declares_too_little_takes_little_memory(module, tmp_path):
    content = bytearray(zipped(("a", DATA + bytes(32 << 20)), method=zipfile.ZIP_BZIP2))
    at = content.index(b"PK\1\2") + 24
    content[at : at + 4] = len(DATA).to_bytes(4, "little")
    (tmp_path / "a.zip").write_bytes(content)
    tracemalloc.start()
    try:
        read = [it.v for it in module.read(tmp_path / "a.zip", on_drop=id)]
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()
    assert read == VALUES


@pytest.mark.parametrize("suffix", PACKERS)
def test_the_commands_read_and_write_each_kind(command, tmp_path, suffix):
    (tmp_path / f"a.{suffix}").write_bytes(PACKERS[suffix](DATA))
    assert command("parse", f"a.{suffix}", "-o", f"o.jsonl.{suffix}").exit_code == 0
    written = tmp_path / f"o.jsonl.{suffix}"
    unpack = {
        "zip": lambda: zipfile.ZipFile(written).read("o.jsonl"),
        "xz": lambda: lzma.decompress(written.read_bytes()),
    }.get(suffix, lambda: pa.input_stream(written).read())
    assert unpack() == command("parse", "a.bin").stdout_bytes
    shown = command("inspect", f"a.{suffix}", "--offset", "600").stdout
    assert (
        "200" in shown
        and shown == command("inspect", "a.bin", "--offset", "600").stdout
    )


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_input_under_another_name_is_named(
    module, command, tmp_path, suffix
):
    (tmp_path / "a.bin").write_bytes(packed := PACKERS[suffix](DATA))
    hint = f"starts like a .{suffix} file"
    with pytest.raises(module.DataError, match=hint):
        list(module.read(packed))
    assert hint in command("parse", "a.bin").stderr
    assert hint in command("inspect", "a.bin").stdout


def test_a_missing_codec_takes_one_line(module, command, tmp_path, monkeypatch):
    for name in ("backports.zstd", "compression.zstd"):
        monkeypatch.setitem(sys.modules, name, None)
    (tmp_path / "a.zst").write_bytes(STREAMS["zst"](DATA))
    with pytest.raises(ImportError, match=r"for \.zst files, install .*zstd"):
        module.read("a.zst")
    for arguments in (["a.zst"], ["a.bin", "-o", "o.zst"]):
        done = command("parse", *arguments)
        assert done.exit_code == 1 and done.stderr.count("\n") == 1
        assert "for .zst files, install" in done.stderr
    assert not list(tmp_path.glob("*o.zst*"))
