<text comment="#" tsFormat="%Y-%m-%d %H:%M:%S" description="One report of a device.">
  <field name="time" type="timestamp(us)"/>
  <field name="device" type="rstring" prefix="[" suffix="]"/>
  <field name="state" type="enum{running,stopped}" enumAliasesMap="RUN=running, STOP=stopped"/>
  <field name="values" type="map" mapPrefix="{" mapSuffix="}" globalDelimiter=",">
    <key type="rstring" delimiter="="/>
    <value type="float64"/>
  </field>
  <field name="remark" type="rstring" quotedStrings="true" optional="true"/>
</text>
