<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="M" guid="1" numberOfEventIndicators="1">
<ModelExchange modelIdentifier="m"/><CoSimulation modelIdentifier="m"/>
<UnitDefinitions><Unit name="degC"><BaseUnit K="1" offset="273.15"/></Unit><Unit name="1/min"><BaseUnit s="-1" rad="1" factor="0.10471975512"/></Unit></UnitDefinitions>
<TypeDefinitions><SimpleType name="T"><Real unit="degC" relativeQuantity="true" min="0"/></SimpleType></TypeDefinitions>
<DefaultExperiment startTime="1" stopTime="2" tolerance="1e-4" stepSize="0.1"/>
<ModelVariables>
<ScalarVariable name="a.x" valueReference="0" causality="output" initial="exact"><Real declaredType="T" start="1" nominal="2"/></ScalarVariable>
<ScalarVariable name="der(a.x)" valueReference="1"><Real derivative="1" unit="K.s-1"/></ScalarVariable>
<ScalarVariable name="n[1]" valueReference="2" causality="parameter" variability="fixed" description="d"><Real unit="1/min" start="3" max="9"/></ScalarVariable>
<ScalarVariable name="u" valueReference="0" causality="input"><Boolean start="true"/></ScalarVariable>
<ScalarVariable name="y" valueReference="3" causality="output"><Real unit="m/s2"/></ScalarVariable>
</ModelVariables>
<ModelStructure><Outputs><Unknown index="5" dependencies="1 4"/></Outputs><Derivatives><Unknown index="2" dependencies="1"/></Derivatives></ModelStructure>
</fmiModelDescription>
