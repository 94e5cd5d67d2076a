<?xml version="1.0" encoding="UTF-8"?>
<structures endian="big" description="SEG-Y seismic data, revisions 0 and 1, with traces of one length.">
  <structure name="header" at="start" description="The textual and the binary file header.">
    <field name="text" type="rstring" size="3200" encoding="cp037" description="40 lines of 80 characters."/>
    <field name="job" type="int32"/>
    <field name="line" type="int32"/>
    <field name="reel" type="int32"/>
    <field name="traces_per_ensemble" type="int16"/>
    <field name="auxiliary_traces" type="int16"/>
    <field name="sample_interval" type="uint16" description="In microseconds."/>
    <field name="original_interval" type="uint16"/>
    <field name="sample_count" type="uint16"/>
    <field name="original_count" type="uint16"/>
    <field name="format" type="int16" valid="format in (1, 2, 3, 5, 8)"/>
    <field name="fold" type="int16"/>
    <field name="sorting" type="int16"/>
    <field type="filler" size="24"/>
    <field name="measurement_system" type="int16" description="1 is metres, and 2 feet."/>
    <field type="filler" size="244"/>
    <field name="revision" type="uint8"/>
    <field name="minor_revision" type="uint8"/>
    <field name="fixed_length" type="int16"/>
    <field name="extended_headers" type="int16"/>
    <field type="filler" size="94"/>
    <field type="filler" size="extended_headers * 3200"/>
  </structure>

  <structure name="trace">
    <field name="sequence_in_line" type="int32"/>
    <field name="sequence_in_file" type="int32"/>
    <field name="field_record" type="int32"/>
    <field name="trace_number" type="int32"/>
    <field name="source_point" type="int32"/>
    <field name="cdp" type="int32"/>
    <field name="cdp_trace" type="int32"/>
    <field name="identification" type="int16"/>
    <field type="filler" size="6"/>
    <field name="offset" type="int32"/>
    <field type="filler" size="30"/>
    <field name="coordinate_scalar" type="int16" description="A factor, or if negative a divisor."/>
    <field name="source_x" type="int32"/>
    <field name="source_y" type="int32"/>
    <field name="group_x" type="int32"/>
    <field name="group_y" type="int32"/>
    <field type="filler" size="20"/>
    <field name="delay" type="int16" description="In milliseconds."/>
    <field type="filler" size="4"/>
    <field name="sample_count" type="uint16" valid="sample_count == 0 or sample_count == header.sample_count"/>
    <field name="sample_interval" type="uint16"/>
    <field type="filler" size="62"/>
    <field name="cdp_x" type="int32"/>
    <field name="cdp_y" type="int32"/>
    <field name="inline" type="int32"/>
    <field name="crossline" type="int32"/>
    <field type="filler" size="44"/>
    <field name="samples" switch="header.format">
      <case value="1" type="ibmfloat32" count="header.sample_count"/>
      <case value="2" type="int32" count="header.sample_count"/>
      <case value="3" type="int16" count="header.sample_count"/>
      <case value="5" type="float32" count="header.sample_count"/>
      <case value="8" type="int8" count="header.sample_count"/>
    </field>
  </structure>
</structures>
