"""Where a scan would be too long to read, each structure is taken by a function of its own."""

from __future__ import annotations

import re
from dataclasses import replace

from ....code import Block, Code, Library, outline, source_text
from ....names import WORD, identifier
from ...libraries import TYPING
from ...plan.dispatch import Values
from ...plan.records import Record
from ...program import Dispatch, Program, Try
from ..kinds import kind_text
from ..searches import scan_name
from .scan import RowEmitter, may_be_apart
from .values import Scope

_SMALLEST_TABLE = 12  # among fewer structures, comparisons choose sooner
DECODER = f"{Library('collections.abc').Callable}[[bytes], str]"
# What a structure's function can need of the scan.
_PARAMETERS = {
    "data": "bytes",
    **dict.fromkeys(
        ("pos", "stop", "end", "last", "excused", "origin", "number"), "int"
    ),
    "inputs": f"dict[str, {TYPING.Any}]",
    "cells": f"list[{TYPING.Any}]",
    "sizes": "list[int]",
    "decode": DECODER,
    "out": "list[AnyRecord]",
}
FOR_FUNCTIONS = '''new = tuple.__new__


class _Stopped(Exception):
    """Carries a `Stop` from a structure's function to the scan."""'''


def words_in(text: str) -> set[str]:
    return set(re.findall(WORD, outline(text)))


class Functions:
    """Those of one scan. `definitions` has their text, and that of the tables that list them."""

    def __init__(self, program: Program, scope: Scope) -> None:
        self._plan, self._procedures = program.plan, program.procedures
        self._scope = scope
        self.definitions: list[str] = []

    def chosen(self, record: Record) -> Code:
        emitter, procedure = self._emitter(record), self._procedures[record]
        if not may_be_apart(procedure):
            return emitter.body(procedure)
        (name,), arguments = self._define([record])
        return emitter.calling(procedure, f"{name}({arguments})")

    def looked_up(self, it: Dispatch) -> tuple[Code, Dispatch]:
        """Code for the cases that differ only in kind, size and function, and the other cases."""
        alike: dict[str, dict[Values, Record]] = {}
        for values, choices in it.cases.items():
            match choices:
                case [Try(record, None)] if may_be_apart(self._procedures[record]):
                    text = source_text(self._calling_any(record, "take()"))
                    alike.setdefault(text, {})[values] = record
        code, others = Code(), dict(it.cases)
        for cases in alike.values():
            if len(cases) >= _SMALLEST_TABLE:
                code.append(self._table(it.name, cases))
                others = {k: v for k, v in others.items() if k not in cases}
        return code, replace(it, cases=others)

    def _table(self, tag: str, cases: dict[Values, Record]) -> Block:
        records = list(cases.values())
        names, arguments = self._define(records)
        entries = (
            f"{value}: ({kind_text(record)}, {record.layout.lead.size}, {name})"
            for (values, record), name in zip(cases.items(), names)
            for value in values
        )
        stem = scan_name(self._plan).replace("_scan", "_by_tag", 1)
        table = self._scope.names.take(stem.upper())
        self.definitions.append(f"{table} = {{{', '.join(entries)}}}")
        calling = self._calling_any(records[0], f"take({arguments})")
        return Block(
            f"if {tag} in {table}", f"kind, lead, take = {table}[{tag}]", *calling
        )

    def _calling_any(self, record: Record, call: str) -> Code:
        emitter = RowEmitter(self._plan, record, self._scope, is_shared=True)
        return emitter.calling(self._procedures[record], call)

    def _emitter(self, record: Record) -> RowEmitter:
        return RowEmitter(self._plan, record, self._scope)

    def _define(self, records: list[Record]) -> tuple[list[str], str]:
        """The names of their functions, and the arguments that all of those take."""
        scope, bodies = self._scope, [self._body(it) for it in records]
        words = set().union(*map(words_in, bodies))
        if not scope.decodes_strictly:
            words.discard("decode")
        given = {name: type for name, type in _PARAMETERS.items() if name in words}
        parameters = ", ".join(f"{name}: {type}" for name, type in given.items())
        stem = scan_name(self._plan).replace("_scan", "_take", 1)
        names = [scope.names.take(f"{stem}_{identifier(it.name)}") for it in records]
        for name, body in zip(names, bodies):
            self.definitions.append(f"def {name}({parameters}) -> int:\n{body}")
        return names, ", ".join(given)

    def _body(self, record: Record) -> str:
        scope = self._scope
        of_scan, scope.declarations = scope.declarations, {}
        code = self._emitter(record).taking(self._procedures[record])
        declared = [f"{name}: {text}" for name, text in scope.declarations.items()]
        scope.declarations = of_scan
        return source_text([*declared, *code], 1)
