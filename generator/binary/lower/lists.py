"""Lower the walk over a list, for each way in which one ends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..conditions import Condition
from ..expressions import (
    Arithmetic,
    Constant,
    Expression,
    Local,
    Relation,
    add,
    inside,
    joined,
    subtract,
    times,
)
from ..plan.layout import Loop, Run
from ..program import (
    AT,
    ONE,
    ZERO,
    Assign,
    Branch,
    Items,
    Load,
    Step,
)
from .cursor import Bounds, amount_of

if TYPE_CHECKING:
    from .walk import Walk


def list_steps(walk: Walk, loop: Loop, bounds: Bounds) -> Iterator[Step]:
    count = amount_of(loop)
    own = bounds._replace(limit=add(bounds.limit, -loop.trailing))
    if loop.extent.until:
        yield from _until(walk, loop, loop.extent.until, bounds)
    elif loop.extent.in_bytes:
        yield from _filling(walk, loop, bounds)
    elif item := loop.field.bit_item:
        yield from _bit_list(walk, loop, item.width, own)
    elif loop.stride:
        # Rounded up, so that bytes left over are an overrun.
        fitting = Arithmetic("//", subtract(AT, own.limit), Constant(loop.stride))
        yield from walk.set_amount(loop, loop.extent, subtract(ZERO, fitting))
        yield from walk.advance(times(count, loop.stride), own)
        yield strided(walk, loop, count)
    elif loop.extent.rest:
        yield Assign(count, ZERO)
        each = [*walk.steps(loop.steps, own), Assign(count, ONE, "+")]
        yield Items(loop, count, each, Relation("<", AT, own.limit))
        yield walk.within_limits(loop, loop.extent)
    else:
        left = Local(f"left{loop.anchor}")
        owed = (*bounds.owed, times(left, loop.field.item_min_size))
        yield from walk.set_amount(loop, loop.extent, ZERO)
        yield Assign(left, count)
        steps = walk.steps(loop.steps, bounds._replace(owed=owed))
        yield Items(loop, count, [Assign(left, ONE, "-"), *steps], left)


def _bit_list(walk: Walk, loop: Loop, width: int, bounds: Bounds) -> Iterator[Step]:
    """The rest has as many items as fit, or one too many if a whole byte would be left."""
    count, room = amount_of(loop), times(subtract(bounds.limit, AT), 8)
    fitting = Arithmetic("//", add(room, max(width - 8, 0)), Constant(width))
    yield from walk.set_amount(loop, loop.extent, fitting)
    size = Arithmetic("//", add(times(count, width), 7), Constant(8))
    yield from walk.advance(size, bounds)
    yield strided(walk, loop, count)


def _until(walk: Walk, loop: Loop, last: Condition, bounds: Bounds) -> Iterator[Step]:
    count, more = amount_of(loop), Local(f"more{loop.anchor}")
    name, within = ".".join(loop.path), loop.path[:-1]
    each = [*walk.steps(loop.steps, bounds), Assign(count, ONE, "+")]
    each += walk.if_unsound(last, loop.path, "an `until`")
    each.append(Branch(inside(last.expression, within), [Assign(more, ZERO)]))
    yield from (Assign(count, ZERO), Assign(more, ONE))
    goes_on: Expression = more
    if loop.extent.max < walk.plan.definition.max_record:
        goes_on = joined("and", more, Relation("<", count, Constant(loop.extent.max)))
    yield Items(loop, count, each, goes_on)
    if goes_on != more:
        yield Branch(
            more,
            [walk.bad_length(f"has no last item within the `max` of `{name}`")],
        )
    if loop.extent.min > 1:
        yield walk.within_limits(loop, loop.extent)


def _filling(walk: Walk, loop: Loop, bounds: Bounds) -> Iterator[Step]:
    """The amount is in bytes at first."""
    count, edge = amount_of(loop), Local(f"edge{loop.anchor}")
    uneven = walk.bad_length(f"has items that overrun `{'.'.join(loop.path)}`")
    yield from walk.set_amount(loop, loop.extent, count)
    yield from walk.advance(count, bounds)
    if loop.stride:
        stride = Constant(loop.stride)
        if loop.stride > 1:
            yield Branch(Arithmetic("%", count, stride), [uneven])
            yield Assign(count, Arithmetic("//", count, stride))
        yield strided(walk, loop, count)
        return
    yield from (
        Assign(edge, AT),
        Assign(AT, count, "-"),
        Assign(count, ZERO),
    )
    each = walk.steps(loop.steps, Bounds(edge, overrun=uneven))
    counted = Assign(count, ONE, "+")
    yield Items(loop, count, [*each, counted], Relation("<", AT, edge))


def strided(walk: Walk, loop: Loop, count: Expression) -> Items:
    (run,) = loop.steps
    assert isinstance(run, Run)
    return Items(loop, count, [Load(run), *walk.parts(run)])
