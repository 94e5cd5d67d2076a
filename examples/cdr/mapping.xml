<?xml version="1.0" encoding="UTF-8"?>
<!-- One record type for voice and SMS. What a structure lacks is 0, false or empty. -->
<mapping xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <attribute name="id"/>
  <attribute name="kind"><from structure="^(voice|sms)_"/></attribute>
  <attribute name="start"/>
  <attribute name="caller"/>
  <attribute name="callee">
    <from structure="^voice"/>
    <from structure="^sms" field="recipient"/>
  </attribute>
  <attribute name="duration"/>
  <attribute name="length"><from field="characters"/></attribute>
  <attribute name="cell"/>
  <attribute name="roaming"/>
</mapping>
