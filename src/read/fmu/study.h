// What a study says of its FMU. Each of these does nothing for a model without one.
#ifndef SWEEP_READ_FMU_STUDY_H
#define SWEEP_READ_FMU_STUDY_H

#include "read/study/reader.h"

// Chooses the interface, refuses the sections that need formulas, and declares the variables.
void read_fmu_interface(Reader *reader);
// Gives the entries of [initial] that are not about the FMU's variables.
Entries without_fmu_starts(Reader *reader, Entries initial);
// Once the settings are read.
void read_fmu_settings(Reader *reader);
// Once the model is built: the parameters and start values that the FMU is to be given.
void read_fmu_starts(Reader *reader);
// Once all is lowered. Reports what was probably meant for the FMU, and is not its.
void finish_fmu(Reader *reader);

// The signals of a trace, and then the outputs that are no states of the model.
const Signal *with_fmu_outputs(Study *study, const Signal *signals, int *count);

#endif
