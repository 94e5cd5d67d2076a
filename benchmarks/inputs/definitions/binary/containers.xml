<structures>
  <structure name="upload" when="magic == 'GW'">
    <action/>
    <field name="magic" type="rstring" size="2"/>
    <field name="gateway" type="uint48"/>
    <field name="sent" type="uint32" unit="s"/>
    <field name="size" type="uint16"/>
    <field name="body" size="size" records="session"/>
  </structure>
  <structure name="session">
    <action/>
    <field name="meter" type="uint32"/>
    <field name="size" type="uint8"/>
    <field name="body" size="size" records="item"/>
  </structure>
  <structure name="item">
    <length field="length"/>
    <field name="length" type="uint8"/>
    <field name="code" type="uint8"/>
    <field name="meter" value="session.meter"/>
  </structure>
  <structure name="usage" base="item" when="code == 1">
    <field name="gateway" value="upload.gateway"/>
    <field name="sent" value="upload.sent"/>
    <field name="watt_hours" type="uint32"/>
    <field name="volts" type="uint16" scale="1" count="3"/>
  </structure>
  <structure name="outage" base="item" when="code == 2">
    <field name="seconds" type="uint16"/>
    <field name="cause" type="rstring" size="rest" max="24"/>
  </structure>
</structures>
