<structures>
  <structure name="frame">
    <length field="length"/>
    <field name="sync" type="uint16"/>
    <field name="length" type="uint8"/>
    <field name="kind" type="uint8"/>
    <field name="header_check" type="uint8"><checksum algorithm="crc8"/></field>
    <field name="node" type="uint16"/>
  </structure>
  <structure name="registers" base="frame" when="sync == 0x6405 and kind == 3">
    <field name="values" type="uint16" count="rest" max="40"/>
    <field name="crc" type="uint16"><checksum algorithm="crc16" polynomial="0x8005" reflect="true"/></field>
  </structure>
  <structure name="firmware" base="frame" when="sync == 0x6405 and kind == 9">
    <field name="page" type="blob" size="64"/>
    <field name="crc" type="uint32"><checksum algorithm="crc32" from="5"/></field>
  </structure>
  <structure name="ping" base="frame" when="sync == 0x6405 and kind == 1">
    <field name="uptime" type="uint32"/>
    <field name="sums" type="uint16"><checksum algorithm="fletcher16"/></field>
  </structure>
</structures>
