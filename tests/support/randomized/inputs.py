"""Random definitions that frame the input itself: as lines with a `width`, or as one record."""

from random import Random

from ..reference import Definition
from ..reference.records import State
from .definitions import _Maker, _text
from .fields import element
from .mappings import random_mapping
from .streams import _damage, _RecordWriter


def _mapping(maker, document, seed):
    return _text(random_mapping(maker, Definition(document))) if seed % 2 else None


def random_lines(seed):
    """A document, for odd seeds a mapping, and a function that gives a stream for a seed."""
    maker = _Maker(Random(seed), "plain", False)
    makers = (maker.make_ascii, maker.make_encoded_text, maker.make_edited)
    fields = [maker.named(make()) for make in maker.random.choices(makers, k=3)]
    tag = element("field", name="tag", type="rstring", size=1)
    last = element("field", name="last", type="rstring", size=6)
    root = element("structures", element("structure", tag, *fields, last, name="item"))
    width = Definition(_text(root)).structures["item"].least
    end, fill = maker.random.choice(((0x0A, 0x20), (0x15, 0x40)))
    body = element("field", name="body", records="item", terminator=end, width=width)
    body.set("fill", str(fill))
    root.append(element("structure", element("action"), body, name="line"))
    document = _text(root)
    item = Definition(document).structures["item"]

    def stream(number):
        random, data, starts = Random(number), bytearray(), []
        for _ in range(random.choice((1, 5, 12))):
            starts.append(len(data))
            record = _RecordWriter(random, {}).record(item, {}, False)
            data += record[: width - random.choice((0, 0, 2, 6, 7))]
            data += random.choice((b"", b"", b"\r", bytes([fill]) * 9)) + bytes([end])
        if number % 4:
            _damage(data, starts, random)
        return bytes(data) or b"\1"

    return document, _mapping(maker, document, seed), stream


def random_whole(seed):
    """As `random_lines`."""
    maker = _Maker(Random(seed), "plain", False)
    tag = element("field", name="tag", type="uint8")
    fields = [tag, *maker.body(3, may_vary=True), maker.rest()]
    fields += [maker.named(maker.any())] if maker.chance(0.4) else []
    file = element("structure", *fields, name="file", at="start")
    document = _text(element("structures", *maker.variables, file, *maker.parts))
    definition = Definition(document)

    def stream(number):
        random, variables = Random(number), State.initial(definition).variables
        data = bytearray(
            _RecordWriter(random, variables).record(definition.first, {}, False)
        )
        if number % 4:
            _damage(data, [], random)
        return bytes(data) or b"\1"

    return document, _mapping(maker, document, seed), stream
