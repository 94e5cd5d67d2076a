"""C headers, against what gcc's programs write and what the ABIs say."""

import json
import os
import re
import shutil
import struct
import sys
from pathlib import Path

import pytest

import recordsmith

from support import EXAMPLES, sample
from support.importing import imported, refusal
from support.randomized.c_headers import RandomHeader, differences, leaves_of

pytest.importorskip("clang")


@pytest.fixture
def header(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="a.h"):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write


def read(document, data):
    return [leaves_of(it) for it in recordsmith.load(document).read(data)]


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
@pytest.mark.parametrize("seed", range(int(os.environ.get("C_HEADER_SEEDS", "2"))))
def test_random_structs_read_as_gcc_wrote_them(tmp_path, seed):
    random = RandomHeader(seed, 25)
    expected = random.run(tmp_path, "-fshort-enums" if seed % 2 else "-fno-short-enums")
    options = "--root", "all", "--enums", "short" if seed % 2 else "int"
    module = recordsmith.load(imported(tmp_path / "random.h", *options))
    for record, values in zip(
        module.read(tmp_path / "data.bin"), expected, strict=True
    ):
        assert list(differences(random, record, values)) == []


def test_login_records_from_the_system_s_header():
    folder = sample("binary/utmp")
    libraries = "/usr/x86_64-linux-gnu/include", "/usr/include/x86_64-linux-gnu"
    if not any(Path(it, "bits/utmp.h").exists() for it in libraries):
        pytest.skip("needs glibc's headers for x86-64")
    options = "--root", "utmp", "--target", "x86_64-linux-gnu"
    document = imported("/usr/include/utmp.h", *options)
    assert b'size="32" description="Devicename."' in document
    expected = json.loads((folder / "expected.json").read_text())["utmp.bin"]
    assert [
        {
            **{k: getattr(it, f"ut_{k}") for k in ("type", "pid", "line", "id")},
            **{"user": it.ut_user, "host": it.ut_host, "sid": it.ut_session},
            **dict(zip(("exit_termination", "exit_status"), it.ut_exit)),
            **it.ut_tv._asdict(),
            "addr": struct.pack("<4i", *it.ut_addr_v6).hex(),
        }
        for it in recordsmith.load(document).read(folder / "utmp.bin")
    ] == expected["records"]["all"]


def test_the_weather_example():
    document = imported(EXAMPLES / "weather/station.h")
    if sys.platform == "linux" and sys.byteorder == "little":
        data = struct.pack("<6s2xI2hI", b"OSLO", 17, -35, 12, 2 | 88 << 2)
        assert read(document, data) == [
            {".name": "OSLO", ".time": 17, ".celsius[0]": -35, ".celsius[1]": 12}
            | {".wind": "GALE", ".battery": 88}
        ]


@pytest.mark.parametrize(
    ("target", "layout", "bits"),
    [
        ("i686-linux-gnu", "<b3xdiIB3x", [0x2F]),
        ("x86_64-windows-msvc", "<b7xdi4xQB3xB3x", [0x07, 0x05]),
        ("powerpc-linux-gnu", ">b7xdiIB7x", [0xE5]),
        ("avr", "<bfiHB", [0x2F]),
    ],
)
def test_targets(header, target, layout, bits):
    text = """#include <stdint.h>
    #include <limits.h>
    #include <string.h>
    _Static_assert(UINT32_C(4294967295) == UINT32_MAX && UCHAR_MAX == 255, "");
    struct s { int8_t c; double d; long l; void (*p)(void); signed char a:3; unsigned b:5; };"""
    data = struct.pack(layout, -2, 1.5, -3, 4, *bits)
    assert read(imported(header(text), "--target", target), data) == [
        {".c": -2, ".d": 1.5, ".l": -3, ".p": 4, ".a": -1, ".b": 5}
    ]


def test_a_header_as_people_save_it(header):
    Path("lib").mkdir()
    header(b"typedef struct { char id[N]; /* caf\xe9 <&> */\r\n} key_t;", "lib/k.h")
    text = """\ufeff#include <k.h>
    #pragma region packed things
    extern const int MAX_PACKET;
    static inline int unread(void) { return undeclared; }
    enum mode { OFF, ON, LAST = ON, WIDE = 9 };
    typedef unsigned char u8; enum sort : u8 { HIGH = 201 };
    struct empty {};
    typedef struct tagged {
        key_t class; struct empty nothing; char mark[0];
        char code[2] __attribute__((packed, nonstring));
        enum mode mode:2; _Atomic short n; float _Complex z; _Float16 h; __int128 wide;
        enum sort sort;
    } __packed rec;""".replace("\n", "\r\n")
    options = "-Ilib", "-DN=3", "-D", "__packed=__attribute__((packed))"
    document = imported(header(text), *options, "--target", "aarch64-linux-gnu")
    assert 'description="caf\ufffd &lt;&amp;&gt;"'.encode() in document
    data = (
        struct.pack("<3s2sBh2fe", b"ab", b"XY", 1, -7, 1, 2, 0.5)
        + b"\xff" * 16
        + b"\xc9"
    )
    assert read(document, data) == [
        {".class_.id": "ab", ".code": "XY", ".mode": "ON", ".n": -7}
        | {".z[0]": 1, ".z[1]": 2, ".h": 0.5, ".wide": -1, ".sort": "HIGH"}
    ]


def problems(text):
    return {int(n): m for m, n in re.findall(r"error\S+ (.*)\n  --> a.h:(\d+)", text)}


def test_members_that_are_refused(header):
    text = """struct s {
        long double a;
        int b __attribute__((vector_size(16)));
        _BitInt(7) c;
        __int128 d:65;
        struct { char x; int y; } __packed;
        char data[];
    };"""
    found = problems(refusal(header(text), "--target", "x86_64-linux-gnu"))
    assert "vector_size" in found.pop(3)
    assert found == {
        2: "cannot import the type `long double`",
        4: "cannot import the type `_BitInt(7)`",
        5: "cannot import a bit field of more than 64 bits",
        6: "`__packed` looks like a macro, but is not defined",
        7: "cannot import `data`, an array whose length C does not say",
    }


def test_what_clang_would_lay_out_otherwise_is_refused(header):
    text = """struct __attribute__((scalar_storage_order("big-endian"))) a { int x; };
    #pragma scalar_storage_order big-endian
    #pragma pack(3)
    struct b { char c; int x; } PACKED;
    struct c { u32 x; };
    #include "absent.h"
    """
    assert problems(refusal(header(text), "--root", "b")) == {
        1: "cannot import the attribute `scalar_storage_order`",
        2: "cannot import this `#pragma scalar_storage_order`, which clang ignores",
        3: "cannot import this `#pragma pack`, which clang ignores",
        4: "`PACKED` looks like a macro, but is not defined",
        5: "unknown type name 'u32'",
        6: "'absent.h' file not found",
    }


PACKED = "-D__packed=__attribute__((packed))"
DEEP = "".join(f"struct s{n + 1} {{ struct s{n} x; }};" for n in range(400))
REFUSALS = {
    "the header has `a`, `b`": ("struct a { int x; }; struct b { int x; };",),
    "did you mean `point`?": ("struct point { int x; };", "--root", "piont"),
    "which has no members": ("struct a {};",),
    "clang knows no target `z80`": ("", "--target", "z80"),
    "the target's C library": ("#include <time.h>", "--target", "arm-none-eabi"),
    "say `--enums short`": ("struct a { enum { A } x; };", "--target", "arm-none-eabi"),
    "`--enums int`": (
        "struct a { enum { A } x; };",
        "--target=thumbv8m.main-none-eabi",
    ),
    "`__packed` looks like": ("typedef struct __packed { char c; int x; } a;",),
    "`PACKED` looks like": ("enum e { A } PACKED; struct a { enum e x; };",),
    "Keil and IAR": ("typedef __packed struct { char c; int x; } a;", PACKED),
    "-fms-extensions": ("struct i { int x; }; struct a { struct i; int y; };",),
    "GCC optimize": ('#pragma GCC optimize("pack-struct")\nstruct a { int x; };',),
    "nested more than 32 deep": ("struct s0 { int x; };" + DEEP,),
    "no target `x86_64-win64`": ("", "--target", "x86_64-win64"),
    "gcc and clang": (
        "typedef int __attribute__((aligned(8))) t; struct a { char c; t x:3; };",
    ),
    "or its stack": ("int x = " + "!" * 300_000 + "1;",),
}


@pytest.mark.parametrize("expected", REFUSALS)
def test_refusals(header, expected):
    text, *options = REFUSALS[expected]
    assert expected in refusal(header(text), *options)


def test_without_libclang(header, monkeypatch):
    monkeypatch.setitem(sys.modules, "clang", None)
    expected = "Error: this needs clang: install recordsmith with the extra [c]\n"
    assert refusal(header("")) == expected
