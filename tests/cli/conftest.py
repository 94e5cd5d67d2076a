import struct

import pytest

DEFINITION = """<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <structure name="call">
    <condition><cmp op="equal"><field name="tag"/><value>1</value></cmp></condition>
    <field name="tag" type="uint8"/>
    <field name="who" type="rstring" size="8"/>
    <field name="seconds" type="uint16"/>
  </structure>
  <structure name="text">
    <condition><cmp op="equal"><field name="tag"/><value>2</value></cmp></condition>
    <field name="tag" type="uint8"/>
    <field name="who" type="rstring" size="8"/>
  </structure>
</structures>
"""
MAPPING = '<mapping><attribute name="who"/><attribute name="seconds"/></mapping>'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with a definition, a mapping and three records."""
    (tmp_path / "s.xml").write_text(DEFINITION)
    (tmp_path / "m.xml").write_text(MAPPING)
    data = struct.pack("<B8sHB8sB8sH", 1, b"ann", 5, 2, b"bob", 1, b"cy", 7)
    (tmp_path / "a.bin").write_bytes(data)
    monkeypatch.chdir(tmp_path)
    return tmp_path
