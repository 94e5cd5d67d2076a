<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <structure name="reading" when="tag == 'R'">
    <field name="tag" type="rstring" size="1"/>
    <field name="meter" type="rstring" size="8"/>
    <field name="watt_hours" type="uint32" endian="big"/>
  </structure>
</structures>
