<?xml version="1.0" encoding="UTF-8"?>
<structures endian="big">
  <structure name="tide">
    <field name="level" type="int16"/>
    <field name="metres" value="(level + buoy.datum) / 100.0"/>
  </structure>

  <structure name="report" when="magic == b'\xb0z'">
    <field name="magic" type="blob" size="2"/>
    <field name="kind" type="uint8">
      <enum value="1" name="tide"/>
      <enum value="2" name="note"/>
    </field>
    <field name="len_body" type="uint8"/>
    <field name="body" switch="kind" size="len_body">
      <case value="tide" name="tide" structure="tide"/>
      <case value="note" name="str" type="rstring" size="rest" encoding="ascii"/>
      <default name="raw" type="blob" size="rest"/>
    </field>
  </structure>

  <structure name="buoy" at="start">
    <field name="station" type="rstring" encoding="ascii" terminator="0x00"/>
    <field name="datum" type="int16" description="Of the levels, in centimetres."/>
  </structure>
  <sync>
    <structure name="report"/>
  </sync>
</structures>
