"""The carrier in the commands, the project's table and the encoder."""

import io
import json
from datetime import UTC, datetime

import dpkt
import pytest

import recordsmith

from support import EXAMPLES, run
from support.agreement import SCALE
from support.captures import frame, ipv4, pcap, udp
from support.pipelines import Site

NETFLOW = EXAMPLES / "netflow5/structure.xml"
NUMBERS = '<structures endian="big"><structure name="number"><field name="n" type="uint16"/></structure></structures>'


def datagrams(data):
    """Each one's IP packet, once dpkt has worked out the same checksums."""
    for _, packet in dpkt.pcap.Reader(io.BytesIO(data)):
        ip = dpkt.ethernet.Ethernet(packet).data
        ip.sum = ip.udp.sum = 0
        assert bytes(ip) == packet[14:]
        yield ip


def test_sample_parse_and_encode_agree(tmp_path):
    made, lines, again = (tmp_path / it for it in ("a.pcap", "a.jsonl", "b.pcap"))
    carrier = "--carrier", "pcap dst host 239.1.2.3 port 2055"
    assert run("sample", NETFLOW, *carrier, "-n", 200, "-o", made).returncode == 0
    assert run("parse", NETFLOW, *carrier, made, "-o", lines).returncode == 0
    assert run("encode", NETFLOW, *carrier, lines, "-o", again).returncode == 0
    assert again.read_bytes() == made.read_bytes()
    packets = list(datagrams(made.read_bytes()))
    assert {(it.dst, it.udp.dport) for it in packets} == {(bytes([239, 1, 2, 3]), 2055)}
    counts = [json.loads(it).get("count") for it in lines.read_text().splitlines()]
    assert [len(it.udp.data) for it in packets] == [24 + 48 * n for n in counts if n]
    assert len(counts) >= 200


def test_a_container_makes_one_datagram():
    iex = recordsmith.load(
        EXAMPLES / "iex/structure.xml", carrier="pcap host ff02::5", encoder=True
    )
    time = datetime(2024, 1, 2, tzinfo=UTC)
    place = {"channel": 1, "session": 2, "stream_offset": 0, "sequence": 1}
    segment = iex.build(
        iex.SegmentRecord, payload_length=0, count=2, send_time=time, **place
    )
    event = iex.build(iex.SystemEventRecord, event="O", time=time)
    data = iex.encode_all([segment, event, event, segment])
    assert [len(it.udp.data) for it in datagrams(data)] == [40 + 2 * 12, 40]
    assert [it[-1] for it in iex.read(data)] == [time] * 4


def test_a_datagram_takes_the_rest_and_has_a_limit():
    document = b"""<structures carrier="pcap">
      <structure name="note"><field name="text" type="rstring" size="rest"/></structure>
    </structures>"""
    notes = recordsmith.load(document, encoder=True)
    records = [notes.NoteRecord(it) for it in ("one", "x" * 65507)]
    assert list(notes.read(notes.encode_all(records))) == records
    for text, problem in ("x" * 65508, "more than 65507 bytes"), ("", "of 0 bytes"):
        with pytest.raises(notes.EncodeError, match=problem):
            notes.encode_all([notes.NoteRecord(text)])


def test_a_record_that_its_datagram_refuses_changes_nothing():
    document = b"""<structures carrier="pcap">
      <structure name="head" when="tag == 1">
        <field name="tag" type="uint8"/><field name="n" type="uint8"/>
        <action><submit/><expect structure="part" countField="n"/></action>
      </structure>
      <structure name="part"><field name="k" type="uint16"/><field name="v" type="blob" size="k"/></structure>
    </structures>"""
    module = recordsmith.load(document, encoder=True)
    large, small = (module.PartRecord(n, bytes(n)) for n in (40_000, 1))
    encoder, records = module.Encoder(), [module.HeadRecord(1, 2), large, small]
    data = b"".join(map(encoder.encode, records[:2]))
    with pytest.raises(module.EncodeError, match="more than 65507 bytes"):
        encoder.encode(large)
    assert encoder.awaited == "1 more announced `part`"
    assert list(module.read(data + encoder.encode(small))) == records


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "numbers.xml").write_text(NUMBERS)
    packets = ipv4(udp(b"\1\2")), ipv4(udp(b"\0\7"), fragment=0x2000)
    (tmp_path / "some.pcap").write_bytes(pcap(list(map(frame, packets))))
    return tmp_path


def test_inspect(folder):
    layout = run(
        "inspect", "numbers.xml", "--carrier", "pcap port 2055", cwd=folder
    ).stdout
    assert layout.startswith("carrier: pcap port 2055\n\nnumber: 2 bytes")
    assert "capture." not in layout
    shown = run(
        "inspect", "numbers.xml", "some.pcap", "--carrier", "pcap", cwd=folder
    ).stdout
    assert "258" in shown
    assert "is a fragment of a datagram" in shown


def test_diff(folder):
    carried = NUMBERS.replace("<structures", '<structures carrier="pcap"')
    (folder / "new.xml").write_text(carried)
    assert run("diff", "numbers.xml", "new.xml", cwd=folder).stdout == (
        "breaks data     document: carrier: none -> pcap\n1 change, 1 breaking\n"
    )
    same = run("diff", "numbers.xml", "new.xml", "--carrier", "pcap", cwd=folder)
    assert same.stdout == "no changes\n"


def test_a_project_names_the_carrier(folder):
    (folder / "pyproject.toml").write_text(
        '[[tool.recordsmith.parsers]]\ndefinition = "numbers.xml"\noutput = "counted.py"\ncarrier = "pcap"\n'
    )
    assert run("generate", cwd=folder).returncode == 0
    parsed = run("parse", "counted.py", "some.pcap", cwd=folder)
    assert (json.loads(parsed.stdout)["n"], parsed.returncode) == (258, 1)


def test_text_has_no_carrier():
    (error,) = recordsmith.validate("clf", carrier="pcap")
    assert error.message.startswith("`--carrier` is for binary definitions")


@pytest.mark.skipif(SCALE == 1, reason="it takes long to compile")
def test_a_pipeline_reads_captures(folder):
    reader = (
        '[[readers]]\npattern = "pcap"\ndefinition = "numbers.xml"\ncarrier = "pcap"'
    )
    site = Site(folder).configure(reader)
    site.put("a.pcap", pcap([frame(ipv4(udp(b"\1\2")))]))
    site.run()
    assert site.rows("number-a.pcap") == [{"n": 258}]
