<structures encoding="cp037" endian="big" trim=" ">
  <structure name="person">
    <field name="surname" type="rstring" size="14"/>
    <field name="born" type="zoned" size="8" sign="none"/>
  </structure>
  <structure name="company">
    <field name="name" type="rstring" size="16"/>
    <field name="capital" type="packed" size="6" scale="2"/>
  </structure>
  <structure name="policy">
    <field name="number" type="uint32"/>
    <field name="holder">
      <view name="person" structure="person" bad="null"/>
      <view name="company" structure="company" bad="null"/>
    </field>
    <field name="cover">
      <view name="amount" type="packed" size="4" bad="null"/>
      <view name="code" type="blob" size="4"/>
    </field>
    <field name="premium" type="packed" size="5" scale="2"/>
  </structure>
</structures>
