"""Other ways to read the call records. Each takes their bytes."""

import io
import runpy
import struct
import subprocess
from collections import namedtuple
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ..harness import BUILD
from ..inputs.calls import DEFINITIONS, SMS, VOICE

DEFAULTS = {
    "kind": 0, "id": 0, "start": 0, "caller": "", "callee": "", "cell": "",
    "imsi": 0, "duration": 0, "charge": 0.0, "length": 0, "parts": 0, "cause": 0,
}  # fmt: skip
Record = namedtuple("Record", DEFAULTS)
_VOICE = struct.Struct(">BQI16s16s12sQIdB")
_SMS = struct.Struct(">BQI16s16sHBB")

_KAITAI_VERSION = "0.11.0"
_COMPILE_KSY = """
const fs = require("fs");
const ksy = JSON.parse(fs.readFileSync(process.argv[1]));
require("kaitai-struct-compiler").compile("python", ksy, null, false)
  .then(files => fs.writeFileSync("call.py", files["call.py"]));
"""


def as_record(call: object) -> Record:
    """A peer's object as our record, for the check. This is not timed."""
    values = (getattr(call, name, default) for name, default in DEFAULTS.items())
    return Record._make(
        v.partition(b"\0")[0].decode() if isinstance(v, bytes) else v for v in values
    )


def by_hand(data: bytes) -> Iterator[Record]:
    at = 0
    while at < len(data):
        if data[at] == VOICE:
            kind, number, start, caller, callee, cell, imsi, duration, charge, cause = (
                _VOICE.unpack_from(data, at)
            )
            cell = cell.partition(b"\0")[0].decode()
            length = parts = 0
            at += 78
        elif data[at] == SMS:
            kind, number, start, caller, callee, length, parts, cause = (
                _SMS.unpack_from(data, at)
            )
            cell, imsi, duration, charge = "", 0, 0, 0.0
            at += 49
        else:
            raise ValueError(at)
        caller = caller.partition(b"\0")[0].decode()
        callee = callee.partition(b"\0")[0].decode()
        yield Record(
            kind,
            number,
            start,
            caller,
            callee,
            cell,
            imsi,
            duration,
            charge,
            length,
            parts,
            cause,
        )


def by_hand_tuned(data: bytes) -> Iterator[Record]:
    """With bound locals, and without the named tuple's constructor."""
    voice, sms, new, record = (
        _VOICE.unpack_from,
        _SMS.unpack_from,
        tuple.__new__,
        Record,
    )
    at, end = 0, len(data)
    while at < end:
        tag = data[at]
        if tag == 161:
            k, n, t, a, b, cell, imsi, duration, charge, cause = voice(data, at)
            a, b = a.partition(b"\0")[0].decode(), b.partition(b"\0")[0].decode()
            cell = cell.partition(b"\0")[0].decode()
            yield new(
                record, (k, n, t, a, b, cell, imsi, duration, charge, 0, 0, cause)
            )
            at += 78
        elif tag == 162:
            k, n, t, a, b, length, parts, cause = sms(data, at)
            a, b = a.partition(b"\0")[0].decode(), b.partition(b"\0")[0].decode()
            yield new(record, (k, n, t, a, b, "", 0, 0, 0.0, length, parts, cause))
            at += 49
        else:
            raise ValueError(at)


@cache
def kaitai() -> Callable[[bytes], Iterator[object]]:
    """Installs Kaitai's compiler under build/ if need be, and runs it."""
    from kaitaistruct import KaitaiStream

    folder = BUILD / f"kaitai-{_KAITAI_VERSION}"
    if not (folder / "node_modules" / "kaitai-struct-compiler").exists():
        folder.mkdir(parents=True, exist_ok=True)
        package = f"kaitai-struct-compiler@{_KAITAI_VERSION}"
        install = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts"]
        subprocess.run([*install, "--prefix", folder, package], check=True)
    subprocess.run(
        ["node", "-e", _COMPILE_KSY, DEFINITIONS / "calls.ksy"], cwd=folder, check=True
    )
    call = runpy.run_path(str(folder / "call.py"))["Call"]

    def read(data: bytes) -> Iterator[object]:
        file = io.BytesIO(data)
        stream, end = KaitaiStream(file), len(data)
        while file.tell() < end:
            yield call(stream)

    return read


def _by_tag(readers: dict[int, Callable]) -> Callable[[bytes], Iterator[object]]:
    def read(data: bytes) -> Iterator[object]:
        file, end = io.BytesIO(data), len(data)
        while (at := file.tell()) < end:
            yield readers[data[at]](file)

    return read


def construct() -> Callable[[bytes], Iterator[object]]:
    """Text stays bytes, since Construct's padded strings do not compile."""
    from construct import Bytes, Float64b, Int8ub, Int16ub, Int32ub, Int64ub, Struct

    call = {"kind": Int8ub, "id": Int64ub, "start": Int32ub}
    call |= {"caller": Bytes(16), "callee": Bytes(16)}
    voice = Struct(
        **call,
        cell=Bytes(12),
        imsi=Int64ub,
        duration=Int32ub,
        charge=Float64b,
        cause=Int8ub,
    )
    sms = Struct(**call, length=Int16ub, parts=Int8ub, cause=Int8ub)
    return _by_tag(
        {VOICE: voice.compile().parse_stream, SMS: sms.compile().parse_stream}
    )


def cstruct() -> Callable[[bytes], Iterator[object]]:
    from dissect.cstruct import cstruct

    call = "uint8 kind; uint64 id; uint32 start; char caller[16]; char callee[16];"
    types = cstruct(endian=">").load(f"""
        struct voice {{ {call} char cell[12]; uint64 imsi; uint32 duration; double charge; uint8 cause; }};
        struct sms {{ {call} uint16 length; uint8 parts; uint8 cause; }};
    """)
    return _by_tag({VOICE: types.voice.read, SMS: types.sms.read})


def numpy_columns(data: bytes) -> dict[str, np.ndarray]:
    """Offsets found in Python, columns gathered by NumPy. Text stays padded bytes."""
    found, at, end = [], 0, len(data)
    while at < end:
        found.append(at)
        at += 78 if data[at] == 161 else 49
    offsets = np.array(found)
    is_voice = np.frombuffer(data, "u1")[offsets] == VOICE
    call = ["u1", ">u8", ">u4", "S16", "S16"]
    names = list(DEFAULTS)
    voice = np.dtype(
        list(zip([*names[:9], "cause"], [*call, "S12", ">u8", ">u4", ">f8", "u1"]))
    )
    sms = np.dtype(list(zip([*names[:5], *names[9:]], [*call, ">u2", "u1", "u1"])))
    columns = {}
    for layout, chosen in (
        (voice, np.flatnonzero(is_voice)),
        (sms, np.flatnonzero(~is_voice)),
    ):
        size = layout.itemsize
        at_each_byte = np.ndarray(end - size + 1, f"V{size}", data, strides=(1,))
        records = at_each_byte[offsets[chosen]].view(layout)
        for name in layout.names:
            if name not in columns:
                columns[name] = np.zeros(len(offsets), layout[name].newbyteorder("="))
            columns[name][chosen] = records[name]
    return columns
