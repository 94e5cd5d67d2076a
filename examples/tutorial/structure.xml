<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser" endian="big">
  <structure name="header" when="magic == 'MTR1'">
    <field name="magic" type="rstring" size="4"/>
    <field name="station" type="rstring" size="8"/>
  </structure>
  <structure name="reading" when="tag == 0x11">
    <field name="tag" type="uint8"/>
    <field name="meter" type="uint32"/>
    <field name="taken" type="uint32" unit="s"/>
    <field name="kwh" type="uint32" scale="3"/>
    <field type="filler" size="2"/>
  </structure>
  <structure name="alarm" when="tag == 0x22">
    <field name="tag" type="uint8"/>
    <field name="meter" type="uint32"/>
    <field name="cause" type="uint8"><enum value="1" name="tamper"/><enum value="2" name="outage"/></field>
  </structure>
  <structure name="trailer" when="tag == 0xEE">
    <field name="tag" type="uint8"/>
    <field name="records" type="uint16"/>
  </structure>
  <block header="header" trailer="trailer"><count field="records"/></block>
  <sync><structure name="header"/></sync>
</structures>
