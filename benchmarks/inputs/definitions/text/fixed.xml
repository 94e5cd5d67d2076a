<text format="fixed">
  <alternative name="parcel" tag="P">
    <field name="number" type="uint32" start="2" width="9"/>
    <field name="recipient" type="rstring" width="20"/>
    <field name="shipped" type="date" width="10"/>
    <field name="kilos" type="decimal(7,3)" width="7" impliedDecimals="3"/>
    <field name="insured" type="float64" width="9" optional="true"/>
    <field name="town" type="rstring" width="16"/>
  </alternative>
  <alternative name="pallet" tag="T">
    <field name="parcels" type="uint16" start="2" width="4"/>
  </alternative>
</text>
