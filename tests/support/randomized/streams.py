"""Seeded streams of records for a definition, and damage to them."""

from contextlib import suppress
from random import Random

from ..reference import values
from ..reference.blocks import Block
from ..reference.checksums import checksum
from ..reference.conditions import holds
from ..reference.definition import integer, number
from ..reference.endings import terminator
from ..reference.expressions import Computed, Names
from ..reference.layout import Cell, find, fixed_part, reader
from ..reference.output import Unmapped
from ..reference.records import State, examine
from .fields import encode, random_raw


def random_windows(definition, seed):
    """One or two windows of input. Every fourth seed adds no damage."""
    random = Random(seed)
    windows = []
    for _ in range(random.choice((1, 1, 2))):
        writer = _StreamWriter(
            definition, random, sum(map(len, windows)), seed % 4 != 0
        )
        writer.write(random.choice((2, 6, 12, 24)))
        data = writer.data
        for _ in range(random.randint(1, 2) if seed % 4 else 0):
            _damage(data, writer.starts, random)
        windows.append(bytes(data))
    return [window for window in windows if window] or [b"\x01"]


def _damage(data, starts, random):
    at, start = random.randint(0, len(data)), random.choice(starts or [0])
    how = random.randrange(8)
    if how == 0:
        del data[at : at + random.choice((1, 2, 7, 30))]
    elif how == 1:
        del data[random.choice((at, start, start + 1)) :]
    elif how == 2:
        data[at:at] = random.randbytes(random.choice((1, 3, 20)))
    elif how == 3:
        data[start:start] = random.choice(
            (random.randbytes(70), bytes(5), b"\xff" * 9, b"\x63")
        )
    elif how == 4:
        del data[start : random.choice(starts or [0])]
    else:  # a flip: anywhere, or where tags and lengths are
        at = at if how == 5 else start + random.randrange(5)
        data[at : at + 1] = bytes(
            byte ^ 1 << random.randrange(8) for byte in data[at : at + 1]
        )


class _StreamWriter:
    def __init__(self, definition, random, offset, sloppy):
        self.definition, self.random, self.offset, self.sloppy = (
            definition,
            random,
            offset,
            sloppy,
        )
        self.state = State.initial(definition)
        self.blocks = [Block(definition, element) for element in definition.blocks]
        self.data, self.starts = bytearray(), []

    def write(self, records):
        structures = self.definition.structures
        if first := self.definition.first:
            self.state.announced = [first]
            self._add(first)
        for block in self.blocks:
            if block.header:
                self._add(structures[block.header])
        for _ in range(records):
            self._add(self.random.choice(self.definition.detectable))
        for block in self.blocks:
            self._add(structures[block.trailer])
        if last := self.definition.last:
            self.state.announced = [last]
            self._add(last)

    def _body(self, stream):
        level = self.definition.streams.levels[stream]
        inner = _StreamWriter(level, self.random, 0, self.sloppy)
        inner.state.variables = self.state.variables
        for _ in range(self.random.choice((0, 1, 2, 3))):
            inner._add(self.random.choice(level.detectable))
        if self.sloppy and self.random.random() < 0.2:
            _damage(inner.data, inner.starts, self.random)
        return bytes(inner.data)

    def _add(self, structure):
        """Tries until the record is clean: a condition may be out of reach just now."""
        for _ in range(6):
            wishes = {}
            if structure.body:
                wishes[structure.body.name] = self._body(structure.body.records)
            for block in self.blocks:
                wishes |= (
                    block.due(structure) if block.trailer == structure.name else {}
                )
            record = _RecordWriter(self.random, self.state.variables).record(
                structure, wishes, self.sloppy
            )
            found = examine(self.definition, Unmapped(), memoryview(record), self.state)
            if found.structure is structure and (
                found.is_clean or found.problem in ("unknown-tail", "discarded")
            ):
                break
        else:
            self.state.announced = []
            return
        self.starts.append(len(self.data))
        self.data += record
        self.data += self._fill(structure)
        for block in self.blocks if structure.drop is None else ():
            block.see(found)
        self.state.take(found, self.definition)
        for expected in self.state.announced[:1]:
            self._add(self.random.choice(getattr(expected, "detectable", [expected])))

    def _fill(self, structure):
        if structure.skip is not None:
            return bytes([number(structure.skip, "value")]) * self.random.choice(
                (0, 1, 5, 40)
            )
        size = -(self.offset + len(self.data)) % int(structure.settings.get("align", 1))
        fill = structure.settings.get("fill", "0")
        return (
            self.random.randbytes(size)
            if fill == "any"
            else bytes([integer(fill)]) * size
        )


class _RecordWriter:
    def __init__(self, random, variables):
        self.random, self.variables = random, variables
        self.data, self.at, self.sealed = bytearray(), 0, []

    def record(self, structure, wishes, sloppy):
        self._wish_for(structure.condition, structure, wishes)
        if (expect := structure.expect) is not None:
            wishes[expect.get("countField")] = self._amount(expect) - number(
                expect, "adjust", 0
            )
        self._fields(structure.fields, wishes)
        fields_end = len(self.data)
        if length := structure.length:
            cell = find(fixed_part(structure), length.field)
            uncounted = length.adjust + (cell.end_byte if length.counts_rest else 0)
            wrong = (
                self.random.choice((0,) * 20 + (1, 3, 12))
                if sloppy or length.skips_tails
                else 0
            )
            self.data += self.random.randbytes(wrong)
            self.data += bytes((uncounted - len(self.data)) % length.unit)
            self._put(
                cell,
                encode(
                    cell.field, (len(self.data) - uncounted) // length.unit, self.random
                ),
            )
        for cell in self.sealed:
            due = checksum(cell.field, bytes(self.data[:fields_end]), cell.start // 8)
            self._put(cell, encode(cell.field, due, self.random))
        return bytes(self.data)

    def _wish_for(self, condition, structure, wishes):
        for test in () if condition is None else condition.iter("cmp"):
            if test.find("field") is None or test.find("value") is None:
                continue
            name = test.find("field").get("name")
            if (
                test.get("op") in ("equal", "in", "between")
                or self.random.random() < 0.3
            ):
                text = self.random.choice(test.findall("value")).text or ""
                wishes[name] = values.literal(structure.field(name), text)
                if test.get("mask"):
                    wishes[name] |= self.random.getrandbits(8) & ~number(test, "mask")

    def _amount(self, element):
        least = number(element, "min", 0)
        return self.random.randint(least, max(least, min(number(element, "max", 4), 4)))

    def _fields(self, fields, wishes):
        cells, amounts = {}, {}
        for field in fields:
            if field.bound and field.bound.text and not field.bound.is_number:
                room = field.bound.least + self.random.choice((0, 1, 4, 20, 40))
                wishes[field.bound.text] = room - field.bound.adjust
            if field.sized_by:
                amounts[field] = self._amount(field.element)
                if field.records:
                    amounts[field] = len(wishes[field.name])
                wishes[field.sized_by] = amounts[field] - number(
                    field.element, "adjust", 0
                )

        read = reader(cells, self.data)
        for field in fields:
            names = Names(((field.owner, dict(cells)),), self.data, self.variables)
            cells[field.name] = Computed(field, names) if field.is_computed else None
            if field.is_computed or not holds(field.condition, read, self.variables):
                continue
            if field.records:
                if field.get("terminator"):
                    wishes[field.name] += terminator(field)[0]
                size = field.bits // 8 if field.bits else len(wishes[field.name])
                self.data += wishes[field.name].ljust(size, b"\0")[:size]
                self.at += 8 * size
                continue
            amount = (
                self._amount(field.element) if field.is_rest else amounts.get(field)
            )
            if field.amount:
                amount = 0
                with suppress(values.BadValue):
                    amount = min(max(names.value(field.amount) or 0, 0), 300)
            items = []
            for _ in range(
                int(field.get("count"))
                if amount is None and field.is_list
                else amount
                if field.is_list
                else 1
            ):
                items.append(self._item(field, field.bits or 8 * (amount or 0), wishes))
            self.at += -self.at % 8 if field.is_list else 0
            cells[field.name] = items if field.is_list else items[0]
        return cells

    def _item(self, field, bits, wishes):
        if bound := field.bound:
            inner = _RecordWriter(self.random, self.variables)
            data = inner.record(field.nested, {}, self.random.random() < 0.1)
            if bound.text:
                size = (
                    bound.least
                    if bound.is_number
                    else wishes[bound.text] + bound.adjust
                )
                data = (data + self.random.randbytes(size))[:size]
            self.data += data
            self.at += 8 * len(data)
            return None
        if field.nested:
            return self._fields(field.nested.fields, {})
        field = field.in_order(self.variables)
        cell = Cell(field, self.at, bits)
        self.at += bits
        self.data += bytes(cell.end_byte - len(self.data))
        if field.name in wishes:
            self._put(cell, encode(field, wishes[field.name], self.random))
        elif field.type == "filler" and field.is_packed:
            self._put(cell, self.random.getrandbits(bits))
        else:
            self._put(cell, random_raw(field, bits // 8, self.random))
        if field.checksum is not None:
            self.sealed.append(cell)
        return cell

    def _put(self, cell, raw):
        span = slice(cell.start // 8, cell.end_byte)
        if cell.field.is_packed:
            lowest_first = cell.field.get("bitOrder") == "lsb"
            order = "little" if lowest_first else "big"
            shift = cell.start % 8 if lowest_first else -(cell.start + cell.bits) % 8
            merged = int.from_bytes(self.data[span], order) | raw << shift
            raw = merged.to_bytes(span.stop - span.start, order)
        self.data[span] = raw
