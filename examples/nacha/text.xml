<text format="fixed" length="94" description="An ACH payment file in the NACHA format.">
  <alternative name="file_header" tag="1">
    <field name="destination" type="rstring" start="4" width="10"/>
    <field name="origin" type="rstring" width="10"/>
    <field name="created" type="timestamp(us)" width="10" tsFormat="%y%m%d%H%M"/>
    <field name="modifier" type="rstring" width="1"/>
    <field name="destination_name" type="rstring" start="41" width="23"/>
    <field name="origin_name" type="rstring" width="23"/>
  </alternative>
  <alternative name="batch_header" tag="5">
    <field name="service_class" type="uint16" start="2" width="3"/>
    <field name="company" type="rstring" width="16"/>
    <field name="company_id" type="rstring" start="41" width="10"/>
    <field name="entry_class" type="rstring" width="3"/>
    <field name="purpose" type="rstring" width="10"/>
    <field name="effective" type="date" start="70" width="6" tsFormat="%y%m%d"/>
    <field name="batch" type="uint32" start="88" end="94"/>
  </alternative>
  <alternative name="entry" tag="6">
    <field name="code" type="uint8" start="2" width="2" description="A credit if its last digit is 1 to 4, else a debit."/>
    <field name="bank" type="rstring" width="8" description="The routing number without its check digit."/>
    <field name="account" type="rstring" start="13" width="17"/>
    <field name="amount" type="decimal(10,2)" width="10" impliedDecimals="2"/>
    <field name="person_id" type="rstring" width="15"/>
    <field name="person" type="rstring" width="22"/>
    <field name="has_addenda" type="boolean" start="79" width="1"/>
    <field name="trace" type="rstring" width="15"/>
  </alternative>
  <alternative name="addenda" tag="7">
    <field name="text" type="rstring" start="4" width="80"/>
    <field name="sequence" type="uint16" width="4"/>
    <field name="entry" type="uint32" width="7"/>
  </alternative>
  <alternative name="batch_control" tag="8">
    <field name="count" type="uint32" start="5" width="6" description="Entries and addenda."/>
    <field name="hash" type="uint64" width="10" description="The last ten digits of the sum of the banks."/>
    <field name="debits" type="decimal(12,2)" width="12" impliedDecimals="2"/>
    <field name="credits" type="decimal(12,2)" width="12" impliedDecimals="2"/>
    <field name="batch" type="uint32" start="88" end="94"/>
  </alternative>
  <!-- Lines of nines fill the last block of ten. The first tag that fits wins, so this stands before "9". -->
  <alternative name="filler" tag="99999999999999999999" skip="true"/>
  <alternative name="file_control" tag="9">
    <field name="batches" type="uint32" start="2" width="6"/>
    <field name="blocks" type="uint32" width="6"/>
    <field name="count" type="uint32" width="8"/>
    <field name="hash" type="uint64" width="10"/>
    <field name="debits" type="decimal(12,2)" width="12" impliedDecimals="2"/>
    <field name="credits" type="decimal(12,2)" width="12" impliedDecimals="2"/>
  </alternative>
</text>
