"""Print the records of one sender. Usage: receiver.py PORT, where 0 picks a free one."""

import asyncio
import sys

import framing
import people


async def receive(port: int) -> None:
    senders: asyncio.Queue[tuple[asyncio.StreamReader, asyncio.StreamWriter]]
    senders = asyncio.Queue()
    server = await asyncio.start_server(
        lambda *streams: senders.put_nowait(streams), "127.0.0.1", port
    )
    print("listening on port", server.sockets[0].getsockname()[1], flush=True)
    reader, writer = await senders.get()
    server.close()
    try:
        async for payload in framing.payloads(reader):
            print(people.deserialize(payload))
    finally:
        writer.close()


if __name__ == "__main__":
    try:
        asyncio.run(receive(int(sys.argv[1])))
    except (OSError, ValueError) as error:  # DeserializeError is a ValueError
        sys.exit(f"receiver: {error}")
