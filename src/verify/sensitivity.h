// First-order and total Sobol indices, from the rows of Saltelli's layout.
#ifndef SWEEP_VERIFY_SENSITIVITY_H
#define SWEEP_VERIFY_SENSITIVITY_H

#include "verify/context.h"

typedef struct SobolSums SobolSums;

// NULL unless the study asks for its sensitivity.
SobolSums *sobol_new(Verifier *verifier);
// Rows come in run order.
void sobol_add(SobolSums *sums, const Row *row);
// After the audit, which tells variation from the solver's error.
Sensitivity *sobol_finish(SobolSums *sums);

#endif
