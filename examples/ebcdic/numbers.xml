<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            endian="big" encoding="cp037" trim=" " description="Twenty COBOL fields of a wide record.">
  <structure name="numbers" size="1493">
    <field name="ID" type="uint32"/>
    <field name="STRING_VAL" type="rstring" size="10"/>
    <field type="filler" size="10"/>
    <field name="NUM_STR_INT05" type="zoned" size="5"/>
    <field type="filler" size="112"/>
    <field name="NUM_STR_INT14" type="zoned" size="37"/>
    <field type="filler" size="9"/>
    <field name="NUM_STR_SINT05" type="zoned" size="5"/>
    <field type="filler" size="92"/>
    <field name="NUM_STR_SINT13" type="zoned" size="20"/>
    <field type="filler" size="170"/>
    <field name="NUM_STR_SDEC04" type="zoned" size="8" scale="4"/>
    <field type="filler" size="181"/>
    <field name="NUM_BIN_INT11" type="uint64"/>
    <field name="NUM_BIN_INT12" type="uint72"/>
    <field type="filler" size="31"/>
    <field name="NUM_SBIN_SINT04" type="int16"/>
    <field type="filler" size="8"/>
    <field name="NUM_SBIN_SINT07" type="int32"/>
    <field type="filler" size="50"/>
    <field name="NUM_SBIN_SINT14" type="int128"/>
    <field type="filler" size="69"/>
    <field name="NUM_SBIN_DEC04" type="int32" scale="4"/>
    <field type="filler" size="49"/>
    <field name="NUM_BCD_INT01" type="packed" size="1"/>
    <field type="filler" size="4"/>
    <field name="NUM_BCD_INT04" type="packed" size="3"/>
    <field type="filler" size="92"/>
    <field name="NUM_BCD_SINT05" type="packed" size="3"/>
    <field type="filler" size="62"/>
    <field name="NUM_BCD_SINT14" type="packed" size="19"/>
    <field type="filler" size="76"/>
    <field name="NUM_BCD_SDEC04" type="packed" size="5" scale="4"/>
    <field type="filler" size="40"/>
    <field name="NUM_BCD_SDEC10" type="packed" size="15" scale="10"/>
    <field type="filler" size="114"/>
    <field name="COMMON_S913DCCOMP3" type="packed" size="8" scale="2"/>
    <field type="filler" size="138"/>
  </structure>
</structures>
