"""Send a few records to a receiver on this machine. Usage: sender.py PORT"""

import asyncio
import sys

import framing
import people

RECORDS = [
    people.Record("Ada", "Lovelace", 36),
    people.Record("Alan", "Turing", 41),
    people.Record("Grace", "Hopper", 85),
]


async def send(port: int) -> None:
    _, writer = await asyncio.open_connection("127.0.0.1", port)
    # One for each connection, so that the receiver's first payload has the type list.
    serializer = people.Serializer()
    for record in RECORDS:
        writer.write(framing.frame(serializer.serialize(record)))
        await writer.drain()
    writer.write(framing.END)
    writer.close()
    await writer.wait_closed()
    print("sent", serializer.sequence, "records")


if __name__ == "__main__":
    try:
        asyncio.run(send(int(sys.argv[1])))
    except OSError as error:
        sys.exit(f"sender: {error}")
