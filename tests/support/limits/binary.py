"""Structure documents and their data."""

from ..binary import computed, field, structure, structures
from . import ARROW, READ, ROUND_TRIP, Limit, each

N = field("n", "uint8")
WIDE = field("n", "uint16")
VALIDATE = ("validate d.xml",)


def one(*parts, attributes=""):
    return structures(structure("s", *parts, attributes=attributes))


def padded(size):
    return one(N).ljust(size)


def negations(depth):
    test = '<cmp op="equal"><field name="n"/><value>1</value></cmp>'
    count = depth - 5
    ops = [("and", "or")[n % 2] for n in range(count)]
    opened = "".join(f'<logicOp op="{op}">{test}' for op in ops)
    return one(f"<condition>{opened}{test}{'</logicOp>' * count}</condition>", N)


def entities(depth):
    declared = each(depth, f'<!ENTITY e@ "{"&e#;" * 10}">')
    head = f'<!DOCTYPE structures [<!ENTITY e0 "ha">{declared}]>' if depth else ""
    return head.encode() + one(
        N, attributes=f'description="&e{depth};"' if depth else ""
    )


def tagged(count):
    own = WIDE + field("v#", "uint8")
    return structures(each(count, structure("s#", own, attributes='when="n == #"')))


def nested(link):
    def make(depth):
        chain = each(depth - 1, structure("s#", N, link))
        return structures(chain, structure(f"s{depth - 1}", N))

    return make


def loops(link):
    return lambda depth: nested(link)(depth + 1)


def outer_names(depth):
    inner = structure(
        "s#", computed("v", "top + 1"), '<field name="a" structure="s@"/>'
    )
    top = structure("s", field("top", "uint8"), '<field name="a" structure="s0"/>')
    return structures(top, each(depth - 2, inner), structure(f"s{depth - 2}", N))


def everything(depth):
    """The most loops and blocks that there can be, around a deep expression."""
    link = '<field name="a" structure="s@" when="n > 0" bad="null"/>'
    links = [SWITCHED_LIST] * 8 + [link] * (depth - 9)
    digit = field("z", "zoned", 'size="1"')
    chain = (
        structure(f"s{n}", N, digit, it.replace("@", str(n + 1)))
        for n, it in enumerate(links)
    )
    deep = computed("v", each(62, "# if n > # else ") + "0")
    return structures(*chain, structure(f"s{depth - 1}", N, digit, deep))


def doubled(depth):
    both = '<field name="a" structure="s@"/><field name="b" structure="s@"/>'
    return structures(each(depth, structure("s#", both)), structure(f"s{depth}", N))


def bases(depth):
    derived = structure("s@", field("v#", "uint8"), attributes='base="s#"')
    return structures(structure("s0", N), each(depth, derived))


def containers(depth):
    body = '<field name="body" size="n" records="s@"/>'
    chain = each(depth, structure("s#", WIDE, body))
    return structures(chain, structure(f"s{depth}", N))


def borrowing(count):
    """Each reads a field of its container, which comes later in the document."""
    bodies = [
        "",
        *(f'<field name="body" size="n" records="s{n}"/>' for n in range(count)),
    ]
    reads = [*(computed("v", f"s{n + 1}.n") for n in range(count)), ""]
    return structures(
        *(structure(f"s{n}", WIDE, *it) for n, it in enumerate(zip(bodies, reads)))
    )


def comparisons(count):
    tests = each(count, '<cmp op="greater"><field name="n"/><value>#</value></cmp>')
    return one(f'<condition><logicOp op="and">{tests}</logicOp></condition>', WIDE)


def expression(text):
    return one(WIDE, computed("v", text))


def record(size, attributes=""):
    body = field("n", "uint32") + field("body", "blob", 'size="n"')
    data = (size - 4).to_bytes(4, "little") + bytes(min(size - 4, 257 << 20))
    return {
        "d.xml": structures(structure("s", body), attributes=attributes),
        "data": data,
    }


def claiming(item):
    def make(count):
        pair = structure("pair", N, field("text", "rstring", 'size="n"'))
        items = field("n", "uint64") + f'<field name="items" {item} count="n"/>'
        document = structures(structure("s", items), pair if "pair" in item else "")
        return {
            "d.xml": document,
            "data": count.to_bytes(8, "little") + bytes(min(count, 1 << 16)),
        }

    return make


LIST = '<field name="a" structure="s@" count="n" max="1"/>'
LENIENT = '<field name="z" type="zoned" size="1"/><field name="a" structure="s@" count="n" max="1" bad="null"/>'
SWITCH = '<field name="u" switch="n"><case value="1" name="a" structure="s@"/><default name="z" type="zoned" size="1"/></field>'
SWITCHED_LIST = '<field name="u" switch="n" size="n" when="n > 0" bad="null"><case value="1" name="a" structure="s@" count="n" bad="null"/><default/></field>'
SIZED = '<field name="a" structure="s@" size="n"/>'
VIEWS = '<field name="u" size="n"><view name="a" structure="s@" bad="null"/><view name="z" type="zoned" size="1" bad="null"/></field>'
OPTIONAL = '<field name="a" structure="s@" when="n > 0"/>'
OUTPUT = ("parse d.xml data -o t.jsonl",)
ONE_RECORD = "sample d.xml -n 1 -o data", *READ
DEEP = "structures are nested more than 32 deep", "structures: 32 deep"
LOOPS = "overlays are nested more than 16 deep", "structures: 16 deep"

# fmt: off
LIMITS = [
    Limit("document", 8 << 20, padded, "larger than 8 MiB", "structures: 8 MiB", VALIDATE, far=4),
    Limit("elements", 48, negations, "nested more than 48 deep", "structures: 48 deep", is_dear=True),
    Limit("entities", 0, entities, "DOCTYPE", "structures: DOCTYPE", VALIDATE, far=30),
    Limit("structures", 4096, tagged, "more than 4096 structures", "structures: 4,096", far=10, is_dear=True),
    Limit("fields", 100_000, lambda n: one(each(n, field("v#", "uint8"))), "more than 100000 fields", "structures: 100,000", VALIDATE, far=1, is_dear=True),
    Limit("doubled fields", 14, doubled, "more than 100000 fields", "structures: 100,000", is_dear=True),
    Limit("bases", 445, bases, "more than 100000 fields", "structures: inherited", far=9, is_dear=True),
    Limit("nesting", 32, nested('<field name="a" structure="s@"/>'), *DEEP),
    Limit("nested lists", 16, loops(LIST), *LOOPS, is_dear=True),
    Limit("nested nulls", 16, loops(LENIENT), *LOOPS, is_dear=True),
    Limit("nested switches", 16, loops(SWITCH), *LOOPS),
    Limit("nested overlays", 16, loops(VIEWS), *LOOPS, is_dear=True),
    Limit("nested sizes", 32, nested(SIZED), *DEEP, is_dear=True),
    Limit("nested outer names", 32, outer_names, *DEEP, far=3),
    Limit("all nested", 32, everything, *DEEP, is_dear=True),
    Limit("nested options", 32, nested(OPTIONAL), *DEEP, is_dear=True),
    Limit("containers", 8, containers, "containers are nested more than 8 deep", "containers: 8 deep"),
    Limit("borrowed fields", 8, borrowing, "more than 8", "expressions: Up to 8", is_dear=True),
    Limit("comparisons", 1024, comparisons, "more than 1024 comparisons", "structures: 1,024", is_dear=True),
    Limit("comparisons in when", 1024, lambda n: one(WIDE, attributes=f'when="{each(n, "n > #", " and ")}"'), "1024 comparisons|20000 characters", "expressions: 1,024", is_dear=True),
    Limit("submits", 64, lambda n: one(f"<action>{'<submit/>' * n}</action>", N), "more than 64 times", "structures: 64", ROUND_TRIP[:3]),
    Limit("cases", 1024, lambda n: one(WIDE, f'''<field name="u" switch="n">{each(n, '<case value="#" name="c#" type="uint8"/>')}</field>'''), "at most 1024", "structures: 1,024", is_dear=True),
    Limit("views", 1024, lambda n: one(f'''<field name="u">{each(n, '<view name="c#" type="uint8"/>')}</field>'''), "at most 1024", "structures: 1,024", is_dear=True),
    Limit("table", 1 << 16, lambda n: structures(f'<variable name="t" type="uint8" count="{n}" value="1"/>', structure("s", WIDE, computed("v", "t[n]"))), "65536", "structures: 65,536"),
    Limit("characters", 20_000, lambda n: expression("n" + "+ 1".rjust(n - 1)), "20000 characters", "expressions: 20,000"),
    Limit("levels", 64, lambda n: expression(" + ".join(["n"] * n)), "more than 64 deep|20000 characters", "expressions: 64 levels"),
    Limit("chain of else", 63, lambda n: expression(each(n - 1, "# if n > # else ") + "0"), "more than 64 deep|20000 characters", "expressions: 64 levels", is_dear=True),
    Limit("computed levels", 95, lambda n: one(field("v0", "uint8"), each(n, computed("v@", "v# + 1"))), "96", "expressions: 96 levels", is_dear=True),
    Limit("computed parts", 11, lambda n: one(field("v0", "uint8"), each(n, computed("v@", "v# + v#"))), "5000 parts", "expressions: 5,000", is_dear=True),
    Limit("power", 16, lambda n: one(N, computed("v", f"(n % 4) ** {n}")), "16", "expressions: up to 16"),
    Limit("terminator", 8, lambda n: one(field("v", "blob", f'terminator="0x{"ab" * n}"')), "8 bytes", "limits: 8 bytes"),
    Limit("digits", 38, lambda n: one(field("v", "zoned", f'size="{n}"')), "38", "fields: 38 digits"),
    Limit("picture", 255, lambda n: one(field("v", "edited", f'picture="B({n - 1})9"')), "255", "limits: 255"),
    Limit("fixed size", 16 << 20, lambda n: one(field("v", "blob", f'size="{n}"')), "16777216|268435456", "structures: 16 MiB", ONE_RECORD, is_dear=True),
    Limit("fixed count", 16 << 20, lambda n: one(field("v", "uint8", f'count="{n}"')), "16777216|268435456", "structures: 16 MiB", ONE_RECORD, is_dear=True),
    Limit("record", 16 << 20, record, "16777216|1677721[0-9]", "structures: 16 MiB", OUTPUT + READ + ARROW, far=15, is_dear=True),
    # pyarrow's Parquet writer alone takes eight times the size of such a value.
    Limit("largest record", 256 << 20, lambda n: record(n, 'maxRecordSize="268435456"'), "268435456", "structures: 256 MiB", ARROW, far=15, is_dear=True, megabytes=3072),
    Limit("claimed numbers", 1 << 16, claiming('type="uint8"'), "offset 0", "fields: what a record can hold", OUTPUT, far=1 << 40),
    Limit("claimed structures", 1 << 16, claiming('structure="pair"'), "offset 0", "fields: what a record can hold", OUTPUT, far=200, is_dear=True),
    # What has no limit of its own
    Limit("varying fields", 2000, lambda n: one(N, each(n, field("v#", "rstring", 'size="n" max="3"'))), None, "", is_dear=True),
    Limit("ended fields", 2000, lambda n: one(each(n, field("v#", "rstring", 'terminator="00"'))), None, "", is_dear=True),
    Limit("optional fields", 2000, lambda n: one(WIDE, each(n, field("v#", "uint8", 'when="n > #"'))), None, "", is_dear=True),
    Limit("checked fields", 2000, lambda n: one(each(n, field("v#", "packed", 'size="3" bad="null"'))), None, "", is_dear=True),
    Limit("bit fields", 4000, lambda n: one(each(n, field("v#", "uint8", 'bits="2"'))), None, "", is_dear=True),
    Limit("values of in", 20_000, lambda n: one(f'''<condition><cmp op="in"><field name="n"/>{each(n, "<value>#1</value>")}</cmp></condition>''', field("n", "uint32")), None, "", is_dear=True),
    Limit("variables", 2000, lambda n: structures(each(n, '<variable name="x#" type="uint8" value="0"/>'), structure("s", f'''<action>{each(n, '<store field="n" as="x#"/>')}<submit/></action>''', N, each(n, computed("v#", "x#")))), None, "", is_dear=True),
    Limit("ranges", 1000, lambda n: structures(each(n, structure("s#", WIDE, attributes='when="n &lt; @"'))), None, "", is_dear=True),
    Limit("groups", 1000, lambda n: structures('<variable name="x" type="uint16" value="0"/>', each(n, '<group name="g#" when="x == #"/>'), each(n, structure("s#", '<action><set value="@" as="x"/><submit/></action>', N, attributes='group="g#"'))), None, "", is_dear=True),
    Limit("long name", 100_000, lambda n: one(field("v" * n, "uint8")), None, "", is_dear=True),
]
