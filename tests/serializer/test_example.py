"""The sender and the receiver of examples/serializer, over loopback."""

import os
import socket
import subprocess
import sys

import pytest

import recordsmith

from support import EXAMPLES

FOLDER = EXAMPLES / "serializer"


@pytest.fixture
def start(tmp_path):
    source = recordsmith.generate(FOLDER / "structure.xml").source
    (tmp_path / "people.py").write_text(source, "utf-8")
    started = []

    def start(script, port):
        started.append(
            subprocess.Popen(
                [sys.executable, "-B", FOLDER / script, str(port)],
                env={**os.environ, "PYTHONPATH": str(tmp_path)},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def listening(start):
    receiver = start("receiver.py", 0)
    return receiver, int(receiver.stdout.readline().split()[-1])


def test_records_arrive(start):
    receiver, port = listening(start)
    assert start("sender.py", port).communicate(timeout=60)[0] == "sent 3 records\n"
    assert receiver.communicate(timeout=60)[0].splitlines() == [
        "Record(firstName='Ada', lastName='Lovelace', age=36)",
        "Record(firstName='Alan', lastName='Turing', age=41)",
        "Record(firstName='Grace', lastName='Hopper', age=85)",
    ]
    assert receiver.returncode == 0


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        (b"\0\0\0\x08\x06int8 a\0", "offset 0: the type list differs"),
        (b"\0\0\0\x08\0", "the connection closed before the end frame"),
        (b"\xff\xff\xff\xff", "a frame of 4294967295 bytes"),
    ],
)
def test_the_receiver_says_what_went_wrong(start, sent, message):
    receiver, port = listening(start)
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(sent)
    assert receiver.communicate(timeout=60)[0].startswith(f"receiver: {message}")
    assert receiver.returncode == 1
