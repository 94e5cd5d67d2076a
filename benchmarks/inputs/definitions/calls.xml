<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <structure name="call">
    <field name="kind" type="uint8"/>
    <field name="id" type="uint64" endian="big"/>
    <field name="start" type="uint32" endian="big"/>
    <field name="caller" type="rstring" size="16"/>
    <field name="callee" type="rstring" size="16"/>
  </structure>
  <structure name="voice" base="call">
    <condition><cmp op="equal"><field name="kind"/><value>161</value></cmp></condition>
    <field name="cell" type="rstring" size="12"/>
    <field name="imsi" type="uint64" endian="big"/>
    <field name="duration" type="uint32" endian="big"/>
    <field name="charge" type="float64" endian="big"/>
    <field name="cause" type="uint8"/>
  </structure>
  <structure name="sms" base="call">
    <condition><cmp op="equal"><field name="kind"/><value>162</value></cmp></condition>
    <field name="length" type="uint16" endian="big"/>
    <field name="parts" type="uint8"/>
    <field name="cause" type="uint8"/>
  </structure>
  <sync><structure name="voice"/><structure name="sms"/></sync>
</structures>
