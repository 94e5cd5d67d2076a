"""The elements and attributes of structure and mapping documents."""

from __future__ import annotations

from ...vocabulary import BOOLEAN, Attribute, Rule
from ..fields.catalogue import FIELD_TYPES
from ..fields.digits import SIGNS
from .checksums import ALGORITHMS


def _needed(description: str) -> Attribute:
    return Attribute(description, required=True)


_NAME = {"name": _needed("The name.")}
_DESCRIPTION = {"description": Attribute("Ours. Becomes a docstring.")}
_WHEN = {"when": Attribute("Ours. The condition, as an expression: tag == 0x11.")}
_ENCODING = {"encoding": Attribute("Ours. Of text: utf-8, utf-16, cp037, latin-1 ...")}
DEFAULTS = {
    "endian": Attribute(
        "The byte order: little (default) or big. Ours: big if VARIABLE else little.",
        aliases=("endianness", "endianess", "byteOrder"),
    ),
    "bitOrder": Attribute("Ours. Where bit fields start.", choices=("msb", "lsb")),
    **_ENCODING,
    "trim": Attribute("Ours. Pad characters to remove from the end of text."),
}
_MEANING = {
    "scale": Attribute(
        "Ours. The number of implied decimals; if negative, of implied zeros."
    ),
    "unit": Attribute(
        "Ours. Makes the number a time.", choices=("d", "s", "ms", "us", "ns")
    ),
    "epoch": Attribute("Ours. The ISO 8601 time that 0 stands for; by default 1970."),
}
_LIMITS = {
    "adjust": Attribute("Ours. Added to the size or count that a field gives."),
    "min": Attribute("Ours. The least size or count."),
    "max": Attribute("Ours. The greatest size or count."),
}

_CMP = Rule(
    "Comparison",
    "Compares a field or variable with another, or with values.",
    {
        "op": _needed(
            "equal, notEqual, less, lessEqual, greater, greaterEqual, between or in."
        ),
        "mask": Attribute("Ours. Compare only these bits."),
    },
    {
        "field": Rule("FieldOperand", "A field of this structure.", _NAME),
        "variable": Rule("VariableOperand", "A variable.", _NAME),
        "value": Rule("Value", "A literal of the other operand's type.", text=True),
    },
)
_LOGIC = Rule("Logic", "Combines conditions.", {"op": _needed("and, or or not.")})
_LOGIC.children = {"cmp": _CMP, "logicOp": _LOGIC}
_CONDITION = Rule("Condition", "Holds one cmp or logicOp.", children=_LOGIC.children)

_CHECKSUM = Rule(
    "Checksum",
    "Ours. The field is a checksum of the record.",
    {
        "algorithm": Attribute(
            "How it is computed.",
            required=True,
            choices=tuple(ALGORITHMS),
        ),
        "covers": Attribute(
            "The bytes before (default) or after the field.",
            choices=("before", "after"),
        ),
        "from": Attribute("The first byte of the record that is covered."),
        "polynomial": Attribute("Of a CRC, unreflected."),
        "init": Attribute("The initial value."),
        "reflect": Attribute(
            "Whether a CRC takes the lowest bit first.", choices=BOOLEAN
        ),
        "xorOut": Attribute("The final xor."),
        "modulus": Attribute("Of the sums of fletcher16: 255 (default) or 256."),
        "extra": Attribute("A byte that a CRC takes after those of the record."),
    },
)
_FIELD = Rule(
    "Field",
    "The next bytes of the record.",
    {
        "name": Attribute("The name. Only filler may have none."),
        "type": Attribute(
            "int8 to uint128, "
            + ", ".join(it for it in FIELD_TYPES if "int" not in it)
            + "."
        ),
        "structure": Attribute("Ours. In place of a type: the structure nested here."),
        "size": Attribute(
            "In bytes. Ours: an expression, or rest for what is left of the record."
        ),
        "when": Attribute("Ours. An expression; the field is there only if it holds."),
        "valid": Attribute("Ours. An expression; the value is bad unless it holds."),
        "value": Attribute(
            "Ours. An expression that computes the field, which takes no bytes."
        ),
        "records": Attribute(
            "Ours. In place of a type: the base of the records that the bytes hold."
        ),
        "width": Attribute("Ours. The size that a line of records is filled up to."),
        "fill": Attribute("Ours. The byte that fills up to the width (default 0x20)."),
        "bits": Attribute("Ours. Makes it a bit field of this width."),
        **DEFAULTS,
        "trimStart": Attribute(
            "Ours. Pad characters to remove from the start of text."
        ),
        "pad": Attribute("Ours. A byte that may follow the digits of a zoned number."),
        "sign": Attribute("Ours. Where a decimal number has its sign.", choices=SIGNS),
        "digits": Attribute("Ours. Of a packed number, if its first nibble is none."),
        "picture": Attribute("Ours. The layout of an edited number, like Z,ZZ9.99-."),
        "point": Attribute("Ours. The decimal point of a picture.", choices=(".", ",")),
        "currency": Attribute("Ours. What $ stands for in a picture."),
        "blankWhenZero": Attribute("Ours. Spaces are an edited 0.", choices=BOOLEAN),
        "decimals": Attribute(
            "Ours. The most digits after the point of an ascii number."
        ),
        **_MEANING,
        "pattern": Attribute("Ours. Makes it a time, written like %Y%m%d%H%M%S."),
        "zone": Attribute(
            "Ours. The offset from UTC of a time with a pattern, like +01:00."
        ),
        "null": Attribute("Ours. The value that means None."),
        "nullFill": Attribute("Ours. The bytes that, filling the field, mean None."),
        "bad": Attribute(
            "Ours. Whether a bad value drops the record (default), or is None.",
            choices=("drop", "null"),
        ),
        "sizeField": Attribute("Ours. The earlier field that has the size."),
        "count": Attribute(
            "Ours. Makes it a list of this many: a number, an expression or rest."
        ),
        "until": Attribute(
            "Ours. Makes it a list that ends with the item for which this holds."
        ),
        "terminator": Attribute("Ours. The bytes that end the value, like 0x00."),
        "align": Attribute(
            "Ours. Filler up to a multiple of this from its structure's start."
        ),
        "zeros": Attribute(
            "Ours. The size of a nested structure may cut off zeros at its end.",
            choices=("omitted",),
        ),
        "stride": Attribute("Ours. The bytes from one item of a list to the next."),
        "countField": Attribute(
            "Ours. Makes it a list; the earlier field that has the count."
        ),
        **_LIMITS,
        **_DESCRIPTION,
    },
    {
        "enum": Rule(
            "Member",
            "Ours. Names a value.",
            {**_NAME, "value": _needed("The stored value.")},
        ),
        "null": Rule(
            "Null",
            "Ours. One more value that means None.",
            {"value": _needed("The value.")},
        ),
        "condition": _CONDITION,
        "checksum": _CHECKSUM,
    },
    single=("condition", "checksum"),
)


def _part(name: str, description: str, *without: str, **own: Attribute) -> Rule:
    """Of a switch or an overlay: a field, but for what only a whole field can be."""
    left_out = ("value", "records", "width", "fill", "bits", "align", *without)
    kept = {k: v for k, v in _FIELD.attributes.items() if k not in left_out}
    children = {it: _FIELD.children[it] for it in ("enum", "null")}
    return Rule(name, description, kept | own, children)


_FIELD.children |= {
    "case": _part(
        "Case",
        "Ours. What a switch holds for some values. Without a type, nothing.",
        "when",
        value=_needed("The values, between commas."),
    ),
    "default": _part("Default", "Ours. What a switch holds for other values.", "when"),
    "view": _part("View", "Ours. One of several ways to read the field's bytes."),
}
_FIELD.attributes["switch"] = Attribute("Ours. The expression that chooses a case.")
_FIELD.single += ("default",)

_TARGET = {"as": _needed("The variable.")}
_ACTION = Rule(
    "Action",
    "What to do once the structure is detected. Without it, the structure is submitted.",
    children={
        "set": Rule(
            "Set", "Sets a variable.", {"value": _needed("The constant."), **_TARGET}
        ),
        "store": Rule(
            "Store",
            "Copies a field to a variable.",
            {
                "field": Attribute("The field."),
                "value": Attribute("Ours. In place of a field: an expression."),
                "index": Attribute("Ours. An expression: the entry of a table."),
                **_TARGET,
            },
        ),
        "drop": Rule(
            "Drop",
            "Ours. Reports the record as a drop.",
            {
                "reason": _needed("A short word, such as test-record."),
                "message": _needed("What the report says."),
                "search": Attribute(
                    "The drop goes on as far as the next good records.", choices=BOOLEAN
                ),
            },
        ),
        "submit": Rule("Submit", "Emits a record."),
        "skip": Rule(
            "Skip",
            "Consumes the run of one byte after the structure.",
            children={
                "uint8": Rule("Byte", "The byte.", {"value": _needed("0 to 255.")})
            },
            single=("uint8",),
        ),
        "expect": Rule(
            "Expect",
            "Ours. Announces the next records.",
            {
                "structure": Attribute("Their structure."),
                "records": Attribute(
                    "Or the base among whose subtypes each is detected."
                ),
                "countField": _needed("The field that has their number."),
                "hold": Attribute(
                    "Emit them only once what follows is seen (default true).",
                    choices=BOOLEAN,
                ),
                **_LIMITS,
            },
        ),
    },
    single=("skip", "expect"),
)
_UNKNOWN = ("drop", "skip")
_LENGTH = Rule(
    "Length",
    "Ours. Takes the record's length from a field.",
    {
        "field": _needed("The field."),
        "counts": Attribute(
            "The whole record (default), or the rest after the field.",
            choices=("record", "rest"),
        ),
        "unit": Attribute("The bytes that 1 stands for."),
        "adjust": Attribute("Bytes to add."),
        "max": Attribute("The largest record, in bytes."),
        "unknownTypes": Attribute(
            "What to do with records that match nothing.", choices=_UNKNOWN
        ),
        "unknownTails": Attribute(
            "What to do with bytes after the last field.", choices=_UNKNOWN
        ),
    },
)
_STRUCTURE = Rule(
    "Structure",
    "The layout of a record, and how to recognise it.",
    {
        **_NAME,
        **_WHEN,
        "base": Attribute("The structure whose fields come first."),
        "group": Attribute("The group whose condition must hold too."),
        **DEFAULTS,
        "size": Attribute("Ours. What the fields must add up to, in bytes."),
        "at": Attribute(
            "Ours. It comes once, at this place in the input.", choices=("start", "end")
        ),
        "align": Attribute("Ours. Skip fill after the record, to a multiple of this."),
        "fill": Attribute("Ours. The byte that align skips (default 0), or any."),
        **_DESCRIPTION,
    },
    {
        "base": Rule(
            "Base",
            "Names the structure whose fields come first.",
            {"name": Attribute("The parent.", aliases=("structure",))},
            text=True,
        ),
        "group": Rule(
            "Membership",
            "Names the structure's group.",
            {"name": Attribute("The group.")},
            text=True,
        ),
        "condition": _CONDITION,
        "action": _ACTION,
        "length": _LENGTH,
        "field": _FIELD,
    },
    single=("base", "group", "condition", "action", "length"),
)
_TOTAL = {
    "field": _needed("The trailer's field."),
    "of": Attribute("The structures that count: a name or a regular expression."),
}
_BLOCK = Rule(
    "Block",
    "Ours. Checks a trailer against the records since the header.",
    {
        "header": Attribute("The structure that starts a block."),
        "trailer": _needed("The structure that ends it."),
        "required": Attribute(
            "Whether the trailer must come (default true).", choices=BOOLEAN
        ),
    },
    {
        "count": Rule(
            "Count",
            "The field equals the number of records.",
            {**_TOTAL, "adjust": Attribute("Added to that number.")},
        ),
        "sum": Rule(
            "Sum",
            "The field equals a sum over the records.",
            {**_TOTAL, "value": _needed("The records' field.")},
        ),
    },
)
STRUCTURES = Rule(
    "Structures",
    "A structure document: how a byte stream is cut into records.",
    {
        **DEFAULTS,
        "carrier": Attribute(
            "Ours. pcap: the records are in the UDP payloads of a packet capture."
        ),
        "maxRecordSize": Attribute(
            "Ours. Longer records are damage; by default 16 MiB."
        ),
        **_DESCRIPTION,
    },
    {
        "variable": Rule(
            "Variable",
            "State that conditions read and actions write.",
            {
                **_NAME,
                "type": _needed(
                    "boolean, int8 to uint64, float32, float64, rstring, blob, ipv4 or ip."
                ),
                "value": _needed("The initial value."),
                "count": Attribute("Ours. Makes a uint8 a table of so many entries."),
                **_ENCODING,
                **_MEANING,
            },
        ),
        "group": Rule(
            "Group",
            "A condition on variables that several structures share.",
            {**_NAME, **_WHEN},
            {"condition": _CONDITION},
            single=("condition",),
        ),
        "structure": _STRUCTURE,
        "sync": Rule(
            "Sync",
            "What to look for when nothing matches.",
            {
                "confirm": Attribute(
                    "Ours. The records that must follow a short tag (default 3)."
                )
            },
            {"structure": Rule("SyncStructure", "A structure to look for.", _NAME)},
        ),
        "block": _BLOCK,
    },
    single=("sync",),
)

_FROM = Rule(
    "From",
    "Where the attribute's value comes from.",
    {
        "structure": Attribute(
            "A name or a regular expression; by default all structures."
        ),
        "field": Attribute("The field; by default the one named like the attribute."),
        "variable": Attribute("Ours. A variable."),
        "constant": Attribute("Ours. A literal."),
        "type": Attribute("Ours. The constant's type; by default rstring."),
        "record": Attribute(
            "Ours. A fact about the record.", choices=("structure", "number", "offset")
        ),
    },
)
MAPPING = Rule(
    "Mapping",
    "A mapping document: which field feeds which output attribute.",
    children={
        "attribute": Rule(
            "OutputAttribute",
            "An attribute of the output.",
            {
                **_NAME,
                "nullable": Attribute(
                    "Ours. None, not the default, where nothing feeds it.",
                    choices=BOOLEAN,
                ),
                **_DESCRIPTION,
            },
            {"from": _FROM},
        )
    },
)
