<structures>
  <structure name="step">
    <field name="last" type="boolean" bits="1"/>
    <field name="mode" type="uint8" bits="7"/>
    <field name="east" type="zigzag"/>
    <field name="north" type="zigzag"/>
  </structure>
  <structure name="trip">
    <length field="size" counts="rest"/>
    <field name="size" type="uleb128"/>
    <field name="rider" type="uleb128"/>
    <field name="fare" type="sleb128" scale="2"/>
    <field name="steps" structure="step" until="steps.last" max="50"/>
    <field name="zones" type="vlq" count="rest"/>
  </structure>
</structures>
