<structures>
  <structure name="access" when="mark == 0x02">
    <field name="mark" type="uint8"/>
    <field name="badge" type="uint32"/>
    <field name="holder" type="rstring" terminator="0x00" max="40" encoding="latin-1"/>
    <field name="door" type="rstring" terminator="0x1F" max="16"/>
    <field name="title" type="rstring" terminator="0x00" max="60" encoding="utf-16-le"/>
    <field type="filler" align="2"/>
    <field name="remark" type="rstring" terminator="0x0D0A" max="200"/>
  </structure>
</structures>
