"""Write packet captures, layer by layer. Checksums are zero, as with offloading."""

from ipaddress import ip_address
from struct import pack

ETHERNET, COOKED, COOKED2, RAW, LOOPBACK = 1, 113, 276, 101, 0


def udp(payload, source=1000, destination=2055):
    return pack(">HHHH", source, destination, 8 + len(payload), 0) + payload


def ipv4(
    body,
    source="10.0.0.1",
    destination="10.0.0.2",
    *,
    protocol=17,
    options=b"",
    fragment=0x4000,
):
    size = 20 + len(options)
    head = pack(
        ">BxHHHBBH", 0x40 | size // 4, size + len(body), 1, fragment, 64, protocol, 0
    )
    return (
        head
        + ip_address(source).packed
        + ip_address(destination).packed
        + options
        + body
    )


def ipv6(body, source="2001:db8::1", destination="ff02::2", *, protocol=17):
    head = pack(">IHBB", 6 << 28, len(body), protocol, 64)
    return head + ip_address(source).packed + ip_address(destination).packed + body


def frame(packet, link=ETHERNET, *, vlans=(), ether_type=None):
    is_old = packet[0] >> 4 == 4
    if link == RAW:
        return packet
    if link == LOOPBACK:
        return pack("<I", 2 if is_old else 30) + packet
    first, *later = *vlans, ether_type or (0x0800 if is_old else 0x86DD)
    rest = b"".join(pack(">HH", 7, it) for it in later) + packet
    if link == ETHERNET:
        return (b"\x02" * 12 + pack(">H", first) + rest).ljust(60, b"\0")
    if link == COOKED:
        return pack(">HHH8xH", 0, 1, 6, first) + rest
    return pack(">HxxIHBB8x", first, 2, 1, 0, 6) + rest


def pcap(frames, link=ETHERNET, order="<", *, nanoseconds=False, snapshot=262144):
    """Frame `n` comes at 1,700,000,000 + n seconds and 123,456 units."""
    magic = 0xA1B23C4D if nanoseconds else 0xA1B2C3D4
    parts = [pack(f"{order}IHHiIII", magic, 2, 4, 0, 0, snapshot, link)]
    for n, it in enumerate(frames):
        kept = it[:snapshot]
        parts += (
            pack(f"{order}IIII", 1_700_000_000 + n, 123_456, len(kept), len(it)),
            kept,
        )
    return b"".join(parts)


def _padded(data):
    return data + bytes(-len(data) % 4)


class Blocks:
    """Of pcapng, in one byte order."""

    def __init__(self, order="<"):
        self._order = order

    def block(self, type, body, **options):
        codes = {"comment": 1, "name": 2, "resolution": 9, "offset": 14}
        body = _padded(body)
        for name, value in options.items():
            body += self._pack("HH", codes[name], len(value)) + _padded(value)
        if options:
            body += bytes(4)
        size = self._pack("I", 12 + len(body))
        return self._pack("I", type) + size + body + size

    def section(self):
        return self.block(
            0x0A0D0D0A, self._pack("IHHq", 0x1A2B3C4D, 1, 0, -1), comment=b"test"
        )

    def interface(self, link=ETHERNET, *, snapshot=0, resolution=None, offset=None):
        options = {"name": b"eth10"}
        if resolution is not None:
            options["resolution"] = bytes([resolution])
        if offset is not None:
            options["offset"] = self._pack("q", offset)
        return self.block(1, self._pack("HHI", link, 0, snapshot), **options)

    def packet(self, data, ticks=0, interface=0, *, obsolete=False, **options):
        head = (
            self._pack("HH", interface, 3) if obsolete else self._pack("I", interface)
        )
        head += self._pack("IIII", *divmod(ticks, 1 << 32), len(data), len(data))
        return self.block(2 if obsolete else 6, head + data, **options)

    def simple_packet(self, data, snapshot=None):
        return self.block(3, self._pack("I", len(data)) + data[:snapshot])

    def _pack(self, codes, *values):
        return pack(self._order + codes, *values)


def pcapng(frames, link=ETHERNET, order="<", *, nanoseconds=False):
    """With the times of `pcap`."""
    blocks, second = Blocks(order), 10**9 if nanoseconds else 10**6
    parts = [
        blocks.section(),
        blocks.interface(link, resolution=9 if nanoseconds else None),
    ]
    for n, it in enumerate(frames):
        parts.append(blocks.packet(it, (1_700_000_000 + n) * second + 123_456))
    return b"".join(parts)
