import pytest

import recordsmith

from support.binary import structures


@pytest.fixture(scope="session")
def define():
    """The module, with its encoder, for the parts of a document."""

    def define(*parts, attributes="", **options):
        document = structures(*parts, attributes=attributes)
        return recordsmith.load(document, encoder=True, **options)

    return define


@pytest.fixture(scope="session")
def refusal():
    """The EncodeError that a call raises."""

    def refusal(module, call, *arguments, **keywords):
        with pytest.raises(module.EncodeError) as caught:
            call(*arguments, **keywords)
        return caught.value

    return refusal
