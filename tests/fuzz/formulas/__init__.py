"""An expression is refused with a place, or gives what the manual says."""

import re
import time
import warnings
from datetime import date
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address
from typing import NamedTuple
from xml.sax.saxutils import escape

import recordsmith

from . import grammar, operands
from .meaning import Bad, Meaning, Unspecified
from .places import PLACES, SHOWING, Place

_ENTITIES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_SLOWEST = 3  # seconds to check one expression


class Case(NamedTuple):
    text: str
    place: Place

    def __repr__(self):
        place = self.place
        return f"{self.text!r} in {place.when or place.group.format(place.xml)}"

    def structure(self, number):
        fields = "".join(
            operands.OPERANDS[name].element.replace("NAME", name)
            for name in operands.named_in(self.text)
        )
        place = self.place
        xml = f"""<structure name="r{number}" when="tag == {0xA500 + number}{place.when}">
            <field name="tag" type="uint16"/>{fields}{place.xml}</structure>"""
        return place.group.format(xml).replace("@", escape(self.text, _ENTITIES))


def document(cases):
    body = "".join(case.structure(number) for number, case in enumerate(cases))
    if '"point"' in body:
        body += operands.POINT
    if '"kept"' in body:
        body = SHOWING + body
    if re.search("|".join(operands.VARIABLES), body):
        body = operands.DECLARATIONS + body
    return f'<structures endian="little">{body}</structures>'.encode()


def draw(random, wild):
    place = random.choice(PLACES)
    return Case(grammar.any_text(random, place.kind, wild), place)


def is_accepted(case):
    start = time.process_time()
    with warnings.catch_warnings(action="error"):
        found = recordsmith.validate(document([case]))
    assert time.process_time() - start < _SLOWEST
    for it in found:
        assert it.location.line and it.message
        assert str(it).encode().decode().replace("\n", "").isprintable()
    return not any(it.level == "error" for it in found)


def _plain(value, expected):
    """An enum, address or time as its number."""
    if type(expected) is int:
        if isinstance(value, date):
            return value.toordinal() - date(1970, 1, 1).toordinal()
        if isinstance(value, str):
            return (
                1
                if value == "buy"
                else int(value if value.isdigit() else IPv4Address(value))
            )
        if isinstance(value, Enum) or (
            isinstance(value, Decimal) and value == expected
        ):
            return int(value)
    return expected if isinstance(value, Decimal) and value == expected else value


def _first(module, data, number, expected):
    """The reason of the drop at the start, or else `v`."""
    drops = []
    parser = module.Parser(on_drop=drops.append)
    found = parser.feed(data) + parser.finish()
    if drops and drops[0].offset == 0:
        return Bad, drops[0].reason
    if hasattr(module, "rows"):
        _, batch = found[0]
        batch.validate(full=True)
        found = [batch["v"][0].as_py()]
    else:
        found = [it.v for it in found]
    return repr(_plain(found[0], expected)), len(found) + len(drops)


def _disagreement(module, number, case, random):
    meaning, names = Meaning(case.text), operands.named_in(case.text)
    is_lenient = 'bad="null"' in case.place.xml
    for _ in range(min(30, 6 ** len(names))):
        drawn = {it: random.choice(operands.OPERANDS[it].samples) for it in names}
        fields = {name: value for name, (_, value) in drawn.items()}
        data = (0xA500 + number).to_bytes(2, "little")
        data += b"".join(stored for stored, _ in drawn.values())
        try:
            value = meaning.of(fields)
            more, value = case.place.outcome(value, meaning.type(meaning.tree))
            expected = repr(value), 1
        except Bad:
            more, value, expected = b"\5", None, (Bad, case.place.reason)
            if is_lenient:
                more, expected = b"", ("None", 1)
        except Unspecified:
            module.Parser(on_drop=bool).feed(data + bytes(9))
            continue
        found = _first(module, data + more, number, value)
        any_drop = meaning.may_be_bad or expected == (Bad, None)
        if found != expected and not (
            any_drop and found[0] == ("None" if is_lenient else Bad)
        ):
            return f"{case} with {fields} gives {found}, not {expected}"
    return None


def disagreements(cases, random, load):
    """All the cases share a module."""
    with warnings.catch_warnings(action="error"):
        module = load(document(cases))
    found = (_disagreement(module, *it, random) for it in enumerate(cases))
    return [it for it in found if it]
