"""Random C structs, with a program that writes them and prints what C sees in them."""

import subprocess
from random import Random

INTEGERS = {
    **{f"{u}int{n}_t": n for u in ("", "u") for n in (8, 16, 32, 64)},
    **{"char": 8, "short": 16, "int": 32, "unsigned": 32, "long long": 64},
}
OTHERS = ("float", "double", "bool", "char", "size_t", "pointer", "level", "enum tiny")
BYTES = {"char": "text", "uint8_t": "blob"}
PREAMBLE = """#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define TWICE(n) (2 * (n))
#define PACKED __attribute__((packed))
typedef void *pointer;
typedef enum { DOWN = -1, EVEN, UP } level;
enum PACKED tiny { NO, YES };
"""
PROGRAM = r"""#include <stdio.h>
#include <stdlib.h>
#include "random.h"
#define INTEGER(x) ((x) < 0 ? printf("%%lld", (long long)(x)) : printf("%%llu", (unsigned long long)(x)))
static void hex(const void *p, size_t size, int is_text) {
  const unsigned char *bytes = p;
  printf("bytes.fromhex('");
  for (size_t i = 0; i < size && (bytes[i] || !is_text); i++) printf("%%02x", bytes[i]);
  printf("')");
}
int main(int argc, char **argv) {
  static struct all r;
  FILE *file = fopen(argv[1], "wb");
  for (int n = 0; n < 8; n++) {
    for (size_t i = 0; i < sizeof r; i++) ((char *)&r)[i] = rand() %% 8 < n ? 0 : rand();
    fwrite(&r, sizeof r, 1, file);
    printf("{");
%s
    printf("}\n");
  }
  return fclose(file);
}
"""


class RandomHeader:
    """A leaf is a C expression's tail, such as `.m1[0].m2`, and how to print it."""

    def __init__(self, seed, count):
        self.random, self.serial, self.named = Random(seed), 0, {}
        self.text, self.leaves, members = PREAMBLE, [], ""
        for number in range(count):
            body, leaves = self.record(2)
            text = f"typedef {body} t{number};\n"
            if self.random.random() < 0.25:
                pack = self.random.choice([1, 2, 4, 8])
                text = f"#pragma pack(push, {pack})\n{text}#pragma pack(pop)\n"
            self.text += text
            if len(leaves) < 6 and number < 5:
                self.named[f"t{number}"] = leaves
            members += f"  t{number} r{number};\n"
            self.leaves += [(f".r{number}{path}", kind) for path, kind in leaves]
        self.text += f"struct all {{\n{members}}};\n"

    def record(self, depth):
        members = [self.member(depth) for _ in range(self.random.randint(1, 5))]
        keyword = self.random.choice(["struct", "struct", "struct", "union"])
        attribute = self.random.choice(["", "", "", " PACKED"])
        body = "\n".join(text for text, _ in members)
        leaves = [leaf for _, leaves in members for leaf in leaves]
        return f"{keyword} {{\n{body}\n}}{attribute}", leaves

    def member(self, depth):
        random = self.random
        self.serial += 1
        name, roll = f"m{self.serial}", random.random()
        if roll < 0.35:
            type, most = random.choice([*INTEGERS.items(), ("bool", 1), ("level", 8)])
            text = f"{type} {name} : {random.randint(1, most)};"
            if random.random() < 0.3:
                text += f" {type} : {random.choice([0, random.randint(1, most)])};"
            return text, [(f".{name}", "level" if type == "level" else "int")]
        if roll < 0.5 and depth:
            type, leaves = self.record(depth - 1)
            if random.random() < 0.4:
                return f"{type};", leaves
        elif roll < 0.55 and depth == 2 and self.named:
            type, leaves = random.choice(list(self.named.items()))
        else:
            type = random.choice([*INTEGERS, *OTHERS])
            leaves = [("", type)]
        shape = random.choice([[], [], [], [1], [2], [3], [2, 2]])
        suffix = "".join(f"[TWICE({n}) - {n}]" for n in shape)
        if shape and type in BYTES:
            shape, leaves = shape[:-1], [("", BYTES[type])]
        for count in shape:
            leaves = [(f"[{i}]{p}", kind) for i in range(count) for p, kind in leaves]
        suffix += random.choice([""] * 8 + [" PACKED", " __attribute__((aligned(16)))"])
        return f"{type} {name}{suffix};", [(f".{name}{p}", kind) for p, kind in leaves]

    def run(self, folder, *flags):
        """Writes `random.h` and `data.bin`. Gives each record's leaves, as C reads them."""
        lines = (
            f'    printf("{path!r}: "); {_printing(f"r{path}", kind)}; printf(", ");'
            for path, kind in self.leaves
        )
        (folder / "random.h").write_text(self.text)
        (folder / "write.c").write_text(PROGRAM % "\n".join(lines))
        subprocess.run(
            ["gcc", "-w", "-Wno-packed-bitfield-compat", *flags, "write.c"],
            cwd=folder,
            check=True,
        )
        printed = subprocess.check_output(["./a.out", "data.bin"], cwd=folder)
        return [eval(line) for line in printed.splitlines()]


def _printing(value, kind):
    if kind in ("float", "double"):
        return f"""printf("float.fromhex('%a')", {value})"""
    if kind in ("text", "blob"):
        return f"hex({value}, sizeof {value}, {int(kind == 'text')})"
    if kind == "bool":  # any byte may be there
        return f"INTEGER(*(unsigned char *)&{value} != 0)"
    return f"INTEGER((uintptr_t){value})" if kind == "pointer" else f"INTEGER({value})"


def leaves_of(value, path=""):
    """A parsed record in the same terms: without the levels that C gives no name."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        found = {}
        for name, it in value.items():
            step = f".{name}"
            if name.startswith(("union", "struct", "items")) or path.endswith(step):
                step = ""
            found |= leaves_of(it, path + step)
        return found
    if isinstance(value, list | tuple):
        items = (leaves_of(it, f"{path}[{i}]") for i, it in enumerate(value))
        return {path: it for item in items for path, it in item.items()}
    return {path: value}


def differences(header, record, expected):
    found, members = (
        leaves_of(record),
        {"DOWN": -1, "EVEN": 0, "UP": 1, "NO": 0, "YES": 1},
    )
    assert found.keys() == expected.keys()
    for path, kind in header.leaves:
        value = found[path]
        if kind == "text":
            value = value.encode(errors="surrogateescape")
        elif kind in ("level", "enum tiny"):
            value = members[value] if value in members else int(value)
        if value != expected[path] and repr(value) != repr(expected[path]):  # NaN
            yield path, value, expected[path]
