<text recordStart="\d{4}-\d\d-\d\d ">
  <field name="day" type="date"/>
  <field name="clock" type="time"/>
  <field name="thread" type="uint16" prefix="[" suffix="]"/>
  <field name="level" type="rstring" skipCountAfter="1"/>
  <field name="message" type="rstring" skipper="none"/>
</text>
