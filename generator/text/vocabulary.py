"""The elements and attributes of a `<text>` document, and the formats that each applies to."""

from __future__ import annotations

from ..vocabulary import BOOLEAN, Attribute, Rule

SKIPPERS = {
    "whitespace": "\n\v\f\r\t ",
    "blank": "\t ",
    "tab": "\t",
    "endl": "\n\r",
    "control": "".join(map(chr, (*range(32), 127))),
    "punct": "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
    "none": "",
}
STRICT, KEYED = "strictTypeOrdered", "openAttrNamePaired"
SCHEMES = (STRICT, "openTypeOrdered", "openTypeUnordered", "firstTypePaired", KEYED)
FORMATS = (
    *("adaptive", "csv", "fixed", "jsonl"),
    *("clf", "cef", "leef", "zeek", "bro", "syslog", "logfmt"),
)


def _flag(description: str) -> Attribute:
    return Attribute(description, choices=BOOLEAN)


def global_name(name: str) -> str:
    return f"global{name[0].upper()}{name[1:]}"


# `x` is for the node itself, and `globalX` for everything below it.
PAIRED = {
    "delimiter": Attribute("A literal that may follow the value."),
    "skipper": Attribute(
        "The characters passed over in front of each token.", choices=tuple(SKIPPERS)
    ),
    "escapeChar": Attribute("In strings, takes the next byte as it is."),
    "tupleScheme": Attribute("How a tuple's fields are found.", choices=SCHEMES),
    "attrNameDelimiter": Attribute("The literal between a key and its value."),
    "attrNameQuoted": _flag("Whether keys are in double quotes."),
}
_GLOBAL = {
    global_name(name): Attribute(
        f"The default `{name}` of everything below this element.", choices=it.choices
    )
    for name, it in PAIRED.items()
}
INHERITED = {
    **{
        f"{kind}{side.title()}" if kind else side: Attribute(
            f"A literal that must come {where} each {what}, here and below."
        )
        for kind, what in (
            ("", "scalar"),
            ("tuple", "tuple"),
            ("list", "list and set"),
            ("map", "map"),
        )
        for side, where in (("prefix", "before"), ("suffix", "after"))
    },
    "quotedStrings": _flag("Whether strings must be in double quotes."),
    "quotedOptStrings": _flag("Whether strings may be in double quotes."),
    "tsFormat": Attribute(
        "A `strptime` pattern, `SPL`, or one of ours: `ISO`, `epoch`, `epochMillis`."
    ),
    "tsToken": Attribute("The literal between epoch seconds and microseconds."),
    "timeZone": Attribute("The zone of times without one; UTC by default (ours)."),
    "year": Attribute("The year of dates without one (ours)."),
    "decimalMark": Attribute("The decimal mark of numbers (ours).", choices=(".", ",")),
    "thousandsSeparator": Attribute(
        "What may stand between groups of digits: `,`, `.`, `'` or a space (ours)."
    ),
    "binaryMode": _flag("Whether numbers are raw little-endian words."),
}
_SKIP_COUNTS = {
    "skipCountBefore": Attribute("Bytes to drop first: a number or a variable."),
    "skipCountAfter": Attribute("Bytes to drop afterwards: a number or a variable."),
}
_DESCRIPTION = {"description": Attribute("Becomes a docstring (ours).")}
_LOCAL = {
    "type": Attribute(
        "An SPL type, or `tuple`, `list`, `set` or `map` with child elements."
    ),
    "attrFieldName": Attribute("The key or column, where it is not the field's name."),
    "label": Attribute("The label of the custom CEF or LEEF key to read (ours)."),
    "optional": _flag("Whether the field, or its column, may be missing."),
    "defaultValue": Attribute("The value of a field that is absent or empty."),
    "asIs": Attribute("The field's constant value. It reads no input."),
    "enumAliasesMap": Attribute("More spellings of members: `text=member, ...`."),
    "hexCharPrefix": Attribute("In strings, this and two hex digits are one byte."),
    "skipChars": Attribute("Characters and ranges deleted from a string."),
    "base64Mode": _flag("Whether the string or blob is in base64."),
    "regexFilter": Attribute("A regular expression that the string must contain."),
    "bound": Attribute(
        "A string's bytes: a number, a variable, or 0 to read it first."
    ),
    "boundType": Attribute('The integer type of the count that `bound="0"` reads.'),
    "parseToState": Attribute("A variable to read in front of this field."),
    "cutStringDelim": Attribute("The field sees the input only up to this literal."),
    "cutSkipper": Attribute(
        "The field sees the input only up to such a character.", choices=tuple(SKIPPERS)
    ),
    "cutCharsetDelim": Attribute(
        "The characters of keys; a value runs to the next key."
    ),
}
_NODE = _DESCRIPTION | _LOCAL | PAIRED | _GLOBAL | INHERITED | _SKIP_COUNTS
_NAME = {"name": Attribute("The name.", required=True)}
_COLUMN = {
    "start": Attribute("The column's first place, from 1; by default the next (ours)."),
    "end": Attribute("The column's last place (ours)."),
    "width": Attribute("How many places the column has (ours)."),
    "impliedDecimals": Attribute("How many of the digits are the fraction (ours)."),
    "align": Attribute(
        "With `left`, a line may end within the column of a number or time (ours).",
        choices=("left", "right"),
    ),
    "trim": _flag("Whether to strip spaces around strings (ours)."),
}
_LENGTH = {"length": Attribute("The exact length of each fixed-width line (ours).")}
_TAG = {
    "tag": Attribute("The text by which this type of line is known (ours)."),
    "tagStart": Attribute("The tag's first place; 1 by default (ours)."),
    "skip": _flag("Whether such lines are only counted (ours)."),
}
_FIELD = Rule("TextField", "A field of a record or a tuple.", _NAME | _NODE | _COLUMN)
_PART = Rule("TextPart", "The elements of a collection, or a map's keys.", _NODE)
for _rule in (_FIELD, _PART):
    _rule.children.update(field=_FIELD, key=_PART, value=_PART)
    _rule.single = ("key", "value")

_RECORD = {
    **_DESCRIPTION,
    **_GLOBAL,
    **INHERITED,
    **_SKIP_COUNTS,
    "tupleScheme": PAIRED["tupleScheme"],
    "undefined": Attribute("Tokens that mean no value, separated by spaces."),
    "allowEmpty": _flag("Whether a scalar that does not match just has no value."),
    "startFrom": Attribute("Everything before this literal is passed over."),
    "parsingMode": Attribute(
        "Whether leftover input is a failure.", choices=("full", "partial")
    ),
    "passAttrs": Attribute("Input attributes that fill the fields of the same names."),
}
_ANY_FORMAT = {
    **_DESCRIPTION,
    "format": Attribute("What the definition builds on (ours).", choices=FORMATS),
    "encoding": Attribute("The encoding of the input; UTF-8 by default (ours)."),
    "maxLineBytes": Attribute("A longer line is dropped; 16 MiB by default (ours)."),
    "recordStart": Attribute(
        "A regular expression for the first line of a record of several lines (ours)."
    ),
}
_PARSER = {
    "comment": Attribute("A line that starts with this literal is passed over."),
    "batch": _flag("Whether one input holds many records."),
    "framing": Attribute(
        "Whether an input is a line, or all up to a punctuation (ours).",
        choices=("line", "whole"),
    ),
    "dataAttr": Attribute("Has no effect: the data is what the parser is fed."),
    "explain": _flag("Whether to print a trace of each match to standard error."),
}
_OTHER_FORMATS = {
    "delimiter": Attribute("What separates CSV cells or LEEF attributes (ours)."),
    "header": _flag("Whether the input starts with a header (ours)."),
    "trim": _COLUMN["trim"],
    **_LENGTH,
    "widthsIn": Attribute(
        "What the places of fixed-width text count (ours).",
        choices=("characters", "bytes"),
    ),
    "logFormat": Attribute(
        "An Apache `LogFormat` or nginx `log_format` string (ours)."
    ),
}
VOCABULARY = Rule(
    "Text",
    "A text format. The fields are the grammar, and the attributes adjust it.",
    _ANY_FORMAT | _RECORD | _PARSER | _OTHER_FORMATS,
    {
        "field": _FIELD,
        "alternative": Rule(
            "TextAlternative",
            "One of several kinds of record, tried in order.",
            _NAME | _RECORD | _LENGTH | _TAG,
            {"field": _FIELD},
        ),
        "variable": Rule(
            "TextVariable",
            "Holds what `parseToState` reads, for the rest of the record.",
            _NAME | {"type": Attribute("A scalar SPL type.", required=True)},
        ),
    },
)

_TIMES = {"tsFormat", "timeZone", "year"}
_NUMBERS = {"decimalMark", "thousandsSeparator"}
_TYPED = {"name", "type", "description", "defaultValue", "enumAliasesMap", *_TIMES}
_KEYED = {*_TYPED, "attrFieldName", "base64Mode"}
_FIXED_RECORD = {"undefined", "passAttrs", *_LENGTH, *_NUMBERS, *_TIMES}
# The attributes of an `<alternative>`, in the formats that have them.
ALTERNATIVES = {
    "adaptive": {"name", *_RECORD},
    "fixed": {"name", "description", *_FIXED_RECORD, *_TAG},
}
# By format: the attributes of the root, and those of its fields.
APPLICABLE: dict[str, tuple[set[str], set[str]]] = {
    format: ({*_ANY_FORMAT, *root}, {*fields})
    for format, root, fields in (
        ("adaptive", {*_RECORD, *_PARSER}, {"name", *_NODE} - {"label"}),
        (
            "csv",
            {"delimiter", "header", "trim", "comment", "undefined", "passAttrs"}
            | {*_NUMBERS, *_TIMES},
            {*_KEYED, "optional", *_NUMBERS},
        ),
        (
            "fixed",
            {"header", "trim", "comment", "widthsIn", *_FIXED_RECORD},
            {*_TYPED, "base64Mode", "optional", *_NUMBERS, *_COLUMN},
        ),
        ("clf", {"logFormat", "timeZone", "year"}, _TYPED),
        ("cef", _TIMES, {*_KEYED, "label"}),
        ("leef", {"delimiter", *_TIMES}, {*_KEYED, "label"}),
        ("logfmt", _TIMES, _KEYED),
        ("syslog", {"timeZone", "year"}, _TYPED - {"tsFormat"}),
        ("zeek", {"header", *_TIMES}, {*_KEYED, "optional"}),
        ("jsonl", _TIMES, _KEYED),
    )
}
