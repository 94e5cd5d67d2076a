"""A call record from Python objects to bytes and back, beside the usual ways to do that."""

import pickle
import random
import sys
from collections import deque
from functools import partial
from operator import attrgetter
from types import ModuleType

import construct
import msgspec
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal import api_implementation

import recordsmith

from ..harness import Row, race

TITLE = "Serializer"
NOTE = (
    "A record of nine numbers and three strings. Each peer starts from the form that suits "
    "it best, made beforehand. For protobuf, reading every field is part of the time."
)
COUNT = 10_000
FIELDS = {
    "kind": "uint8",
    "id": "uint64",
    "start": "uint32",
    "caller": "rstring",
    "callee": "rstring",
    "cell": "rstring",
    "imsi": "uint64",
    "duration": "uint32",
    "charge": "float64",
    "length": "uint16",
    "parts": "uint8",
    "cause": "uint8",
}
read_all = attrgetter(*FIELDS)


def generated():
    """The module under a short importable name, since pickle writes and looks up that name."""
    type = ", ".join(f"{kind} {name}" for name, kind in FIELDS.items())
    source = recordsmith.generate(f'<serializer type="{type}"/>'.encode()).source
    module = sys.modules["wire"] = ModuleType("wire")
    exec(compile(source, "wire.py", "exec"), module.__dict__)
    return module


def calls(record_class):
    draw = random.Random(6).randrange

    def digits(least, most):
        return str(draw(10**most)).zfill(most)[: draw(least, most + 1)]

    return [
        record_class(
            *(161, id, 1767225600 + id // 100),
            *(digits(8, 15), digits(3, 15), digits(5, 11)),
            *(262010000000000 + draw(10**10), draw(3600), draw(5000) / 100),
            *(draw(480), draw(4), draw(16, 32)),
        )
        for id in range(COUNT)
    ]


def with_protobuf(records):
    assert api_implementation.Type() == "upb"
    field = descriptor_pb2.FieldDescriptorProto
    kinds = {
        "uint64": field.TYPE_FIXED64,
        "rstring": field.TYPE_STRING,
        "float64": field.TYPE_DOUBLE,
    }
    file = descriptor_pb2.FileDescriptorProto(name="call.proto", syntax="proto3")
    message = file.message_type.add(name="Call")
    for number, (name, kind) in enumerate(FIELDS.items(), 1):
        message.field.add(
            name=name, number=number, type=kinds.get(kind, field.TYPE_UINT32)
        )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    call = message_factory.GetMessageClass(pool.FindMessageTypeByName("Call"))
    parse, dump = call.FromString, call.SerializeToString
    keywords = [record._asdict() for record in records]  # not timed
    return lambda: (read_all(parse(dump(call(**values)))) for values in keywords)


def with_pickle(records):
    dumps, loads = pickle.dumps, pickle.loads
    return lambda: (loads(dumps(record, 5)) for record in records)


def with_construct(records, compiled):
    """The same bytes as ours, for strings of up to 127 bytes."""
    kinds = {f"uint{n}": getattr(construct, f"Int{n}ub") for n in (8, 16, 32, 64)}
    kinds["float64"] = construct.Float64b
    kinds["rstring"] = construct.PascalString(construct.Byte, "utf8")
    members = (name / kinds[kind] for name, kind in FIELDS.items())
    call = construct.Struct(construct.Const(b"\0"), *members)
    if compiled:
        call = call.compile()
    values = [record._asdict() for record in records]  # not timed
    return lambda: (call.parse(call.build(value)) for value in values)


def with_msgspec(records):
    fields = [(name, type(value)) for name, value in zip(FIELDS, records[0])]
    call = msgspec.defstruct("Call", fields, array_like=True, gc=False)
    encode, decode = (
        msgspec.msgpack.Encoder().encode,
        msgspec.msgpack.Decoder(call).decode,
    )
    structs = [call(*record) for record in records]  # not timed
    return lambda: (decode(encode(struct)) for struct in structs)


def drain(work):
    deque(work(), maxlen=0)


def run():
    wire = generated()
    records = calls(wire.Record)
    serializer, deserialize = wire.Serializer(), wire.deserialize
    serialize = serializer.serialize
    contestants = {
        "each": lambda: (deserialize(serialize(record)) for record in records),
        "many": lambda: wire.deserialize_many(serializer.serialize_many(records)),
        "protobuf (upb)": with_protobuf(records),
        "pickle": with_pickle(records),
        "pickle of the list": lambda: pickle.loads(pickle.dumps(records, 5)),
        "Construct": with_construct(records, False),
        "Construct (compiled)": with_construct(records, True),
        "msgspec (msgpack)": with_msgspec(records),
    }
    for name, work in contestants.items():
        results = [r if isinstance(r, tuple) else read_all(r) for r in work()]
        assert results == records, name
    # Each record is let go once it has come back, as in a stream.
    drained = {name: partial(drain, work) for name, work in contestants.items()}
    ns = {name: best / COUNT * 1e9 for name, best in race(drained, 7).items()}
    one, many = "Call record to bytes and back", "Many call records at once, and back"
    for case, ours, peer, target in (
        (one, "each", "protobuf (upb)", 1),
        (one, "each", "pickle", 1),
        (one, "each", "Construct", 10),
        (one, "each", "Construct (compiled)", 10),
        (one, "each", "msgspec (msgpack)", None),
        (many, "many", "pickle of the list", None),
    ):
        yield Row(case, ns[ours], "ns/record", peer, ns[peer], target)
