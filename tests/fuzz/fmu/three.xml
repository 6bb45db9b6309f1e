<fmiModelDescription fmiVersion="3.0" modelName="M" instantiationToken="1">
<ModelExchange modelIdentifier="m" needsCompletedIntegratorStep="true"/><CoSimulation modelIdentifier="m"/>
<TypeDefinitions><Float64Type name="L" unit="mm"/></TypeDefinitions>
<ModelVariables>
<Float64 name="time" valueReference="0" causality="independent"/>
<UInt64 name="n" valueReference="1" causality="structuralParameter" start="2"/>
<Float64 name="x" valueReference="2" causality="output" declaredType="L" start="1 2"><Dimension valueReference="1"/><Alias name="z"/></Float64>
<Float64 name="der(x)" valueReference="3" derivative="2"><Dimension valueReference="1"/></Float64>
<Float32 name="A" valueReference="4" causality="parameter" start="1"><Dimension start="2"/><Dimension start="3"/></Float32>
<Int8 name="k" valueReference="5" causality="output" variability="constant" start="4"/>
<String name="s" valueReference="6" causality="input"><Start value="a"/></String>
</ModelVariables>
<ModelStructure><Output valueReference="2" dependencies=""/><ContinuousStateDerivative valueReference="3" dependencies="2 6"/><EventIndicator valueReference="2"/></ModelStructure>
</fmiModelDescription>
