<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <structure name="voice">
    <condition><cmp op="equal"><field name="kind"/><value>1</value></cmp></condition>
    <field name="kind" type="uint8"/>
    <field name="id" type="uint64" endian="big"/>
    <field name="caller" type="rstring" size="16"/>
    <field name="callee" type="rstring" size="16"/>
    <field name="seconds" type="uint32" endian="big"/>
  </structure>
  <structure name="sms">
    <condition><cmp op="equal"><field name="kind"/><value>2</value></cmp></condition>
    <field name="kind" type="uint8"/>
    <field name="id" type="uint64" endian="big"/>
    <field name="caller" type="rstring" size="16"/>
    <field name="callee" type="rstring" size="16"/>
  </structure>
</structures>
