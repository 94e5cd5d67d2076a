<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <structure name="header">
    <condition><cmp op="equal"><field name="magic"/><value>MTR1</value></cmp></condition>
    <field name="magic" type="rstring" size="4"/>
    <field name="station" type="rstring" size="8"/>
  </structure>
  <structure name="reading">
    <condition><cmp op="equal"><field name="tag"/><value>0x11</value></cmp></condition>
    <field name="tag" type="uint8"/>
    <field name="meter" type="uint32"/>
    <field name="taken" type="uint32" unit="s"/>
    <field name="kwh" type="uint32" scale="3"/>
  </structure>
  <structure name="alarm">
    <condition><cmp op="equal"><field name="tag"/><value>0x22</value></cmp></condition>
    <field name="tag" type="uint8"/>
    <field name="meter" type="uint32"/>
    <field name="cause" type="uint8"><enum value="1" name="tamper"/><enum value="2" name="outage"/></field>
  </structure>
  <structure name="trailer">
    <condition><cmp op="equal"><field name="tag"/><value>0xEE</value></cmp></condition>
    <field name="tag" type="uint8"/>
    <field name="records" type="uint16"/>
  </structure>
  <block header="header" trailer="trailer"><count field="records"/></block>
  <sync><structure name="header"/></sync>
</structures>
