"""Captures, `encode`, `inspect` and the pipeline."""

from ..binary import field, structure, structures
from ..captures import Blocks, frame, ipv4, udp
from . import Limit, each

BYTE = structures(structure("s", field("n", "uint8")))
RUN = ("run p.toml --once",)


def interfaces(count):
    blocks = Blocks()
    packet = blocks.packet(frame(ipv4(udp(b"\1"))), interface=count - 1)
    return {
        "d.xml": BYTE,
        "data": blocks.section() + blocks.interface() * count + packet,
    }


def payload(size):
    document = structures(structure("s", field("v", "blob", f'size="{size}"')))
    return {"d.xml": document, "rows": f'{{"v":"{"00" * size}"}}\n'}


def json_line(size):
    return {"d.xml": BYTE, "rows": b'{"n":1' + b"}\n".rjust(size - 6)}


def json_depth(depth):
    return {"d.xml": BYTE, "rows": f'{{"n":{"[" * (depth - 1)}1{"]" * (depth - 1)}}}\n'}


def pipeline(reader, data="id\n1\n", output="", **files):
    toml = f'[ingest]\ndirectory = "in"\n[[readers]]\npattern = "data"\n{reader}\n'
    toml += f'[output]\ndirectory = "out"\nformat = "jsonl"\n{output}\n'
    return {"p.toml": toml, "in/data": data, **files}


COLUMNS = 'columns = { id = "int64" }'


def configuration(size):
    files = pipeline(COLUMNS)
    return files | {"p.toml": files["p.toml"].ljust(size)}


def partitions(count):
    return pipeline(
        COLUMNS[:-1] + ', n = "int64" }',
        "id,n\n" + each(count, "#,1\n"),
        'partition_by = "id"',
    )


def ber(size):
    grammar = "M DEFINITIONS ::= BEGIN R ::= OCTET STRING END"
    data = b"\x04\x84" + (size - 6).to_bytes(4) + bytes(size - 6)
    return pipeline('asn1 = "g"\ntype = "R"', data, g=grammar)


# fmt: off
LIMITS = [
    Limit("interfaces", 256, interfaces, "256", "captures: 256 interfaces", ("parse d.xml data --carrier pcap",), is_dear=True),
    Limit("datagram", 65507, payload, "65,?507", "captures: 65,507", ("encode d.xml rows --carrier pcap",)),
    Limit("sampled datagram", 65507, payload, "more than 65507 bytes", "captures: 65,507", ("sample d.xml -n 1 --carrier pcap",), far=2, is_dear=True),
    Limit("line to encode", 128 << 20, json_line, "128 MiB", "encoding: 128 MiB", ("encode d.xml rows",), far=3, is_dear=True),
    Limit("depth to encode", 1, json_depth, "line 1.* more than 500 deep", "encoding: 500 deep", ("encode d.xml rows",), far=100_000, step=500),
    Limit("inspected records", 10_000, lambda n: {"d.xml": BYTE, "data": bytes(20_000)}, None, "", ("inspect d.xml data -n 10000", "inspect d.xml data -n 10000 --html p.html"), is_dear=True),
    Limit("configuration", 1 << 20, configuration, "1 MiB", "pipeline-operations: 1 MiB", RUN, is_dear=True),
    Limit("depth of configuration", 0, lambda n: pipeline(f"{COLUMNS}\nx = {'[' * n}{']' * n}" if n else COLUMNS), "`x`|nested too deep", "pipeline: pipeline.toml", RUN, far=100_000, is_dear=True),
    Limit("partitions", 500, partitions, "500", "pipeline-outputs: 500", RUN, is_dear=True),
    Limit("BER record", 16 << 20, ber, "16 MiB", "pipeline-asn1: 16 MiB", RUN, far=10, is_dear=True),
]
