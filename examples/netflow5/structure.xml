<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            endian="big" description="NetFlow v5 datagrams, back to back.">
  <structure name="header" size="24" when="version == 5">
    <action><submit/><expect structure="flow" countField="count" max="30"/></action>
    <field name="version" type="uint16"/>
    <field name="count" type="uint16"/>
    <field name="uptime" type="uint32"/>
    <field name="unix_secs" type="uint32"/>
    <field name="unix_nsecs" type="uint32"/>
    <field name="sequence" type="uint32"/>
    <field name="engine_type" type="uint8"/>
    <field name="engine_id" type="uint8"/>
    <field name="sampling" type="uint16"/>
  </structure>

  <!-- A flow has no tag: only its header announces it. -->
  <structure name="flow" size="48">
    <field name="src_addr" type="ipv4"/>
    <field name="dst_addr" type="ipv4"/>
    <field name="next_hop" type="ipv4"/>
    <field name="input" type="uint16"/>
    <field name="output" type="uint16"/>
    <field name="packets" type="uint32"/>
    <field name="octets" type="uint32"/>
    <field name="first" type="uint32"/>
    <field name="last" type="uint32"/>
    <field name="src_port" type="uint16"/>
    <field name="dst_port" type="uint16"/>
    <field name="pad1" type="filler" size="1"/>
    <field name="tcp_flags" type="uint8"/>
    <field name="protocol" type="uint8"/>
    <field name="tos" type="uint8"/>
    <field name="src_as" type="uint16"/>
    <field name="dst_as" type="uint16"/>
    <field name="src_mask" type="uint8"/>
    <field name="dst_mask" type="uint8"/>
    <field name="pad2" type="filler" size="2"/>
  </structure>

  <sync><structure name="header"/></sync>
</structures>
