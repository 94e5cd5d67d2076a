<?xml version="1.0" encoding="UTF-8"?>
<structures xmlns="http://www.ibm.com/software/data/infosphere/streams/parser"
            description="Linux login records: glibc on x86 and x86-64.">
  <structure name="login" size="384">
    <field name="type" type="int16"/>
    <field name="pad" type="filler" size="2"/>
    <field name="pid" type="int32"/>
    <field name="line" type="rstring" size="32"/>
    <field name="id" type="rstring" size="4"/>
    <field name="user" type="rstring" size="32"/>
    <field name="host" type="rstring" size="256"/>
    <field name="exit_termination" type="int16"/>
    <field name="exit_status" type="int16"/>
    <field name="sid" type="int32"/>
    <field name="tv_sec" type="int32"/>
    <field name="tv_usec" type="int32"/>
    <field name="addr" type="blob" size="16"/>
    <field name="unused" type="filler" size="20"/>
  </structure>
</structures>
