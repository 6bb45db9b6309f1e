// An FMU's variables in formulas. Each of these does nothing for a model without an FMU.
//
// An FMU may have many thousands, so one becomes part of the model only when a formula names it.
#ifndef SWEEP_READ_FMU_VARIABLES_H
#define SWEEP_READ_FMU_VARIABLES_H

#include "read/fmu/fmu_file.h"

// Before any name of the study's own, once the interface is known.
void declare_fmu_variables(Lowerer *lowerer);
// Once the study's own states have their initial values: adds the FMU's states, inputs and outputs.
void build_fmu(Lowerer *lowerer);

// Has the FMU take a value, in SI.
void fmu_settings_add(Arena *arena, FmuSettings *settings, const FmuVariable *variable,
                      ExprId formula);
// A value like the variable's, to check others against.
Value fmu_value_like(const FmuVariable *variable, ExprId id);

#endif
