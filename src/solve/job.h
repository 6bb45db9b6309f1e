// A run in flight: what is known of it besides its record and states.
#ifndef SWEEP_SOLVE_JOB_H
#define SWEEP_SOLVE_JOB_H

#include "base/text.h"
#include "solve/method.h"

#include <stdbool.h>
#include <stdint.h>

// Left on a switch whose event has just turned the motion back, as a bounce does. If the signal
// then goes deeper without having come back out, the event fires again: nothing falls through.
typedef struct Tripwire {
    int event;    // -1 if there is none
    bool lasting; // it outlives the next cut
    double depth;
    double hardest; // the signal's greatest rate at any of the run's impacts
} Tripwire;

// How the cuts of a run have followed one another.
typedef struct CutHistory {
    double last_time;
    double mean_interval; // of the latest
    double last_steps;
    uint64_t total;
    int in_a_row;                 // with no whole step between
    int rapid;                    // with almost no time between
    int refired;                  // by a tripwire
    int faint;                    // evidence that the motion between them is lost in rounding
    int last_event, event_before; // to act
    int last_switch;
    bool changed;         // the last cut changed what formulas give
    double doubled_at[2]; // the last two times at which `total` doubled
} CutHistory;

typedef struct Recorder Recorder;

typedef struct Job {
    struct Job *next; // in a queue
    uint64_t tag;
    double *parameters;
    double *results;
    double *saved; // its record and states, while it waits for another method
    int pass;
    bool started; // in the present pass

    bool *holds;         // by event: its condition
    double *firings;     // by event
    Tripwire *tripwires; // by switch
    CutHistory cuts;
    MethodRole next_method; // when it changes over
    bool series_failed;
    double stuck_at; // when one method last gave up and the other took over

    double steps, stiff_steps, evaluations;
    double steps_on_entry; // to its lane
    Text failure;
    Recorder *recorder; // only while tracing
} Job;

#endif
