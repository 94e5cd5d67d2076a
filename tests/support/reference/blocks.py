"""Header and trailer checks."""

from .definition import number, select


def _members(definition, block, check=None):
    names = [name for name, s in definition.structures.items() if s.submits]
    if check is not None and check.get("of"):
        names = select(check.get("of"), definition.structures)
    return [
        name
        for name in names
        if name not in (block.get("header"), block.get("trailer"))
    ]


def counts_all(definition, block, names):
    counts = (check for check in block if check.tag == "count")
    return any(set(names) <= set(_members(definition, block, it)) for it in counts)


def summed(definition, structure):
    """The structure's fields that a block adds up or compares."""
    for block in definition.blocks:
        for check in block:
            if structure.name == block.get("trailer"):
                yield check.get("field")
            elif check.tag == "sum" and _feeds(definition, block, check, structure):
                yield check.get("value")


def _feeds(definition, block, check, structure):
    has_it = check.tag == "count" or structure.field(check.get("value"))
    return has_it and structure.name in _members(definition, block, check)


def _modulus(field):
    """What a decimal field has room for."""
    size, decimals = field.bits // 8, int(field.get("decimals", 0))
    digits = {"bcd": 2 * size, "packed": 2 * size - 1}.get(field.type, size)
    digits = int(
        field.get("digits", digits - field.get("sign", "").endswith("separate"))
    )
    return 10 ** (max(size - 1, decimals + 1) if decimals else digits)


def _differs(check, trailer, total):
    field = trailer.structure.field(check.get("field"))
    difference = trailer.stored(check.get("field")) - total
    wraps = check.tag == "sum" and not field.is_binary
    return difference % _modulus(field) if wraps else difference


class Block:
    def __init__(self, definition, element):
        self.definition, self.element = definition, element
        self.header, self.trailer = element.get("header"), element.get("trailer")
        self._restart(is_open=False)

    def _restart(self, is_open):
        self.is_open = is_open
        self.totals = {check: number(check, "adjust", 0) for check in self.element}

    @property
    def lacks_trailer(self):
        return self.is_open and self.element.get("required") != "false"

    def due(self, trailer):
        """What the trailer's fields should hold now."""
        due = {}
        for check, total in self.totals.items():
            field = trailer.field(check.get("field"))
            if field.is_binary:
                lowest = -(2 ** (field.bits - 1)) if field.type.startswith("int") else 0
                total = (total - lowest) % 2**field.bits + lowest
            elif check.tag == "sum":
                total = abs(total) % _modulus(field) * (-1 if total < 0 else 1)
            due[check.get("field")] = total
        return due

    def see(self, found):
        """Note a good record, and give the reasons of the checks that it fails."""
        structure, failed = found.structure, []
        if structure.name == self.header:
            failed = ["missing-trailer"] * self.lacks_trailer
            self._restart(is_open=True)
        elif structure.name == self.trailer:
            if self.header and not self.is_open:
                failed = ["missing-header"]
            else:
                due = self.due(structure)
                failed = [
                    "trailer-mismatch"
                    for check in self.element
                    if _differs(check, found, due[check.get("field")])
                ]
            self._restart(is_open=False)
        else:
            if not self.header and structure.name in _members(
                self.definition, self.element
            ):
                self.is_open = True
            for check in self.element:
                if _feeds(self.definition, self.element, check, structure):
                    self.totals[check] += (
                        found.stored(check.get("value")) if check.tag == "sum" else 1
                    )
        return failed[:1]
