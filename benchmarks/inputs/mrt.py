"""BGP table dumps: made-up ones, and their records in a form that ours and mrtparse's share."""

import io
import random
import struct
from collections.abc import Iterator
from ipaddress import ip_address
from typing import Any

_ORIGINS = ("igp", "egp", "incomplete")
_SEGMENTS = {"set": 1, "sequence": 2}


def _record(subtype: int, body: bytes) -> bytes:
    return struct.pack(">IHHI", 1_700_000_000, 13, subtype, len(body)) + body


def _attribute(flags: int, code: int, value: bytes) -> bytes:
    return bytes([flags, code]) + len(value).to_bytes(2 if flags & 16 else 1) + value


def _entry(draw: random.Random, peer: int, is_ipv6: bool) -> bytes:
    hops = draw.randint(2, 7)
    path = struct.pack(f">BB{hops}I", 2, hops, *draw.sample(range(1, 400_000), hops))
    parts = [_attribute(0x40, 1, bytes([draw.randrange(3)])), _attribute(0x50, 2, path)]
    if is_ipv6:
        parts.append(_attribute(0x80, 14, b"\x10\x20\x01" + draw.randbytes(14)))
    else:
        parts.append(_attribute(0x40, 3, draw.randbytes(4)))
    if draw.random() < 0.4:
        parts.append(_attribute(0x80, 4, draw.randbytes(4)))
    if draw.random() < 0.6:
        parts.append(_attribute(0xC0, 8, draw.randbytes(4 * draw.randint(1, 8))))
    attributes = b"".join(parts)
    time = 1_700_000_000 - draw.randrange(10**7)
    return struct.pack(">HIH", peer, time, len(attributes)) + attributes


def table_dump(prefixes: int) -> bytes:
    """Like a route collector's: a fifth is IPv6, and up to 20 peers have each prefix."""
    draw, records = random.Random(1), []
    for number in range(prefixes):
        is_ipv6 = number % 5 == 4
        bits = draw.randint(29, 48) if is_ipv6 else draw.randint(8, 24)
        prefix = (draw.getrandbits(bits) << -bits % 8).to_bytes((bits + 7) // 8)
        entries = [_entry(draw, peer, is_ipv6) for peer in range(draw.randint(1, 20))]
        head = struct.pack(">IB", number, bits) + prefix + len(entries).to_bytes(2)
        records.append(_record(4 if is_ipv6 else 2, head + b"".join(entries)))
    return b"".join(records)


def read_by_mrtparse(data: bytes) -> Iterator[Any]:
    import mrtparse

    return (entry.data for entry in mrtparse.Reader(io.BytesIO(data)))


def theirs(record: Any) -> tuple[Any, ...]:
    """mrtparse gives a number with a name as a dict of one item, and AS numbers as text."""
    head = [min(record[name]) for name in ("timestamp", "type", "subtype")]
    if "peer_entries" in record:
        peers = [
            (it["peer_bgp_id"], ip_address(it["peer_ip"]), int(it["peer_as"]))
            for it in record["peer_entries"]
        ]
        return *head, record["collector_bgp_id"], record["view_name"], peers
    entries = [
        (
            it["peer_index"],
            min(it["originated_time"]),
            [_their_attribute(each) for each in it["path_attributes"]],
        )
        for it in record["rib_entries"]
    ]
    prefix = ip_address(record["prefix"]), record["length"]
    return *head, record["sequence_number"], prefix, entries


def _their_attribute(it: Any) -> tuple[Any, ...]:
    code, value = min(it["type"]), it["value"]
    if code == 1:
        value = _ORIGINS[min(value)]
    elif code == 2:
        value = [(min(part["type"]), [*map(int, part["value"])]) for part in value]
    elif code == 14:
        value = [*map(ip_address, value["next_hop"])]
    return it["flag"], code, it["length"], value


def ours(record: Any) -> tuple[Any, ...]:
    """From a record as nested dicts."""
    head = int(record["time"].timestamp()), record["type"], record["subtype"]
    if "peers" in record:
        peers = [
            (it["bgp_id"], ip_address(it["ipv4"] or it["ipv6"]), it["asn"])
            for it in record["peers"]
        ]
        return *head, record["collector"], record["view"], peers
    entries = [
        (
            it["peer"],
            int(it["originated"].timestamp()),
            [_our_attribute(each) for each in it["attributes"]],
        )
        for it in record["entries"]
    ]
    prefix = ip_address(record["prefix"]), record["prefix_length"]
    return *head, record["sequence"], prefix, entries


def _our_attribute(it: Any) -> tuple[Any, ...]:
    ((name, value),) = (pair for pair in it["value"].items() if pair[1] is not None)
    if name == "as_path":
        value = [(_SEGMENTS[part["kind"]], part["asns"]) for part in value]
    elif name == "communities":
        value = [f"{part['asn']}:{part['value']}" for part in value]
    elif name == "reach":
        value = [*map(ip_address, value["ipv6_hops"])]
    return it["flags"], it["code"], it["size"], value


def as_dicts(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(as_dicts, value)]
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(as_dicts, value)))
    return value
