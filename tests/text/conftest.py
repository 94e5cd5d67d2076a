from xml.sax.saxutils import quoteattr

import pytest

import recordsmith


def _attributes(values):
    return "".join(f" {name}={quoteattr(str(value))}" for name, value in values.items())


def _define(fields="", body="", **directives):
    """`fields` is like `a:int32 b:rstring`, and a keyword `a={...}` gives a's directives."""
    elements = []
    for name, _, type in (field.partition(":") for field in fields.split()):
        own = {"name": name, "type": type.replace("+", " "), **directives.pop(name, {})}
        inner = own.pop("inner", "")
        elements.append(f"<field{_attributes(own)}>{inner}</field>")
    return f"<text{_attributes(directives)}>{''.join(elements)}{body}</text>".encode()


@pytest.fixture(scope="session")
def define():
    return _define


@pytest.fixture(scope="session")
def read():
    """Gives the records and the drops of a definition's row module."""

    def read(definition, data, **options):
        drops = []
        if isinstance(data, str):
            data = data.encode("utf-8", "surrogateescape")
        module = recordsmith.load(definition, **options)
        return list(module.read(data, on_drop=drops.append)), drops

    return read
