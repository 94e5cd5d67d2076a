<?xml version="1.0" encoding="UTF-8"?>
<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="Cubesat" shortDescription="Housekeeping of a small satellite">
  <TelemetryMetaData>
    <ParameterTypeSet>
      <IntegerParameterType name="U2"><IntegerDataEncoding sizeInBits="2"/></IntegerParameterType>
      <IntegerParameterType name="U5"><IntegerDataEncoding sizeInBits="5"/></IntegerParameterType>
      <IntegerParameterType name="U11"><IntegerDataEncoding sizeInBits="11"/></IntegerParameterType>
      <IntegerParameterType name="U14"><IntegerDataEncoding sizeInBits="14"/></IntegerParameterType>
      <IntegerParameterType name="U16"><IntegerDataEncoding sizeInBits="16"/></IntegerParameterType>
      <EnumeratedParameterType name="Mode">
        <IntegerDataEncoding sizeInBits="4"/>
        <EnumerationList>
          <Enumeration value="0" label="SAFE"/>
          <Enumeration value="1" label="SCIENCE"/>
        </EnumerationList>
      </EnumeratedParameterType>
      <FloatParameterType name="Temperature">
        <UnitSet><Unit>degC</Unit></UnitSet>
        <IntegerDataEncoding sizeInBits="12">
          <DefaultCalibrator>
            <PolynomialCalibrator>
              <Term coefficient="-40" exponent="0"/>
              <Term coefficient="0.125" exponent="1"/>
            </PolynomialCalibrator>
          </DefaultCalibrator>
        </IntegerDataEncoding>
      </FloatParameterType>
    </ParameterTypeSet>
    <ParameterSet>
      <Parameter name="ID" parameterTypeRef="U5" shortDescription="Version, type and secondary header flag"/>
      <Parameter name="APID" parameterTypeRef="U11"/>
      <Parameter name="FLAGS" parameterTypeRef="U2"/>
      <Parameter name="COUNT" parameterTypeRef="U14"/>
      <Parameter name="LENGTH" parameterTypeRef="U16"/>
      <Parameter name="MODE" parameterTypeRef="Mode"/>
      <Parameter name="TEMP" parameterTypeRef="Temperature" shortDescription="Of the battery"/>
    </ParameterSet>
    <ContainerSet>
      <SequenceContainer name="CCSDSPacket" abstract="true">
        <EntryList>
          <ParameterRefEntry parameterRef="ID"/>
          <ParameterRefEntry parameterRef="APID"/>
          <ParameterRefEntry parameterRef="FLAGS"/>
          <ParameterRefEntry parameterRef="COUNT"/>
          <ParameterRefEntry parameterRef="LENGTH"/>
        </EntryList>
      </SequenceContainer>
      <SequenceContainer name="Housekeeping">
        <EntryList>
          <ParameterRefEntry parameterRef="MODE"/>
          <ParameterRefEntry parameterRef="TEMP"/>
        </EntryList>
        <BaseContainer containerRef="CCSDSPacket">
          <RestrictionCriteria><Comparison parameterRef="APID" value="100"/></RestrictionCriteria>
        </BaseContainer>
      </SequenceContainer>
    </ContainerSet>
  </TelemetryMetaData>
</SpaceSystem>
