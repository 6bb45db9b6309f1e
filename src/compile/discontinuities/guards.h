// What is sudden in a measure's signal. A guard cuts no step, but the measure is taken piece by
// piece between its crossings.
#ifndef SWEEP_COMPILE_DISCONTINUITIES_GUARDS_H
#define SWEEP_COMPILE_DISCONTINUITIES_GUARDS_H

#include "compile/discontinuities/switches.h"

// Adds the signal's guards, and gives their indices. Unless `every_kink`, those kinks that it only
// scales or shifts are left to the search for its peaks.
int *guard_signal(Switches *guards, Graph *graph, ExprId signal, ExprList in_equations,
                  bool every_kink, int *count);

#endif
