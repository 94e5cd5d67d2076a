<?xml version="1.0" encoding="UTF-8"?>
<!-- Call detail records in blocks: a header, calls, a trailer, and fill up to the next block. -->
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <!-- The version of the open block, or 0 between blocks. -->
  <variable name="version" type="uint8" value="0"/>

  <group name="between_blocks">
    <condition><cmp op="equal"><variable name="version"/><value>0</value></cmp></condition>
  </group>
  <group name="v1">
    <condition><cmp op="equal"><variable name="version"/><value>1</value></cmp></condition>
  </group>
  <group name="v2">
    <condition><cmp op="equal"><variable name="version"/><value>2</value></cmp></condition>
  </group>

  <structure name="header">
    <condition><cmp op="equal"><field name="magic"/><value>CDRB</value></cmp></condition>
    <action><store field="version" as="version"/></action>
    <field name="magic" type="rstring" size="4"/>
    <field name="version" type="uint8"/>
    <field name="switch" type="rstring" size="8"/>
    <field name="sequence" type="uint32" endian="big"/>
  </structure>

  <!-- Never detected: it has no condition and only lends its fields. -->
  <structure name="call">
    <field name="kind" type="uint8"/>
    <field name="id" type="uint64" endian="big"/>
    <field name="start" type="uint32" endian="big"/>
    <field name="caller" type="rstring" size="16"/>
  </structure>

  <structure name="voice_v1" group="v1">
    <base name="call"/>
    <condition><cmp op="equal"><field name="kind"/><value>1</value></cmp></condition>
    <field name="callee" type="rstring" size="16"/>
    <field name="duration" type="uint32" endian="big"/>
  </structure>
  <structure name="voice_v2" group="v2">
    <base name="voice_v1"/>
    <condition><cmp op="equal"><field name="kind"/><value>1</value></cmp></condition>
    <field name="cell" type="rstring" size="8"/>
    <field name="roaming" type="boolean"/>
  </structure>

  <structure name="sms_v1" group="v1">
    <base name="call"/>
    <condition><cmp op="equal"><field name="kind"/><value>2</value></cmp></condition>
    <field name="recipient" type="rstring" size="16"/>
    <field name="characters" type="uint16" endian="big"/>
  </structure>
  <structure name="sms_v2" group="v2">
    <base name="sms_v1"/>
    <condition><cmp op="equal"><field name="kind"/><value>2</value></cmp></condition>
    <field name="cell" type="rstring" size="8"/>
    <field name="roaming" type="boolean"/>
  </structure>

  <structure name="trailer">
    <condition>
      <logicOp op="and">
        <cmp op="equal"><field name="kind"/><value>254</value></cmp>
        <cmp op="notEqual"><variable name="version"/><value>0</value></cmp>
      </logicOp>
    </condition>
    <action><set value="0" as="version"/></action>
    <field name="kind" type="uint8"/>
    <field name="records" type="uint32" endian="big"/>
  </structure>

  <structure name="padding" group="between_blocks">
    <condition><cmp op="equal"><field name="fill"/><value>255</value></cmp></condition>
    <action><skip><uint8 value="255"/></skip></action>
    <field name="fill" type="uint8"/>
  </structure>

  <!-- After damage the version is unknown, so parsing resumes at the next header. -->
  <sync><structure name="header"/></sync>
</structures>
