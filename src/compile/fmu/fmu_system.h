// The stages of building that only a model with an FMU has.
#ifndef SWEEP_COMPILE_FMU_FMU_SYSTEM_H
#define SWEEP_COMPILE_FMU_FMU_SYSTEM_H

#include "compile/builder.h"
#include "expr/derivative.h"

// hooks.c. Each does nothing without an FMU.
// Before the rules of events: steps end where an event indicator changes its sign or an input
// jumps.
void watch_fmu(SystemBuilder *builder);
// Once the system has its `start`.
void attach_fmu(SystemBuilder *builder);

// differences.c: an FMU's formulas have no derivatives.
bool fmu_affords_jacobian(const SystemBuilder *builder);
// Of the residuals by the states, with the rates held fixed.
Partials difference_by_states(SystemBuilder *builder, Arena *arena, const ExprId *residuals);
void difference_by_time(SystemBuilder *builder, ExprId *residuals);

#endif
