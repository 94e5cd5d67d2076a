"""What lies at one offset: which structure, how long, and what is wrong with it."""

from dataclasses import dataclass, field

from . import values
from .blocks import summed
from .checksums import checksum
from .conditions import evidence, holds
from .definition import Structure, number
from .expressions import Known, Names, known
from .layout import BadSize, Short, Walk, find, fixed_part, fixed_size, reader, value_of


@dataclass
class State:
    variables: dict  # name -> (Field, stored value)
    announced: list = field(default_factory=list)

    @classmethod
    def initial(cls, definition, before=()):
        """The variables that last keep their values from `before`."""
        kept = {n: before[n] for n in before if n in definition.lasting or n[-1] == "."}
        for name in definition.named & definition.structures.keys():
            fields = definition.structures[name].fields
            zeros = {f.name: Known(f, 0 if f.is_integer else bytes(4)) for f in fields}
            kept.setdefault(f"{name}.", (None, zeros))  # for trials that start inside
        declared = definition.variables.items()
        return cls(
            {name: (v, values.literal(v, v.get("value"))) for name, v in declared}
            | kept
        )

    def take(self, found, definition, submit=lambda: None):
        """Run a record's actions."""
        self.announced = self.announced[1:]
        owner = found.structure
        while owner:
            if owner.name in definition.named:
                record = None, known(found.cells, found.data)
                self.variables = {**self.variables, f"{owner.name}.": record}
            owner = owner.base
        for action in found.structure.actions:
            name = action.get("as")
            type = definition.variables.get(name)
            if action.tag == "submit":
                submit()
            elif action.tag == "expect":
                expected = definition.structures.get(action.get("structure"))
                expected = expected or definition.streams.levels[action.get("records")]
                self.announced = [expected] * announced_count(found)
            elif action.tag == "set":
                value = values.literal(type, action.get("value"))
                self.variables = {**self.variables, name: (type, value)}
            elif action.tag == "store":
                if action.get("field"):
                    value = found.stored(action.get("field"))
                else:
                    value, index = found.results[action]
                    if index is not None:
                        table = bytearray(self.variables[name][1])
                        table[index] = value
                        value = bytes(table)
                self.variables = {**self.variables, name: (type, value)}


@dataclass
class Found:
    structure: Structure | None
    data: memoryview  # from the record's start
    problem: str | None = None  # a drop's reason
    size: int | None = None  # the claimed span, if there is a believable one
    fields_size: int | None = None
    cells: dict | None = None
    is_valid: bool = True
    body: object = None  # the cell of a container's records
    results: dict | None = None  # of each `<store value>`, with its index

    def stored(self, path):
        return find(self.cells, path).stored(self.data)

    @property
    def is_clean(self):
        if self.problem == "unknown-tail":
            return self.structure.length.skips_tails
        return self.problem is None

    @property
    def has_checksum(self):
        return any(f.checksum is not None for f in self.structure.fields)

    @property
    def has_rest(self):
        return any(
            f.is_rest or (f.bound and f.bound.text == "rest")
            for f in self.structure.fields
        )

    @property
    def is_open_ended(self):
        length = self.structure.length
        return bool(length) and (length.skips_tails or self.has_rest)

    @property
    def evidence(self):
        structure, length = self.structure, self.structure.length
        bits = evidence(structure.condition, structure)
        bits += sum(f.bits for f in structure.fields if f.checksum is not None)
        if length and not self.is_open_ended:
            bits += structure.field(length.field).bits or 8
        return bits


def matches(structure, data, variables):
    try:
        return holds(
            structure.condition, reader(fixed_part(structure), data), variables
        )
    except Short:
        return False


def examine(definition, output, data, state):
    expected = state.announced[0] if state.announced else definition
    if isinstance(expected, Structure):
        structure, envelope = _first_match(definition, [expected], data, state), None
    else:
        structure = _first_match(definition, expected.detectable, data, state)
        envelope = expected.envelope
    found = Found(structure or envelope, data)
    if found.structure is None:
        found.problem = "no-match"
        return found
    try:
        _measure(found, definition, state)
    except Short:
        found.problem = "truncated" if found.size is None else "bad-length"
    except BadSize:
        found.problem = "bad-length"
    else:
        found.problem = (
            _judge(found, definition, output, state) if structure else "unknown-type"
        )
    return found


def _first_match(definition, structures, data, state):
    for structure in structures:
        in_force = holds(definition.groups.get(structure.group), None, state.variables)
        if in_force and matches(structure, data, state.variables):
            return structure
    return None


def _length_cell(structure, data):
    field = structure.field(structure.length.field)
    if not field.is_measured:
        return find(fixed_part(structure), structure.length.field)
    head = structure.fields[: structure.fields.index(field) + 1]
    return Walk(data, {}, 1 << 30).fields(head)[field.name]


def stated_size(structure, data):
    length = structure.length
    cell = _length_cell(structure, data)
    try:
        size = cell.stored(data) * length.unit + length.adjust
    except values.BadValue:
        raise BadSize from None
    return size + cell.end_byte * length.counts_rest


def _measure(found, definition, state):
    structure, length = found.structure, found.structure.length
    if length:
        if len(found.data) < fixed_size(structure):
            raise Short
        size = stated_size(structure, found.data)
        cell = _length_cell(structure, found.data)
        longer = cell.bits // 8 - 1 if cell.field.is_measured else 0
        if not structure.least + longer <= size <= length.max:
            raise BadSize
        if size > len(found.data):
            raise Short
        found.size = size
    walk = Walk(found.data[: found.size], state.variables, definition.largest)
    found.cells = walk.fields(structure.fields)
    found.body, found.is_valid = walk.body, walk.is_valid()
    found.fields_size = walk.at // 8
    found.size = found.size or found.fields_size
    if (expect := structure.expect) is not None:
        count = announced_count(found)
        if not number(expect, "min", 1) <= count <= number(expect, "max", count):
            found.size = None
            raise BadSize


def announced_count(found):
    expect = found.structure.expect
    try:
        return found.stored(expect.get("countField")) + number(expect, "adjust", 0)
    except values.BadValue:
        return -1


def checked_paths(definition, output, structure):
    """The fields whose bad values drop the record."""
    kept = [it.get("field") for it in structure.actions if it.get("field")]
    return [*output.checked(structure), *kept, *summed(definition, structure)]


def _result(update, variable, names):
    value, index = names.value(update.get("value")), None
    if variable.type == "boolean":
        return bool(value), None
    if variable.is_list:
        index = names.value(update.get("index"))
        if index not in range(int(variable.get("count"))):
            raise values.BadValue
    if value is None:
        raise values.BadValue
    if variable.type == "float64":
        return float(value), None
    low = -(2 ** (variable.bits - 1)) if variable.type.startswith("int") else 0
    if not low <= value < low + 2**variable.bits:
        raise values.BadValue
    return int(value), index


def _judge(found, definition, output, state):
    structure, record = found.structure, bytes(found.data[: found.fields_size])
    for sealed in structure.fields:
        if sealed.checksum is not None:
            cell = found.cells[sealed.name]
            if cell.stored(record) != checksum(sealed, record, cell.start // 8):
                return "bad-checksum"
    try:
        for path in checked_paths(definition, output, structure):
            value_of(find(found.cells, path), record)
        names = Names(((structure.name, found.cells),), record, state.variables)
        found.results = {
            it: _result(it, definition.variables[it.get("as")], names)
            for it in structure.updates
        }
    except values.BadValue:
        return "bad-value"
    if not found.is_valid:
        return "bad-value"
    if structure.drop is not None:
        return "discarded"
    return "unknown-tail" if found.size > found.fields_size else None


def fill_after(structure, data, offset):
    """How many bytes at the start of `data`, which lies at `offset`, are the structure's fill."""
    if structure.skip is not None:
        fill, most = structure.skip.get("value"), len(data)
    else:
        fill = structure.settings.get("fill", "0")
        most = min(len(data), -offset % int(structure.settings.get("align", 1)))
    if fill == "any":
        return most
    return most - len(bytes(data[:most]).lstrip(bytes([values.integer(fill)])))
