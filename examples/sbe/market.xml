<?xml version="1.0" encoding="UTF-8"?>
<sbe:messageSchema xmlns:sbe="http://fixprotocol.io/2016/sbe" package="market" id="7" version="1"
                   byteOrder="littleEndian" description="Trades and books of a flower auction">
  <types>
    <composite name="messageHeader">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="templateId" primitiveType="uint16"/>
      <type name="schemaId" primitiveType="uint16"/>
      <type name="version" primitiveType="uint16"/>
    </composite>
    <composite name="groupSizeEncoding">
      <type name="blockLength" primitiveType="uint16"/>
      <type name="numInGroup" primitiveType="uint8"/>
    </composite>
    <composite name="Price">
      <type name="mantissa" primitiveType="int32" presence="optional" nullValue="2147483647"/>
      <type name="exponent" primitiveType="int8" presence="constant">-2</type>
    </composite>
    <type name="Product" primitiveType="char" length="6"/>
    <enum name="Side" encodingType="uint8">
      <validValue name="Buy" description="Buy">1</validValue>
      <validValue name="Sell" description="Sell">2</validValue>
    </enum>
  </types>
  <sbe:message name="Trade" id="1" blockLength="13">
    <field name="product" id="1" type="Product" offset="0"/>
    <field name="price" id="2" type="Price" offset="6" description="Euros a stem"/>
    <field name="side" id="3" type="Side" offset="10"/>
    <field name="stems" id="4" type="uint16" offset="11" sinceVersion="1"/>
  </sbe:message>
  <sbe:message name="Book" id="2" blockLength="6">
    <field name="product" id="1" type="Product" offset="0"/>
    <group name="levels" id="5" blockLength="7" dimensionType="groupSizeEncoding">
      <field name="price" id="2" type="Price" offset="0"/>
      <field name="side" id="3" type="Side" offset="4"/>
      <field name="stems" id="4" type="uint16" offset="5"/>
    </group>
  </sbe:message>
</sbe:messageSchema>
