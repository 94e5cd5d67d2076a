<structures trim=" ">
  <structure name="statement">
    <field name="account" type="zoned" size="10" sign="none" encoding="ascii"/>
    <field name="opening" type="edited" picture="ZZZ,ZZZ,ZZ9.99CR"/>
    <field name="interest" type="edited" picture="$$,$$9.99-"/>
    <field name="cheque" type="edited" picture="**,**9.99" blankWhenZero="false"/>
    <field name="rate" type="zoned" size="7" scale="4" sign="leading-separate" encoding="ascii"/>
    <field name="days" type="zoned" size="3" sign="leading" encoding="ascii"/>
    <field name="turnover" type="packed" size="12" scale="2"/>
    <field name="limit" type="packed" size="3" scale="-3" sign="none"/>
    <field name="fee" type="ascii" size="8" decimals="2"/>
  </structure>
</structures>
