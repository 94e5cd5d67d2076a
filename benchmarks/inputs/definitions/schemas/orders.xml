<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" package="orders" id="3" version="0" byteOrder="littleEndian">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="templateId" primitiveType="uint16"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="version" primitiveType="uint16"/>
    </composite>
    <composite name="groupSizeEncoding">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="numInGroup" primitiveType="uint16"/>
    </composite>
    <composite name="Text">
      <type name="length" primitiveType="uint8"/>
      <type name="varData" primitiveType="uint8" length="0" characterEncoding="UTF-8"/>
    </composite>
    <composite name="Price">
      <type name="mantissa" primitiveType="int64" presence="optional"/>
      <type name="exponent" primitiveType="int8" presence="constant">-9</type>
    </composite>
    <type name="Account" primitiveType="char" length="12"/>
    <enum name="Status" encodingType="char">
      <validValue name="New">0</validValue>
      <validValue name="Partial">1</validValue>
      <validValue name="Filled">2</validValue>
    </enum>
    <set name="Handling" encodingType="uint8">
      <choice name="Hidden">0</choice>
      <choice name="PostOnly">1</choice>
      <choice name="Manual">4</choice>
    </set>
  </types>
  <sbe:message name="Execution" id="8">
    <field name="order" id="1" type="uint64"/>
    <field name="account" id="2" type="Account"/>
    <field name="status" id="3" type="Status"/>
    <field name="handling" id="4" type="Handling"/>
    <field name="limit" id="5" type="Price"/>
    <field name="leaves" id="6" type="uint32"/>
    <group name="fills" id="7">
      <field name="price" id="8" type="Price"/>
      <field name="quantity" id="9" type="uint32"/>
    </group>
    <data name="remark" id="10" type="Text"/>
  </sbe:message>
  <sbe:message name="Cancel" id="9">
    <field name="order" id="1" type="uint64"/>
    <field name="account" id="2" type="Account"/>
  </sbe:message>
</sbe:messageSchema>
