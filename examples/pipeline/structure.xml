<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <structure name="voice" when="kind == 1">
    <field name="kind" type="uint8"/>
    <field name="id" type="uint64" endian="big"/>
    <field name="caller" type="rstring" size="16"/>
    <field name="callee" type="rstring" size="16"/>
    <field name="seconds" type="uint32" endian="big"/>
  </structure>
  <structure name="sms" when="kind == 2">
    <field name="kind" type="uint8"/>
    <field name="id" type="uint64" endian="big"/>
    <field name="caller" type="rstring" size="16"/>
    <field name="callee" type="rstring" size="16"/>
  </structure>
</structures>
