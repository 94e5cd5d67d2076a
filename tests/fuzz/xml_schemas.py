"""Mutated XTCE documents and SBE schemas: each is refused with a line, or gives a parser."""

import tempfile
from pathlib import Path
from xml.etree.ElementTree import fromstring, tostring

from binary.test_mutated_documents import ODD_VALUES, mutate
from importers import test_sbe as sbe
from importers import test_xtce as x

import recordsmith
from recordsmith.generator.importers.kinds import import_schema
from recordsmith.generator.importers.options import ImportOptions

from support import EXAMPLES

SBE = f"""<messageSchema id="7" byteOrder="bigEndian" headerType="messageHeader"><types>{sbe.USUAL}
  {sbe.composite("wide", blockLength="uint8", numInGroup="uint8", numGroups="uint8")}
  <include href="part.xml"/>
  <set name="Flags" encodingType="uint16"><choice name="a">9</choice><choice name="b">0</choice></set>
  <type name="Maybe" primitiveType="char" presence="optional" nullValue="0" characterEncoding="ASCII"/>
  <enum name="Kind" encodingType="Maybe"><validValue name="A">A</validValue></enum>
  <type name="Pair" primitiveType="float" length="2" presence="optional" sinceVersion="1"/>
  <composite name="Lots"><type name="mantissa" primitiveType="int64" presence="optional"/>
    <type name="exponent" primitiveType="int8" presence="constant">-2</type></composite>
  <composite name="Both"><ref name="lots" type="Lots"/><ref name="kind" type="Kind" offset="9"/>
    <type name="venue" primitiveType="char" presence="constant">X</type></composite></types>
  <message name="M" id="1" blockLength="40"><field name="flags" type="Flags"/><field name="pair" type="Pair"/>
    <field name="fixed" type="Kind" presence="constant" valueRef="Kind.A"/><field name="both" type="Both"/>
    <group name="g" dimensionType="wide"><field name="x" type="Part" sinceVersion="2" offset="1"/>
      <group name="h" sinceVersion="1"><field name="z" type="Lots"/></group><data name="d" type="bytes"/></group>
    <data name="note" type="text" sinceVersion="1"/></message></messageSchema>"""

_CONTEXT = f"""<ContextCalibratorList><ContextCalibrator><ContextMatch>{x.equal("E", "A")}</ContextMatch>
  <Calibrator>{x.polynomial(1, 2, 3)}</Calibrator></ContextCalibrator></ContextCalibratorList>"""
_TYPES = [
    x.typed("N", bits=2),
    x.typed("E", "Enumerated", 2, after=x.labels((0, "A"), (1, "B"), (2, "A"))),
    x.typed("B", "Boolean", 1),
    x.typed("S", bits=3, attributes='encoding="signMagnitude"'),
    x.typed("T", "Float", inside=x.default(x.spline('order="1"')) + _CONTEXT),
    '<FloatParameterType name="F"><FloatDataEncoding sizeInBits="32" encoding="IEEE754"/></FloatParameterType>',
    '<FloatParameterType name="G" baseType="F"/>',
    '<AbsoluteTimeParameterType name="W"><Encoding scale="0.5"><IntegerDataEncoding/></Encoding></AbsoluteTimeParameterType>',
    '<AggregateParameterType name="A"><MemberList><Member name="t" typeRef="T"/></MemberList></AggregateParameterType>',
    f"""<ArrayParameterType name="L" arrayTypeRef="A"><DimensionList><Dimension><StartingIndex><FixedValue>0</FixedValue>
      </StartingIndex><EndingIndex>{x.dynamic("N")}</EndingIndex></Dimension></DimensionList></ArrayParameterType>""",
    x.string("C", "<Variable><TerminationChar>00</TerminationChar></Variable>"),
    x.string("D", '<Variable><LeadingSize sizeInBitsOfSizeTag="8"/></Variable>'),
    x.binary("Y", x.dynamic("N", 8)),
]
_MORE = f"""<ContainerRefEntry containerRef="Part"><IncludeCondition>{x.equal("B", "true")}</IncludeCondition>
  <RepeatEntry><Count><FixedValue>2</FixedValue></Count></RepeatEntry></ContainerRefEntry>"""
XTCE = x.space_system(
    _TYPES,
    x.container("P", "".join(map(x.entry, "NEBSTFGWALCDY")))
    + x.container("Q", _MORE, "P", x.equal("T", 3.5, 'comparisonOperator="&gt;"'))
    + f'<SequenceContainer name="Part"><EntryList>{x.entry("W")}</EntryList></SequenceContainer>',
)


def case(kind, random):
    seeds = [SBE if kind == "sbe" else XTCE] * 4
    seeds += [it.read_bytes() for it in (EXAMPLES / kind).glob("*.xml")]
    root, donors = fromstring(random.choice(seeds)), list(fromstring(seeds[0]).iter())
    for _ in range(random.randint(1, 3)):
        texts = [it for it in root.iter() if (it.text or "").strip()]
        if texts and random.random() < 0.1:
            random.choice(texts).text = random.choice(ODD_VALUES)
        else:
            mutate(root, donors, random)
    if kind == "sbe":
        options = ImportOptions(framing=random.choice(["none", "sofh", "mdp3"]))
    else:
        options = ImportOptions(raw=random.random() < 0.3)
    return tostring(root), options


def check(content, options, random):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "part.xml").write_text('<type name="Part" primitiveType="int8"/>')
        Path(folder, "schema.xml").write_bytes(content)
        try:
            document = import_schema(Path(folder, "schema.xml"), options).document
        except recordsmith.DefinitionError as error:
            assert "<document>" not in str(error)
            return
    body = bytes(random.choices((0, 0, 1, 2, 200), k=60))
    data = x.packets(body.hex()) + sbe.message(body[:40], body, 1, order=">")
    list(recordsmith.load(document.encode()).read(data, on_drop=bool))
