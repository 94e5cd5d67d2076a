"""What the owner of a generated module reviews. To accept a change, run:

RECORDSMITH_REFRESH=1 pytest tests/binary/test_golden.py
"""

import os
import re
from pathlib import Path

import pytest

import recordsmith

from support import EXAMPLES

GOLDEN = Path(__file__).parent / "golden"


def test_a_small_module_is_as_reviewed():
    source = recordsmith.generate(GOLDEN / "readings.xml").source
    # The runtime is reviewed where it is written, so only its names are kept.
    front, runtime, own = re.split(
        r"(?m)^(?=# The runtime:|# What is particular)", source
    )
    names = re.findall(r"(?m)^(?:# The runtime.*|(?:class|def) \w+)", runtime)
    text = front + "\n".join(names) + "\n\n\n" + own
    text = re.sub(r'(?<=BUILD = ")\w+|(?<=by recordsmith )\S+', "...", text)
    path = GOLDEN / "readings.py.txt"
    if os.environ.get("RECORDSMITH_REFRESH"):
        path.write_text(text)
    assert text == path.read_text()


@pytest.mark.parametrize(
    "definition", ("cdr/structure.xml", "nginx/text.xml", "serializer/structure.xml")
)
def test_record_classes_and_read_come_first(definition):
    source = recordsmith.generate(EXAMPLES / definition).source
    before_read = source.partition("\ndef read(")[0]
    defined = re.findall(r"(?m)^(?:class|def) (\w+)", before_read)
    assert defined
    assert all(name.endswith("Record") for name in defined)
    assert "Record(NamedTuple)" not in source.removeprefix(before_read)


def test_untagged_records_of_fixed_size_need_no_search():
    source = recordsmith.generate(EXAMPLES / "utmp/structure.xml").source
    assert not re.search("Trials|Search|Recovering|FillSkipping|BlockChecking", source)
    assert len(source.splitlines()) <= 700
    assert source.splitlines().index("class LoginRecord(NamedTuple):") < 80
