<?xml version="1.0" encoding="UTF-8"?>
<structures endian="big" description="BGP routing tables in MRT's table dump format, version 2 (RFC 6396 and RFC 8050).">
  <structure name="header">
    <length field="length" counts="rest"/>
    <field name="time" type="uint32" unit="s"/>
    <field name="type" type="uint16"/>
    <field name="subtype" type="uint16"/>
    <field name="length" type="uint32"/>
  </structure>

  <structure name="peer_index" base="header" when="type == 13 and subtype == 1">
    <field name="collector" type="ipv4"/>
    <field name="view_size" type="uint16"/>
    <field name="view" type="rstring" size="view_size"/>
    <field name="peer_count" type="uint16"/>
    <field name="peers" structure="peer" count="peer_count"/>
  </structure>

  <structure name="rib" base="header" when="type == 13 and subtype in (2, 3, 4, 5, 8, 9, 10, 11)">
    <field name="sequence" type="uint32"/>
    <field name="prefix_length" type="uint8"/>
    <field name="prefix" switch="subtype">
      <case value="2, 3, 8, 9" type="ipv4" size="(prefix_length + 7) // 8"/>
      <default type="ipv6" size="(prefix_length + 7) // 8"/>
    </field>
    <field name="entry_count" type="uint16"/>
    <field name="entries" structure="entry" count="entry_count"/>
  </structure>

  <structure name="peer">
    <field name="flags" type="uint8"/>
    <field name="bgp_id" type="ipv4"/>
    <field name="ipv4" type="ipv4" when="not flags &amp; 1"/>
    <field name="ipv6" type="ipv6" when="flags &amp; 1"/>
    <field name="asn" switch="flags &amp; 2">
      <case value="0" type="uint16"/>
      <case value="2" type="uint32"/>
    </field>
  </structure>

  <structure name="entry" description="One peer's route to the prefix.">
    <field name="peer" type="uint16" description="Its place in `peers` of the peer index."/>
    <field name="originated" type="uint32" unit="s"/>
    <field name="path_id" type="uint32" when="subtype >= 8"/>
    <field name="attributes_size" type="uint16"/>
    <field name="attributes" structure="attribute" count="rest" size="attributes_size"/>
  </structure>

  <structure name="attribute">
    <field name="flags" type="uint8"/>
    <field name="code" type="uint8"/>
    <field name="size" switch="flags &amp; 0x10">
      <case value="0" type="uint8"/>
      <case value="0x10" type="uint16"/>
    </field>
    <field name="value" switch="code" size="size">
      <case value="1" name="origin" type="uint8">
        <enum value="0" name="igp"/>
        <enum value="1" name="egp"/>
        <enum value="2" name="incomplete"/>
      </case>
      <case value="2" name="as_path" structure="segment" count="rest"/>
      <case value="3" name="next_hop" type="ipv4"/>
      <case value="4" name="med" type="uint32"/>
      <case value="5" name="local_pref" type="uint32"/>
      <case value="8" name="communities" structure="community" count="rest"/>
      <case value="14" name="reach" structure="reach" size="rest"/>
      <default name="other" type="blob" size="rest"/>
    </field>
  </structure>

  <structure name="segment">
    <field name="kind" type="uint8">
      <enum value="1" name="set"/>
      <enum value="2" name="sequence"/>
      <enum value="3" name="confed_sequence"/>
      <enum value="4" name="confed_set"/>
    </field>
    <field name="count" type="uint8"/>
    <field name="asns" type="uint32" count="count"/>
  </structure>

  <structure name="community">
    <field name="asn" type="uint16"/>
    <field name="value" type="uint16"/>
  </structure>

  <structure name="reach" description="MP_REACH_NLRI. The RFC keeps only the next hops, but Quagga and others write BGP's full form.">
    <field name="lead" type="uint8" description="The size of the next hops; or 0, with which the full form starts."/>
    <field name="family" type="uint8" when="lead == 0"/>
    <field name="subfamily" type="uint8" when="lead == 0"/>
    <field name="full_size" type="uint8" when="lead == 0"/>
    <field name="hops_size" value="full_size if lead == 0 else lead"/>
    <field name="ipv4_hop" type="ipv4" when="hops_size == 4"/>
    <field name="ipv6_hops" type="ipv6" count="rest" size="hops_size" when="hops_size != 4"/>
    <field name="routes" type="blob" size="rest"/>
  </structure>
</structures>
