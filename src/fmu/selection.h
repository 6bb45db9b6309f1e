// Variables that are read or written together, with one call for each type. Values are SI.
#ifndef SWEEP_FMU_SELECTION_H
#define SWEEP_FMU_SELECTION_H

#include "fmu/instance.h"

// A variable of the FMU, and where its value is in the caller's array.
typedef struct FmuPort {
    const FmuVariable *variable;
    int place;
    bool is_only_shown; // no formula of the study names it, so it may be NaN
} FmuPort;

typedef struct FmuPorts {
    FmuPort *items;
    int count;
} FmuPorts;

typedef struct FmuSelection {
    struct TypedSelection *types;
    int type_count;
} FmuSelection;

FmuSelection fmu_select(Arena *arena, int version, FmuPorts ports);
void fmu_get(FmuInstance *instance, FmuSelection selection, double *values);
// The other elements of an array keep their start values.
void fmu_set(FmuInstance *instance, FmuSelection selection, const double *values);

#endif
