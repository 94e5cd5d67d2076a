"""A flat definition's split or pattern must read as its functions do, whatever the directives."""

import os
import random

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
