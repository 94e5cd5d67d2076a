"""Where `#include <...>` looks, and the headers that come with a compiler.

The libclang package has none of those. Ours take every type from the target's macros.
"""

from __future__ import annotations

import re
import sysconfig
from pathlib import Path

_FOLDER = Path(__file__).parent / "include"  # only in clang's memory


def _integers() -> str:
    names = [f"int{kind}{n}" for kind in ("", "_least") for n in (8, 16, 32, 64)]
    # No int_fast16_t and the like: C libraries disagree about them.
    lines = [
        f"typedef __{name.upper()}_TYPE__ {name}_t;\n"
        f"#define {name.upper()}_MAX __{name.upper()}_MAX__\n"
        for signed in (*names, "intptr", "intmax")
        for name in (signed, f"u{signed}")
    ]
    lines += [
        f"#define INT{n}_MIN (-INT{n}_MAX - 1)\n"
        f"#define INT{n}_C(x) __SUFFIXED(x, __INT{n}_C_SUFFIX__)\n"
        f"#define UINT{n}_C(x) __SUFFIXED(x, __UINT{n}_C_SUFFIX__)\n"
        for n in (8, 16, 32, 64)
    ]
    return "".join(lines) + (
        "#define SIZE_MAX __SIZE_MAX__\n"
        "#define __JOINED(x, suffix) x##suffix\n"
        "#define __SUFFIXED(x, suffix) __JOINED(x, suffix)\n"
    )


def _limits() -> str:
    types = {"SCHAR": "", "SHRT": "", "INT": "U", "LONG": "UL", "LONG_LONG": "ULL"}
    lines = ["#define CHAR_BIT __CHAR_BIT__\n"]
    for type, suffix in types.items():
        name = type.replace("LONG_", "L")
        lines += [
            f"#define {name}_MAX __{type}_MAX__\n",
            f"#define {name}_MIN (-{name}_MAX - 1)\n",
            f"#define U{name.replace('SCHAR', 'CHAR')}_MAX ({name}_MAX * 2{suffix} + 1)\n",
        ]
    return "".join(lines)


_HEADERS = {
    "stddef.h": """
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)
""",
    "stdarg.h": "typedef __builtin_va_list va_list, __gnuc_va_list;\n",
    "stdbool.h": "#define bool _Bool\n#define true 1\n#define false 0\n",
    "stdalign.h": "#define alignas _Alignas\n#define alignof _Alignof\n",
    "stdnoreturn.h": "#define noreturn _Noreturn\n",
    "stdint.h": _integers(),
    "limits.h": _limits(),
    # For a target without a C library, what firmware includes for its functions only.
    "assert.h": "#define static_assert _Static_assert\n",
    "inttypes.h": "#include <stdint.h>\n",
    **dict.fromkeys(("stdio.h", "stdlib.h", "string.h"), "#include <stddef.h>\n"),
    **dict.fromkeys(("float.h", "math.h"), ""),
}
BUILT_IN = [(str(_FOLDER / k), f"#pragma once\n{v}") for k, v in _HEADERS.items()]


def search_flags(target: str | None) -> list[str]:
    """Another target never sees this machine's C library, whose types may differ."""
    flags = ["-idirafter", str(_FOLDER)]
    if target is None:
        return flags
    name = re.sub("-(pc|unknown)-", "-", target)
    if name == sysconfig.get_config_var("MULTIARCH"):
        return flags
    name = re.sub("^(armv[5-8][a-z]?)-", "arm-", re.sub("^i[3-6]86-", "i686-", name))
    cross = Path("/usr", name, "include")
    multiarch = Path("/usr/include", name.replace("i686", "i386"))
    if "-" in name and cross.is_dir():
        flags += ["-isystem", str(cross)]
    elif "-linux-" in name and multiarch.is_dir():
        flags += ["-isystem", str(multiarch), "-isystem", "/usr/include"]
    return ["-nostdinc", *flags]
