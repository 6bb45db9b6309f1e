// An FMU's binary, loaded into a worker.
#ifndef SWEEP_FMU_LIBRARY_H
#define SWEEP_FMU_LIBRARY_H

#include "fmu/fmi.h"
#include "fmu/package.h"

// Zero-initialise before use.
typedef struct FmuLibrary {
    void *handle;       // NULL while it is not loaded
    const char *folder; // of the FMU; whatever is loaded from there is its own
    FmiCommon common;
    Fmi2 two; // in these, a function for a type that the FMU does not use may be NULL
    Fmi3 three;
    bool is_untidy; // it has once left something behind, and is now unloaded after every run
    Text statics;   // its writable memory, as it was when loaded
} FmuLibrary;

// The FMU must be unpacked. On failure it adds the cause to `note`.
bool fmu_library_load(FmuLibrary *library, const Fmu *fmu, FmuInterface interface, Text *note);

// After a run. One that has left anything in the variables of its binaries could change the next,
// so they are then unloaded. False if one will not go, and only a new process starts afresh.
bool fmu_library_forget_run(FmuLibrary *library);

#endif
