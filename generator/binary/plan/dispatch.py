"""The order in which structures are tried: by a switch wherever a tag decides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ...frozen import frozen
from ..conditions import Compare, Condition, all_of, conjuncts
from ..fields.integers import Int
from ..fields.storage import Storage
from ..fields.text import Blob, Text
from ..model import FieldRef
from .evidence import condition_pins
from .layout import Layout

_DEEPEST = 6
_MOST_VALUES = 64  # of an `in` that joins a switch
Values = tuple[int, ...]


@frozen
class Candidate:
    kind: int  # the structure's position in the document
    layout: Layout
    condition: Condition | None


@frozen
class Tag:
    offset: int
    storage: Storage


@frozen
class Switch:
    tag: Tag
    cases: dict[Values, list[Choice]]  # sorted, and no value twice


Choice = Candidate | Switch
_Tests = dict[Tag, tuple[Values, Condition | None]]


def plan_dispatch(candidates: Sequence[Candidate], depth: int = 0) -> list[Choice]:
    """Gives the same winner as trying the candidates in order."""
    for index, candidate in enumerate(candidates):
        if candidate.condition is None:
            candidates = candidates[: index + 1]
            break
    tests = [_tag_tests(candidate) for candidate in candidates]
    for tag in {tag for test in tests for tag in test if len(test[tag][0]) > 1}:
        _leave_out_overlaps(tests, tag)
    popular = Counter(tag for test in tests for tag in test).most_common(1)
    if not popular or depth > _DEEPEST or (depth and popular[0][1] < 2):
        return list(candidates)
    tag = popular[0][0]
    if tag.storage == Int(1):
        for candidate, test in zip(candidates, tests):
            # A longer tag that starts with a known byte joins the switch, and is still tested.
            pinned = condition_pins(candidate.condition, candidate.layout).get(
                tag.offset, ()
            )
            if len(pinned) == 1:
                test.setdefault(tag, ((min(pinned),), None))
    _leave_out_overlaps(tests, tag)
    choices: list[Choice] = []
    for tagged, run in groupby(zip(candidates, tests), lambda pair: tag in pair[1]):
        if not tagged:
            choices += plan_dispatch([candidate for candidate, _ in run], depth + 1)
            continue
        cases: dict[Values, list[Candidate]] = {}
        for candidate, test in run:
            value, term = test[tag]
            rest = all_of(
                [it for it in conjuncts(candidate.condition) if it is not term]
            )
            cases.setdefault(value, []).append(replace(candidate, condition=rest))
        planned = {
            value: plan_dispatch(cases[value], depth + 1) for value in sorted(cases)
        }
        choices.append(Switch(tag, planned))
    return choices


def kinds_in(choices: Sequence[Choice]) -> Iterator[int]:
    for choice in choices:
        if isinstance(choice, Candidate):
            yield choice.kind
        else:
            yield from kinds_in([it for case in choice.cases.values() for it in case])


def _tag_tests(candidate: Candidate) -> _Tests:
    """The parts of the condition that say that some bytes are one of a few integers."""
    tests: _Tests = {}
    for term in conjuncts(candidate.condition):
        if not (isinstance(term, Compare) and isinstance(term.operand, FieldRef)):
            continue
        if term.op not in ("==", "in") or term.other or term.mask is not None:
            continue
        slot = candidate.layout.slots[term.operand.path]
        skipped, storage = slot.codec.storage.narrowed()
        values = [it for it in term.values if isinstance(it, int)]
        literals = [it for it in term.values if isinstance(it, bytes)]
        if literals and all(_fills(it, storage) for it in literals):
            storage = Int(storage.size, big=storage.size > 1)
            values = [int.from_bytes(it, "big") for it in literals]
        if (
            storage.domain == "int"
            and 0 < len(values) == len(term.values) <= _MOST_VALUES
        ):
            tag = Tag(slot.offset + skipped, storage)
            tests.setdefault(tag, (tuple(sorted(set(values))), term))
    return tests


def _leave_out_overlaps(tests: Sequence[_Tests], tag: Tag) -> None:
    """A structure stands in one case only, or its code would be printed twice."""
    cases = {test[tag][0] for test in tests if tag in test}
    uses = Counter(value for values in cases for value in values)
    for test in tests:
        values = test[tag][0] if tag in test else ()
        if len(values) > 1 and any(uses[it] > 1 for it in values):
            del test[tag]


def _fills(literal: bytes, storage: Storage) -> bool:
    """Whether the field equals the literal exactly when its bytes do."""
    if len(literal) != storage.size or storage.size > 8:
        return False
    return isinstance(storage, Text | Blob) and storage.read(literal) == literal
