<mapping xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <attribute name="kind"/>
  <attribute name="id"/>
  <attribute name="start"/>
  <attribute name="caller"/>
  <attribute name="callee"/>
  <attribute name="cell"/>
  <attribute name="imsi"/>
  <attribute name="duration"/>
  <attribute name="charge"/>
  <attribute name="length"/>
  <attribute name="parts"/>
  <attribute name="cause"/>
</mapping>
