// An FMU's event indicators from one step to the next.
#ifndef SWEEP_FMU_INDICATORS_H
#define SWEEP_FMU_INDICATORS_H

#include <stdbool.h>

typedef struct FmuIndicator {
    double value;
    double changed_at;   // when its sign last did, or the run began
    double intervals[2]; // between its last changes
    bool is_flat;        // it has changed only with its sign, as one that is 1 or -1 does
} FmuIndicator;

typedef struct FmuIndicators {
    FmuIndicator *items;
    int count;
    bool has_values;
    double duration;     // of the run
    double longest_step; // that will not pass over a pulse like those so far
} FmuIndicators;

void fmu_indicators_begin(FmuIndicators *indicators, double start, double stop);
// A state event is a change between z > 0 and z <= 0, or any from z = 0: an FMU that acts on z < 0
// has done nothing there. Gives whether there is one.
bool fmu_indicators_take(FmuIndicators *indicators, double time, const double *values);
// Turns values into signals that pass between > 0 and <= 0 at each such event.
void fmu_indicators_show(const FmuIndicators *indicators, double *values);

#endif
