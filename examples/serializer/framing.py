"""A payload does not say how long it is, so each travels behind its length.

A frame of length 0 ends the stream. It tells a finished sender from one that died.
"""

import asyncio
import struct
from collections.abc import AsyncIterator

MAX_PAYLOAD = 1 << 20
_LENGTH = struct.Struct(">I")
END = _LENGTH.pack(0)


def frame(payload: bytes) -> bytes:
    return _LENGTH.pack(len(payload)) + payload


async def payloads(stream: asyncio.StreamReader) -> AsyncIterator[bytes]:
    try:
        while length := _LENGTH.unpack(await stream.readexactly(_LENGTH.size))[0]:
            if length > MAX_PAYLOAD:
                raise ValueError(f"a frame of {length} bytes is above {MAX_PAYLOAD}")
            yield await stream.readexactly(length)
    except asyncio.IncompleteReadError:
        raise ValueError("the connection closed before the end frame") from None
