"""Random expressions, well-formed or not, over every kind of operand."""

from xml.sax.saxutils import quoteattr

FIELDS = """
<field name="tag" type="uint8"/><field name="a" type="int8"/><field name="u" type="uint64"/>
<field name="i" type="int64"/><field name="x" type="float32"/><field name="flag" type="boolean"/>
<field name="price" type="int16" scale="2"/><field name="tens" type="int8" scale="-1"/>
<field name="digits" type="bcd" size="1" nullFill="0xFF"/><field name="maybe" type="uint8" null="0"/>
<field name="low" type="uint8" bits="3"/><field name="high" type="int8" bits="5"/>
<field name="side" type="uint8"><enum name="buy" value="1"/></field><field name="day" type="uint16" unit="d"/>
<field name="host" type="ipv4"/><field name="name" type="rstring" size="2" trim=" "/>
<field name="old" type="rstring" size="1" encoding="cp037"/><field name="magic" type="blob" size="2"/>
<field name="here" structure="point"/><field name="twice" value="a * 2"/>
<field name="opt" type="int16" when="flag"/><field name="there" structure="point" when="low > 3"/>
<field name="points" structure="point" count="low"/><field name="text" type="rstring" size="low // 2"/>
<field name="count" type="uleb128"/>
"""
_NUMBERS = [
    "a",
    "u",
    "i",
    "x",
    "flag",
    "price",
    "tens",
    "digits",
    "maybe",
    "low",
    "high",
    "side",
    "day",
    "twice",
    "opt",
    "count",
    "here.y",
    "there.y",
    "here.z",
    "points[0].y",
    "points[-1].y",
    "points[a].y",
    "len(points)",
    "len(text)",
    "magic[1]",
    "magic[low]",
    "mode",
    "0",
    "1",
    "2",
    "3",
    "63",
    "64",
    "-1",
    "255",
    "0.0",
    "1.5",
    "1e308",
    "2**63",
    "0xFFFFFFFFFFFFFFFF",
    "-2**63",
    "True",
]
_OTHERS = [
    "name",
    "old",
    "magic",
    "text",
    "label",
    "host",
    "side",
    "'buy'",
    "'a'",
    "''",
    "'é'",
    "b'ab'",
    "'10.0.0.1'",
    "None",
    "here",
    "points",
]
_BINARY = [
    "+",
    "-",
    "*",
    "/",
    "//",
    "%",
    "&",
    "|",
    "^",
    "<<",
    ">>",
    "**",
    "==",
    "!=",
    "<",
    "<=",
    ">",
    ">=",
    "and",
    "or",
]
_TOKENS = (
    *_NUMBERS,
    *_OTHERS,
    *_BINARY,
    *"()[],.:=!'\"#\\{}",
    "if",
    "lambda",
    "not in",
    "\n",
)
_FORMS = (
    "({0} if {1} else {2})",
    "({0} if {1} else None)",
    "({0} in ({1}, {2}))",
    "({0} <= {1} <= {2})",
    "({0} is None)",
    "(not {0})",
    "(-{0})",
    "(~{0})",
    *(f"{name}({{0}})" for name in ("int", "float", "abs", "len")),
    "min({0}, {1})",
    "max({0}, {1})",
)


def expression(random, depth=3):
    how = random.random()
    if not depth or how < 0.2:
        return random.choice(_OTHERS if random.random() < 0.08 else _NUMBERS)
    terms = [expression(random, depth - 1) for _ in range(3)]
    if how < 0.27:
        return f"({random.choice(_OTHERS)} {random.choice(('==', '<', 'if flag else'))} {random.choice(_OTHERS)})"
    if how < 0.5:
        return random.choice(_FORMS).format(*terms)
    return f"({terms[0]} {random.choice(_BINARY)} {terms[1]})"


def garbled(text, random):
    at = random.randrange(len(text) + 1)
    piece = random.choice(_TOKENS) * random.choice((1, 1, 1, 300))
    return text[:at] + piece + text[at + random.randrange(3) :]


def structure(number, text, random):
    quoted = quoteattr(text)
    own, last = (
        f'when="tag == {number}"',
        random.choice(
            [
                *[f'<field name="v" value={quoted}/>'] * 5,
                f'<field name="v" value={quoted} type="int32" scale="3"/>',
                f'<field name="v" type="uint8" when={quoted}/>',
                f'<field name="v" type="uint8" valid={quoted}/>',
                f'<field name="v" type="blob" size={quoted} max="9"/>',
                "",
            ]
        ),
    )
    if not last:
        own = f"when={quoteattr(f'tag == {number} and ({text})')}"
    return f'<structure name="r{number}" {own}>{FIELDS}{last}</structure>'


def document(structures):
    return f"""<structures><variable name="mode" type="int32" value="-7"/>
    <variable name="label" type="rstring" value="a"/>{"".join(structures)}
    <structure name="point"><field name="y" type="uint8"/><field name="z" value="y + a"/></structure>
    </structures>""".encode()


def record(number, random):
    """Bytes near the limits are likely. It is long enough, whatever it holds."""
    pool = random.choice(((0, 0, 1, 2, 0x61), (0, 0x7F, 0x80, 0xFF, 0xFF), range(256)))
    return bytes([number, *random.choices(pool, k=80)])
