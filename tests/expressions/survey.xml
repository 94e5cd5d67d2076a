<structures endian="big">
  <variable name="gain" type="uint8" value="1"/>
  <structure name="setup" when="tag == 1">
    <field name="tag" type="uint8"/>
    <field name="gain" type="uint8" valid="1 &lt;= gain &lt;= 9"/>
    <field name="before" value="variables.gain"/>
    <action><store field="gain" as="gain"/><submit/></action>
  </structure>
  <structure name="survey" when="tag % 16 == 2">
    <field name="tag" type="uint8"/>
    <field name="words" type="uint8" valid="words >= 2"/>
    <field name="station" type="rstring" size="(words - 2) * 2" trim=" "/>
    <field name="bias" type="int8" when="tag &amp; 0x10"/>
    <field name="origin" structure="point" when="bias is not None and bias &lt; 0"/>
    <field name="n" type="uint8"/>
    <field name="points" structure="point" count="n"/>
    <field type="filler" size="len(points) % 2"/>
    <field name="extra" type="uint8" count="points[-1].x // 2 if n else 0"/>
    <field name="shifted" value="bias + origin.x"/>
    <field name="label" value="station if station else 'unnamed'"/>
    <field name="share" value="100 // len(points)"/>
  </structure>
  <structure name="point">
    <field name="x" type="uint8" valid="x != 0xFF"/>
    <field name="level" value="x * gain + (bias if bias is not None else 0)" scale="1"/>
    <field name="at" value="survey.station"/>
  </structure>
</structures>
