<?xml version="1.0" encoding="UTF-8"?>
<structures trim=" " description="IEX DEEP 1.0: IEX-TP segments, and the messages in them.">
  <structure name="segment" when="version == 1 and protocol == 0x8004">
    <field name="version" type="uint8"/>
    <field type="filler" size="1"/>
    <field name="protocol" type="uint16"/>
    <field name="channel" type="uint32"/>
    <field name="session" type="uint32"/>
    <field name="payload_length" type="uint16"/>
    <field name="count" type="uint16"/>
    <field name="stream_offset" type="int64"/>
    <field name="sequence" type="int64"/>
    <field name="send_time" type="int64" unit="ns"/>
    <field name="messages" size="payload_length" records="message"/>
  </structure>

  <!-- Later versions may lengthen messages and add types. -->
  <structure name="message">
    <length field="length" counts="rest" unknownTypes="skip" unknownTails="skip"/>
    <field name="length" type="uint16"/>
    <field name="type" type="rstring" size="1"/>
  </structure>

  <structure name="trade" base="message" when="type == 'T'">
    <field name="flags" type="uint8"/>
    <field name="time" type="int64" unit="ns"/>
    <field name="symbol" type="rstring" size="8"/>
    <field name="size" type="uint32"/>
    <field name="price" type="int64" scale="4"/>
    <field name="trade_id" type="int64"/>
  </structure>

  <structure name="trade_break" base="trade" when="type == 'B'"/>

  <structure name="system_event" base="message" when="type == 'S'">
    <field name="event" type="rstring" size="1"/>
    <field name="time" type="int64" unit="ns"/>
  </structure>

  <structure name="trading_status" base="message" when="type == 'H'">
    <field name="status" type="rstring" size="1"/>
    <field name="time" type="int64" unit="ns"/>
    <field name="symbol" type="rstring" size="8"/>
    <field name="reason" type="rstring" size="4"/>
  </structure>

  <structure name="halt_status" base="message" when="type == 'O'">
    <field name="status" type="rstring" size="1"/>
    <field name="time" type="int64" unit="ns"/>
    <field name="symbol" type="rstring" size="8"/>
  </structure>

  <structure name="short_sale_test" base="message" when="type == 'P'">
    <field name="status" type="uint8"/>
    <field name="time" type="int64" unit="ns"/>
    <field name="symbol" type="rstring" size="8"/>
    <field name="detail" type="rstring" size="1"/>
  </structure>

  <structure name="security_event" base="message" when="type == 'E'">
    <field name="event" type="rstring" size="1"/>
    <field name="time" type="int64" unit="ns"/>
    <field name="symbol" type="rstring" size="8"/>
  </structure>

  <structure name="price_level" base="message" when="type in ('8', '5')" description="8 is a bid, and 5 an offer.">
    <field name="flags" type="uint8"/>
    <field name="time" type="int64" unit="ns"/>
    <field name="symbol" type="rstring" size="8"/>
    <field name="size" type="uint32"/>
    <field name="price" type="int64" scale="4"/>
  </structure>
</structures>
