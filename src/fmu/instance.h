// One instance of an FMU at a time, through the same calls for FMI 2 and 3.
//
// The first failure is worded in `failure`. From then on every function here calls the FMU no more,
// and gives NaN, so callers need only look at the end.
#ifndef SWEEP_FMU_INSTANCE_H
#define SWEEP_FMU_INSTANCE_H

#include "fmu/library.h"

// Zero-initialise before use, but for the first two.
typedef struct FmuInstance {
    const Fmu *fmu;
    FmuInterface interface;
    FmuLibrary library;
    void *component; // NULL while there is no instance
    Fmi2Callbacks callbacks;
    Text resources;
    double time;
    bool is_verbose;
    Text logged; // its latest complaint
    Text failure;
} FmuInstance;

typedef struct FmuExperiment {
    double start, stop;
    double tolerance; // NaN to leave it to the FMU
} FmuExperiment;

// What the FMU asks for after an event or a step.
typedef struct FmuWishes {
    bool event, terminate;
    double time; // of its next event, or infinity; after a step, the time that it reached
} FmuWishes;

static inline bool fmu_failed(const FmuInstance *instance) {
    return instance->failure.length > 0;
}

__attribute__((format(printf, 2, 3))) void fmu_fail(FmuInstance *instance, const char *format, ...);
// Gives whether `status` is a good one. `function` is named without its "fmi2" or "fmi3".
bool fmu_check(FmuInstance *instance, int status, const char *function);

void fmu_load(FmuInstance *instance);
void fmu_instantiate(FmuInstance *instance, double start);
void fmu_enter_initialization(FmuInstance *instance, FmuExperiment experiment);
// Leaves a model for exchange in event mode.
void fmu_exit_initialization(FmuInstance *instance);
// Gives whether the process is fit for another instance.
bool fmu_free(FmuInstance *instance);

// Model exchange. States are as the FMU counts them.
void fmu_set_point(FmuInstance *instance, double time, const double *states);
void fmu_get_states(FmuInstance *instance, double *states);
// The FMU may decline a point. Its values are then NaN, which has the step taken shorter.
void fmu_get_rates(FmuInstance *instance, double *rates);
void fmu_get_indicators(FmuInstance *instance, double *indicators);
FmuWishes fmu_complete_step(FmuInstance *instance);
void fmu_enter_event_mode(FmuInstance *instance);
// Repeats until the FMU has settled, and leaves event mode.
FmuWishes fmu_settle_event(FmuInstance *instance);

// Co-simulation.
FmuWishes fmu_do_step(FmuInstance *instance, double until);

#endif
