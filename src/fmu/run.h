// An FMU through one run after another, in a worker. Values are SI.
#ifndef SWEEP_FMU_RUN_H
#define SWEEP_FMU_RUN_H

#include "fmu/binding.h"
#include "fmu/indicators.h"
#include "system/events.h"
#include "system/hidden_state.h"

typedef struct FmuRun {
    Arena arena;
    const FmuBinding *binding;
    FmuInstance instance;
    FmuSelection starts, promised, inputs, continuous_inputs, held, sampled, queried[QUERY_KINDS];
    volatile double *progress; // the time that it has reached, for whoever sees it crash
    bool is_spent;             // this process must start no other run
    bool has_terminated;
    double start, stop, step;
    int first_mode;                     // in the record, after the held states
    FmuPorts held_ports, sampled_ports; // by their places in the record, and among the states
    double *start_values;               // of those promised, as the FMU has them
    double *input_values;               // at the last step's end

    // Co-simulation: what the FMU gave at the end of its last step.
    double *held_values, *sampled_values;
    bool held_changes;

    // Model exchange.
    double *point; // a query's arguments, as the FMU last got them
    bool is_placed;
    double *states, *outcomes;
    FmuIndicators indicators;
    double next_event, completed_at;
    double event_at; // the FMU's time at its last event, which may be a rounding ahead of the run's
    double announced; // the last time event, even if it is past
} FmuRun;

// `places` has those of the model's states. Sets the binding's `run`.
FmuRun *fmu_run_new(FmuBinding *binding, const StatePlace *places, int first_mode, int size);

// These three take the values of the binding's formulas, and change the present in place.
void fmu_run_open(FmuRun *run, const Present *present, const double *starts, const double *inputs);
bool fmu_run_accept(FmuRun *run, const Present *present, const double *inputs);
double fmu_run_advance(FmuRun *run, const Present *present, const double *inputs, double until);
// At the end of an event. `sides` has whether the solver holds each indicator to
// be positive. Gives whether it has changed the present.
bool fmu_run_await(FmuRun *run, const Present *present, const double *sides);
// Gives why the run has failed, or NULL.
const char *fmu_run_close(FmuRun *run);

// The routine of an FmuQuery. Outside a run its outcomes are NaN.
void fmu_answer(const void *plan, double *slots);
int fmu_query_arguments(const FmuQuery *query);
int fmu_query_outcomes(const FmuQuery *query);

#endif
