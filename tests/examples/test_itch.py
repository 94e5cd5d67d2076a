"""The ITCH message types that the public sample lacks."""

import random

import pytest

from support import EXAMPLES

ITCH = EXAMPLES / "itch50"
THEIR_SPELLING = {"auction_collar_extension": "auction_collar_extention"}


def test_every_message_type_agrees_with_itchfeed(parse, monkeypatch):
    monkeypatch.setenv("ITCH_NO_CPP", "1")
    classes = pytest.importorskip("itch.messages").messages
    letters = random.Random(5).choices
    messages = [
        tag + bytes(letters(range(33, 127), k=kind.message_size - 1))
        for tag, kind in classes.items()
    ]
    data = b"".join(len(message).to_bytes(2, "big") + message for message in messages)
    records, drops = parse("itch50/structure.xml", data)
    assert (len({name for name, _ in records}), drops) == (23, [])
    for message, (_, row) in zip(messages, records, strict=True):
        theirs = classes[message[:1]](message)
        assert row.pop("length") == len(message)
        for name, value in row.items():
            stored = value.encode() if isinstance(value, str) else value
            assert stored == getattr(theirs, THEIR_SPELLING.get(name, name)), name


def test_the_second_definition_lacks_only_the_length():
    lines = (ITCH / "structure.xml").read_text().splitlines()
    kept = [line for line in lines if "<length " not in line]
    assert (ITCH / "zero_lengths.xml").read_text().splitlines() == kept
