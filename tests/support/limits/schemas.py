"""Schemas for each importer."""

from . import SAMPLE, Limit, each


def importing(name, *more):
    return f"import {name} -o d.xml", *more


def copybook(*lines):
    return {"s.cpy": "".join(f"       {it}\n" for it in lines)}


def groups(clause=""):
    def make(depth):
        inner = (f"{n:02} G{n}{clause}." for n in range(2, depth + 1))
        return copybook("01 R.", *inner, f"{depth + 1:02} A PIC X.")

    return make


def copies(times):
    def make(depth):
        files = {
            f"C{n}.cpy": f"       COPY C{n + 1}.\n" * times for n in range(1, depth)
        }
        files[f"C{depth}.cpy"] = "       05 FILLER PIC X.\n"
        return files | copybook("01 R.", "05 A PIC X.", "COPY C1.")

    return make


def ksy(body, name="s", meta=""):
    return {f"{name}.ksy": f"meta: {{id: {name}, endian: be{meta}}}\n{body}\n"}


BYTE = "seq: [{id: n, type: u1}]"


def types(depth, uses="{id: a, type: t@}"):
    chain = each(depth - 1, f"  t#: {{seq: [{{id: n, type: u1}}, {uses}]}}\n")
    return ksy(f"seq: [{{id: a, type: t1}}]\ntypes:\n{chain}  t{depth - 1}: {{{BYTE}}}")


def aliases(depth):
    lists = each(depth, f"-a@: &a@ [{', '.join(['*a#'] * 10)}]\n")
    return ksy(f"{BYTE}\n-a0: &a0 x\n{lists}")


def imports(count):
    files = ksy(BYTE, meta=f", imports: [{each(count - 1, 'i#', ', ')}]")
    for n in range(count - 1):
        files |= ksy(BYTE, f"i{n}")
    return files


def import_chain(count):
    files = ksy(BYTE, meta=", imports: [i1]") | ksy(BYTE, f"i{count - 1}")
    for n in range(1, count - 1):
        files |= ksy(BYTE, f"i{n}", f", imports: [i{n + 1}]")
    return files


def instances(count):
    chain = each(count - 1, "  v#: {value: v@ + 1}\n")
    return ksy(f"{BYTE}\ninstances:\n{chain}  v{count - 1}: {{value: n}}")


def sbe(types, fields='<field name="a" id="1" type="c0"/>'):
    names = "blockLength", "templateId", "schemaId", "version", "numInGroup"
    parts = [f'<type name="{it}" primitiveType="uint16"/>' for it in names]
    return {
        "s.xml": '<messageSchema xmlns:xi="http://www.w3.org/2001/XInclude" id="1" version="0">'
        f'<types><composite name="messageHeader">{"".join(parts[:4])}</composite>'
        f'<composite name="groupSizeEncoding">{parts[0]}{parts[4]}</composite>{types}</types>'
        f'<message name="M" id="1">{fields}</message></messageSchema>'
    }


def composites(depth, refs='<ref name="a" type="c@"/>'):
    leaf = '<type name="n" primitiveType="uint8"/>'
    chain = each(depth - 2, f'<composite name="c#">{refs}</composite>')
    return sbe(f'{chain}<composite name="c{depth - 2}">{leaf}</composite>')


def sbe_groups(depth):
    opened = each(
        depth, '<group name="g#" id="1#"><field name="n" id="2#" type="uint8"/>'
    )
    return sbe("", opened + "</group>" * depth)


def includes(count):
    files = {
        f"i{n}.xml": f'<type name="c{n}" primitiveType="uint8"/>' for n in range(count)
    }
    return files | sbe(each(count, '<xi:include href="i#.xml"/>'))


def xtce(containers, types="", calibrator=""):
    return {
        "s.xml": '<SpaceSystem name="S"><TelemetryMetaData><ParameterTypeSet>'
        '<IntegerParameterType name="word"><IntegerDataEncoding sizeInBits="16"/></IntegerParameterType>'
        '<FloatParameterType name="t0"><IntegerDataEncoding sizeInBits="16">'
        f"{calibrator}</IntegerDataEncoding></FloatParameterType>{types}</ParameterTypeSet>"
        f'<ParameterSet><Parameter name="h" parameterTypeRef="word"/><Parameter name="p" parameterTypeRef="{"top" if types else "t0"}"/></ParameterSet>'
        f"<ContainerSet>{containers}</ContainerSet></TelemetryMetaData></SpaceSystem>"
    }


def holding(name, entries='<ParameterRefEntry parameterRef="p"/>'):
    entries = (
        '<ParameterRefEntry parameterRef="h"/>' * 3 + entries
        if name == "c0"
        else entries
    )
    return f'<SequenceContainer name="{name}"><EntryList>{entries}</EntryList></SequenceContainer>'


def included(times):
    def make(depth):
        links = (
            holding(f"c{n}", f'<ContainerRefEntry containerRef="c{n + 1}"/>' * times)
            for n in range(depth - 1)
        )
        return xtce("".join(links) + holding(f"c{depth - 1}"))

    return make


def aggregates(depth):
    one = '<AggregateParameterType name="t@"><MemberList><Member name="m" typeRef="t#"/></MemberList></AggregateParameterType>'
    return xtce(
        holding("c0"),
        each(depth - 1, one).replace(f'name="t{depth - 1}"', 'name="top"'),
    )


def spline(count):
    points = each(count, '<SplinePoint raw="#" calibrated="#.#"/>')
    calibrator = f"<DefaultCalibrator><SplineCalibrator>{points}</SplineCalibrator></DefaultCalibrator>"
    return xtce(holding("c0"), calibrator=calibrator)


def structs(depth, members="a"):
    chain = each(depth - 1, f"struct s@ {{ char n; struct s# {members}; }};\n")
    return {"s.h": f"struct s0 {{ char n; }};\n{chain}"}


COBOL, KAITAI = importing("s.cpy", *SAMPLE), importing("s.ksy", *SAMPLE)
XML, C = importing("s.xml", *SAMPLE), importing("s.h", *SAMPLE)
XTCE = importing("s.xml --root c0", *SAMPLE)
DEEP = "more than 32 deep"

# fmt: off
LIMITS = [
    Limit("COBOL file", 8 << 20, lambda n: {"s.cpy": ("       01 R PIC X.\n" + ("      *".ljust(79) + "\n") * (n // 80 - 1)).ljust(n, "\n")}, "8 MiB", "import-cobol: 8 MiB", COBOL, far=4, is_dear=True),
    Limit("COBOL blank lines", 8 << 20, lambda n: {"s.cpy": "       01 R PIC X.".ljust(n, "\n")}, None, "", COBOL, is_dear=True),
    Limit("COBOL groups", 32, groups(), DEEP + "|level", "import-cobol: 32 deep", COBOL),
    Limit("COBOL tables", 17, groups(" OCCURS 1"), "more than 16 deep|level", "import-cobol: 16 deep", COBOL, is_dear=True),
    Limit("COPY", 16, copies(1), "more than 16 deep", "import-cobol: 16 deep", COBOL),
    Limit("COPY of COPY", 5, copies(10), "1,?000,?000 words", "import-cobol: 1,000,000", COBOL, far=3, is_dear=True),
    Limit("COBOL record", 16 << 20, lambda n: copybook(f"01 R PIC X({n})."), "16 MiB", "import-cobol: 16 MiB", COBOL[:1]),
    Limit("COBOL digits", 38, lambda n: copybook(f"01 R PIC 9({n})."), "38", "import-cobol: 38 digits", COBOL),
    Limit("COBOL items", 5000, lambda n: copybook("01 R.", *(f"05 A{i} PIC 9(5) COMP-3." for i in range(n))), None, "", COBOL, is_dear=True),
    Limit("COBOL views", 1024, lambda n: copybook("01 R.", "05 A PIC X.", *(f"05 A{i} REDEFINES A PIC X." for i in range(n - 1))), "1024", "structures: 1,024", COBOL, far=10, is_dear=True),
    Limit("Kaitai files", 256, imports, "256", "import-kaitai: 256", KAITAI, far=4, is_dear=True),
    Limit("Kaitai chain of files", 256, import_chain, "256", "import-kaitai: 256", KAITAI, far=4, is_dear=True),
    Limit("YAML depth", 64, lambda n: ksy(f"{BYTE}\n-x: {'[' * n}{']' * n}"), "more than 64 deep", "import-kaitai: 64 deep", KAITAI),
    Limit("YAML aliases", 5, aliases, "500,?000", "import-kaitai: 500,000", KAITAI),
    Limit("Kaitai types", 32, types, DEEP, "import-kaitai: 32 deep", KAITAI, is_dear=True),
    Limit("Kaitai doubled types", 13, lambda n: types(n, "{id: a, type: t@}, {id: b, type: t@}"), "100,?000", "import-kaitai: 100,000", KAITAI[:1], far=2, is_dear=True, step=4),
    Limit("Kaitai expression", 64, lambda n: ksy(f"{BYTE}\ninstances:\n  v: {{value: {' + '.join(['n'] * n)}}}"), "64 deep|20,?000", "import-kaitai: 64 levels", KAITAI),
    Limit("Kaitai instances", 32, instances, "32 deep", "import-kaitai: chain of 32", KAITAI),
    Limit("SBE composites", 32, composites, DEEP, "import-sbe: nest 32 deep", XML),
    Limit("SBE doubled composites", 12, lambda n: composites(n, '<ref name="a" type="c@"/><ref name="b" type="c@"/>'), "100000", "structures: 100,000", XML[:1], far=2, is_dear=True, step=5),
    Limit("SBE groups", 16, sbe_groups, "more than (16|48) deep", "import-sbe: 16 deep", XML, is_dear=True),
    Limit("SBE includes", 64, includes, "64 files", "import-sbe: up to 64", XML, far=10),
    Limit("XTCE containers", 32, included(1), "32 levels", "import-xtce: 32 deep", XTCE),
    Limit("XTCE doubled containers", 10, included(2), "100,?000", "import-xtce: 100,000", XTCE, far=3, is_dear=True, step=8),
    Limit("XTCE types", 32, aggregates, "32 (levels|deep)", "import-xtce: 32 deep", XTCE),
    Limit("XTCE spline", 180, spline, "5000 parts|20,000", "import-xtce: 200 spline points", XTCE, is_dear=True, step=120),
    Limit("C structs", 32, structs, DEEP, "import-c: 32 levels", C, is_dear=True),
    Limit("C doubled structs", 12, lambda n: structs(n, "a, b"), "100000|MiB", "structures: 100,000", C[:1], far=2, is_dear=True, step=5),
    Limit("C macros", 3, lambda n: {"s.h": "#define M0 +1\n" + "".join(f"#define M{i + 1} {f'M{i} ' * 10}\n" for i in range(n)) + f"struct s {{ char a[M{n}]; }};"}, "20 s|1 GiB", "import-c: 1 GiB", C[:1], far=1, is_dear=True, step=9),
]
