<structures endian="big" carrier="pcap dst port 8600">
  <structure name="scan" when="category == 48">
    <action><expect structure="plot" countField="plots" max="12"/></action>
    <field name="category" type="uint8"/>
    <field name="radar" type="uint16"/>
    <field name="plots" type="uint8"/>
  </structure>
  <structure name="plot">
    <field name="received" value="capture_time"/>
    <field name="sender" value="capture_source"/>
    <field name="track" type="uint16"/>
    <field name="address" type="uint24"/>
    <field name="callsign" type="rstring" size="8" trim=" "/>
    <field name="range" type="uint16"/>
    <field name="azimuth" type="uint16"/>
    <field name="level" type="int16"/>
  </structure>
</structures>
