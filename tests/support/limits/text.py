"""Text and serializer definitions, and their data."""

import bz2
import gzip
import lzma
from struct import pack

from . import ARROW, READ, Limit, each

PARSE = ("parse d.xml data",)
BOTH = "parse d.xml data --engine rows", *ARROW
MODULE = *PARSE, "generate d.xml -o m.py --arrow", "parse m.py data", "diff d.xml d.xml"
N = '<field name="n" type="int32"/>'
S = '<field name="s" type="rstring"/>'


def text(attributes, fields, data):
    return {"d.xml": f"<text {attributes}>{fields}</text>", "data": data}


def lists(depth):
    return f"{'list&lt;' * depth}int32{'>' * depth}"


def tuples(attributes, data):
    def make(depth):
        opened = '<field name="a">' * (depth - 2)
        return text(attributes, opened + N + "</field>" * (depth - 2), data(depth - 2))

    return make


def deep_json(fields):
    def make(depth):
        inner = '[{"k":' * ((depth - 1) // 2) + '"[\\"{"' + "}]" * ((depth - 1) // 2)
        inner = inner if depth % 2 else f"[{inner}]"
        good = '{"n":1}\n' * 300
        return text('format="jsonl"', fields, f'{good}{{"n":2,"j":{inner}}}\n{good}')

    return make


def line(attributes, fields=S, head="", piece="x", tail=""):
    def make(size):
        size -= 1  # the line end counts
        body = piece * ((size - len(head) - len(tail)) // len(piece))
        return text(
            attributes, fields, f"{head}{body}".ljust(size - len(tail)) + tail + "\n"
        )

    return make


def packed(suffix, compress):
    """One line of so many MiB, in a few kilobytes."""

    def make(size):
        data = compress(b"x" * (1 << 20)) * (size - 1) + compress(
            b"x" * ((1 << 20) - 1) + b"\n"
        )
        return {"d.xml": f"<text>{S}</text>", f"data.{suffix}": data}

    return make


def stretched(agent):
    """The value holds the text that ends it."""
    format = 'format="clf" logFormat="$http_user_agent $status"'
    return text(format, "", f"{agent} 200\n")


def zeek(count):
    rows = (
        f"#fields\t{each(count, 'c#', TAB)}",
        "#types" + "\tcount" * count,
        each(count, "#", TAB),
    )
    return {"data": "\n".join(rows) + "\n"}


def serializer(type, data=b""):
    return {"d.xml": f'<serializer type="{type}"/>', "data": data}


def claimed(type):
    return lambda n: serializer(
        type, b"\x80" + pack(">I", min(n, (1 << 32) - 1)) + bytes(min(n, 1 << 16))
    )


TAB = "\t"
TYPES = "nested more than (32|48) deep"
LONG = "line 1.* 16777216 bytes"
SIXTEEN = "text: 16 MiB"
JSON = "line 301.* at most 500 deep", "log-formats: 500 deep"

# fmt: off
LIMITS = [
    Limit("adaptive lists", 32, lambda n: text("", f'<field name="a" type="{lists(n - 2)}"/>', "1 2\n"), TYPES, "adaptive: 32 deep", MODULE, is_dear=True),
    Limit("adaptive tuples", 32, tuples("", lambda n: "1\n"), TYPES, "adaptive: 32 deep", MODULE, is_dear=True),
    Limit("JSON fields", 16, tuples('format="jsonl"', lambda n: '{"a":' * n + '{"n":1}' + "}" * n + "\n"), TYPES, "log-formats: 15 objects deep", MODULE),
    Limit("adaptive bound", 1 << 16, lambda n: text("", f'<field name="a" type="list&lt;int32>[{n}]"/>', "1 " * min(n, 1 << 17) + "\n"), "65536", "adaptive: 65,536", MODULE),
    Limit("fixed place", 1 << 20, lambda n: text('format="fixed"', f'<field name="s" type="rstring" start="{n}" width="1"/>', "x" * (1 << 20) + "\n"), "1048576", "fixed-width: 1,048,576", PARSE + READ),
    Limit("maxLineBytes", 1 << 30, lambda n: text(f'maxLineBytes="{n}"', N, "1\n"), "1073741824", "text: 1 GiB", PARSE),
    Limit("header line", 100, lambda n: text('format="csv"', N + S, "title\n" * (n - 1) + "n,s\n1,x\n"), "a header in the first 100 lines", "text: 100 lines", PARSE),
    Limit("ends of a value", 63, lambda n: stretched("a " * n + "a"), "line 1", "log-formats: up to 63 times", PARSE),
    Limit("line with several ends", 1 << 16, lambda n: stretched("a " + "a" * (n - 6)), "line 1", "log-formats: 65,536 characters", PARSE),
    Limit("Zeek columns", 4096, zeek, "4096", "log-formats: 4,096", ("parse zeek data",), is_dear=True),
    Limit("JSON depth, ignored", 500, deep_json(N), *JSON, PARSE),
    Limit("JSON depth, kept", 500, deep_json('<field name="j" type="json"/>'), *JSON, PARSE),
    Limit("JSON depth, whole", 500, deep_json(""), *JSON, PARSE, is_dear=True),
    Limit("JSON depth, Arrow", 500, deep_json(N), *JSON, ARROW, is_dear=True),
    Limit("JSON digits", 4300, lambda n: text('format="jsonl"', N, f'{{"j":{"1" * n}}}\n'), "4300 digits", "log-formats: 4,300", PARSE),
    Limit("line", 16 << 20, line(""), LONG, SIXTEEN, BOTH, far=10, is_dear=True),
    Limit("line of numbers", 16 << 20, line("", '<field name="a" type="list&lt;rstring>"/>', piece="1234567 "), LONG, SIXTEEN, BOTH, far=10, is_dear=True),
    Limit("JSON line", 16 << 20, line('format="jsonl"', N, '{"j":[', "[],", '0]}'), LONG, SIXTEEN, BOTH, far=10, is_dear=True),
    Limit("logfmt line", 16 << 20, line('format="logfmt"', "", "", "abc=def ", " a=b"), LONG, SIXTEEN, BOTH, far=10, is_dear=True),
    Limit("logfmt line, any engine", 16 << 20, line('format="logfmt"', "", "", "abc=def ", " a=b"), None, "", PARSE, is_dear=True),
    Limit("quoted row", 16 << 20, lambda n: text('format="csv"', N + S, 'n,s\n1,"' + ("x" * 63 + "\n") * (n // 64 - 1) + "x" * (n % 64 + 59) + '"\n'), "16777216 bytes", SIXTEEN, BOTH, far=3, is_dear=True),
    Limit("several lines", 16 << 20, lambda n: text('recordStart="a"', '<field name="s" type="rstring" skipper="none"/>', "a" + ("x" * 63 + "\n") * (n // 64 - 1) + "x" * (n % 64 + 62) + "\n"), "16777216 bytes", SIXTEEN, BOTH, far=3, is_dear=True),
    Limit("line in gzip", 16, packed("gz", gzip.compress), LONG, SIXTEEN, ("parse d.xml data.gz",), is_dear=True),
    Limit("line in bzip2", 16, packed("bz2", bz2.compress), LONG, SIXTEEN, ("parse d.xml data.bz2",), is_dear=True),
    Limit("line in xz", 16, packed("xz", lzma.compress), LONG, SIXTEEN, ("parse d.xml data.xz",), is_dear=True),
    Limit("serializer types", 32, lambda n: serializer(f"{lists(n - 2)} a", b"\1" * (n - 2) + bytes(4)), TYPES, "serializer: 32 deep", MODULE),
    Limit("serializer slots", 1 << 24, lambda n: serializer(f"list&lt;uint8>[{n}] a"), "16,777,216 slots", "serializer: 16,777,216", MODULE),
    Limit("claimed list", 1 << 16, claimed("list&lt;uint8> a"), "offset 0", "serializer: 256 MiB", PARSE, far=1 << 15),
    Limit("claimed lists", 1 << 16, claimed("list&lt;list&lt;uint8>> a"), "offset 0", "serializer: 256 MiB", PARSE, far=1 << 11, is_dear=True),
    # What has no limit of its own
    Limit("CSV columns", 2000, lambda n: text('format="csv"', each(n, '<field name="c#" type="int32"/>'), f"{each(n, 'c#', ',')}\n{each(n, '#', ',')}\n"), None, "", MODULE + ARROW, is_dear=True),
    Limit("adaptive fields", 1000, lambda n: text("", each(n, '<field name="c#" type="int32"/>'), each(n, "#", " ") + "\n"), None, "", MODULE + ARROW, is_dear=True),
    Limit("optional parts", 200, lambda n: text("", each(n, '<field name="c#" type="optional&lt;int32>" optional="true" prefix="k#="/>'), "k7=1\n"), None, "", MODULE, is_dear=True),
    Limit("serializer attributes", 2000, lambda n: serializer(each(n, "rstring a#", ", "), bytes(n)), None, "", MODULE, is_dear=True),
]
