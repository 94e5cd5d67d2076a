<structures endian="big" description="Readings of electricity meters.">
  <structure name="reading" description="What one meter has counted.">
    <field name="meter" type="uint32"/>
    <field name="station" type="rstring" size="8"/>
    <field name="watt_hours" type="uint32" description="Since it was installed."/>
  </structure>
</structures>
