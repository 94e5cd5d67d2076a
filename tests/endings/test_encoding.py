"""The encoder writes back the bytes of each example on the page of values that end themselves."""

import re

import pytest

import recordsmith

from support import ROOT
from support.manual import structure_documents

PAGE = ROOT / "docs/endings.md"
DIGITS = re.findall(r"\$ echo ([^|]*)\|", PAGE.read_text("utf-8"))


@pytest.mark.parametrize("number", range(5))
def test_round_trip(number):
    module = recordsmith.load(structure_documents(PAGE)[number].encode(), encoder=True)
    data = bytes.fromhex(DIGITS[number])
    assert module.encode_all(module.read(data)) == data
