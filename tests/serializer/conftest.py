from xml.sax.saxutils import quoteattr

import pytest

import recordsmith


def _document(type, **attributes):
    pairs = (f"{k}={quoteattr(v)}" for k, v in {"type": type, **attributes}.items())
    return f"<serializer {' '.join(pairs)}/>".encode()


@pytest.fixture(scope="session")
def document():
    return _document


@pytest.fixture(scope="session")
def module():
    """The generated module for a type and the document's other attributes."""
    return lambda type, **attributes: recordsmith.load(_document(type, **attributes))
