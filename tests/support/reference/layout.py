"""Where a record's fields lie. Positions are in bits from the record's start."""

from contextlib import contextmanager, suppress
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from . import endings, values
from .conditions import holds
from .definition import Field, number
from .expressions import Computed, Names
from .unions import Floated, Lenient


class Short(Exception):
    """The bytes end before the fields do."""


class BadSize(Exception):
    """A size or count is out of its limits."""


class Cell(NamedTuple):
    field: Field
    start: int
    bits: int
    cut: int | None = None  # the byte from which zeros were left out

    @property
    def end_byte(self):
        return (self.start + self.bits + 7) // 8

    def raw(self, data):
        start, given = self.start // 8, min(self.end_byte, self.cut or self.end_byte)
        if given > len(data):
            raise Short
        raw = bytes(data[start:given]).ljust(self.end_byte - start, b"\0")
        if not self.field.is_packed:
            return raw
        if self.field.get("bitOrder") == "lsb":
            return (int.from_bytes(raw, "little") >> self.start % 8) % 2**self.bits
        return (
            int.from_bytes(raw, "big") >> -(self.start + self.bits) % 8
        ) % 2**self.bits

    def stored(self, data):
        return values.stored(self.field, self.raw(data))


def find(cells, path):
    if cells is None or path in cells:
        return cells and cells[path]
    name, _, inner = path.partition(".")
    return find(cells[name], inner)


def reader(cells, data, outer=()):
    def read(path):
        cell = find(cells, path)
        return cell.field, cell.stored(data)

    read.names = Names((("", cells), *outer), data, {})
    return read


def value_of(node, data):
    """The value of a cell, of a list or dict of them, or of an absent field."""
    if isinstance(node, Cell):
        return values.value(node.field, node.raw(data))
    if isinstance(node, Computed):
        return node.shown(data)
    if isinstance(node, Lenient):
        with suppress(values.BadValue):
            return value_of(node.node, data) if node.is_valid else None
        return None
    if isinstance(node, Floated):
        return node.value(lambda inner: value_of(inner, data))
    if isinstance(node, dict):
        return tuple(value_of(inner, data) for inner in node.values())
    return None if node is None else [value_of(item, data) for item in node]


def _leading(structure):
    return list(takewhile(lambda field: not field.varies, structure.fields))


def fixed_size(structure):
    return sum(field.least_bits for field in _leading(structure)) // 8


@cache
def fixed_part(structure):
    """The cells before the first field whose size varies."""
    return Walk(bytes(structure.least), {}, structure.least).fields(_leading(structure))


class Walk:
    def __init__(self, data, variables, largest):
        self.data, self.variables, self.largest = data, variables, largest
        self.at = 0
        self.body = self.cut = None
        self.levels = ()  # of the structures that it is in
        self.tests = []  # each `valid`, with its names
        self.fits = True  # whether each union of known size has a case that fits it

    def fields(self, fields):
        cells, outer, start = {}, self.levels, self.at
        for index, field in enumerate(fields):
            node, self.levels = None, ((field.owner, cells), *outer)
            if field.is_computed:
                node = Computed(field, self._names())
            elif align := number(field.element, "align"):
                self._item(field, (start - self.at) % (8 * align))
            elif self._is_there(field, cells):
                node = self._field(field, cells, fields[index + 1 :])
            if field.records:
                self.body = node
            if field.type != "filler":
                cells[field.name] = node
            if field.get("valid"):
                self.tests.append((field, self._names()))
                if isinstance(node, Lenient):
                    is_valid = self._passes(*self.tests.pop()) and node.is_valid
                    cells[field.name] = node._replace(is_valid=is_valid)
        self.levels = outer
        return cells

    def _names(self):
        levels = tuple((name, dict(cells)) for name, cells in self.levels)
        return Names(levels, self.data, self.variables)

    def computed(self, text):
        """Where an expression that the layout depends on fails, the record has no size."""
        try:
            return self._names().value(text)
        except values.BadValue:
            raise BadSize from None

    def _is_there(self, field, cells):
        if field.get("when"):
            return self.computed(field.get("when"))
        return holds(field.condition, reader(cells, self.data), self.variables)

    @staticmethod
    def _passes(field, names):
        try:
            is_absent = names.value(f"{field.name} is None")
        except values.BadValue:
            return False
        return is_absent or names.holds(field.get("valid"))

    def is_valid(self):
        return self.fits and all(self._passes(*it) for it in self.tests)

    def _field(self, field, cells, later):
        if field.get("until"):
            return self._until(field, cells)
        if field.is_rest:
            room = len(self.data) * 8 - self.at - sum(f.least_bits for f in later)
            if (field.is_measured and field.is_list) or (
                field.nested and field.bits is None
            ):
                return self._varying_rest(field, self.at + room)
            amount, left_over = divmod(room, field.least_item_bits)
            if left_over >= 8:
                self._check_limits(field, amount + 1)
                raise Short
        elif field.sized_by:
            try:
                amount = find(cells, field.sized_by).stored(self.data)
            except values.BadValue:
                raise BadSize from None
            amount += number(field.element, "adjust", 0)
        elif field.amount:
            amount = self.computed(field.amount)
            amount = -1 if amount is None else amount
        elif field.is_list:
            amount = int(field.get("size" if field.fills else "count"))
        elif field.bound:
            return self._bounded(field, sum(it.least_bits for it in later) // 8)
        else:
            return self._item(field, field.bits)
        self._check_limits(field, amount)
        if field.fills:
            return self._filling(field, amount)
        if amount > (endings.largest_amount(field) or amount):
            raise BadSize
        if self.at + amount * field.least_item_bits > self.largest * 8:
            raise BadSize
        if field.is_list:
            items = [self._item(field, field.bits) for _ in range(amount)]
            self.at += -self.at % 8
            return items
        return self._item(field, amount * 8)

    def _until(self, field, cells):
        items = []
        while len(items) < number(field.element, "max", self.largest):
            items.append(self._item(field, field.bits))
            cells[field.name] = items[-1]
            if self.computed(field.get("until")):
                self._check_limits(field, len(items))
                return items
        raise BadSize

    def _filling(self, field, size):
        end, items = self.at + 8 * size, []
        with self._within(end):
            while self.at < end:
                items.append(self._item(field, field.bits))
        return items

    def _varying_rest(self, field, end):
        items = []
        while self.at < end:
            items.append(self._item(field, None))
        self._check_limits(field, len(items))
        return items

    def _check_limits(self, field, amount):
        element = field.element
        if not number(element, "min", 0) <= amount <= number(element, "max", amount):
            raise BadSize

    def _bounded(self, field, trailing=0):
        bound = field.bound
        if not bound.text:
            return self._with_length(field.nested)
        if bound.text == "rest":
            size = len(self.data) - self.at // 8 - trailing
        else:
            size = self.computed(bound.text)
            size = -1 if size is None else size + bound.adjust
        if not bound.least <= size <= bound.most:
            raise BadSize
        with self._within(self.at + 8 * size):
            if bound.omits_zeros:
                return self._before_zeros(field.nested)
            if field.nested.length:
                return self._with_length(field.nested)
            return self.fields(field.nested.fields)

    def _before_zeros(self, structure):
        self.cut, self.data = len(self.data), bytes(self.data) + bytes(structure.least)
        cells, self.cut = self.fields(structure.fields), None
        return cells

    def _with_length(self, structure):
        length, start = structure.length, self.at
        rest = self.data[start // 8 :]
        if len(rest) < fixed_size(structure):
            raise Short
        cell = find(fixed_part(structure), length.field)
        try:
            size = cell.stored(rest) * length.unit + length.adjust
        except values.BadValue:
            raise BadSize from None
        size += cell.end_byte * length.counts_rest
        if not fixed_size(structure) <= size <= length.max:
            raise BadSize
        with self._within(start + 8 * size):
            cells = self.fields(structure.fields)
            if self.at < start + 8 * size and not length.skips_tails:
                raise BadSize
        return cells

    @contextmanager
    def _within(self, end):
        """Nothing may pass `end`, and the walk goes on from there."""
        whole = self.data
        if end > 8 * min(self.largest, len(whole)):
            raise BadSize if end > 8 * self.largest else Short
        self.data = whole[: end // 8]
        try:
            yield
        except Short:
            raise BadSize from None
        self.data, self.at = whole, end

    def _item(self, field, bits):
        if field.get("bad") != "null":
            return self._strict_item(field, bits)
        around, self.tests, self.fits = (self.tests, self.fits), [], True
        try:
            return Lenient(self._strict_item(field, bits), self.is_valid())
        finally:
            self.tests, self.fits = around

    def _union(self, union, bits):
        chosen, cells = union.chosen(self), self.levels[0][1]
        if bits is None:
            if not chosen:
                raise BadSize
            return union.result({it: self._field(it, cells, ()) for it in chosen if it})
        start, whole, levels, nodes = self.at, self.data, self.levels, {}
        if start + bits > 8 * min(self.largest, len(whole)):
            raise BadSize if start + bits > 8 * self.largest else Short
        self.fits &= bool(chosen or not union.selector)
        for field in filter(None, chosen):
            self.at, self.data = start, whole[: (start + bits) // 8]
            try:
                nodes[field] = self._field(field, cells, ())
            except (Short, BadSize):
                self.fits &= field.get("bad") == "null" and not field.is_list
            self.levels = levels
        self.at, self.data = start + bits, whole
        return union.result(nodes)

    def _strict_item(self, field, bits):
        if field.union:
            return self._union(field.union, bits)
        if field.bound:
            return self._bounded(field)
        if field.nested:
            return self.fields(field.nested.fields)
        if field.is_measured:
            if (size := endings.measure(field, self.data[self.at // 8 :])) is None:
                raise BadSize
            bits = 8 * size
        cell = Cell(field.in_order(self.variables), self.at, bits, self.cut)
        self.at += bits
        if self.at > self.largest * 8:
            raise BadSize
        if self.at > len(self.data) * 8:
            raise Short
        return cell
