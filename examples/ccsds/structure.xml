<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            endian="big" description="CYGNSS level 0 telemetry in CCSDS space packets.">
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

  <structure name="pvt" base="primary_header" size="76" when="apid == 394" description="Position, velocity and time.">
    <field name="spacecraft_id" type="uint8"/>
    <field name="flash_block" type="uint16" bits="14"/>
    <field name="year" type="uint16" bits="12"/>
    <field name="day_of_year" type="uint16" bits="9"/>
    <field name="hour" type="uint8" bits="5"/>
    <field name="minute" type="uint8" bits="6"/>
    <field name="second" type="uint8" bits="6"/>
    <field name="microsecond" type="uint32" bits="20"/>
    <field name="pos_x" type="float32"/>
    <field name="pos_y" type="float32"/>
    <field name="pos_z" type="float32"/>
    <field name="vel_x" type="float32"/>
    <field name="vel_y" type="float32"/>
    <field name="vel_z" type="float32"/>
    <field name="gps_week" type="uint16"/>
    <field name="gps_seconds" type="float64"/>
    <field name="clock_bias" type="float32"/>
    <field name="clock_rate" type="float32"/>
    <field name="satellites" type="uint8"/>
    <field name="gdop" type="uint8"/>
    <field name="valid" type="uint8"/>
    <field name="rf1_m3" type="uint8"/>
    <field name="rf1_m1" type="uint8"/>
    <field name="rf1_p1" type="uint8"/>
    <field name="rf1_p3" type="uint8"/>
    <field name="rf2_m3" type="uint8"/>
    <field name="rf2_m1" type="uint8"/>
    <field name="rf2_p1" type="uint8"/>
    <field name="rf2_p3" type="uint8"/>
    <field name="rf3_m3" type="uint8"/>
    <field name="rf3_m1" type="uint8"/>
    <field name="rf3_p1" type="uint8"/>
    <field name="rf3_p3" type="uint8"/>
    <field name="time_quality" type="uint8" bits="2"/>
    <field name="padding" type="uint8" bits="6"/>
    <field name="checksum" type="uint16"><checksum algorithm="sum"/></field>
  </structure>

  <structure name="other" base="primary_header" when="version == 0 and apid != 394" description="Any other packet, checked but not decoded.">
    <field name="payload" type="blob" size="rest"/>
    <field name="checksum" type="uint16"><checksum algorithm="sum"/></field>
  </structure>
</structures>
