"""Public files, parsed and written again."""

import pytest

import recordsmith

from support import EXAMPLES, sample
from support.agreement import comparable

# The definition, the file, and whether even its bytes come back. The others have bytes that
# no record shows: filler that is not zero, text after a NUL, and other spellings of digits.
FILES = [
    ("itch50/structure.xml", "itch50/framed.itch", True),
    ("itch50/zero_lengths.xml", "itch50/zero_lengths.itch", True),
    ("netflow5/structure.xml", "netflow5/small_datagrams.bin", True),
    ("netflow5/structure.xml", "netflow5/two_routers.bin", True),
    ("ccsds/structure.xml", "ccsds/cygnss_mixed.bin", True),
    ("jpss/structure.xml", "ccsds/jpss1_geolocation.bin", True),
    ("ebcdic/structure.xml", "ebcdic/segments.bin", False),
    ("ebcdic/numbers.xml", "ebcdic/numbers.bin", False),
    ("utmp/structure.xml", "utmp/utmp.bin", False),
]


@pytest.mark.parametrize(("definition", "name", "same_bytes"), FILES)
def test_parse_encode_parse(definition, name, same_bytes):
    data = sample(f"binary/{name}").read_bytes()
    module = recordsmith.load(EXAMPLES / definition, encoder=True)
    records = list(module.read(data))
    again = module.encode_all(records)
    assert len(again) == len(data)
    assert comparable(list(module.read(again))) == comparable(records)
    assert b"".join(map(module.encode, records)) == again
    if same_bytes:
        assert again == data


def test_call_records_come_back_with_their_blocks():
    definition = EXAMPLES / "cdr/structure.xml"
    module = recordsmith.load(definition, encoder=True, all_structures=True)
    records = list(module.read(EXAMPLES / "cdr/calls.bin"))
    assert len(set(map(type, records))) == 7
    assert list(module.read(module.encode_all(records))) == records
