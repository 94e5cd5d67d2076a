"""Choices among many: of a structure by its tag, and of a switch's case."""

from support.binary import check, field, structure, structures


def _chosen(name, test, type="uint8", attributes=""):
    fields = field("tag", type, attributes), field("n", "uint8")
    return structure(name, *fields, attributes=f'when="{test}"')


def test_the_first_structure_wins_where_sets_of_tags_meet(back_end):
    document = structures(
        _chosen("big", "tag in (1, 2) and n > 100"),
        _chosen("small", "tag in (2, 1)"),
        _chosen("three", "tag == 3 and n == 0"),
        _chosen("wide", "tag in (3, 4, 5)"),
        _chosen("late", "tag in (5, 6)"),
        _chosen("apart", "tag in (7, 200)"),
        _chosen("eight", "tag == 8"),
    )
    records = [
        *(("big", 1, 101), ("big", 2, 200), ("small", 1, 9), ("small", 2, 9)),
        *(("three", 3, 0), ("wide", 3, 1), ("wide", 5, 1), ("late", 6, 1)),
        *(("apart", 7, 1), ("apart", 200, 1), ("eight", 8, 1)),
    ]
    check(back_end, document, b"".join(bytes(it[1:]) for it in records), records)


def test_a_set_of_letters_chooses_like_one_letter():
    document = structures(
        _chosen("level", "tag in ('8', '5')", "rstring", 'size="1"'),
        _chosen("trade", "tag == 'T'", "rstring", 'size="1"'),
    )
    records = [("level", "5", 1), ("trade", "T", 2), ("level", "8", 3)]
    check("rows", document, b"5\x01T\x028\x03", records)


def test_a_switch_of_many_cases():
    cases = "".join(
        f'<case value="{n}" type="blob" size="{1 + n % 2}"/>' for n in range(100)
    )
    value = f'<field name="value" switch="code">{cases}<default type="blob" size="3"/></field>'
    document = structures(structure("item", field("code", "uint8"), value))
    sizes = {0: 1, 31: 2, 32: 1, 99: 2, 100: 3}
    records = [("item", code, b"x" * size) for code, size in sizes.items()]
    data = b"".join(bytes([code]) + value for _, code, value in records)
    check("rows", document, data, records)
