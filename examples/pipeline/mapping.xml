<?xml version="1.0" encoding="UTF-8"?>
<!-- The same columns as the partner's CSV files have. An SMS lasts 0 seconds. -->
<mapping xmlns="http://www.ibm.com/software/data/infosphere/streams/parser">
  <attribute name="id"/>
  <attribute name="caller"/>
  <attribute name="callee"/>
  <attribute name="seconds"/>
</mapping>
