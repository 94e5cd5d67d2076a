<structures encoding="cp037" endian="big">
  <structure name="claim">
    <field name="number" type="uint32"/>
    <field name="filed" type="rstring" size="8" pattern="%Y%m%d" bad="null"/>
    <field name="closed" type="bcd" size="4" pattern="%Y%m%d" bad="null"/>
    <field name="claimed" type="packed" size="6" scale="2" bad="null"/>
    <field name="paid" type="packed" size="5" scale="2" count="4" bad="null"/>
    <field name="age" type="zoned" size="3" sign="none" valid="age &lt; 900" bad="null"/>
    <field name="office" type="rstring" size="6" trim=" "/>
  </structure>
</structures>
