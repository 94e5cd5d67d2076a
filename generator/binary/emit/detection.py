"""Print the program's choice among structures. An emitter says how to read, and how to leave."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import assert_never

from ...code import Block, Code, when
from ...frozen import frozen
from ..expressions import Expression
from ..plan.dispatch import Tag, Values
from ..plan.records import Record
from ..program import Choice, Dispatch, Try

_LONGEST_CHAIN = 4  # more cases than this are halved first


def halved(dispatch: Dispatch, cases: dict[Values, Code]) -> Code:
    tag = dispatch.name
    shared = [
        when(f"{tag} in {{{', '.join(map(str, values))}}}", *code)
        for values, code in cases.items()
        if len(values) > 1
    ]
    single = [(values[0], code) for values, code in cases.items() if len(values) == 1]
    return [*_by_halves(tag, single), *shared]


def _by_halves(tag: str, cases: list[tuple[int, Code]]) -> Code:
    if len(cases) <= _LONGEST_CHAIN:
        return [when(f"{tag} == {value}", *code) for value, code in cases]
    middle = len(cases) // 2
    return [
        Block(f"if {tag} < {cases[middle][0]}", *_by_halves(tag, cases[:middle])),
        Block("else", *_by_halves(tag, cases[middle:])),
    ]


@frozen
class Chooser:
    load: Callable[[Tag], str]
    test: Callable[[Record, Expression], str]
    chosen: Callable[[Record], Code]  # which leaves
    undecided: str
    unmatched: str
    # Each case either leaves, or falls through to what follows.
    cases: Callable[[Dispatch, dict[Values, Code]], Code] = halved
    # Code that deals with some of the cases at once, and the dispatch among the others.
    looked_up: Callable[[Dispatch], tuple[Code, Dispatch]] | None = None

    def code(self, choices: Sequence[Choice]) -> Code:
        certain = any(isinstance(it, Try) and not it.test for it in choices)
        return self._choices(choices) + ([] if certain else [self.unmatched])

    def _choices(self, choices: Sequence[Choice]) -> Code:
        return [line for it in choices for line in self._choice(it)]

    def _choice(self, it: Choice) -> Code:
        match it:
            case Dispatch(name, tag, reach):
                first, it = self.looked_up(it) if self.looked_up else ([], it)
                cases = {value: self._choices(case) for value, case in it.cases.items()}
                code = [f"{name} = {self.load(tag)}", *first, *self.cases(it, cases)]
                return (
                    [self._wait(f"pos + {reach} > end"), Block("else", *code)]
                    if reach
                    else code
                )
            case Try(record, test, missing):
                if not test:
                    return self.chosen(record)
                front = record.front
                if not missing:
                    return [Block(f"if {self.test(front, test)}", *self.chosen(record))]
                return [
                    self._wait(self.test(front, missing)),
                    Block(f"elif {self.test(front, test)}", *self.chosen(record)),
                ]
        assert_never(it)

    def _wait(self, missing: str) -> Block:
        return Block(f"if {missing}", Block("if not final", self.undecided))
