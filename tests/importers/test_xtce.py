"""XTCE documents, against a ground system's exports, space_packet_parser and worked values."""

import csv
from io import BytesIO
from struct import pack

import pytest

import recordsmith

from support import sample
from support.importing import imported, plain_rows, refusal


def typed(name, kind="Integer", bits=8, attributes="", inside="", after=""):
    encoding = f'<IntegerDataEncoding sizeInBits="{bits}" {attributes}>{inside}</IntegerDataEncoding>'
    return f'<{kind}ParameterType name="{name}">{encoding}{after}</{kind}ParameterType>'


def entry(name, inside=""):
    return f'<ParameterRefEntry parameterRef="{name}">{inside}</ParameterRefEntry>'


def equal(name, value, more=""):
    return f'<Comparison parameterRef="{name}" value="{value}" {more}/>'


def container(name, entries, base="Root", test=None, more=""):
    criteria = f"<RestrictionCriteria>{test or equal('APID', 1)}</RestrictionCriteria>"
    return (
        f'<SequenceContainer name="{name}" {more}><EntryList>{entries}</EntryList>'
        f'<BaseContainer containerRef="{base}">{criteria}</BaseContainer></SequenceContainer>'
    )


def dynamic(name, slope=1, intercept=0):
    return (
        f'<DynamicValue><ParameterInstanceRef parameterRef="{name}"/>'
        f'<LinearAdjustment slope="{slope}" intercept="{intercept}"/></DynamicValue>'
    )


def polynomial(*coefficients):
    terms = (
        f'<Term coefficient="{c}" exponent="{n}"/>' for n, c in enumerate(coefficients)
    )
    return f"<PolynomialCalibrator>{''.join(terms)}</PolynomialCalibrator>"


def spline(attributes, points=((10, 0), (20, 5), (40, 45))):
    given = "".join(f'<SplinePoint raw="{x}" calibrated="{y}"/>' for x, y in points)
    return f"<SplineCalibrator {attributes}>{given}</SplineCalibrator>"


def default(calibrator):
    return f"<DefaultCalibrator>{calibrator}</DefaultCalibrator>"


def labels(*pairs):
    given = (f'<Enumeration value="{v}" label="{name}"/>' for v, name in pairs)
    return f"<EnumerationList>{''.join(given)}</EnumerationList>"


def only_if(name, value):
    return f"<IncludeCondition>{equal(name, value)}</IncludeCondition>"


def space_system(types, containers=None):
    """Each type has a parameter of its name. Types are on line 2, containers on line 4."""
    names = [it.split('"')[1] for it in types]
    header = ("APID", "COUNT", "LEN")
    parameters = (
        f'<Parameter name="{it}" parameterTypeRef="{it}"/>' for it in (*header, *names)
    )
    containers = containers or container("P", "".join(map(entry, names)))
    return (
        '<SpaceSystem name="S"><TelemetryMetaData><ParameterTypeSet>'
        + "".join(typed(it, bits=16) for it in header)
        + f"\n{''.join(types)}\n</ParameterTypeSet>"
        + f"<ParameterSet>{''.join(parameters)}</ParameterSet><ContainerSet>"
        + '<SequenceContainer name="Root" abstract="true"><EntryList>'
        + f"{''.join(map(entry, header))}</EntryList></SequenceContainer>"
        + f"\n{containers}\n</ContainerSet></TelemetryMetaData></SpaceSystem>"
    )


@pytest.fixture
def document(tmp_path):
    def write(*parts):
        path = tmp_path / "mission.xml"
        path.write_text(space_system(*parts))
        return path

    return write


def packets(*bodies, apid=1):
    bodies = map(bytes.fromhex, bodies)
    return b"".join(pack(">3H", apid, 0, len(it) - 1) + it for it in bodies)


def read(path, data, *options):
    rows, drops = plain_rows(recordsmith.load(imported(path, *options)), data)
    assert not drops
    return rows


def columns(path, data, names, *options):
    return [tuple(map(it.get, names.split())) for it in read(path, data, *options)]


@pytest.mark.parametrize(("export", "options"), [("raw", ["--raw"]), ("eu", [])])
def test_swe_equals_the_ground_system(export, options):
    folder = sample("schemas/xtce")
    rows = read(folder / "swe.xml", (folder / "swe.bin").read_bytes(), *options)
    with open(folder / f"swe_{export}.csv") as file:
        wanted = [it for it in csv.DictReader(file) if it["SHCOARSE"]]
    by_time = {it["SWE_SCIENCE_SHCOARSE"]: it for it in rows}
    assert wanted
    for theirs in wanted:
        ours = by_time[int(theirs["SHCOARSE"])]
        names = [it for it in theirs if f"SWE_SCIENCE_{it}" in ours]
        assert len(names) == 20
        for name in names:
            value = ours[f"SWE_SCIENCE_{name}"]
            if isinstance(value, str):
                assert value == theirs[name]
            else:
                assert value == pytest.approx(float(theirs[name]), abs=1e-6, rel=0)


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    ("schema", "data", "size"),
    [
        ("jpss1_geolocation.xml", "binary/ccsds/jpss1_geolocation.bin", 71 * 100),
        ("idex.xml", "schemas/xtce/idex.bin", None),
    ],
)
def test_equals_space_packet_parser(schema, data, size, raw):
    spp = pytest.importorskip("space_packet_parser")
    path, data = sample(f"schemas/xtce/{schema}"), sample(data).read_bytes()[:size]
    definition = spp.load_xtce(path)
    theirs = [
        {k: v.raw_value if raw else v for k, v in definition.parse_bytes(it).items()}
        for it in spp.ccsds_generator(BytesIO(data))
    ]
    rows = read(path, data, *["--raw"][:raw])
    assert len(rows) == len(theirs) > 50
    assert [{k: row[k] for k in it} for row, it in zip(rows, theirs)] == theirs


def test_hit_imports():
    module = recordsmith.load(imported(sample("schemas/xtce/hit.xml")))
    assert {name for name, *_ in module.TABLES.values()} == {"HIT_HSKP", "HIT_SCIENCE"}


def test_the_deepest_container_wins_and_other_apids_are_counted(document):
    types = [
        typed("MODE", "Enumerated", after=labels((0, "OFF"), (1, "ON"))),
        typed("X"),
    ]
    either = "".join(
        f'<Condition><ParameterInstanceRef parameterRef="APID"/><ComparisonOperator>=='
        f"</ComparisonOperator><Value>{apid}</Value></Condition>"
        for apid in (1, 2)
    )
    test = f"<BooleanExpression><ORedConditions>{either}</ORedConditions></BooleanExpression>"
    containers = container("P", entry("MODE"), test=test)
    containers += container("On", entry("X") * 2, "P", equal("MODE", "ON"))
    data = packets("00") + packets("ffff", apid=3) + packets("010708", apid=2)
    for options in [], ["--raw"]:
        module = recordsmith.load(imported(document(types, containers), *options))
        parser = module.Parser()
        off, on = parser.feed(data)
        assert (module.TABLES[type(off)][0], on.X, on.X_2) == ("P", 7, 8)
        assert parser.metrics.record_counts_total == {"Root": 1, "P": 1, "On": 1}


@pytest.mark.parametrize(
    ("calibrator", "wanted"),
    [
        (polynomial(1, -2, 0.5), [1, 83.5, 721, 1151]),
        (spline(""), [None, 2.5, 45, None]),
        (spline('extrapolate="true"'), [-5, 2.5, 45, 65]),
        (spline('order="0"'), [None, 0, 45, None]),
        (spline("", [(x, x * x) for x in range(100)]), [0, 225, 1600, 2500]),
        (
            "<MathOperationCalibrator><ThisParameterOperand/><ValueOperand>5</ValueOperand>"
            "<Operator>/</Operator></MathOperationCalibrator>",
            [0, 3, 8, 10],
        ),
    ],
    ids=range(6),
)
def test_calibrators(document, calibrator, wanted):
    path = document([typed("T", "Float", inside=default(calibrator))])
    data, raw = packets("00", "0f", "28", "32"), [0, 15, 40, 50]
    assert columns(path, data, "T T_raw") == list(zip(wanted, raw))
    assert columns(path, data, "T T_raw", "--raw") == [(it, None) for it in raw]


def test_a_calibrator_of_the_type_as_in_xtce_1_0(document):
    path = document([typed("T", "Float", after=default(polynomial(1, 2)))])
    assert columns(path, packets("05"), "T T_raw") == [(11, 5)]


def test_a_calibrator_that_divides_by_zero_keeps_the_packet(document):
    steps = (
        "<ValueOperand>5</ValueOperand><ThisParameterOperand/><Operator>/</Operator>"
    )
    inside = default(f"<MathOperationCalibrator>{steps}</MathOperationCalibrator>")
    path = document([typed("T", "Float", inside=inside)])
    assert columns(path, packets("00", "02"), "T") == [(None,), (2.5,)]


def test_a_restriction_tests_the_base_s_instance(document):
    path = document([], container("P", entry("APID")))
    data = packets("0002") + packets("0001", apid=2)
    assert columns(path, data, "APID APID_2") == [(1, 2)]


def test_a_reference_finds_the_instance_that_is_there(document):
    types = [typed("K"), typed("B", "Boolean"), typed("Y")]
    entries = entry("K") + entry("B", only_if("K", 1)) + entry("B", only_if("K", 2))
    path = document(types, container("P", entries + entry("Y", only_if("B", "False"))))
    data = packets("010007", "020008", "0101", "03")
    assert columns(path, data, "Y") == [(7,), (8,), (None,), (None,)]


def test_an_included_subsystem_has_packets_too(document, tmp_path):
    path = document([typed("X")])
    inner = container("Q", entry("X"), test=equal("APID", 2))
    (tmp_path / "power.xml").write_text(
        '<SpaceSystem name="Power"><TelemetryMetaData>'
        f"<ContainerSet>{inner}</ContainerSet></TelemetryMetaData></SpaceSystem>"
    )
    include = '<include xmlns="http://www.w3.org/2001/XInclude" href="power.xml"/>'
    path.write_text(path.read_text().replace("</SpaceS", f"{include}</SpaceS"))
    assert columns(path, packets("07") + packets("08", apid=2), "X") == [(7,), (8,)]


def test_a_context_chooses_the_calibrator(document):
    context = (
        f"<ContextCalibratorList><ContextCalibrator><ContextMatch>{equal('GAIN', 1)}"
        f"</ContextMatch><Calibrator>{polynomial(0, 10)}</Calibrator>"
        "</ContextCalibrator></ContextCalibratorList>"
    )
    inside = default(polynomial(0.5, 1)) + context
    path = document([typed("V", bits=2, inside=default(polynomial(1, 1))), typed("GAIN", bits=2), typed("T", bits=3, inside=inside)])  # fmt: skip
    assert columns(path, packets("46", "96"), "V T") == [(2, 3.5), (3, 30)]


def test_signs_orders_labels_and_truths(document):
    path = document(
        [
            typed("A", attributes='encoding="signMagnitude"'),
            typed("B", attributes='encoding="onesComplement"'),
            typed("C", bits=16, attributes='byteOrder="leastSignificantByteFirst"'),
            typed("D", bits=3, attributes='encoding="twosComplement"'),
            typed("E", "Boolean", 1),
            typed("F", "Boolean", 2),
            typed(
                "G", "Enumerated", 2, after=labels((0, "BAD"), (1, "9600"), (2, "BAD"))
            ),
        ]
    )
    data, names = packets("85fa0102d9", "05050000 03"), "A B C D E F G"
    assert columns(path, data, names) == [
        (-5, -5, 0x201, -2, True, True, "9600"),
        (5, 5, 0, 0, False, False, None),
    ]
    assert columns(path, data, names, "--raw")[0] == (-5, -5, 0x201, -2, 1, 2, 1)


def test_labels_of_ranges(document):
    given = labels((2, "LOW"), (3, "LOW"), (9, "HIGH")).replace(
        '"9"', '"9" maxValue="11"'
    )
    path = document([typed("E", "Enumerated", after=given)])
    found = [it["E"] for it in read(path, packets(*(f"{n:02x}" for n in range(13))))]
    assert found == [None] * 2 + ["LOW"] * 2 + [None] * 5 + ["HIGH"] * 3 + [None]


def string(name, inside):
    return f'<StringParameterType name="{name}"><StringDataEncoding>{inside}</StringDataEncoding></StringParameterType>'


def binary(name, size):
    return f'<BinaryParameterType name="{name}"><BinaryDataEncoding><SizeInBits>{size}</SizeInBits></BinaryDataEncoding></BinaryParameterType>'


def test_sizes(document):
    path = document(
        [
            typed("N"),
            binary("BITS", dynamic("N")),
            string("A", "<SizeInBits><Fixed><FixedValue>24</FixedValue></Fixed><TerminationChar>3B</TerminationChar></SizeInBits>"),
            string("B", '<Variable><LeadingSize sizeInBitsOfSizeTag="8"/></Variable>'),
            string("C", f"<Variable>{dynamic('N', 0.5)}</Variable>"),
        ]
    )  # fmt: skip
    good = packets("10 cafe 413b42 026869 5a")
    assert columns(path, good, "BITS A B C") == [(b"\xca\xfe", "A", "hi", "Z")]
    _, drops = plain_rows(
        recordsmith.load(imported(path)), good.replace(b"\x10", b"\x11")
    )
    assert [it.reason for it in drops] == ["bad-length"]


def test_a_string_s_byte_order_and_default_terminator(document):
    little = 'Encoding byteOrder="leastSignificantByteFirst">'
    sized = string("A", "<Variable><LeadingSize/></Variable>")
    ended = string("B", "<Variable><TerminationChar/></Variable>")
    path = document([sized.replace("Encoding>", little, 1), ended])
    assert columns(path, packets("0200 6869 5a00"), "A B") == [("hi", "Z")]


TWICE = "<RepeatEntry><Count><FixedValue>2</FixedValue></Count></RepeatEntry>"
PAIRS = f'<ContainerRefEntry containerRef="Pair">{TWICE}</ContainerRefEntry>'
PAIR = f'<SequenceContainer name="Pair"><EntryList>{entry("LEN")}</EntryList></SequenceContainer>'
LINEAR = default(polynomial(0, 2))


def test_aggregates_arrays_repeats_gaps_and_conditions(document):
    dimension = (
        "<Dimension><StartingIndex><FixedValue>0</FixedValue></StartingIndex>"
        f"<EndingIndex>{dynamic('PAIR.n', 1, -1)}</EndingIndex></Dimension>"
    )
    types = [
        typed("X"),
        typed("T", inside=default(polynomial(0, 2))),
        '<AggregateParameterType name="PAIR"><MemberList><Member name="n" typeRef="X"/><Member name="t" typeRef="T"/></MemberList></AggregateParameterType>',
        f'<ArrayParameterType name="TS" arrayTypeRef="T"><DimensionList>{dimension}</DimensionList></ArrayParameterType>',
    ]
    place = '<LocationInContainerInBits referenceLocation="containerStart"><FixedValue>56</FixedValue></LocationInContainerInBits>'
    entries = entry("PAIR", place) + entry("TS") + entry("X", TWICE)
    entries += entry("T", only_if("/S/PAIR/n", 0))
    path = document(types, container("P", entries))
    assert columns(path, packets("ff 0102 03 0405", "ff 0000 0607 08"), "PAIR_t TS X T") == [
        (4, [{"TS_raw": 3, "TS": 6}], [4, 5], None),
        (0, [], [6, 7], 16),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("types", "containers", "words", "line"),
    [
        ([typed("X", attributes='encoding="BCD"')], None, "the integer encoding `BCD`", 2),
        ([typed("X", inside=default(spline('order="2"')))], None, "a spline of order 2", 2),
        ([typed("X", bits="many")], None, "`many` is not an integer", 2),
        ([typed("X", bits=3), string("S", "")], None, "starts inside a byte", 2),
        ([binary("B", dynamic("X")), typed("X")], None, "the use of `X`", 2),
        ([], container("P", entry("COUNTT")), "did you mean `COUNT`", 4),
        ([], container("P", "<StreamSegmentEntry/>"), "`<StreamSegmentEntry>`", 4),
        ([], container("P", "", "P"), "derives from itself", 4),
        ([], '<SequenceContainer name="Q"/>', "a CCSDS primary header", 4),
        ([], container("P", "") + '<SequenceContainer name="Q"/>', "`--root`", 4),
        ([typed("X", inside=LINEAR, after=LINEAR)], None, "both a type and its", 2),
        ([], container("P", '<ContainerRefEntry containerRef="Pair"/>') + PAIR + container("Q", "", "Pair", more='abstract="true"'), "others derive", 4),
        ([], container("P", PAIRS + entry("APID", only_if("LEN", 1))) + PAIR, "the use of `LEN`", 4),
    ],
    ids=range(13),
)  # fmt: skip
def test_refusals(document, types, containers, words, line):
    text = refusal(document(types, containers))
    assert words in text
    assert f"mission.xml:{line}\n" in text


def test_containers_that_multiply_are_refused(document):
    def doubling(n):
        inner = f'<ContainerRefEntry containerRef="C{n + 1}"/>' * 2 if n < 28 else ""
        return f'<SequenceContainer name="C{n}"><EntryList>{inner}</EntryList></SequenceContainer>'

    first = container("P", '<ContainerRefEntry containerRef="C0"/>')
    assert "too-large" in refusal(
        document([], first + "".join(map(doubling, range(29))))
    )
