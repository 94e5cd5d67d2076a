"""Definitions in words. Each kind has a module with a function `describe`."""

from __future__ import annotations

from importlib import import_module

from ....generator.compiler import Checked
from ....generator.frontend import KINDS
from ....runtime.drops import printable


def describe(checked: Checked) -> list[str]:
    """Lines that start a section are not indented."""
    module = import_module(f".{KINDS[checked.kind].partition('.')[0]}", __name__)
    return [printable(line) for line in module.describe(checked.plan)]
