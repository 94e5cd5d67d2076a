"""A function for each node of an adaptive definition. Together they define its results."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from ... import types
from ...code import Block, Code
from ...names import identifiers
from ..cells import absent_of, source_of
from ..vocabulary import INHERITED, KEYED, PAIRED, SKIPPERS, STRICT
from . import patterns
from .places import Place
from .program import Program, count_of
from .scalars import ScalarCode, undefined_pattern


def _attempt(start: str, *body: str | Block, otherwise: Collection[str] = ()) -> Code:
    return [
        Block("try", *body),
        Block("except Mismatch as error", f"scan.retreat(error, {start})", *otherwise),
    ]


class Descent:
    def __init__(
        self, variables: Mapping[str, types.Type], explain: bool, batch: bool
    ) -> None:
        self.program = Program()
        self._variables, self._explain, self._batch = variables, explain, batch

    def function(self, place: Place) -> str:
        """Write the node's function, after those that it calls, and return its name."""
        node = place.node
        before = self._skip_count(place, "skipCountBefore")
        after = self._skip_count(place, "skipCountAfter")
        delimiter = self._delimiter(place)
        state = self._state(place)
        inside, after = ([], after) if node.is_scalar else (after, [])
        body = [*self._wrapped(place), *inside, *delimiter]
        if state or not node.is_scalar:
            body, before = [*state, *before, *body], []
        if node.flag("optional"):
            absent = f"value, at = {source_of(absent_of(node))}, start"
            body = ["start = at", *_attempt("start", *body, otherwise=[absent])]
        body = [*before, *body, *after]
        if not node.path:
            body = [*self._start_from(place), *body, *self._leftover(place)]
        name = self.program.name("read", node.path or node.name or "record", "at")
        annotation = node.type.python
        head = f"def {name}(data: bytes, at: int, end: int, scan: Scan) -> tuple[{annotation}, int]"
        explained = f"@explained({node.path or node.name or 'record'!r})"
        decorators = [explained] if self._explain else []
        function = Block(head, f"value: {annotation}", *body, "return value, at")
        self.program.functions.append([*decorators, function])
        return name

    def _skip_count(self, place: Place, directive: str) -> Code:
        count = count_of(place.node.own.get(directive, "0"))
        field = place.node.path or None
        return [] if count == "0" else [f"at = advance({count}, at, end, {field!r})"]

    def _state(self, place: Place) -> Code:
        node = place.node
        if (name := node.own.get("parseToState")) is None:
            return []
        own = {k: v for k, v in node.own.items() if k in INHERITED or k in PAIRED}
        extra = replace(node, type=self._variables[name], own=own, children=())
        read = self.function(replace(place, node=extra, is_counted=True))
        return [f"scan.variables[{name!r}], at = {read}(data, at, end, scan)"]

    def _delimiter(self, place: Place) -> Code:
        if not place.delimiter:
            return []
        skip = place.outer_skip
        if skip and place.outer_skipper.translate(None, place.skipper):
            # The values may use such a run up bit by bit, so a look at all of it is not linear.
            skip = skip.removesuffix("*") + "{0,255}"
        pattern = patterns.token(skip, patterns.exactly(place.delimiter))
        name = self.program.pattern(place, "delimiter", pattern)
        found = f"if found := {name}.match(data, at, end)"
        return [Block(found, "at = scan.opened = found.end()")]

    def _start_from(self, place: Place) -> Code:
        if not (mark := place.literal("startFrom")):
            return []
        expected = repr(f"`{place.node.get('startFrom')}` somewhere")
        error = self.program.mismatch(place, "", expected, "end")
        return [
            Block(f"if (mark := data.find({mark!r}, at)) < 0", f"raise {error}"),
            "at = mark",
        ]

    def _leftover(self, place: Place) -> Code:
        if self._batch or place.node.get("parsingMode") == "partial":
            return []
        skip = patterns.skipping(place.skipper, ())
        rest = self.program.pattern(place, "rest", rf"{skip}\Z")
        error = self.program.mismatch(place, skip, '"the end of the record"')
        return [
            Block(f"if at < end and not {rest}.match(data, at, end)", f"raise {error}")
        ]

    def _wrapped(self, place: Place) -> Code:
        """The prefix, the value within its cut window, and the suffix."""
        node, program = place.node, self.program
        window = self._window(place)
        end = "limit" if window else "end"
        if node.is_scalar:
            value = ScalarCode(program, place, end).statements()
        elif isinstance(node.base, types.Tuple):
            value = self._tuple(place, end)
        else:
            value = self._collection(place, end)
        body = [
            *program.expect(place, "prefix", place.outer_skip, place.prefix),
            *(["scan.opened = at"] if place.prefix and not node.is_scalar else []),
            *window,
        ]
        closes_window = place.suffix == place.literal("cutStringDelim")
        suffix = program.expect(
            place,
            "suffix",
            place.outer_skip,
            place.suffix,
            "end" if closes_window else end,
        )
        if not window:
            body += [*value, *suffix]
        else:
            inside, outside = ([], suffix) if closes_window else (suffix, [])
            body += [
                Block("try", *value, *inside),
                Block("except Mismatch as error", "error.reach = limit", "raise"),
                "at = limit",
                *outside,
            ]
        if node.undefined and not (
            node.is_scalar or isinstance(node.base, types.Tuple)
        ):
            return self._unless_undefined(place, body)
        return body

    def _unless_undefined(self, place: Place, body: Code) -> Code:
        node = place.node
        cut = SKIPPERS[node.get("cutSkipper", "none")].encode()
        cut = cut or (
            b""
            if place.delimiter or node.get("cutStringDelim")
            else place.outer_skipper
        )
        stops = [place.delimiter, place.closing, *place.outer_delimiters]
        stops += [place.literal("cutStringDelim"), *(bytes([byte]) for byte in cut)]
        pattern = undefined_pattern(place, place.outer_skipper, stops)
        name = self.program.pattern(place, "undefined", pattern)
        return [
            Block(
                f"if found := {name}.match(data, at, end)",
                f"value, at = {source_of(absent_of(node))}, found.end()",
            ),
            Block("else", *body),
        ]

    def _window(self, place: Place) -> Code:
        node, body = place.node, []
        if literal := place.literal("cutStringDelim"):
            pattern = patterns.exactly(literal)
        elif cut := SKIPPERS[node.get("cutSkipper", "none")]:
            pattern = patterns.any_of(cut.encode())
            skip = self.program.pattern(place, "skip", place.outer_skip)
            body.append(f"at = skip_over({skip}, data, at, end)")
        elif "cutCharsetDelim" in node.own:
            letters = place.encode(
                patterns.character_set(node.literal("cutCharsetDelim"))
            )
            letters = letters.translate(None, place.outer_skipper)
            key = f"{patterns.any_of(letters)}+{patterns.exactly(place.key_end)}"
            pattern = rf"{patterns.any_of(place.outer_skipper)}(?:{key}|\Z)"
        else:
            return []
        name = self.program.pattern(place, "window", pattern)
        return [*body, f"limit = window_end({name}, data, at, end)"]

    def _tuple(self, place: Place, end: str) -> Code:
        node = place.node
        names = identifiers(child.name for child in node.children)
        scheme = node.get("tupleScheme", STRICT)
        body: Code = []
        reads: list[tuple[Place, str, str]] = []
        for child, name in zip(place.children(), names):
            field, target = child.node, f"{name}_value"
            if field.name in node.passed:
                body.append(f"{target} = scan.inputs[{field.name!r}]")
                continue
            if scheme != STRICT or "asIs" in field.own:
                body.append(
                    f"{target}: {field.type.python} = {source_of(absent_of(field))}"
                )
            if "asIs" not in field.own:
                reads.append((child, target, self.function(child)))
        steps = [
            f"{target}, at = {read}(data, at, {end}, scan)" for _, target, read in reads
        ]
        nothing = (
            "raise " + self.program.mismatch(place, place.skip, '"one of its fields"')
            if scheme not in (STRICT, KEYED)
            else ""
        )
        if scheme == STRICT or not reads:
            body += steps
        elif scheme == KEYED:
            body += self._keyed(place, reads, end)
        elif scheme == "openTypeOrdered":
            body.append("matched = False")
            for step in steps:
                body += _attempt("at", step, "matched = True")
            body.append(Block("if not matched", nothing))
        elif scheme == "firstTypePaired":
            tries = [line for step in steps for line in _attempt("at", step, "break")]
            body.append(Block("while True", *tries, nothing))
        else:
            turns = [
                Block(
                    f"if {n} not in used",
                    *_attempt("at", step, f"used.add({n})", "continue"),
                )
                for n, step in enumerate(steps)
            ]
            body += ["used: set[int] = set()", Block("while True", *turns, "break")]
            body.append(Block("if not used", nothing))
        values = ", ".join(f"{name}_value" for name in names)
        values += "," if len(names) == 1 else ""
        return [*body, f"value = tuple.__new__({node.base.python}, ({values}))"]

    def _keyed(
        self, place: Place, reads: list[tuple[Place, str, str]], end: str
    ) -> Code:
        keys, cases = [], []
        by_length = sorted(reads, key=lambda read: -len(read[0].node.key))
        for number, (child, target, read) in enumerate(by_length, 1):
            # A tuple's own `attrNameDelimiter` and `attrNameQuoted` are for its keys.
            field = replace(
                child.node, own={**_key_directives(place), **child.node.own}
            )
            quote = b'"' if field.flag("attrNameQuoted") else b""
            key = patterns.exactly(quote + place.encode(field.key) + quote)
            if between := place.encode(field.literal("attrNameDelimiter")):
                key += patterns.token(place.skip, patterns.exactly(between))
            keys.append(f"({key})")
            step = f"{target}, at = {read}(data, found.end(), {end}, scan)"
            cases.append(Block(f"case {number}", step))
        pattern = patterns.token(place.skip, patterns.either(keys))
        name = self.program.pattern(place, "keys", pattern)
        attempt = _attempt(
            "at", Block("match found.lastindex", *cases), otherwise=["break"]
        )
        return [Block(f"while found := {name}.match(data, at, {end})", *attempt)]

    def _collection(self, place: Place, end: str) -> Code:
        base, children = place.node.base, list(place.children())
        reads = [self.function(child) for child in children]
        if isinstance(base, types.Map):
            steps = [f"key, stop = {reads[0]}(data, at, {end}, scan)"]
            steps += [f"item, stop = {reads[1]}(data, stop, {end}, scan)"]
            body, keep = [f"items: {base.python} = {{}}"], "items[key] = item"
        else:
            steps = [f"item, stop = {reads[0]}(data, at, {end}, scan)"]
            body = [f"items: list[{base.parts[0].python}] = []"]
            keep = "items.append(item)"
        if bound := getattr(base, "bound", None):
            loop = Block(f"for _ in range({bound})", *steps, keep, "at = stop")
        else:
            first = children[0]
            skip = first.outer_skip if first.prefix else first.skip
            ends = [patterns.exactly(first.closing)] if first.closing else []
            done = patterns.token(skip, patterns.either([*ends, r"\Z"]))
            loop = Block(
                f"while not {self.program.pattern(place, 'done', done)}.match(data, at, {end})",
                *_attempt("at", *steps, otherwise=["break"]),
                Block("if stop == at", "break"),
                keep,
                "at = stop",
            )
        result = "items"
        if isinstance(base, types.Set):
            distinct = "list({repr(item): item for item in items}.values())"
            result = "set(items)" if types.hashable(base.item) else distinct
        return [*body, loop, f"value = {result}"]


def _key_directives(place: Place) -> dict[str, str]:
    own = place.node.own
    return {k: own[k] for k in ("attrNameDelimiter", "attrNameQuoted") if k in own}
