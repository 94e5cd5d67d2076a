"""Short ways to write binary definitions, and one way to run them in each back end."""

from random import Random
from xml.sax.saxutils import quoteattr as quoted

import recordsmith

from .agreement import by_table, comparable, expected_result, parsed_result
from .reference import Definition, interpret


def structures(*parts, attributes=""):
    return "\n".join((f"<structures {attributes}>", *parts, "</structures>")).encode()


def mapping(*attributes):
    return "\n".join(("<mapping>", *attributes, "</mapping>")).encode()


def field(name, type, attributes="", children=""):
    return f'<field name="{name}" type="{type}" {attributes}>{children}</field>'


def computed(name, value, attributes="", children=""):
    return f'<field name="{name}" value={quoted(value)} {attributes}>{children}</field>'


def compare(name, *values, op="equal", of="field", attributes=""):
    operands = "".join(f"<value>{value}</value>" for value in values)
    return f'<cmp op="{op}" {attributes}><{of} name="{name}"/>{operands}</cmp>'


def when(*arguments, **options):
    return f"<condition>{compare(*arguments, **options)}</condition>"


def structure(name, *parts, attributes=""):
    return f'<structure name="{name}" {attributes}>{"".join(parts)}</structure>'


def tagged(name, tag, *parts, attributes=""):
    """A structure that starts with the one-byte field `tag`."""
    return structure(
        name, when("tag", tag), field("tag", "uint8"), *parts, attributes=attributes
    )


def check(back_end, document, data, records, drops=(), *, mapping=None):
    """Assert that the data, whole and a byte at a time, gives exactly these results.

    `data` is bytes or hex, `records` are (table, *values), `drops` (offset, length, reason).
    """
    windows = [bytes.fromhex(data) if isinstance(data, str) else data]
    pairs = [(table, tuple(values)) for table, *values in records]
    if back_end == "reference":
        results = [expected_result(interpret(Definition(document), windows, mapping))]
    else:
        load = recordsmith.load if back_end == "rows" else recordsmith.load_arrow
        module = load(document, mapping=mapping)
        sizes = (len(windows[0]), 1 if len(windows[0]) < 500 else 4093)
        results = [
            parsed_result(module, windows, Random(0), chunk_size=n) for n in sizes
        ]
    expected = (
        by_table(pairs, as_arrow=True) if back_end == "arrow" else comparable(pairs)
    )
    for result in results:
        assert [drop[:3] for drop in result["drops"]] == list(drops)
        assert result["records"] == expected
    return results[0]
