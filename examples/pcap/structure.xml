<?xml version="1.0" encoding="UTF-8"?>
<structures endian="big if is_big else little" description="The packets of a pcap or pcapng file.">
  <variable name="is_big" type="boolean" value="false"/>
  <variable name="format" type="rstring" value=""/>

  <!-- pcap: a header, whose magic number gives the byte order and the unit of time, then packets. -->
  <variable name="tick" type="uint16" value="0"/>
  <variable name="file_link" type="uint16" value="0"/>

  <structure name="header" endian="big" when="magic in (0xA1B2C3D4, 0xA1B23C4D, 0xD4C3B2A1, 0x4D3CB2A1)">
    <action>
      <set value="pcap" as="format"/>
      <store value="magic >> 16 == 0xA1B2" as="is_big"/>
      <store value="1000 if magic in (0xA1B2C3D4, 0xD4C3B2A1) else 1" as="tick"/>
      <store value="link[2] * 256 + link[3] if magic >> 16 == 0xA1B2 else link[1] * 256 + link[0]" as="file_link"/>
    </action>
    <field name="magic" type="uint32"/>
    <field type="filler" size="16"/>
    <field name="link" type="blob" size="4"/>
  </structure>

  <!-- pcapng: blocks. Each section has its own byte order, and numbers its interfaces from 0. -->
  <variable name="interfaces" type="uint32" value="0"/>
  <variable name="first_snapshot" type="uint32" value="0"/>

  <structure name="section" endian="little" when="type == 0x0A0D0D0A and magic == 0x1A2B3C4D">
    <action><set value="pcapng" as="format"/><set value="false" as="is_big"/><set value="0" as="interfaces"/></action>
    <field name="type" type="uint32"/>
    <field name="length" type="uint32"/>
    <field name="magic" type="uint32"/>
    <field type="filler" size="length - 12"/>
  </structure>

  <structure name="big_section" endian="big" when="type == 0x0A0D0D0A and magic == 0x1A2B3C4D">
    <action><set value="pcapng" as="format"/><set value="true" as="is_big"/><set value="0" as="interfaces"/></action>
    <field name="type" type="uint32"/>
    <field name="length" type="uint32"/>
    <field name="magic" type="uint32"/>
    <field type="filler" size="length - 12"/>
  </structure>

  <structure name="packet" when="format == 'pcap'">
    <field name="seconds" type="uint32"/>
    <field name="fraction" type="uint32"/>
    <field name="time" type="int64" unit="ns" value="seconds * 1000000000 + fraction * tick"/>
    <field name="link" type="uint16" value="file_link"/>
    <field name="captured" type="uint32"/>
    <field name="original" type="uint32"/>
    <field name="data" type="blob" size="captured" max="262144"/>
  </structure>

  <group name="pcapng" when="format == 'pcapng'"/>

  <structure name="block">
    <field name="type" type="uint32"/>
    <field name="length" type="uint32"/>
  </structure>

  <structure name="option">
    <field name="code" type="uint16"/>
    <field name="size" type="uint16"/>
    <field name="value" type="blob" size="size"/>
    <field type="filler" align="4"/>
  </structure>

  <structure name="interface" base="block" group="pcapng" when="type == 1">
    <action>
      <submit/>
      <store value="first_snapshot if interfaces else snapshot" as="first_snapshot"/>
      <store value="interfaces + 1" as="interfaces"/>
    </action>
    <field name="number" type="uint32" value="interfaces"/>
    <field name="link" type="uint16"/>
    <field type="filler" size="2"/>
    <field name="snapshot" type="uint32"/>
    <field name="options" structure="option" count="rest" size="length - 20"/>
    <field name="length_again" type="uint32" valid="length_again == length"/>
  </structure>

  <structure name="enhanced_packet" base="block" group="pcapng" when="type == 6">
    <field name="interface" type="uint32"/>
    <field name="high" type="uint32"/>
    <field name="low" type="uint32"/>
    <field name="ticks" value="high &lt;&lt; 32 | low" description="Microseconds, unless the interface has option 9."/>
    <field name="captured" type="uint32"/>
    <field name="original" type="uint32"/>
    <field name="data" type="blob" size="captured"/>
    <field type="filler" align="4"/>
    <field name="options" structure="option" count="rest" size="length - 32 - (captured + 3) // 4 * 4"/>
    <field name="length_again" type="uint32" valid="length_again == length"/>
  </structure>

  <structure name="simple_packet" base="block" group="pcapng" when="type == 3">
    <field name="original" type="uint32"/>
    <field name="data" type="blob" size="min(original, first_snapshot) if first_snapshot else original"/>
    <field type="filler" align="4"/>
    <field name="length_again" type="uint32" valid="length_again == length"/>
  </structure>

  <structure name="other_block" base="block" group="pcapng">
    <field name="body" type="blob" size="length - 12"/>
    <field name="length_again" type="uint32" valid="length_again == length"/>
  </structure>
</structures>
