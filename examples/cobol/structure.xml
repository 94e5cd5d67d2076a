<?xml version="1.0" encoding="UTF-8"?>
<structures endian="big" encoding="cp037" trim=" ">
  <structure name="RDW">
    <length field="RDW-LENGTH"/>
    <field name="RDW-LENGTH" type="uint16"/>
    <field name="RDW-SEGMENT" type="uint16" valid="RDW_SEGMENT == 0"
           description="Not 0 in the segments of a spanned record"/>
  </structure>

  <structure name="PLANT-ORDER" base="RDW" description="An order of a nursery's mail-order shop.">
    <field name="ORDER-NO" type="zoned" size="6" sign="none" nullFill="0x40 0x00 0xFF"/>
    <field name="TOTAL" type="packed" size="4" scale="2" nullFill="0x40 0x00 0xFF"/>
    <field name="DELIVERY" type="rstring" size="1" description="BY-POST: 'P'; COLLECTED: 'C'"/>
    <field name="TOWN-VIEWS" switch="DELIVERY" size="12">
      <case value="'P'" name="TOWN" type="rstring" size="12"/>
      <case value="'C'" name="COUNTER" type="uint16"/>
    </field>
    <field name="PLANT-COUNT" type="uint16"/>
    <field name="PLANTS" structure="PLANTS" count="PLANT_COUNT" max="20"/>
  </structure>

  <structure name="PLANTS">
    <field name="SPECIES" type="rstring" size="10"/>
    <field name="POTS" type="packed" size="2" sign="none" nullFill="0x40 0x00 0xFF"/>
  </structure>
</structures>
