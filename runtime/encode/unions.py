"""The bytes of switches and overlays."""

from __future__ import annotations

import reprlib
import struct
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from .fitting import Placed, fittings
from .forms import EncodeError, wrong_amount
from .values import Misfit

MISFITS = ArithmeticError, TypeError, ValueError, struct.error


class View(NamedTuple):
    name: str
    data: bytes | None  # its own bytes, if the record has a value for it
    read: Callable[[bytes], tuple[Any, ...]]  # what it sees in some bytes
    is_bad: Callable[[bytes], bool] | None = None  # whether they would drop the record
    places: Callable[[bytes], list[Placed]] | None = None  # where an overlay has text


def whole(value: Any) -> Any:
    """For a case of integers, in a switch that gives floats."""
    if isinstance(value, float):
        if not value.is_integer():
            raise Misfit("not a whole number")
        return int(value)
    return value


def misfit_in_case(field: str, value: Any, cause: Exception) -> EncodeError:
    if isinstance(cause, EncodeError):
        return cause
    problem = f"does not fit the case that is chosen: {reprlib.repr(value)} ({cause})"
    return EncodeError(problem, field)


def padded(field: str, data: bytes, size: int) -> bytes:
    if len(data) > size:
        raise wrong_amount(field, len(data), "bytes", 0, size)
    return data.ljust(size, b"\0")


def overlaid(size: int, *views: View) -> bytes:
    """At least `size` bytes, in which each view finds the value that it was given."""
    given = [it.data for it in views if it.data is not None]
    size = max([size, *map(len, given)])
    problem = None
    for data in chain(_attempts(given, size), _fitted(views, given, size)):
        if not (wrong := _first_wrong(views, data)):
            return data
        problem = problem or wrong
    assert problem
    if problem.data is None:
        message = "would be no value in these bytes, and the record would be dropped"
    else:
        message = "disagrees with another view of its bytes: give None for one"
    raise EncodeError(message, problem.name)


def _attempts(given: list[bytes], size: int) -> Iterator[bytes]:
    """Each view on top in turn. It may have written zeros for bytes that it does not see."""
    merged = bytes(size)
    for data in given:
        merged = _filled(merged, data)
    for data in given:
        yield data + merged[len(data) :]
        yield _filled(data.ljust(size, b"\0"), merged)
    yield merged


def _filled(top: bytes, below: bytes) -> bytes:
    return bytes(a or b for a, b in zip(top, below.ljust(len(top), b"\0")))


def _fitted(views: tuple[View, ...], given: list[bytes], size: int) -> Iterator[bytes]:
    values: list[Placed] = []
    for it in views:
        if it.places and it.data is not None:
            values += it.places(it.data.ljust(size, b"\0"))
    yield from fittings(values, [*_attempts(given, size)])


def _first_wrong(views: tuple[View, ...], data: bytes) -> View | None:
    for it in views:
        if it.data is None:
            if it.is_bad and it.is_bad(data):
                return it
        elif not data.startswith(it.data):
            pairs = zip(it.read(data), it.read(it.data.ljust(len(data), b"\0")))
            if any(a != b and repr(a) != repr(b) for a, b in pairs):  # NaN is itself
                return it
    return None
