<structures endian="big">
  <structure name="frame" when="sync == 0x7E">
    <field name="sync" type="uint8"/>
    <field name="vehicle" type="uint32"/>
    <field name="flags" type="uint8"/>
    <field name="day" type="uint16"/>
    <field name="tick" type="uint24"/>
    <field name="time" value="day * 86400000 + tick * 10" unit="ms"/>
    <field name="raw_speed" type="uint16" valid="raw_speed != 0xFFFF"/>
    <field name="speed" value="raw_speed / 256 if flags &amp; 1 else raw_speed / 256 * 1.609"/>
    <field name="litres" type="uint16" scale="1" when="flags &amp; 2"/>
    <field name="price" type="uint16" scale="3"/>
    <field name="cost" value="litres * price"/>
    <field name="gear" value="(flags >> 4) &amp; 3" type="uint8">
      <enum value="0" name="park"/><enum value="1" name="drive"/><enum value="2" name="reverse"/>
    </field>
    <field name="speeding" value="speed > 90 and gear == 1"/>
    <field name="words" type="uint8" valid="words &lt;= 6"/>
    <field name="driver" type="rstring" size="words * 2 + 4"/>
  </structure>
</structures>
