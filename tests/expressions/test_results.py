"""Both back ends against Python's own result for the same expression."""

import math
import struct
from itertools import product
from random import Random

import pytest

import recordsmith

from support.agreement import by_table, parsed_result
from support.binary import computed, field, structures, tagged

OPERANDS = {"a": "int8", "b": "uint16", "i": "int64", "u": "uint64", "x": "float64"}
VALUES = (
    (-128, -1, 0, 3, 63),
    (0, 7, 65535),
    (-(2**63), -5, 0, 2**53 + 1, 2**63 - 1),
    (0, 2**32, 2**63, 2**64 - 1),
    (0.0, -2.5, 1e19, math.nan),
)
SIGNED, UNSIGNED = range(-(2**63), 2**63), range(2**64)
# An expression, and where it has a value although Python's always has.
CASES = {
    "a * b - 7 // (b + 1) + a % 5": "True",
    "b // a + b % a": "True",
    "i + a": "i + a in SIGNED",
    "i * b": "i * b in SIGNED",
    "u * b": "u * b in UNSIGNED",
    "u - b": "u - b in SIGNED",
    "u + a": "u + a in SIGNED",
    "-i": "-i in SIGNED",
    "i // a": "i // a in SIGNED",
    "u // b + (u % b & 1)": "u // b + (u % b & 1) in UNSIGNED",
    "u % a": "u in SIGNED",
    "b << 48 | u >> 60 ^ 3": "True",
    "b << a": "a < 64 and b << a in UNSIGNED",
    "abs(u) & ~0xFF": "True",
    "u if b else a": "u in SIGNED or not b",
    "a * 0.01 - 40 + x * (0.5 + x * 2e-3)": "True",
    "b / a + 1 / x": "True",
    "float(u) / 3 + a ** 3": "True",
    "int(x)": "int(x) in SIGNED",
    "i > x or u == i or u < 2**63 + b or a not in (3, b)": "True",
    "a != 0 and b // a > 1 or not b & 4": "True",
    "0.0 if a < 0 else a * 2.5 if a < 10 else 25 + (a - 10) * 0.5": "True",
    "min(a, b, 5) + max(a, -3) * abs(a) + (a > 0)": "True",
    "'low' if b < 5 else 'żółć' if a else ''": "True",
}


def expected_value(text, condition, values):
    names = {**dict(zip(OPERANDS, values)), "SIGNED": SIGNED, "UNSIGNED": UNSIGNED}
    try:
        return [eval(text, names)] if eval(condition, names) else []
    except (ArithmeticError, ValueError):
        return []


def results(back_end, document, data):
    load = recordsmith.load if back_end == "rows" else recordsmith.load_arrow
    module = load(document)
    return parsed_result(module, [data], Random(0), chunk_size=1 << 14)


@pytest.mark.parametrize("back_end", ["rows", "arrow"])
def test_operators_give_what_python_gives_or_a_bad_value(back_end):
    fields = [field(*it) for it in OPERANDS.items()]
    parts = (
        tagged(f"r{n}", n, *fields, computed("v", text)) for n, text in enumerate(CASES)
    )
    data, records, bad = b"", [], []
    for n, case in enumerate(CASES.items()):
        for values in product(*VALUES):
            if value := expected_value(*case, values):
                records.append((f"r{n}", (n, *values, *value)))
            else:
                bad.append((len(data), 28, "bad-value"))
            data += struct.pack("<BbHqQd", n, *values)
    result = results(back_end, structures(*parts), data)
    assert [drop[:3] for drop in result["drops"]] == bad
    found = result["records"]
    if back_end == "rows":
        found = {
            name: [row for own, row in found if own == repr(name)]
            for name, _ in dict(records).items()
        }
    assert found == by_table(records)
