// How large the terms of a measure are. A measure that is a small difference of large terms, such
// as a drift of energy, or a swing that ends at zero, can be judged only beside them.
#ifndef SWEEP_VERIFY_MAGNITUDE_H
#define SWEEP_VERIFY_MAGNITUDE_H

#include "verify/second_opinion.h"

// In SI; 0 if it is not known. It traces the run with `solver`, once for each signal measured.
double measure_magnitude(const Study *study, Solver *solver, const Rerun *run, int measure);

#endif
