"""Print the parts of an encoder for fields that end themselves."""

from __future__ import annotations

from .....runtime.encode.endings import fit_terminated
from ....code import Block, Code, helper
from ...expressions import Variable, inside, negation, parts
from ...fields.endings import Terminated
from ...model import soundness
from ...plan.layout import Loop, Slot, Step
from ..operators import enclosed
from .formulas import computed_amount
from .scalars import Scalars, dotted, refuse


def is_measured(step: Step) -> bool:
    return isinstance(step, Slot) and bool(step.extent and step.extent.measured)


def fitted(scalars: Scalars, slot: Slot, allowed: range) -> Code:
    """For a terminator inside a size that varies."""
    storage, chunk = slot.codec.storage, scalars.local("b", slot)
    assert isinstance(storage, Terminated) and slot.extent
    needs: Code = []
    limits = f"{allowed.start}, {allowed.stop - 1}"
    if slot.extent.formula:
        needs, size = computed_amount(scalars, slot)
        limits = f"min({size}, {slot.extent.max}), {size}"
    call = f"{helper(fit_terminated)}({chunk}, {storage.terminator!r}, {limits})"
    return [*needs, f"{chunk} = {call}"]


def until_checks(scalars: Scalars, loop: Loop, is_last: str, words: str) -> Code:
    """For one item. A record by itself is spared those that read a variable."""
    assert loop.extent.until
    within, name = loop.path[:-1], dotted(loop)
    test = inside(loop.extent.until.expression, within)
    problem = f"must end with the first item for which {words}"
    differs = f"{is_last} != {enclosed(test, scalars.text)}"
    code: Code = [Block(f"if {differs}", refuse(problem, name))]
    if sound := soundness(loop.extent.until):
        wrong = refuse("has an `until` that cannot be computed", name)
        unsound = scalars.text(negation(inside(sound, within)))
        code.insert(0, Block(f"if {unsound}", wrong))
    if any(isinstance(it, Variable) for it in parts(test)):
        return [Block("if cells is not None", *code)]
    return code
