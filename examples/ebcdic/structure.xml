<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            endian="big" encoding="cp037" trim=" " description="A mainframe extract of seven segment types.">
  <structure name="segment">
    <length field="length" counts="rest"/>
    <field name="zero" type="filler" size="2"/>
    <field name="length" type="uint16" endian="little"/>
    <field name="SEGMENT_ID" type="zoned" size="1"/>
  </structure>

  <structure name="COMPANY" base="segment" size="59" when="SEGMENT_ID == 1">
    <field name="COMPANY_NAME" type="rstring" size="20"/>
    <field name="ADDRESS" type="rstring" size="30"/>
    <field name="TAXPAYER" type="uint32"/>
  </structure>

  <structure name="DEPT" base="segment" size="33" when="SEGMENT_ID == 2">
    <field name="DEPT_NAME" type="rstring" size="22"/>
    <field name="EXTENSION" type="zoned" size="6" pad="0x00"/>
  </structure>

  <structure name="EMPLOYEE" base="segment" size="112" when="SEGMENT_ID == 3">
    <field name="FIRST_NAME" type="rstring" size="16"/>
    <field name="LAST_NAME" type="rstring" size="16"/>
    <field name="ROLE" type="rstring" size="18"/>
    <field name="HOME_ADDRESS" type="rstring" size="40"/>
    <field name="PHONE_NUM" type="rstring" size="17"/>
  </structure>

  <structure name="OFFICE" base="segment" size="42" when="SEGMENT_ID == 4">
    <field name="ADDRESS" type="rstring" size="30"/>
    <field name="FLOOR" type="zoned" size="3" pad="0x00"/>
    <field name="ROOM_NUMBER" type="zoned" size="4" pad="0x00"/>
  </structure>

  <structure name="CUSTOMER" base="segment" size="65" when="SEGMENT_ID == 5">
    <field name="CUSTOMER_NAME" type="rstring" size="20"/>
    <field name="POSTAL_ADDRESS" type="rstring" size="30"/>
    <field name="ZIP" type="rstring" size="10"/>
  </structure>

  <structure name="CONTACT" base="segment" size="54" when="SEGMENT_ID == 6">
    <field name="FIRST_NAME" type="rstring" size="16"/>
    <field name="LAST_NAME" type="rstring" size="16"/>
    <field name="PHONE_NUM" type="rstring" size="17"/>
  </structure>

  <structure name="CONTRACT" base="segment" size="45" when="SEGMENT_ID == 7">
    <field name="CONTRACT_NUMBER" type="rstring" size="15"/>
    <field name="STATE" type="rstring" size="8"/>
    <field name="DUE_DATE" type="rstring" size="10"/>
    <field name="AMOUNT" type="packed" size="7" scale="2"/>
  </structure>
</structures>
