<text format="syslog" year="2025" timeZone="Europe/Lisbon">
  <field name="pid" type="uint32"/>
</text>
