<text format="logfmt">
  <field name="at" type="timestamp(us)"/>
  <field name="level" type="rstring"/>
  <field name="job" type="uint32"/>
  <field name="seconds" type="float64"/>
  <field name="retry" type="boolean"/>
</text>
