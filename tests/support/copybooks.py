"""Random copybooks, with the statements that fill a record and the values that it then has."""

from dataclasses import dataclass, field
from decimal import Decimal
from random import Random

# The picture, its digits before and after the point, and whether it has a sign.
EDITED = (
    ("ZZ,ZZ9.99-", 5, 2, True),
    ("$$$,$$9.99CR", 5, 2, True),
    ("+9(4).9(3)", 4, 3, True),
    ("---9", 3, 0, True),
    ("**,**9.99DB", 5, 2, True),
    ("Z(6)", 6, 0, False),
    ("9(3).99", 3, 2, False),
    ("99/99/99", 6, 0, False),
    ("9(4) BLANK WHEN ZERO", 4, 0, False),
    ("$ZZ9.9+", 3, 1, True),
)
SIGNS = ("", "", " SIGN LEADING", " SIGN IS TRAILING SEPARATE", " LEADING SEPARATE")


@dataclass
class Entry:
    name: str
    clauses: str = ""
    draw: object = None  # gives a value
    children: list = field(default_factory=list)
    times: int = 0
    counter: str = ""
    other: object = None  # redefines it where `selector` is 2
    selector: str = ""


class Copybook:
    """`native` allows the usages whose bytes depend on the machine, and SYNC."""

    def __init__(self, seed, native=False):
        self.random, self.native = Random(seed), native
        self.prefix, self.count, self.whens = f"R{seed}", 0, []
        self.root = Entry(self.name(), children=self.members(0, True))
        self.varies = self.random.random() < 0.4
        if self.varies:
            counter = Entry(
                self.name(), self.random.choice(["PIC 9", "PIC S9(3) COMP"])
            )
            table = self.entry(1, False)
            table.times, table.counter = 3, counter.name
            self.root.children += [counter, table]

    def name(self):
        self.count += 1
        return f"{self.prefix}-F{self.count}"

    def members(self, depth, may_sync):
        members = []
        for _ in range(self.random.randint(1, 4) + 4 * (not depth)):
            chance = self.random.random()
            entry = self.entry(depth, may_sync and chance > 0.3)
            if chance < 0.2:
                entry.times = self.random.randint(1, 3)
            elif chance < 0.3 and depth < 2:
                selector = Entry(self.name(), "PIC 9")
                room = Entry("FILLER", "PIC X(400)")
                entry = Entry(self.name(), children=[self.leaf(False), room])
                entry.other, entry.selector = self.entry(2, False), selector.name
                self.whens += [f"{entry.name}={selector.name} == 1"]
                self.whens += [f"{entry.other.name}={selector.name} == 2"]
                members.append(selector)
            elif chance > 0.92:
                members.append(Entry("FILLER", f"PIC X({self.random.randint(1, 3)})"))
            members.append(entry)
        return members

    def entry(self, depth, may_sync):
        if depth < 3 and self.random.random() < 0.25:
            return Entry(self.name(), children=self.members(depth + 1, may_sync))
        return self.leaf(may_sync)

    def number(self, digits, scale, signed):
        def draw():
            value = self.random.randrange(10 ** self.random.randint(0, digits))
            sign = self.random.choice("+-") if signed and value else ""
            return Decimal(f"{sign}{value}E{-scale}")

        return draw

    def leaf(self, may_sync):
        random = self.random
        kinds = ["text", "edited", "", "", "COMP-3", "PACKED-DECIMAL", "COMP", "BINARY"]
        kinds += ["COMP-5", "COMP-X", "COMP-6", "word"] if self.native else []
        usage = random.choice(kinds)
        sync = " SYNC" if may_sync and self.native and random.random() < 0.5 else ""
        if usage == "text":
            size = random.randint(1, 9)

            def draw():
                return "".join(random.choices("Ab 1-", k=size)).rstrip()

            return Entry(self.name(), f"PIC X({size})", draw)
        if usage == "edited":
            picture, whole, scale, signed = random.choice(EDITED)
            draw = self.number(whole + scale, scale, signed)
            return Entry(self.name(), f"PIC {picture}", draw)
        if usage == "word":
            words = "COMP-1", "COMP-2", "BINARY-SHORT", "BINARY-LONG", "BINARY-DOUBLE"
            return Entry(
                self.name(), random.choice(words) + sync, self.number(4, 0, True)
            )
        digits = random.randint(1, 31 if usage in ("", "COMP-3") else 15)
        signed = random.random() < 0.6 and usage not in ("COMP-X", "COMP-6")
        scale = random.choice([0, 0, random.randint(1, digits), -2, digits + 2])
        if usage:  # GnuCOBOL 3.1 can hang on their P
            scale = min(max(scale, 0), digits)
        if scale < 0:
            picture = f"9({digits})PP"
        elif scale > digits:
            picture = f"VPP9({digits})"
        else:
            picture = "9" * (digits - scale) + (f"V9({scale})" if scale else "")
        clauses = f"PIC {'S' if signed else ''}{picture} {usage}"
        clauses += random.choice(SIGNS) if signed and not usage else ""
        clauses += sync if usage in ("COMP", "BINARY", "COMP-5") else ""
        return Entry(self.name(), clauses, self.number(digits, scale, signed))

    def text(self):
        """In fixed form, with sequence numbers and an identification."""
        lines = self.lines(self.root, 1)
        return "".join(f"{n:05}0 {it:65}{self.prefix}\n" for n, it in enumerate(lines))

    def lines(self, entry, level, redefines=""):
        clauses = [f"{level:02} {entry.name}", redefines, entry.clauses]
        if entry.counter:
            clauses += [f"OCCURS 0 TO {entry.times} DEPENDING ON {entry.counter}"]
        elif entry.times:
            clauses += [f"OCCURS {entry.times} TIMES"]
        *first, last = filter(None, clauses)
        yield from (*first, last + ".")
        for child in entry.children:
            yield from self.lines(child, level + 4)
        if entry.other:
            yield from self.lines(entry.other, level, f"REDEFINES {entry.name}")

    def record(self):
        """The statements, and the values."""
        moves = []
        return moves, self.value(self.root, (), moves)

    def value(self, entry, place, moves):
        def move(value, name):
            literal = f'"{value or " "}"' if isinstance(value, str) else f"{value:f}"
            subscripts = f"({', '.join(map(str, place))})" if place else ""
            moves.append(f"MOVE {literal} TO {name}{subscripts}")
            return value

        if entry.draw:
            return move(entry.draw(), entry.name)
        values = {}
        for it in entry.children:
            if it.other:
                choice = self.random.randint(1, 2)
                values[it.selector] = move(Decimal(choice), it.selector)
                view = it if choice == 1 else it.other
                views = {it.name: None, it.other.name: None}
                views[view.name] = self.value(view, place, moves)
                values[f"{it.name}-VIEWS"] = _in_python(views)
            elif it.times:
                count = self.random.randint(0, it.times) if it.counter else it.times
                if it.counter:
                    values[it.counter] = move(Decimal(count), it.counter)
                places = ((*place, n + 1) for n in range(count))
                values[it.name] = [self.value(it, at, moves) for at in places]
            elif it.draw or it.children:
                values[it.name] = self.value(it, place, moves)
        return _in_python(values)


def _in_python(values):
    return {name.replace("-", "_"): value for name, value in values.items()}


def plain(value):
    """Records as dicts and lists."""
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(plain, value)))
    return list(map(plain, value)) if isinstance(value, list | tuple) else value
