"""A small pair of documents in the vendor's own syntax, and a run worked out by hand."""

from .binary import compare, field, mapping, structure, structures, tagged

_NAMESPACE = 'xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"'


def _both(first, second):
    return f'<condition><logicOp op="and">{first}{second}</logicOp></condition>'


def document(sync=""):
    return structures(
        '<variable name="rev" type="uint8" value="0"/>',
        '<variable name="idle" type="boolean" value="true"/>',
        tagged(
            "opener",
            160,
            '<action><store field="revision" as="rev"/><set value="false" as="idle"/></action>',
            field("revision", "uint8"),
        ),
        structure(
            "reading",
            _both(compare("tag", 17), compare("rev", 2, of="variable")),
            field("tag", "uint8"),
            field("meter", "rstring", 'size="4"'),
            field("wattHours", "uint16"),
        ),
        tagged("closer", 175, '<action><set value="true" as="idle"/></action>'),
        structure(
            "gap",
            _both(compare("idle", "true", of="variable"), compare("fill", 0)),
            '<action><skip><uint8 value="0"/></skip></action>',
            field("fill", "uint8"),
        ),
        f'<sync {sync}><structure name="opener"/></sync>',
        attributes=_NAMESPACE,
    )


DOCUMENT = document()
MAPPING = mapping(
    '<attribute name="meter"/>',
    '<attribute name="energy"><from structure="^read" field="wattHours"/></attribute>',
)
OPENER, M7, M812 = b"\xa0\x02", b"\x11M7\0\0\x2c\x01", b"\x11M812\x05\0"
RUN = OPENER + M7 + b"\xaf\0\0\0" + b"\x99\x11" + OPENER + M812 + b"\x11M"
