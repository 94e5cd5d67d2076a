<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            endian="big" description="JPSS-1 position and attitude packets.">
  <!-- data_length is one less than the bytes that follow these six. -->
  <structure name="primary_header">
    <length field="data_length" adjust="7"/>
    <field name="version" type="uint8" bits="3"/>
    <field name="packet_type" type="uint8" bits="1"/>
    <field name="secondary_header_flag" type="uint8" bits="1"/>
    <field name="apid" type="uint16" bits="11"/>
    <field name="sequence_flags" type="uint8" bits="2"/>
    <field name="sequence_count" type="uint16" bits="14"/>
    <field name="data_length" type="uint16"/>
  </structure>

  <structure name="geolocation" base="primary_header" size="71" when="apid == 11">
    <field name="day" type="uint16"/>
    <field name="ms" type="uint32"/>
    <field name="us" type="uint16"/>
    <field name="spacecraft_id" type="uint8"/>
    <field name="ephemeris_day" type="uint16"/>
    <field name="ephemeris_ms" type="uint32"/>
    <field name="ephemeris_us" type="uint16"/>
    <field name="pos_x" type="float32"/>
    <field name="pos_y" type="float32"/>
    <field name="pos_z" type="float32"/>
    <field name="vel_x" type="float32"/>
    <field name="vel_y" type="float32"/>
    <field name="vel_z" type="float32"/>
    <field name="attitude_day" type="uint16"/>
    <field name="attitude_ms" type="uint32"/>
    <field name="attitude_us" type="uint16"/>
    <field name="q1" type="float32"/>
    <field name="q2" type="float32"/>
    <field name="q3" type="float32"/>
    <field name="q4" type="float32"/>
  </structure>
</structures>
