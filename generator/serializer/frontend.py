"""Serializer documents, and the serializer that `--serializer` adds to other parsers."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from ..diagnostics import DefinitionError, Diagnostic, Location
from ..options import Options
from ..records import Table
from ..render import render
from ..vocabulary import BOOLEAN, Attribute, Rule
from .checks import DEFAULT_COUNT, SerializerPlan, plan
from .spelling import type_list
from .wire import WireCode

__all__ = ["VOCABULARY", "plan", "render_addition", "render_arrow", "render_rows"]

VOCABULARY = Rule(
    "serializer",
    "Records in the binary form of Streams' Serializer, Deserializer and `bin` files.",
    {
        "type": Attribute(
            "The SPL attributes of a record, such as `rstring name, uint8 age`.",
            required=True,
        ),
        "inputAttributes": Attribute(
            "The attributes that a payload holds, in their order there, separated by "
            "commas. The default is all of them."
        ),
        "activateTypeList": Attribute(
            "`true` puts the type list in every payload. The name of a boolean attribute "
            "lets each record decide. The default is `false`."
        ),
        "iterateTypeListCount": Attribute(
            "Put the type list in every n-th payload, starting with the first. 0 turns "
            f"that off. The default is {DEFAULT_COUNT}."
        ),
        "writePunctuations": Attribute(
            "Whether the `bin` files to read were written with FileSink's parameter of "
            "this name. The default is `false`.",
            choices=BOOLEAN,
            aliases=("readPunctuations",),
        ),
    },
)


def render_rows(plan: SerializerPlan, options: Options) -> str:
    code = WireCode()
    stored = sent = code.add(plan.record)
    if plan.sent is not plan.record:
        sent = code.add_selection(plan.record, plan.sent, plan.received)
    names = [member.name for member in plan.record.members]
    meaning = f"bin {plan.record.spl} {plan.punctuated}"
    return render(
        "serializer/rows.py.j2",
        plan=plan,
        classes=plan.classes,
        tables=plan.tables,
        tagged=False,
        code=code,
        stored=stored,
        fingerprint=hashlib.sha256(meaning.encode()).hexdigest()[:16],
        payloads=[(plan.record.class_name, sent, type_list(plan.sent))],
        received=plan.received.class_name,
        activate=plan.activate is True,
        flag=names.index(plan.activate) if isinstance(plan.activate, str) else None,
        count=plan.count,
    )


def render_arrow(plan: SerializerPlan, options: Options) -> str:
    return render("serializer/arrow.py.j2", plan=plan)


def render_addition(tables: Sequence[Table]) -> str:
    """`Serializer` and `deserialize` for a row module that has the classes of `tables`."""
    if not any(table.type.members for table in tables):
        message = (
            "`--serializer` needs records whose attributes the definition declares"
        )
        help = "declare the fields; a payload's type cannot come from a file's header"
        found = Diagnostic(
            "error", "not-applicable", message, Location("--serializer"), help
        )
        raise DefinitionError([found])
    code = WireCode()
    payloads = [
        (t.type.class_name, code.add(t.type), type_list(t.type)) for t in tables
    ]
    return render(
        "serializer/addition.py.j2",
        code=code,
        payloads=payloads,
        received="AnyRecord" if len(tables) > 1 else tables[0].type.class_name,
        # Among several classes, only the type list tells a receiver which one it has.
        activate=len(tables) > 1,
        flag=None,
        count=DEFAULT_COUNT,
    )
