<structures endian="big">
  <structure name="visit">
    <field name="subject" type="uint32"/>
    <field name="weight" type="ibmfloat64"/>
    <field name="dose" type="ibmfloat64"/>
    <field name="pulse" type="float16"/>
    <field name="pressure" type="milfloat32"/>
    <field name="assays" type="uint8"/>
    <field name="levels" type="ibmfloat32" count="assays" max="24"/>
  </structure>
</structures>
