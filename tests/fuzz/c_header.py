"""A damaged C header gives diagnostics, or a definition that reads records of its size."""

import tempfile
from pathlib import Path
from xml.etree.ElementTree import fromstring

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from support.randomized.c_headers import RandomHeader

MEMBERS = (
    *("int : 0;", "int : 5;", "struct {};", "union {};", "union { int : 3; } u;"),
    *("char z[0];", "char f[];", "int e[2][0];", "struct {} n[3];", "void v;", "};"),
    *("long double d;", "_Atomic long a;", "double _Complex c[2];", "__int128 w : 64;"),
    *("level;", "t0;", "t0 t[2][1][2];", "struct all *self;", "enum absent x;"),
    *("int class, é, $, _;", "enum { ONLY } o[2];", "enum tiny b : 1;", "int (*g)();"),
    *("/** <\x01&> */", "\n#pragma pack(1)\n", "\n#line 9999\n", "char big[1 << 30];"),
    *("_BitInt(9) i : 3;", "__builtin_va_list l;", "const volatile char k[2];"),
)
TARGETS = (None, "i686-windows-msvc", "x86_64-w64-mingw32", "powerpc-linux-gnu", "avr")


def case(random):
    lines = RandomHeader(random.random(), 3).text.split("\n")
    for _ in range(random.randrange(4)):
        lines.insert(random.randrange(8, len(lines)), random.choice(MEMBERS))
    root = random.choice([None, "all", "t0"])
    return "\n".join(lines), ImportOptions(root=root, target=random.choice(TARGETS))


def check(content, options, random):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.h")
        path.write_bytes(content)
        try:
            document = import_schema(path, options).document.encode()
        except recordsmith.DefinitionError as error:
            for it in error.diagnostics:
                assert "libclang failed" not in it.message, it
                assert not it.note or it.code in ("too-deep", "out-of-range"), it
            return
    size = int(fromstring(document)[-1].get("size"))
    records = recordsmith.load(document).read(random.randbytes(2 * size))
    assert len(list(records)) == 2
