"""Random types and values: round trips, truncations and mutated payloads."""

import random
import struct
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest

TEXT = 'a\0"é€\U0001f600'


def size(count):
    return bytes([count]) if count < 128 else struct.pack(">BI", 128, count)


class Draw:
    """A type is its text, with a function that draws a value and the bytes expected of it."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def integer(self):
        bits, signed = self.random.choice([8, 16, 32, 64]), self.random.random() < 0.5

        def value():
            raw = self.random.randbytes(bits // 8)
            return int.from_bytes(raw, "big", signed=signed), raw

        return f"{'' if signed else 'u'}int{bits}", value

    def text(self, most):
        return "".join(self.random.choices(TEXT, k=self.random.randint(0, most)))

    def scalar(self):
        r = self.random

        def string(prefix=b""):
            text = self.text(r.choice([4, 4, 90])) + r.choice(["", "", "\udcff"])
            raw = text.encode("utf-8", "surrogateescape")
            return text, prefix + size(len(raw)) + raw

        def bounded():
            raw = (text := self.text(2)).encode()
            return text, bytes([len(raw)]) + raw.ljust(9, b"\0")

        def ustring():
            raw = (text := self.text(4)).encode("utf-16-be")
            return text, size(len(raw) // 2) + raw

        def blob():
            raw = r.randbytes(r.randrange(5))
            return raw, struct.pack(">Q", len(raw)) + raw

        def timestamp():
            seconds, micro = r.randrange(-(10**10), 10**11), r.randrange(10**6)
            moment = datetime(1970, 1, 1, tzinfo=timezone.utc)
            moment += timedelta(0, seconds, micro)
            return moment, struct.pack(">qIi", seconds, micro * 1000, 0)

        def number(code):
            value = r.randrange(-999, 999) / 8
            return value, struct.pack(code, value)

        def one_of(*pairs):
            return lambda: r.choice(pairs)

        kinds = {
            "rstring": string,
            "xml": lambda: string(b"\1"),
            "rstring[8]": bounded,
            "ustring": ustring,
            "blob": blob,
            "timestamp": timestamp,
            "float32": lambda: number(">f"),
            "float64": lambda: number(">d"),
            "boolean": one_of((False, b"\0"), (True, b"\1")),
            "enum{A,B}": one_of(("A", bytes(4)), ("B", b"\0\0\0\1")),
            "complex32": one_of((1 - 2j, bytes.fromhex("3f800000c0000000"))),
            "decimal32": one_of((Decimal("-7.50"), bytes.fromhex("d00330a2"))),
        }
        name = r.choice([*kinds, "rstring", "rstring", *["integer"] * 4])
        return self.integer() if name == "integer" else (name, kinds[name])

    def members(self, depth, most):
        parts = [self.type(depth) for _ in range(self.random.randint(1, most))]

        def value():
            values, raws = zip(*(draw() for _, draw in parts))
            return values, b"".join(raws)

        return ",".join(f"{text} a{i}" for i, (text, _) in enumerate(parts)), value

    def type(self, depth):
        r = self.random
        kind = r.choice(["tuple", "optional", "list", "set", "map", *["scalar"] * 4])
        if kind == "scalar" or not depth:
            return self.scalar()
        if kind == "tuple":
            text, value = self.members(depth - 1, 3)
            return f"tuple<{text}>", value
        text, item = self.type(depth - 1)
        if kind != "optional":
            return self.collection(kind, text, item, depth)
        if text.startswith("optional"):
            return text, item

        def optional():
            value, raw = item()
            return r.choice([(None, b"\0"), (value, b"\1" + raw)])

        return f"optional<{text}>", optional

    def collection(self, kind, text, item, depth):
        r = self.random
        hashable = not any(word in text for word in ("list", "set", "map"))
        other, entry = self.type(depth - 1)
        full = r.random() < 0.3  # bounded by 1 and always full, so there is no filler

        def value():
            drawn = [item() for _ in range(1 if full else r.randrange(4))]
            if kind != "list":
                drawn = list({raw: (v, raw) for v, raw in drawn}.values())
            if kind == "set":
                drawn.sort(key=lambda pair: pair[1])
            if kind == "map":
                entries = [entry() for _ in drawn]
                drawn = [((k, v), a + b) for (k, a), (v, b) in zip(drawn, entries)]
            collect = (
                {"list": list, "set": set, "map": dict}[kind] if hashable else list
            )
            flags = b"\1" * (full and kind != "list")
            raw = size(len(drawn)) + b"".join(raw for _, raw in drawn) + flags
            return collect(v for v, _ in drawn), raw

        inner = f"{text},{other}" if kind == "map" else text
        return f"{kind}<{inner}>{'[1]' * full}", value


@pytest.mark.parametrize("seed", range(60))
def test_random_types(module, seed):
    draw = Draw(seed)
    type, value = draw.members(4, 6)
    m = module(type)
    serializer = m.Serializer(iterate_type_list_count=2)
    for number in range(4):
        record, raw = value()
        payload = serializer.serialize(record)
        assert (
            payload == (b"\0" if number % 2 else size(len(type)) + type.encode()) + raw
        )
        assert m.deserialize(payload) == record
        assert list(m.read(raw * 2)) == [record] * 2
        for length in range(len(payload) if number < 2 else 0):
            with pytest.raises(m.DeserializeError) as caught:
                m.deserialize(payload[:length])
            assert caught.value.offset <= length
        for _ in range(40):
            check_mutation(m, mutated(b"\0" + raw, draw.random))


def mutated(payload, random):
    at = random.randrange(len(payload))
    noise = random.choice([b"", b"\x80", b"\xff\xff", b"\0", random.randbytes(3)])
    return payload[:at] + noise + payload[at + random.randrange(3) :]


def check_mutation(m, payload):
    """Either the decode error, or a record that can be sent on."""
    try:
        record = m.deserialize(payload)
    except m.DeserializeError as error:
        assert 0 <= error.offset <= len(payload)
    else:
        assert isinstance(m.deserialize(m.Serializer().serialize(record)), m.Record)
    reader = m.read(payload, on_drop=lambda drop: None)
    list(reader)
    metrics = reader.metrics
    assert metrics.n_bytes_processed_total + metrics.n_bytes_dropped_total == len(
        payload
    )


@pytest.mark.parametrize(
    ("bits", "digits", "bias"), [(32, 7, 101), (64, 16, 398), (128, 34, 6176)]
)
def test_random_decimals_keep_digits_and_exponent(module, bits, digits, bias):
    m = module(f"decimal{bits} v")
    draw, serializer = random.Random(bits), m.Serializer()
    for _ in range(500):
        coefficient = draw.randrange(10 ** draw.randint(1, digits))
        exponent = draw.randint(-bias, bias - 2 * digits + 3)
        value = Decimal(f"{draw.choice('+-')}{coefficient}E{exponent}")
        back = m.deserialize(serializer.serialize((value,))).v
        assert back.as_tuple() == value.as_tuple()


@pytest.mark.parametrize("shape", ["list<tuple<{} a>>", "set<optional<{}>>[1]"])
def test_the_deepest_types(module, shape):
    type, value = "uint8", 7
    for _ in range(15):
        type = shape.format(type)
        value = [(value,)] if "tuple" in shape else {7} if value == 7 else [value]
    m = module(f"{type} v")
    payload = m.Serializer().serialize((value,))
    assert m.deserialize(payload) == (value,)
    with pytest.raises(m.DeserializeError, match="cut short"):
        m.deserialize(payload[:-1])
