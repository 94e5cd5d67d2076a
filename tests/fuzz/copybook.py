"""A damaged copybook gives diagnostics, or a definition that compiles and parses."""

import re
import tempfile
from pathlib import Path

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from support import EXAMPLES
from support.copybooks import Copybook

PIECES = (
    *("01", "05", "09", "49", "66", "77", "88", "0", "999999999", ".", ",", "(", ")"),
    *("'", "''", "'A'", "X'C1'", "==", "*>", "\n", "\n      -", "\n      *", "\t", "٣"),
    *(
        "FILLER",
        "PIC",
        "X",
        "N",
        "S9P",
        "V",
        "$$",
        "Z,99",
        "CR",
        "9(38)",
        "SYNC",
        "COMP",
    ),
    *(
        "COMP-1",
        "COMP-X",
        "OCCURS 2",
        "BLANK WHEN ZERO",
        "SIGN LEADING SEPARATE",
        "THRU",
    ),
    *("REDEFINES {}", "OCCURS 2 DEPENDING {}", "{} OF {}", ". 66 A RENAMES {}.", "{}"),
    *(". 88 A VALUE 1 THRU 'B' ZERO.", ". 01 A PIC X.", ". 01 B REDEFINES {} PIC 9."),
    *(
        ". 05 B REDEFINES {} PIC X.",
        "COPY PART.",
        "COPY PART REPLACING =={}== BY ====.",
    ),
)
CHOICES = {
    "records": ("fixed", "rdw", "bdw", "lines"),
    "encoding": ("ascii", "cp500", "utf-8"),
    "occurs": ("padded", "shifted", "unpadded"),
    "dialect": ("ibm", "gnucobol"),
    "point": (",", "."),
    "pad": ("nul", "space"),
    "bad": ("null",),
}
TESTS = ("{}", "{} = 1", "{} = 'A'", "{}.{} in (1, 2)", "not {} or {} > 3")


def case(random):
    """A copybook, and options."""
    book = Copybook(random.randrange(10**6), random.random() < 0.5)
    text, whens = book.text(), book.whens
    if random.random() < 0.5:
        text, whens = (EXAMPLES / "cobol/orders.cpy").read_text(), []
    elif random.random() < 0.7:
        text = "\n".join(book.lines(book.root, 1))
    names = ["A", "B", *re.findall(r"\b\d\d +([A-Z][-\w]*)", text)]

    def named(piece):
        return piece.format(*random.choices(names, k=2))

    words = re.split(r"(\s+|\.)", text)
    for _ in range(random.randrange(4)):
        at = random.randrange(len(words))
        piece = random.choice(
            [f" {named(random.choice(PIECES))} ", random.choice(words)]
        )
        words[at : at + random.randrange(3)] = [piece]
    options = {k: random.choice(v) for k, v in CHOICES.items() if random.random() < 0.4}
    for name in ("root", "header", "trailer"):
        if random.random() < 0.06:
            options[name] = random.choice([*names[:3], "4"])
    whens = [it for it in whens if random.random() < 0.7]
    while random.random() < 0.3:
        target = random.choice([*names[:3], "TOWN", "COUNTER"])
        whens.append(f"{target}={named(random.choice(TESTS))}")
    return "".join(words), ImportOptions(when=tuple(whens), **options)


def check(content, options, data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "part.cpy").write_text("09 A PIC X. 09 B PIC 9.")
        Path(folder, "book.cpy").write_bytes(content)
        try:
            document = import_schema(Path(folder, "book.cpy"), options).document
        except recordsmith.DefinitionError as error:
            assert "<document>" not in str(error)
            return
    list(recordsmith.load(document.encode()).read(data, on_drop=bool))
