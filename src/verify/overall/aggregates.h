// The statistics that [overall] asks for, from passes over the rows in bounded memory.
#ifndef SWEEP_VERIFY_OVERALL_AGGREGATES_H
#define SWEEP_VERIFY_OVERALL_AGGREGATES_H

#include "verify/context.h"

// Fills in the aggregates of each tally in the findings. False after a fault.
bool find_aggregates(Verifier *verifier);

#endif
