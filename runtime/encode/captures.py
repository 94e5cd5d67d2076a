"""Write records as the UDP payloads of a pcap file."""

from __future__ import annotations

from copy import copy
from struct import Struct, pack
from typing import Any, ClassVar, NamedTuple

from .containers import ContainerEncoder, Place
from .forms import EncodeError, SequenceError
from .stream import Encoded, Seams

_FILE_HEADER = pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 1)
_pack_packet_header = Struct("<IIII").pack
_MAC_ADDRESSES = bytes.fromhex("020000000002 020000000001")
_LONGEST_PAYLOAD = 65507


class Route(NamedTuple):
    source: bytes
    source_port: int
    destination: bytes
    destination_port: int


def _internet_checksum(data: bytes) -> bytes:
    """A sum of 16-bit words with the carries added is a remainder modulo 0xFFFF."""
    total = int.from_bytes(data + bytes(len(data) % 2), "big")
    return (0xFFFF - total % 0xFFFF).to_bytes(2, "big")


def ethernet_frame(route: Route, payload: bytes) -> bytes:
    hosts, size = route.source + route.destination, 8 + len(payload)
    udp = pack(">HHH", route.source_port, route.destination_port, size)
    udp += _internet_checksum(hosts + pack(">HH", 17, size) + udp + payload)
    if len(route.source) == 4:
        ip = pack(">BxHHHBB", 0x45, 20 + size, 0, 0x4000, 64, 17)
        ip = b"\x08\x00" + ip + _internet_checksum(ip + hosts)
    else:
        ip = pack(">HIHBB", 0x86DD, 6 << 28, size, 17, 64)
    return _MAC_ADDRESSES + ip + hosts + udp + payload


class CaptureEncoder(ContainerEncoder[Encoded]):
    """Each record makes a datagram, together with those that it announces or holds.

    The outermost level has the datagram so far as its `parts`, and counts packets in `number`.
    """

    _ROUTE: ClassVar[Route]

    def _pack(self, record: Any, place: Place) -> bytes:
        self._cells = list(map(copy, self._cells))  # the datagram may yet refuse it
        return super()._pack(record, place)

    def _append(self, data: bytes, record: Any) -> bytes:
        if len(self._levels) > 1:
            return super()._append(data, record)
        level, cells = self._levels[0], self._cells
        payload = (level.parts or b"") + data
        if len(payload) > _LONGEST_PAYLOAD:
            raise EncodeError(f"makes a datagram of more than {_LONGEST_PAYLOAD} bytes")
        if self._ANNOUNCED >= 0 and cells[self._ANNOUNCED]:
            if self._PLACES[type(record)].is_last:
                raise SequenceError(
                    "takes the rest of a datagram, but more must follow"
                )
            self._levels = (level._replace(parts=payload),)
            return b""
        self._levels = (level._replace(parts=None, number=level.number + 1),)
        if cells and isinstance(seams := cells[-1], Seams):
            cells[-1] = Seams(seams.names)
        frame = ethernet_frame(self._ROUTE, payload)
        seconds, milliseconds = divmod(level.number, 1000)
        head = _pack_packet_header(seconds, 1000 * milliseconds, len(frame), len(frame))
        return head + frame if level.number else _FILE_HEADER + head + frame
