"""A flat definition's split or pattern must read as its functions do, whatever the directives."""

import os
import random

import pytest

import recordsmith

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "12")) * 3
VALUES = {
    "rstring": ["a", "b c", "", "NA", "é", "-"],
    "rstring[2]": ["ab", "a ", "é"],
    "optional<rstring>": ["a", "", "NA"],
    "int8": ["1", "-5", "", "NA", "200"],
    "optional<uint16>": ["7", "", "-"],
    "float64": ["1.5", "", "inf", "1e3", "5.", "NA"],
    "boolean": ["t", "true", "0"],
    "enum{a,ab}": ["a", "ab", ""],
    "timestamp": ["17", "2024-01-02 03:04:05", "1.5"],
}
LITERALS = [
    ",",
    ",",
    ";",
    "\t",
    " ",
    ", ",
    " | ",
    "||",
    "-",
    ".",
    "e",
    "<",
    '"',
    "1",
    "",
]
FLAG = ["true"]
OF_FIELDS = {
    **dict.fromkeys(("delimiter", "prefix", "suffix"), LITERALS),
    **dict.fromkeys(("quotedStrings", "quotedOptStrings", "optional"), FLAG),
    **{"tsFormat": ["%F %T"], "tsToken": ["."], "escapeChar": ["\\", ","]},
}
OF_ROOT = {
    **dict.fromkeys(("tuplePrefix", "tupleSuffix", "comment"), LITERALS),
    **dict.fromkeys(("allowEmpty", "quotedStrings"), FLAG),
    **{"undefined": ["NA -", "1"], "parsingMode": ["partial"]},
}


def some(chance, choices, rate):
    return {k: chance.choice(v) for k, v in choices.items() if chance.random() < rate}


def a_field(chance):
    type = chance.choice(list(VALUES))
    own = some(chance, OF_FIELDS, chance.choice([0, 0.2]))
    idle = set()  # directives that the type would refuse
    if type != "timestamp" or "tsFormat" in own:
        idle |= {"tsToken"} if type == "timestamp" else {"tsFormat", "tsToken"}
    if "string" not in type:
        idle.add("quotedStrings")
    if "string" not in type or "[" in type or "quotedStrings" in own:
        idle |= {"quotedOptStrings", "escapeChar"}
    return type, {name: text for name, text in own.items() if name not in idle}


def a_line(chance, root, fields):
    parts = [root.get("tuplePrefix", "")]
    for type, own in fields:
        quote = '"' * ("string" in type and "quotedStrings" in {**root, **own})
        parts += [own.get("prefix", ""), quote, chance.choice(VALUES[type]), quote]
        parts += [own.get("suffix", "")]
        parts += [own.get("delimiter", root.get("globalDelimiter")) or " "]
    parts[-1] = root.get("tupleSuffix", "")
    for _ in range(chance.choice([0, 0, 1, 2])):
        at = chance.randrange(len(parts))
        parts[at] = parts[at] * chance.randint(0, 2) + chance.choice([*LITERALS, " "])
    return "".join(parts) + "\n"


def test_layouts_agree_with_the_functions(define):
    chance = random.Random(5)
    with_layout = 0
    for _ in range(ROUNDS):
        root = some(chance, OF_ROOT, 0.15)
        root |= some(chance, {"globalDelimiter": LITERALS}, 0.6)
        root |= some(
            chance, {"globalSkipper": ["none", "tab", "blank", "control"]}, 0.4
        )
        fields = [a_field(chance) for _ in range(chance.randint(1, 3))]
        listed = " ".join(f"f{n}:{type}" for n, (type, _) in enumerate(fields))
        own = {f"f{n}": directives for n, (_, directives) in enumerate(fields)}
        definition = define(listed, **root, **own)
        module = recordsmith.load(definition)
        with_layout += bool(module.Parser.LAYOUT)

        class LineByLine(module.Parser):
            LAYOUT = None

        data = "".join(a_line(chance, root, fields) for _ in range(200)).encode()
        results = []
        for parser in (module.Parser(), LineByLine()):
            records = list(map(ascii, parser.feed(data)))
            results.append((records, parser.metrics))
        assert results[0] == results[1], definition
    assert with_layout > ROUNDS // 3


BAD_CELLS = [
    *(
        "",
        " ",
        "x",
        "1",
        "-1",
        "300",
        "7.0",
        "1.5",
        "12.",
        "1 2",
        "1,5",
        "1,q",
        "1.234",
        "(2)",
    ),
    *(
        "1e5",
        "9e99",
        "1e-9",
        "2q7",
        " 8q ",
        "N/A",
        "-999",
        "-123",
        "é",
        "a\xa0b",
        "\x1b[0m",
        '"3"',
    ),
    *("on", "f1", "2024-01-31", "31/01/2024", "9" * 50, "1..2", "4\r", "\0", "\udcff"),
]
CELL_TYPES = (
    "uint8 int32 float32 decimal(5,2) optional<uint16> rstring enum{on,f2} date"
)


@pytest.mark.parametrize("format", ["adaptive", "csv"])
def test_many_bad_lines_are_explained_as_each_alone(format, define):
    chance = random.Random(format)
    for _ in range(ROUNDS // 4):
        types = chance.choices(CELL_TYPES.split(), k=3)
        separator = chance.choice([",", ";", "\t"] + [" | "] * (format != "csv"))
        root = some(chance, {"undefined": ["-999"], "decimalMark": [","]}, 0.3)
        if format == "adaptive":
            root["globalDelimiter"] = separator.replace("\t", "\\t")
            root |= some(
                chance, {"allowEmpty": ["true"], "f1": [{"optional": "true"}]}, 0.1
            )
        listed = " ".join(f"f{n}:{type}" for n, type in enumerate(types))
        definition = define(listed, format=format, **root)
        module = recordsmith.load(definition)

        class LineByLine(module.Parser):
            def _misfits(self, block):
                return None

            def _guess(self, *block):
                return None

        separator += " " * (chance.random() < 0.2)
        cells = BAD_CELLS + ["1"] * chance.choice([0, 30])
        rows = [
            chance.choices(cells, k=chance.choice([3] * 8 + [1, 2, 4]))
            for _ in range(400)
        ]
        rows[0], rows[300] = ["f0", "f1", "f2"], ["F2", "f0", "f1"]
        text = "".join(separator.join(row) + "\n" for row in rows)
        results = []
        for parser in (module.Parser, LineByLine):
            drops = []
            parser = parser(on_drop=drops.append)
            records = parser.feed(text.encode("utf-8", "surrogateescape"))
            results.append((drops, list(map(ascii, records)), parser.metrics))
        assert results[0] == results[1], definition


def test_a_hint_does_not_depend_on_how_many_lines_are_bad(define, read):
    definition = define("a:rstring n:int8", globalDelimiter=",")
    _, drops = read(definition, "\x1b[31mred\n" * 40)
    hints = [drop.message.endswith("terminal colour codes)") for drop in drops]
    assert hints == [True] * 40
