<structures>
  <structure name="motion">
    <field name="axis" type="uint8"/>
    <field name="target" type="float32"/>
    <field name="feed" type="float32"/>
  </structure>
  <structure name="event" when="mark == 0xE5">
    <field name="mark" type="uint8"/>
    <field name="machine" type="uint16"/>
    <field name="time" type="uint32" unit="s"/>
    <field name="width" type="uint8"/>
    <field name="cycle" switch="width">
      <case value="1" type="uint8"/>
      <case value="2" type="uint16"/>
      <case value="4" type="uint32"/>
    </field>
    <field name="kind" type="uint8"/>
    <field name="length" type="uint8"/>
    <field name="detail" switch="kind" size="length">
      <case value="1" name="tool" type="uint16"/>
      <case value="2, 3" name="motion" structure="motion"/>
      <case value="4" name="message" type="rstring" size="rest"/>
      <case value="5" name="loads" type="int16" count="4"/>
      <default name="other" type="blob" size="rest"/>
    </field>
  </structure>
</structures>
