import pytest

import recordsmith

READINGS = b"""<structures endian="big">
  <structure name="reading" when="tag == 7">
    <field name="tag" type="uint8"/>
    <field name="raw" type="uint8" valid="raw != 0"/>
    <field name="double" value="raw * 2"/>
  </structure>
  <structure name="note" when="tag == 8">
    <field name="tag" type="uint8"/>
    <field name="text" type="rstring" size="2"/>
  </structure>
</structures>"""


@pytest.fixture(scope="module")
def readings():
    return recordsmith.load_arrow(READINGS)
