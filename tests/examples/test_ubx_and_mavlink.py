"""The UBX and MAVLink examples, against pyubx2 and pymavlink."""

import io
import random
from datetime import UTC, datetime, timedelta

import pytest

from support import sample

_HEADER = ("sync", "message_class", "message_id", "length", "checksum", "reserved")


def plain(value):
    return value._asdict() if hasattr(value, "_asdict") else value


def check_fields(ours, theirs, suffix=""):
    for name, value in plain(ours).items():
        if name == "satellites":
            assert len(value) == theirs.numSvs
            for number, satellite in enumerate(value, 1):
                check_fields(satellite, theirs, f"_{number:02}")
        elif name not in _HEADER:
            wanted = getattr(theirs, name + suffix)
            wanted = (
                int.from_bytes(wanted, "little")
                if isinstance(wanted, bytes)
                else wanted
            )
            assert float(value) == pytest.approx(wanted, abs=1e-11), name


@pytest.mark.parametrize(
    "name, drops", [("mixed2.log", [(2998, 34, "truncated")]), ("mixed3.log", [])]
)
def test_ubx(parse, name, drops):
    pyubx2 = pytest.importorskip("pyubx2")
    data = sample(f"binary/ubx/{name}").read_bytes()
    records, found = parse("ubx/structure.xml", data)
    assert found == drops
    messages = pyubx2.UBXReader(io.BytesIO(data), parsebitfield=False, quitonerror=0)
    for (table, row), (raw, message) in zip(records, messages, strict=True):
        if table == "nmea":
            assert f"${row['sentence']}\r\n".encode() == raw
            continue
        assert (
            bytes([row["message_class"], row["message_id"]])
            == message.msg_cls + message.msg_id
        )
        assert table == {"NAV-PVT": "nav_pvt", "NAV-SAT": "nav_sat"}.get(
            message.identity, "other"
        )
        if table == "other":
            assert row["payload"] == message.payload
        else:
            check_fields(row, message)


def test_a_wrong_ubx_checksum_costs_one_frame(parse):
    data = bytearray(sample("binary/ubx/mixed3.log").read_bytes())
    data[250] ^= 1
    records, drops = parse("ubx/structure.xml", bytes(data))
    assert (len(records), drops) == (6, [(230, 100, "bad-checksum")])


def made_tlog(common, count):
    """Of random messages whose last fields are often zero. Some are signed."""
    rng, link, data = random.Random(1), common.MAVLink(None, 7, 9), b""
    link.signing.secret_key, link.signing.timestamp = bytes(32), 1
    for number in range(count):
        few = [rng.choice((0, 0, rng.randrange(100))) for _ in range(8)]
        message = rng.choice(
            (
                link.heartbeat_encode(*few[:6]),
                link.attitude_encode(*few[:7]),
                link.battery_status_encode(
                    *few[:4], [number] * 10, 0, 0, 0, *few[4:7], [few[7]] * 4
                ),
                link.system_time_encode(*few[:2]),
            )
        )
        link.signing.sign_outgoing, link.seq = number % 5 == 0, number % 256
        data += (17 * 10**14 + number).to_bytes(8, "big") + message.pack(
            link, force_mavlink1=False
        )
    return data


@pytest.mark.parametrize("is_made", (False, True))
def test_mavlink(parse, tmp_path, is_made, monkeypatch):
    monkeypatch.setenv("MAVLINK20", "1")
    mavutil = pytest.importorskip("pymavlink.mavutil")
    from pymavlink.dialects.v20 import common

    path = (
        tmp_path / "made.tlog"
        if is_made
        else sample("binary/mavlink/battery_status.tlog")
    )
    if is_made:
        path.write_bytes(made_tlog(common, 300))
    log = mavutil.mavlogfile(str(path))
    messages = [it for it in iter(log.recv_msg, None) if it.get_type() != "BAD_DATA"]
    log.close()
    records, drops = parse("mavlink/structure.xml", path)
    assert (len(records), drops) == (
        (300, []) if is_made else (1, [(56, 14, "no-match")])
    )
    for (table, row), message in zip(records, messages, strict=True):
        time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=message._timestamp)
        header = message.get_seq(), message.get_srcSystem(), message.get_msgId()
        assert (row["sequence"], row["system"], row["message"]) == header
        assert row["time"] == time
        assert (row["signature"] is not None) == bool(
            message.get_header().incompat_flags
        )
        if table == "other":
            assert row["payload"] == message.get_msgbuf()[10 : 10 + row["length"]]
        else:
            wanted = message.to_dict()
            assert (table.upper(), plain(row["payload"])) == (
                wanted.pop("mavpackettype"),
                wanted,
            )
