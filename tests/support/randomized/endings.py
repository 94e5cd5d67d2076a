"""Random definitions of fields that end themselves, each with a writer of its bytes."""

from itertools import count
from random import Random
from xml.etree.ElementTree import tostring

from ..reference.endings import VARINTS
from .fields import element
from .streams import _damage


def spell_varint(kind, number, more=0):
    """`more` is the number of needless bytes."""
    if kind == "berlength":
        size = min((number.bit_length() + 7) // 8 + more, 8)
        if number < 128 and not more:
            return bytes([number])
        return bytes([128 + size]) + number.to_bytes(size, "big")
    if kind == "zigzag":
        number = 2 * number if number >= 0 else -2 * number - 1
    bits = (abs(number + (number < 0)).bit_length()) + (kind == "sleb128")
    size = min(max(-(-bits // 7), 1) + more, 10)
    groups = [number // 128**n % 128 for n in range(size)]
    *first, last = groups[::-1] if kind == "vlq" else groups
    return bytes([*(group + 128 for group in first), last])


class _Maker:
    """A piece is some `<field>` elements, and a function of a `Random` and the bytes before them."""

    def __init__(self, random):
        self.random, self.parts = random, []
        self.names = (f"f{n}" for n in count())

    def field(self, **attributes):
        return element("field", name=next(self.names), **attributes)

    def maybe(self, *choices):
        return self.random.choice((None, *choices))

    def number(self):
        """A field for a size or count, and what writes one."""
        kind = self.random.choice(("uint16", *VARINTS))
        if kind == "uint16":
            return self.field(type=kind), lambda _, n: n.to_bytes(2, "little")
        return self.field(type=kind), lambda r, n: spell_varint(
            kind, n, r.random() < 0.1
        )

    def varint(self):
        kind = self.random.choice(VARINTS)
        low = -(2**63) if kind in ("sleb128", "zigzag") else 0
        meaning = self.maybe({"scale": 2}, {"null": 1}, {"unit": "ns"}) or {}

        def write(r):
            some = r.getrandbits(r.randrange(1, 63)) * (r.choice((1, -1)) if low else 1)
            top = low + 2**64 - 1 if "unit" not in meaning else 1
            number = r.choice((0, 1, 127, 128, low, top, some, some, some))
            return spell_varint(kind, number, r.random() < 0.1)

        return self.field(type=kind, **meaning), write

    def text(self, kinds=("rstring", "rstring", "blob")):
        """The field, and what writes a value with its terminator."""
        kind = self.random.choice(kinds)
        mark = self.random.choice((b"\0", b"\n", b"\r\n", b"\0\0", b"\xff\xfe\xff\xfe"))
        encoding = trim = None
        if kind == "rstring":
            encoding, trim = (
                self.maybe("cp037", "utf-16-le", "utf-16-be"),
                self.maybe(" "),
            )
        field = self.field(
            type=kind, terminator=f"0x{mark.hex()}", encoding=encoding, trim=trim
        )
        if len(mark) == 1 and "16" in (encoding or ""):
            mark = chr(mark[0]).encode(encoding)

        def write(r):
            text = "".join(r.choices("aab \ré\u0100", k=r.choice((0, 1, 2, 5, 12))))
            return text.encode(encoding or "utf-8", "ignore") + mark

        return field, write

    def nested(self, depth, first=None):
        head = self.field(type="uint8") if first is None else first
        fields, write = self.body(depth + 1, self.random.randint(0, 2))
        name = f"part{len(self.parts)}"
        self.parts.append(element("structure", head, *fields, name=name))
        return self.field(structure=name), lambda r, byte=7: write(r, bytes([byte]))

    def item(self, depth):
        makers = [
            self.varint,
            self.text,
            lambda: (self.field(type="uint16"), lambda r: r.randbytes(2)),
        ]
        makers += [lambda: self.nested(depth)] * 2 if depth < 2 else []
        return self.random.choice(makers)()

    def piece_single(self, depth):
        field, write = self.item(depth)
        return [field], lambda r, _: write(r)

    def piece_capped(self, _):
        field, write = self.text(("rstring", "blob", "filler"))
        field.set("max", "32")
        return [field], lambda r, _: write(r)

    def piece_boxed(self, _):
        (field, write), size = self.text(), self.random.choice((2, 6, 10))
        field.set("size", str(size))
        return [field], lambda r, _: (write(r) + r.randbytes(size))[:size]

    def piece_sized(self, _):
        (size, spell), (field, write) = self.number(), self.text()
        field.set("size", f"{size.get('name')} * 2")

        def both(r, _):
            half = r.randrange(6)
            return spell(r, half) + write(r).ljust(2 * half, b"a")[: 2 * half]

        return [size, field], both

    def piece_prefix(self, _):
        (size, spell), (kind, most) = (
            self.number(),
            self.random.choice((("ipv4", 4), ("ipv6", 16))),
        )
        field = self.field(type=kind, size=f"({size.get('name')} + 7) // 8")

        def both(r, _):
            bits = r.randint(0, 8 * most)
            return spell(r, bits) + r.randbytes((bits + 7) // 8)

        return [size, field], both

    def piece_list(self, depth):
        (size, spell), (field, write) = self.number(), self.item(depth)
        size.set("name", f"size_{size.get('name')}")
        in_bytes = self.random.random() < 0.6
        name = size.get("name")
        field.attrib |= (
            {"count": "rest", "size": name}
            if in_bytes
            else {"countField": name, "max": "9"}
        )

        def both(r, _):
            items = [write(r) for _ in range(r.randrange(4))]
            return spell(
                r, sum(map(len, items)) if in_bytes else len(items)
            ) + b"".join(items)

        return [size, field], both

    def piece_until(self, depth):
        flag, form = (
            self.field(type="uint8"),
            self.random.choice(("uint8", "vlq", "nested")),
        )
        if form == "nested":
            field, write = self.nested(depth, flag)
            test = f"{field.get('name')}.{flag.get('name')} == 0"
        else:
            field, write = self.field(type=form), lambda _, n: bytes([n])
            test = f"{field.get('name')} < 1"
        field.attrib |= element("", until=test, max=self.maybe(3, 9)).attrib
        return [field], lambda r, _: b"".join(
            write(r, n) for n in range(r.randrange(3), -1, -1)
        )

    def piece_optional(self, depth):
        (field, write), is_text = self.item(depth), self.random.random() < 0.5
        flag = (
            self.field(type="rstring", terminator=0)
            if is_text
            else self.field(type="zigzag")
        )
        field.set("when", f"{flag.get('name')} == " + ("'y'" if is_text else "-65"))
        yes, no = (b"y\0", b"yes\0") if is_text else (b"\x81\x01", b"\x01")
        return [flag, field], lambda r, _: yes + write(r) if r.random() < 0.6 else no

    def piece_padding(self, _):
        align = self.random.choice((2, 4, 7))
        field = element("field", type="filler", align=align)
        return [field], lambda r, before: r.randbytes(-len(before) % align)

    def body(self, depth, size, may_pad=True):
        names = [it for it in dir(self) if it.startswith("piece_")]
        names = [it for it in names if may_pad or it != "piece_padding"]
        names = [it for it in names if depth < 2 or it != "piece_until"]
        pieces = [getattr(self, it)(depth) for it in self.random.sample(names, size)]

        def write(r, data):
            for _, piece in pieces:
                data += piece(r, data)
            return data

        return [field for fields, _ in pieces for field in fields], write


def random_endings(seed, size=3):
    """A document, and a function that gives a stream for a seed. Every fourth of those is undamaged."""
    random = Random(seed)
    maker, writers, structures = _Maker(random), [], []
    kind = random.choice(VARINTS) if seed % 2 else None
    counts = random.choice(("rest", "record"))
    head = [element("field", name="tag", type="uint16")]
    if kind:
        head += [
            element("length", field="length", counts=counts),
            element("field", name="length", type=kind),
        ]
    for tag in (1, 2):
        fields, write = maker.body(0, size, may_pad=not kind)
        structures.append(
            element(
                "structure", *fields, name=f"r{tag}", base="head", when=f"tag == {tag}"
            )
        )
        writers.append(write)

    def record(r):
        tag = r.choice((1, 2))
        data = writers[tag - 1](r, bytes([tag, 0]))
        if not kind:
            return data
        if counts == "rest":
            return data[:2] + spell_varint(kind, len(data) - 2) + data[2:]
        spelled = (spell_varint(kind, len(data) + n) for n in count(1))
        return (
            data[:2]
            + next(it for n, it in enumerate(spelled, 1) if len(it) == n)
            + data[2:]
        )

    def stream(number):
        r, data, starts = Random(number), bytearray(), []
        for _ in range(r.choice((3, 10))):
            starts.append(len(data))
            data += record(r)
        if number % 4:
            _damage(data, starts, r)
        return bytes(data) or b"\1"

    root = element(
        "structures",
        element("structure", *head, name="head"),
        *maker.parts,
        *structures,
    )
    return tostring(root, "utf-8"), stream
