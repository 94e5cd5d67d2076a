<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            description="A telemetry log (tlog): MAVLink 2 packets, each after the time of its arrival.">
  <structure name="packet">
    <field name="time" type="uint64" unit="us" endian="big"/>
    <field name="magic" type="uint8"/>
    <field name="length" type="uint8"/>
    <field name="incompatible" type="uint8"/>
    <field name="compatible" type="uint8"/>
    <field name="sequence" type="uint8"/>
    <field name="system" type="uint8"/>
    <field name="component" type="uint8"/>
    <field name="message" type="uint24"/>
  </structure>

  <structure name="heartbeat" base="packet" when="magic == 0xFD and message == 0">
    <field name="payload" structure="heartbeat_fields" size="length" min="1" zeros="omitted"/>
    <field name="crc" type="uint16"><checksum algorithm="crc16" reflect="true" from="9" extra="50"/></field>
    <field name="signature" type="blob" size="13" when="incompatible &amp; 1"/>
  </structure>
  <structure name="heartbeat_fields">
    <field name="custom_mode" type="uint32"/>
    <field name="type" type="uint8"/>
    <field name="autopilot" type="uint8"/>
    <field name="base_mode" type="uint8"/>
    <field name="system_status" type="uint8"/>
    <field name="mavlink_version" type="uint8"/>
  </structure>

  <structure name="attitude" base="packet" when="magic == 0xFD and message == 30">
    <field name="payload" structure="attitude_fields" size="length" min="1" zeros="omitted"/>
    <field name="crc" type="uint16"><checksum algorithm="crc16" reflect="true" from="9" extra="39"/></field>
    <field name="signature" type="blob" size="13" when="incompatible &amp; 1"/>
  </structure>
  <structure name="attitude_fields">
    <field name="time_boot_ms" type="uint32"/>
    <field name="roll" type="float32"/>
    <field name="pitch" type="float32"/>
    <field name="yaw" type="float32"/>
    <field name="rollspeed" type="float32"/>
    <field name="pitchspeed" type="float32"/>
    <field name="yawspeed" type="float32"/>
  </structure>

  <structure name="battery_status" base="packet" when="magic == 0xFD and message == 147">
    <field name="payload" structure="battery_status_fields" size="length" min="1" zeros="omitted"/>
    <field name="crc" type="uint16"><checksum algorithm="crc16" reflect="true" from="9" extra="154"/></field>
    <field name="signature" type="blob" size="13" when="incompatible &amp; 1"/>
  </structure>
  <structure name="battery_status_fields">
    <field name="current_consumed" type="int32"/>
    <field name="energy_consumed" type="int32"/>
    <field name="temperature" type="int16"/>
    <field name="voltages" type="uint16" count="10"/>
    <field name="current_battery" type="int16"/>
    <field name="id" type="uint8"/>
    <field name="battery_function" type="uint8"/>
    <field name="type" type="uint8"/>
    <field name="battery_remaining" type="int8"/>
    <field name="time_remaining" type="int32"/>
    <field name="charge_state" type="uint8"/>
    <field name="voltages_ext" type="uint16" count="4"/>
    <field name="mode" type="uint8"/>
    <field name="fault_bitmask" type="uint32"/>
  </structure>

  <!-- The CRC of these cannot be tested: its extra byte comes with a message's layout. -->
  <structure name="other" base="packet" when="magic == 0xFD">
    <field name="payload" type="blob" size="length"/>
    <field name="crc" type="uint16"/>
    <field name="signature" type="blob" size="13" when="incompatible &amp; 1"/>
  </structure>
  <structure name="version1" when="magic == 0xFE">
    <field name="time" type="uint64" unit="us" endian="big"/>
    <field name="magic" type="uint8"/>
    <field name="length" type="uint8"/>
    <field name="sequence" type="uint8"/>
    <field name="system" type="uint8"/>
    <field name="component" type="uint8"/>
    <field name="message" type="uint8"/>
    <field name="payload" type="blob" size="length"/>
    <field name="crc" type="uint16"/>
  </structure>

  <sync>
    <structure name="heartbeat"/>
    <structure name="attitude"/>
    <structure name="battery_status"/>
  </sync>
</structures>
