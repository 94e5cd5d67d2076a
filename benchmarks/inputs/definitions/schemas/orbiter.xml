<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="Orbiter">
  <TelemetryMetaData>
    <ParameterTypeSet>
      <IntegerParameterType name="U2"><IntegerDataEncoding sizeInBits="2"/></IntegerParameterType>
      <IntegerParameterType name="U3"><IntegerDataEncoding sizeInBits="3"/></IntegerParameterType>
      <IntegerParameterType name="U11"><IntegerDataEncoding sizeInBits="11"/></IntegerParameterType>
      <IntegerParameterType name="U16"><IntegerDataEncoding sizeInBits="16"/></IntegerParameterType>
      <IntegerParameterType name="U32"><IntegerDataEncoding sizeInBits="32"/></IntegerParameterType>
      <FloatParameterType name="Single"><FloatDataEncoding sizeInBits="32"/></FloatParameterType>
      <EnumeratedParameterType name="Switch">
        <IntegerDataEncoding sizeInBits="1"/>
        <EnumerationList><Enumeration value="0" label="OFF"/><Enumeration value="1" label="ON"/></EnumerationList>
      </EnumeratedParameterType>
      <FloatParameterType name="Volts">
        <IntegerDataEncoding sizeInBits="12">
          <DefaultCalibrator>
            <PolynomialCalibrator>
              <Term coefficient="0.3" exponent="0"/><Term coefficient="0.008" exponent="1"/><Term coefficient="1e-7" exponent="2"/>
            </PolynomialCalibrator>
          </DefaultCalibrator>
        </IntegerDataEncoding>
      </FloatParameterType>
      <FloatParameterType name="Amps">
        <IntegerDataEncoding sizeInBits="8">
          <DefaultCalibrator>
            <SplineCalibrator order="1">
              <SplinePoint raw="0" calibrated="0"/><SplinePoint raw="64" calibrated="0.5"/>
              <SplinePoint raw="192" calibrated="4"/><SplinePoint raw="255" calibrated="9"/>
            </SplineCalibrator>
          </DefaultCalibrator>
        </IntegerDataEncoding>
      </FloatParameterType>
    </ParameterTypeSet>
    <ParameterSet>
      <Parameter name="VERSION" parameterTypeRef="U3"/>
      <Parameter name="KIND" parameterTypeRef="U2"/>
      <Parameter name="APID" parameterTypeRef="U11"/>
      <Parameter name="SEQUENCE" parameterTypeRef="U16"/>
      <Parameter name="LENGTH" parameterTypeRef="U16"/>
      <Parameter name="SECONDS" parameterTypeRef="U32"/>
      <Parameter name="BUS_VOLTS" parameterTypeRef="Volts"/>
      <Parameter name="CELL_VOLTS" parameterTypeRef="Volts"/>
      <Parameter name="ARRAY_AMPS" parameterTypeRef="Amps"/>
      <Parameter name="LOAD_AMPS" parameterTypeRef="Amps"/>
      <Parameter name="HEATER" parameterTypeRef="Switch"/>
      <Parameter name="CHARGER" parameterTypeRef="Switch"/>
      <Parameter name="RESETS" parameterTypeRef="U3"/>
      <Parameter name="FAULTS" parameterTypeRef="U11"/>
      <Parameter name="Q1" parameterTypeRef="Single"/>
      <Parameter name="Q2" parameterTypeRef="Single"/>
      <Parameter name="Q3" parameterTypeRef="Single"/>
      <Parameter name="Q4" parameterTypeRef="Single"/>
      <Parameter name="WHEEL_AMPS" parameterTypeRef="Amps"/>
    </ParameterSet>
    <ContainerSet>
      <SequenceContainer name="Packet" abstract="true">
        <EntryList>
          <ParameterRefEntry parameterRef="VERSION"/>
          <ParameterRefEntry parameterRef="KIND"/>
          <ParameterRefEntry parameterRef="APID"/>
          <ParameterRefEntry parameterRef="SEQUENCE"/>
          <ParameterRefEntry parameterRef="LENGTH"/>
          <ParameterRefEntry parameterRef="SECONDS"/>
        </EntryList>
      </SequenceContainer>
      <SequenceContainer name="Power">
        <EntryList>
          <ParameterRefEntry parameterRef="BUS_VOLTS"/>
          <ParameterRefEntry parameterRef="CELL_VOLTS"/>
          <ParameterRefEntry parameterRef="ARRAY_AMPS"/>
          <ParameterRefEntry parameterRef="LOAD_AMPS"/>
          <ParameterRefEntry parameterRef="HEATER"/>
          <ParameterRefEntry parameterRef="CHARGER"/>
          <ParameterRefEntry parameterRef="RESETS"/>
          <ParameterRefEntry parameterRef="FAULTS"/>
        </EntryList>
        <BaseContainer containerRef="Packet">
          <RestrictionCriteria><Comparison parameterRef="APID" value="33"/></RestrictionCriteria>
        </BaseContainer>
      </SequenceContainer>
      <SequenceContainer name="Attitude">
        <EntryList>
          <ParameterRefEntry parameterRef="Q1"/>
          <ParameterRefEntry parameterRef="Q2"/>
          <ParameterRefEntry parameterRef="Q3"/>
          <ParameterRefEntry parameterRef="Q4"/>
          <ParameterRefEntry parameterRef="WHEEL_AMPS"/>
        </EntryList>
        <BaseContainer containerRef="Packet">
          <RestrictionCriteria><Comparison parameterRef="APID" value="34"/></RestrictionCriteria>
        </BaseContainer>
      </SequenceContainer>
    </ContainerSet>
  </TelemetryMetaData>
</SpaceSystem>
