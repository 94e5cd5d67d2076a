"""Statements that read the value of a scalar node into `value`, and move `at` past it."""

from __future__ import annotations

import re
from dataclasses import replace

from ....runtime.text.cells import Cell
from ... import types
from ...code import Block, Code
from ...spl import PRIMITIVES
from ..cells import absent_of, source_of, when_empty
from ..nodes import Node
from . import patterns
from .places import Place, may_be_missing
from .program import Program, count_of

_STRUCT_CODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q"}
_STRUCT_CODES |= {f"u{name}": code.upper() for name, code in _STRUCT_CODES.items()}
_STRUCT_CODES |= {"float32": "f", "float64": "d"}
# Between two letters or digits, or before a mark that joins them, as in `12.5` or `1-2`.
_WITHIN_TOKEN = r"(?<=[\w.\x80-\xff])[-+.,:/]?[\w\x80-\xff]"


def field_end(place: Place, stops: list[bytes], at_end: bool = True) -> str:
    """A look ahead for the end of a field."""
    ends = [*map(patterns.exactly, filter(None, stops)), *([r"\Z"] if at_end else [])]
    return (
        f"(?={patterns.token(place.skip, patterns.either(ends))})" if ends else "(?!)"
    )


def undefined_pattern(place: Place, skipper: bytes, stops: list[bytes]) -> str:
    """A token for no value that is a whole field."""
    tokens = list(map(place.encode, place.node.undefined))
    skipper = skipper.translate(None, bytes(token[0] for token in tokens))
    skip = patterns.skipping(skipper, place.terminators)
    return skip + patterns.longest_of(tokens) + field_end(place, stops)


class ScalarCode:
    """`end` names the end of what the value may use."""

    def __init__(self, program: Program, place: Place, end: str) -> None:
        self._program, self._place, self._end = program, place, end
        self._node = place.node
        self._expected = ""  # source text; empty while the value cannot fail
        self._is_text = isinstance(self._node.base, types.String | types.Blob)

    def statements(self) -> Code:
        place, node = self._place, self._node
        body = self._string() if self._is_text else self._number(node, "value")
        body.append("at = stop")
        if self._expected:
            body = [
                "stop = at",
                Block("try", *body),
                Block("except CELL_ERRORS", *self._failure()),
            ]
        if not node.undefined:
            return body
        stops = place.string_stops[0] if self._is_text else place.terminators
        stops = [place.suffix] if place.suffix else stops
        if not (self._is_text or place.suffix or place.delimiter):
            stops = [*stops, *(bytes([byte]) for byte in place.skipper)]
        pattern = undefined_pattern(place, place.skipper, stops)
        return [
            Block(
                f"if found := {self._match('undefined', pattern)}",
                f"value, at = {source_of(absent_of(node))}, found.end()",
            ),
            Block("else", *body),
        ]

    def _match(self, role: str, pattern: str, at: str = "at") -> str:
        name = self._program.pattern(self._place, role, pattern)
        return f"{name}.match(data, {at}, {self._end})"

    def _require_presence(self, is_empty: str = "") -> Code:
        """At the end of its tuple, only a delimiter in front shows that a field is there."""
        place = self._place
        is_wrapped = place.prefix or place.suffix
        if may_be_missing(self._node) or is_wrapped or not place.is_due:
            return []
        ends = self._program.pattern(
            place, "missing", field_end(place, [place.closing])
        )
        error = self._program.mismatch(place, place.skip, '"a value"')
        is_last = f"{ends}.match(data, at, end)"
        return [
            Block(
                f"if {is_empty} and {is_last}" if is_empty else f"if {is_last}",
                Block("if scan.opened != at", f"raise {error} from None"),
                "scan.opened = -1",
            )
        ]

    def _failure(self) -> Code:
        place, node = self._place, self._node
        error = self._program.mismatch(place, place.skip, self._expected, "stop")
        empty = [] if self._is_text else when_empty(node)
        if node.flag("allowEmpty"):
            absent = source_of(absent_of(node))
            return [f"scan.retreat({error}, at)", f"value = {absent}"]
        if not empty or node.flag("binaryMode"):
            return [f"raise {error} from None"]
        # Where a field may be left out, the end of the input is not an empty one.
        ahead = field_end(place, place.terminators, at_end=place.is_required)
        ahead = patterns.either(filter(None, (ahead, place.next_pair)))
        return [
            Block(f"if not {self._match('empty', ahead)}", f"raise {error} from None"),
            *self._require_presence(),
            f"value = {source_of(empty[0])}",
        ]

    def _fraction(self, cell: Cell) -> str:
        """What may follow an integer's digits, unless the definition has a use for its mark."""
        place = self._place
        mark = self._node.get("decimalMark", ".").encode()
        own = place.suffix or place.delimiter
        ends = (
            own,
            place.closing,
            *place.outer_delimiters,
            *(() if own else place.openers),
        )
        is_taken = mark in place.skipper or any(end[:1] == mark for end in ends)
        return f"(?:{cell.fraction})?" if cell.fraction and not is_taken else ""

    def _number(self, node: Node, target: str) -> Code:
        code = _STRUCT_CODES.get(node.base.spl)
        if code and node.flag("binaryMode"):
            word = self._program.constant(
                f'struct.Struct("<{code}")', "word", node.base.spl
            )
            self._expected = repr(f"the bytes of a {node.base.spl}")
            return [
                f"stop = advance({word}.size, at, {self._end}, None)",
                f"({target},) = {word}.unpack_from(data, at)",
            ]
        call = replace(self._place, node=node).cell
        cell = self._program.constant(source_of(call), "cell", node.path)
        self._expected = f"{cell}.expected"
        if hasattr(call.function, "expected_ahead"):
            self._expected = f"{cell}.expected_ahead(data[at : at + 80])"
        made = call.make()
        pattern = re.sub(r"\(\?P<\w+>", "(?:", made.pattern)
        decode = "" if self._place.codec == "utf-8" else repr(self._place.codec)
        pattern = f"{self._place.skip}({pattern})"
        is_counted = self._place.is_counted or target != "value"
        if not is_counted:
            pattern += self._fraction(made)
        match = self._match("value", pattern)
        body: Code = [
            Block(f"if not (found := {match})", "raise ValueError"),
            "stop = found.end()",
        ]
        if not is_counted:
            cut = self._match("cut", self._place.cut + _WITHIN_TOKEN, "stop")
            body.append(Block(f"if {cut}", "raise ValueError"))
        return [*body, f"{target} = {cell}.convert(found[1].decode({decode}))"]

    def _string(self) -> Code:
        node, is_blob = self._node, isinstance(self._node.base, types.Blob)
        quoted = node.flag("quotedStrings") and not is_blob
        bound = node.own.get(
            "bound", str(getattr(node.base, "bound", None) or "")
        ).strip()
        if bound:
            body = self._counted(bound, quoted)
        elif quoted:
            body = self._quoted("at", required=True)
        elif node.flag("quotedOptStrings") and not is_blob:
            body = [
                *self._quoted("at", required=False),
                Block("else", *self._unquoted()),
            ]
        else:
            body = self._unquoted()
        return [*body, *self._finish(is_blob)]

    def _escaped_run(self, stops: list[bytes], trim: bytes) -> tuple[str, str]:
        """A pattern with the run as its first group, and an expression for its bytes."""
        leads = self._place.literal("hexCharPrefix"), self._place.literal("escapeChar")
        run = f"({patterns.run_up_to(stops, *leads)})"
        if not any(leads):
            return run, f"found[1].rstrip({trim!r})" if trim else "found[1]"
        escape = "|".join(patterns.escapes(*leads, capture=True))
        name = self._program.pattern(self._place, "escape", escape)
        return run, f"resolve_escapes(found[1], {name}, {trim!r})"

    def _unquoted(self) -> Code:
        run, raw = self._escaped_run(*self._place.string_stops)
        skip, next_pair = self._place.skip, self._place.next_pair
        if next_pair and "cutCharsetDelim" not in self._node.own:
            skip = f"(?:{next_pair}|{skip})"
        return [
            f"found = {self._match('value', skip + run)}",
            "assert found",
            f"raw, stop = {raw}, found.end()",
            *self._require_presence("not found[1]"),
        ]

    def _quoted(self, at: str, required: bool) -> Code:
        self._expected = repr("a string between two double quotes")
        run, raw = self._escaped_run([b'"'], b"")
        match = self._match(
            "quoted", patterns.token(self._place.skip, f'"{run}(")?'), at
        )
        body: Code = [
            "stop = found.end()",
            Block("if not found[2]", "raise ValueError"),
            f"raw = {raw}",
        ]
        if required:
            return [Block(f"if not (found := {match})", "raise ValueError"), *body]
        return [Block(f"if found := {match}", *body)]

    def _counted(self, bound: str, quoted: bool) -> Code:
        node, place = self._node, self._place
        if bound == "0":
            type = PRIMITIVES[node.own.get("boundType", "uint32")]
            counter = Node(
                "", f"{node.path}.count", type, node.location, node.own, node.above
            )
            body, start = self._number(counter, "count"), "stop"
        else:
            body, start = [f"count = {count_of(bound)}"], "at"
        if quoted:
            body += self._quoted(start, required=True)
            body += ["raw = raw[: advance(count, 0, len(raw), None)]"]
        else:
            if place.skip and not node.flag("binaryMode"):
                skip = self._program.pattern(place, "skip", place.skip)
                start = f"skip_over({skip}, data, {start}, {self._end})"
            body += [f"stop = advance(count, {start}, {self._end}, None)"]
            if place.column is not None and place.skip:
                body += self._stay_in_column()
            body += ["raw = data[stop - count : stop]"]
        size = f"{bound} bytes" if bound != "0" else "a count and that many bytes"
        if quoted:
            size += " between double quotes"
        elif place.column is not None:
            size += (
                ' that start here (for columns that stay in place, use format="fixed")'
            )
        self._expected = repr(size)
        return body

    def _stay_in_column(self) -> Code:
        """What was skipped may have been part of the column, or all of it."""
        place = self._place
        inside = rf"(?<!{patterns.any_of(place.skipper)}){place.cut}(?s:.)"
        slid = f"stop - count > at and {self._match('slid', inside, 'stop')}"
        if place.column:
            slid = f"stop - at >= 2 * count > 0 or ({slid})"
        return [Block(f"if {slid}", "raise ValueError")]

    def _finish(self, is_blob: bool) -> Code:
        """From the bytes in `raw` to the value."""
        node, place = self._node, self._place
        body: Code = []
        wants = []
        if "skipChars" in node.own:
            unwanted = map(
                place.encode, patterns.character_set(node.literal("skipChars"))
            )
            name = self._program.pattern(
                place, "unwanted", patterns.longest_of(unwanted)
            )
            body.append(f'raw = {name}.sub(b"", raw)')
        if node.flag("base64Mode"):
            wants.append("base64")
            body.append("raw = from_base64(raw)")
        if is_blob:
            body.append("value = raw")
        elif node.base.spl == "ustring":
            wants.append(f"text in {place.codec}")
            body.append(f"value = raw.decode({place.codec!r})")
        else:
            body.append(f'value = raw.decode({place.codec!r}, "surrogateescape")')
        if filter := node.own.get("regexFilter"):
            wants.append(f"text that matches `{filter}`")
            name = self._program.constant(
                f"re.compile({filter!r})", "filter", node.path
            )
            body.append(Block(f"if not {name}.search(value)", "raise ValueError"))
        for empty in when_empty(node):
            body.append(f"value = value or {source_of(empty)}")
        if wants and self._expected:
            self._expected += f" + {': ' + ', '.join(wants)!r}"
        elif wants:
            self._expected = repr(", ".join(wants))
        return body
