"""Input attributes and options share the keywords of a reader, so no name may be both."""

import inspect

import pytest

import recordsmith

from support.datasets import WIDE

DEFINITIONS = {"binary": WIDE, "yearless": "syslog", "headers": "zeek"}


def keywords_of(companion):
    parsers = [*companion.Parser.__mro__[:-2], *companion.rows.Parser.__mro__[:-2]]
    methods = ("__init__", "feed", "stream")
    functions = [getattr(it, name, None) for it in parsers for name in methods]
    functions += companion.read, companion.batches, companion.records
    return {
        it.name
        for function in filter(inspect.isfunction, functions)
        for it in inspect.signature(function).parameters.values()
        if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)
    }


@pytest.mark.parametrize("definition", DEFINITIONS.values(), ids=DEFINITIONS)
def test_no_input_attribute_hides_an_option(definition):
    names = keywords_of(recordsmith.load_arrow(definition))
    assert {"columns", "source", "on_drop"} < names
    declared = ", ".join(f"rstring {name}" for name in names)
    found = recordsmith.validate(definition, input=declared)
    assert {it.message for it in found} == {
        f"`{name}` is an option of the parser" for name in names
    }
