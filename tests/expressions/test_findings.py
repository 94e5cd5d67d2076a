"""What fuzzing the expression reader has found."""

import recordsmith

from support.binary import check, computed, field, mapping, structure, structures


def test_min_tests_an_index_before_it_asks_whether_an_operand_is_none():
    fields = field("i", "uint8"), field("data", "blob", 'size="2"')
    least = computed("v", "min(1 if data[i] else None, 3)")
    document = structures(structure("s", *fields, least))
    records = [("s", 0, b"\1\0", 1), ("s", 1, b"\1\0", None)]
    check("rows", document, "000100 090100 010100", records, [(3, 3, "bad-value")])


def test_min_of_none_is_none_whatever_the_other_operand():
    least = computed("v", "min(1 if i else None, 8 // i)")
    document = structures(structure("s", field("i", "uint8"), least))
    check("rows", document, "00 02", [("s", 0, None), ("s", 2, 1)])


def test_valid_tests_the_index_of_a_computed_field_that_is_not_output():
    fields = field("i", "uint8"), field("data", "blob", 'size="2"')
    tested = computed("v", "1 if data[i] else None", 'valid="v > 0"')
    document = structures(structure("s", *fields, tested))
    only_i = mapping('<attribute name="i"><from field="i"/></attribute>')
    drops = []
    module = recordsmith.load(document, mapping=only_i)
    assert list(module.read(b"\x09ab\1ab", on_drop=drops.append)) == [(1,)]
    assert [(it.offset, it.length, it.reason) for it in drops] == [(0, 3, "bad-value")]


def test_a_switch_whose_first_case_is_wrong_may_have_a_default():
    parts = '<case value="x" type="uint8"/><default type="uint8"/>'
    switch = f'<field name="v" switch="k + 1">{parts}</field>'
    (found,) = recordsmith.validate(
        structures(structure("s", field("k", "uint8"), switch))
    )
    assert "`x`" in found.message


def test_a_varint_that_other_records_read_never_wraps():
    """Arrow gave -1 for the second block. Both back ends print the same test."""
    content = '<action/><field name="body" size="1" records="item"/>'
    document = structures(
        structure("block", field("n", "uleb128"), content),
        structure("item", field("x", "uint8"), computed("half", "block.n // 2")),
    )
    data = "ff" * 8 + "7f 01" + "ff" * 9 + "01 02" + "06 03"
    records = [("item", 1, 2**62 - 1), ("item", 3, 3)]
    check("rows", document, data, records, [(10, 11, "bad-value")])
