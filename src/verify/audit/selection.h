// Which runs of a study are most worth a second look.
#ifndef SWEEP_VERIFY_AUDIT_SELECTION_H
#define SWEEP_VERIFY_AUDIT_SELECTION_H

#include "verify/context.h"

// Up to `wanted` solved runs, worthiest first. It takes turns between the runs nearest to failing,
// those next to a change of outcome, the extremes, and runs spread over the design.
// False after a fault.
bool select_runs(Verifier *verifier, size_t wanted, KeptRows *selected);

#endif
