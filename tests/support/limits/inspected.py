"""Far more than `inspect` shows."""

from ..binary import field, structure, structures
from . import Limit, each
from .files import BLOCKS, MIB, zstd_zeros

N = field("n", "uint8")
TAGGED = structure("s", N, field("v", "uint8"), attributes='when="n == 1"')
SHOWN = "inspect d.xml data", "inspect d.xml data --html p.html"


def holding(data, *parts):
    return {"d.xml": structures(*parts), "data": data}


def wide(count):
    return holding(bytes(3 * count), structure("s", each(count, field("v#", "uint8"))))


def listing(item):
    def make(count):
        items = field("n", "uint32") + f'<field name="items" {item} count="n"/>'
        data = (count.to_bytes(4, "little") + bytes(count)) * 3
        inner = structure("item", N) if "item" in item else ""
        return holding(data, structure("s", items), inner)

    return make


def long_values(size):
    value = field("v", "rstring", f'size="{size}"')
    return holding(b"<" * size * 20, structure("s", value))


def ruled_out(count):
    one = structure("s#", field("t", "uint16"), N, attributes='when="t == #"')
    return holding((bytes(60) + b"\xff" * 3) * 50, each(count, one))


def row(name, most, make, commands=SHOWN):
    return Limit(name, most, make, None, "", commands, is_dear=True, megabytes=300)


# fmt: off
LIMITS = [
    row("inspected fields", 5000, wide),
    row("inspected numbers", 1_000_000, listing('type="uint8"')),
    row("inspected items", 100_000, listing('structure="item"')),
    row("inspected values", MIB, long_values),
    row("inspected drop", 32 * MIB, lambda n: holding(b"\1\1" * 20 + b"\7" * n, TAGGED)),
    row("inspected drops", 5000, lambda n: holding((b"\1\5" * 400 + b"\7") * n, TAGGED)),
    row("inspected structures", 500, ruled_out),
    row("inspected archive", 1024, lambda n: {"d.xml": BLOCKS, "data.zst": zstd_zeros(n)}, ("inspect d.xml data.zst --offset 1000000000", "inspect d.xml data.zst --whole --html p.html")),
]
