"""The order in which structures are tried: by a switch wherever a tag decides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ..fields.integers import Int
from ..fields.storage import Storage
from ..fields.text import Blob, Text
from ..model import Compare, Condition, FieldRef, all_of, conjuncts
from .evidence import condition_pins
from .layout import Layout

_DEEPEST = 6


@dataclass(frozen=True)
class Candidate:
    kind: int  # the structure's position in the document
    layout: Layout
    condition: Condition | None


@dataclass(frozen=True)
class Tag:
    offset: int
    storage: Storage


@dataclass(frozen=True)
class Switch:
    tag: Tag
    cases: dict[int, list[Choice]]  # sorted


Choice = Candidate | Switch


def plan_dispatch(candidates: Sequence[Candidate], depth: int = 0) -> list[Choice]:
    """Gives the same winner as trying the candidates in order."""
    for index, candidate in enumerate(candidates):
        if candidate.condition is None:
            candidates = candidates[: index + 1]
            break
    tests = [_tag_tests(candidate) for candidate in candidates]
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
                test.setdefault(tag, (min(pinned), None))
    choices: list[Choice] = []
    for tagged, run in groupby(zip(candidates, tests), lambda pair: tag in pair[1]):
        if not tagged:
            choices += plan_dispatch([candidate for candidate, _ in run], depth + 1)
            continue
        cases: dict[int, list[Candidate]] = {}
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


def _tag_tests(candidate: Candidate) -> dict[Tag, tuple[int, Condition | None]]:
    """The parts of the condition that say that some bytes are one integer."""
    tests: dict[Tag, tuple[int, Condition | None]] = {}
    for term in conjuncts(candidate.condition):
        if not (isinstance(term, Compare) and isinstance(term.operand, FieldRef)):
            continue
        if term.op != "==" or term.other or term.mask is not None:
            continue
        slot = candidate.layout.slots[term.operand.path]
        skipped, storage = slot.codec.storage.narrowed()
        value = term.values[0]
        if isinstance(value, bytes) and _fills(value, storage):
            storage, value = (
                Int(len(value), big=len(value) > 1),
                int.from_bytes(value, "big"),
            )
        if storage.domain == "int" and isinstance(value, int):
            tests.setdefault(Tag(slot.offset + skipped, storage), (value, term))
    return tests


def _fills(literal: bytes, storage: Storage) -> bool:
    """Whether the field equals the literal exactly when its bytes do."""
    if len(literal) != storage.size or storage.size > 8:
        return False
    return isinstance(storage, Text | Blob) and storage.read(literal) == literal
