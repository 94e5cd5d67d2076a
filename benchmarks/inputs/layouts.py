"""Made-up definitions, and seeded data for them and for the examples."""

import random
import struct

import numpy as np

_CODES = {"uint8": "B", "int16": "h", "uint32": "I", "int64": "q", "float64": "d"}


def document(*structures: str) -> bytes:
    return f'<structures endian="big">{"".join(structures)}</structures>'.encode()


def structure(fields: list[str], name: str = "record", tag: int | None = None) -> str:
    """`fields` are the attributes of each field but its name. A `tag` is a byte before them."""
    body = "".join(f'<field name="f{n}" {field}/>' for n, field in enumerate(fields))
    if tag is not None:
        test = f'<cmp op="equal"><field name="tag"/><value>{tag}</value></cmp>'
        body = f'<condition>{test}</condition><field name="tag" type="uint8"/>{body}'
    return f'<structure name="{name}">{body}</structure>'


def numbers(rng: random.Random, count: int) -> tuple[list[str], str]:
    """That many number fields of mixed types, and their `struct` codes."""
    types = rng.choices(list(_CODES), k=count)
    return [f'type="{name}"' for name in types], "".join(map(_CODES.get, types))


def pack_numbers(rng: random.Random, codes: str) -> bytes:
    return struct.pack(f">{codes}", *rng.randbytes(len(codes)))


def many_structures(kinds: int, count: int) -> tuple[bytes, list[struct.Struct], bytes]:
    """A definition, each structure's layout, and `count` records of them in random order.

    A structure has a tag, 4 to 12 numbers and a string.
    """
    rng = random.Random(kinds)
    shapes = [numbers(rng, rng.randint(4, 12)) for _ in range(kinds)]
    text = 'type="rstring" size="12"'
    definition = document(
        *(
            structure([*fields, text], f"s{n}", n)
            for n, (fields, _) in enumerate(shapes)
        )
    )
    data = b"".join(
        bytes([n]) + pack_numbers(rng, shapes[n][1]) + word(rng, 12)
        for n in rng.choices(range(kinds), k=count)
    )
    return definition, [struct.Struct(f">B{codes}12s") for _, codes in shapes], data


def word(
    rng: random.Random,
    size: int,
    letters: str = "abcdefghijklmnopqrstuvwxyz",
    encoding: str = "utf-8",
    pad: bytes = b"\0",
) -> bytes:
    """Text of a random length, padded to `size` bytes."""
    most = size // len(letters[-1].encode(encoding))
    return (
        "".join(rng.choices(letters, k=rng.randint(1, most)))
        .encode(encoding)
        .ljust(size, pad)
    )


JPSS_HEADER = {
    "version": 3,
    "packet_type": 1,
    "secondary_header_flag": 1,
    "apid": 11,
    "sequence_flags": 2,
    "sequence_count": 14,
    "data_length": 16,
}
JPSS = np.dtype(
    [
        *[(name, ">u2") for name in ("identity", "sequence", "data_length")],
        *[("day", ">u2"), ("ms", ">u4"), ("us", ">u2"), ("spacecraft_id", "u1")],
        *[("ephemeris_day", ">u2"), ("ephemeris_ms", ">u4"), ("ephemeris_us", ">u2")],
        *[(f"{name}_{axis}", ">f4") for name in ("pos", "vel") for axis in "xyz"],
        *[("attitude_day", ">u2"), ("attitude_ms", ">u4"), ("attitude_us", ">u2")],
        *[(f"q{n}", ">f4") for n in range(1, 5)],
    ]
)
JPSS_BODY = JPSS.names[3:]


def jpss(count: int) -> bytes:
    rng = np.random.default_rng(11)
    packets = np.zeros(count, JPSS)
    packets["identity"] = 0x0800 | 11
    packets["sequence"] = 0xC000 | np.arange(count) % 0x4000
    packets["data_length"] = JPSS.itemsize - 7
    for name in JPSS_BODY:
        packets[name] = rng.random(count) * (256 ** JPSS[name].itemsize - 1)
    return packets.tobytes()


def itch(count: int) -> bytes:
    """Messages for 2,000 stocks, mostly adds and deletes as on a trading day."""
    rng = random.Random(50)
    stocks = [
        word(rng, 5, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", pad=b" ") + b"   "
        for _ in range(2000)
    ]
    messages = []
    for n, kind in enumerate(rng.choices("ADUEXFP", [42, 40, 8, 5, 2, 2, 1], k=count)):
        locate, order = rng.randrange(2000), 10_000_000 + n
        shares, price = rng.randrange(1, 2000), rng.randrange(10_000, 5_000_000)
        add = struct.pack(
            ">QBI8sI", order, rng.choice(b"BS"), shares, stocks[locate], price
        )
        body = {
            "A": add,
            "D": add[:8],
            "U": struct.pack(">QQII", order, order + 1, shares, price),
            "E": struct.pack(">QIQ", order, shares, n),
            "X": struct.pack(">QI", order, shares),
            "F": add + b"NSDQ",
            "P": add + struct.pack(">Q", n),
        }[kind]
        head = struct.pack(">HcHH", 11 + len(body), kind.encode(), locate, n % 7)
        messages.append(
            head + (34_200_000_000_000 + n * 9973).to_bytes(6, "big") + body
        )
    return b"".join(messages)


def netflow(count: int) -> list[bytes]:
    """Datagrams of 10 to 30 flows: from any address to one of 1,000 hosts, over 4 hops."""
    rng = random.Random(5)
    hosts = [rng.randbytes(4) for _ in range(1000)]
    datagrams = []
    for _ in range(count):
        flows = [
            rng.randbytes(4)
            + rng.choice(hosts)
            + rng.choice(hosts[:4])
            + struct.pack(">HH", rng.randrange(48), rng.randrange(48))
            + rng.randbytes(32)
            for _ in range(rng.randint(10, 30))
        ]
        header = struct.pack(">HH", 5, len(flows)) + rng.randbytes(20)
        datagrams.append(header + b"".join(flows))
    return datagrams
