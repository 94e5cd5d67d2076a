<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            description="A u-blox receiver's output: UBX frames, and NMEA sentences between them.">
  <structure name="frame">
    <field name="sync" type="uint16" endian="big"/>
    <field name="message_class" type="uint8"/>
    <field name="message_id" type="uint8"/>
    <field name="length" type="uint16"/>
  </structure>

  <structure name="nav_pvt" base="frame" description="Position, velocity and time."
             when="sync == 0xB562 and message_class == 0x01 and message_id == 0x07 and length == 92">
    <field name="iTOW" type="uint32" description="Milliseconds of the GPS week."/>
    <field name="year" type="uint16"/>
    <field name="month" type="uint8"/>
    <field name="day" type="uint8"/>
    <field name="hour" type="uint8"/>
    <field name="min" type="uint8"/>
    <field name="second" type="uint8"/>
    <field name="valid" type="uint8"/>
    <field name="tAcc" type="uint32"/>
    <field name="nano" type="int32"/>
    <field name="fixType" type="uint8"/>
    <field name="flags" type="uint8"/>
    <field name="flags2" type="uint8"/>
    <field name="numSV" type="uint8"/>
    <field name="lon" type="int32" scale="7"/>
    <field name="lat" type="int32" scale="7"/>
    <field name="height" type="int32" description="In millimetres, as are the next three."/>
    <field name="hMSL" type="int32"/>
    <field name="hAcc" type="uint32"/>
    <field name="vAcc" type="uint32"/>
    <field name="velN" type="int32" description="In mm/s, as are the next three."/>
    <field name="velE" type="int32"/>
    <field name="velD" type="int32"/>
    <field name="gSpeed" type="int32"/>
    <field name="headMot" type="int32" scale="5"/>
    <field name="sAcc" type="uint32"/>
    <field name="headAcc" type="uint32" scale="5"/>
    <field name="pDOP" type="uint16" scale="2"/>
    <field name="flags3" type="uint16"/>
    <field name="reserved" type="uint32"/>
    <field name="headVeh" type="int32" scale="5"/>
    <field name="magDec" type="int16" scale="2"/>
    <field name="magAcc" type="uint16" scale="2"/>
    <field name="checksum" type="uint16"><checksum algorithm="fletcher16" modulus="256" from="2"/></field>
  </structure>

  <structure name="nav_sat" base="frame" description="The satellites in view."
             when="sync == 0xB562 and message_class == 0x01 and message_id == 0x35 and length >= 8">
    <field name="iTOW" type="uint32"/>
    <field name="version" type="uint8"/>
    <field name="numSvs" type="uint8"/>
    <field name="reserved" type="uint16"/>
    <field name="satellites" structure="satellite" count="rest" size="length - 8"/>
    <field name="checksum" type="uint16"><checksum algorithm="fletcher16" modulus="256" from="2"/></field>
  </structure>
  <structure name="satellite">
    <field name="gnssId" type="uint8"/>
    <field name="svId" type="uint8"/>
    <field name="cno" type="uint8"/>
    <field name="elev" type="int8"/>
    <field name="azim" type="int16"/>
    <field name="prRes" type="int16" scale="1"/>
    <field name="flags" type="uint32"/>
  </structure>

  <structure name="other" base="frame" when="sync == 0xB562" description="Any other message, undecoded.">
    <field name="payload" type="blob" size="length"/>
    <field name="checksum" type="uint16"><checksum algorithm="fletcher16" modulus="256" from="2"/></field>
  </structure>

  <structure name="nmea" when="start == '$'">
    <field name="start" type="rstring" size="1"/>
    <field name="sentence" type="rstring" terminator="0x0D0A" max="1024"/>
  </structure>
  <structure name="empty_line" when="ending == 0x0D0A">
    <action/>
    <field name="ending" type="uint16" endian="big"/>
  </structure>

  <sync>
    <structure name="other"/>
    <structure name="nmea"/>
  </sync>
</structures>
