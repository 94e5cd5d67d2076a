"""What can go wrong, by whose fault it is."""

from __future__ import annotations

import errno
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE)


class PipelineError(Exception):
    """The configuration or the state does not allow what was asked."""


class BadFile(Exception):
    """An input cannot be processed. It fails whole, and the pipeline goes on."""


class Reject(Exception):
    """Raise this in a step to reject the record, with the reason."""


def is_shortage(error: BaseException) -> bool:
    """Whether the machine ran out of something, which is no fault of the data."""
    return isinstance(error, OSError) and error.errno in _SHORTAGES


def describe(error: BaseException, function: object = None) -> str:
    """One line, with the place in the user's `function` if it was raised there."""
    if isinstance(error, BadFile | PipelineError | Reject):
        return str(error)
    text = f"{type(error).__name__}: {error}"
    source = getattr(getattr(function, "__code__", None), "co_filename", None)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if frame.f_code.co_filename == source:
            return f"{text} ({Path(source).name}:{line})"
    return text


@contextmanager
def blaming_file(function: object = None) -> Iterator[None]:
    """Whatever the block raises fails the input, unless the machine is at fault."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if is_shortage(error) or isinstance(error, PipelineError):
            raise
        raise BadFile(describe(error, function)) from None
