"""Print the parts of an encoder for fields that end themselves."""

from __future__ import annotations

from ....code import Block, Code
from ...expressions import Variable, inside, negation, parts
from ...fields.endings import Stretchable
from ...model import soundness
from ...plan.layout import Loop, Slot, Step
from ..operators import enclosed
from .formulas import computed_amount
from .scalars import Scalars, dotted, refuse


def is_measured(step: Step) -> bool:
    return isinstance(step, Slot) and bool(step.extent and step.extent.measured)


def stretched(scalars: Scalars, slot: Slot, allowed: range) -> Code:
    storage, chunk = slot.codec.storage, scalars.local("b", slot)
    assert isinstance(storage, Stretchable) and slot.extent
    needs: Code = []
    least, most = str(allowed.start), str(allowed.stop - 1)
    if slot.extent.formula:
        needs, most = computed_amount(scalars, slot)
        least = f"min({most}, {slot.extent.max})"
    return [*needs, f"{chunk} = {storage.stretched(chunk, least, most)}"]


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
