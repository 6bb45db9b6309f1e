// A run in flight: what is known of it besides its record and states.
#ifndef SWEEP_SOLVE_RUN_STATE_H
#define SWEEP_SOLVE_RUN_STATE_H

#include "base/text.h"
#include "numerics/methods/method.h"

#include <stdbool.h>
#include <stdint.h>

// Left on a switch whose event has just halted the motion, as a plastic impact does. If the signal
// then goes deeper without having come back out, the event fires again: nothing falls through.
typedef struct Rearming {
    int event;    // -1 if there is none
    bool lasting; // it outlives the next instant
    double depth;
    double hardest; // the signal's greatest rate at any of the run's impacts
} Rearming;

// How the switches and events of a run have followed one another.
typedef struct EventHistory {
    double last_time;
    double mean_interval; // of the latest
    double last_steps;
    uint64_t total;
    int in_a_row;                 // with no whole step between
    int rapid;                    // with almost no time between
    int refired;                  // after being re-armed
    int faint;                    // evidence that the motion between them is lost in rounding
    int last_event, event_before; // to act
    int last_switch;
    double doubled_at[2]; // the last two times at which `total` doubled
} EventHistory;

// A time at which an observer wants its value.
typedef struct DueMoment {
    double time;
    int observer;
} DueMoment;

typedef struct Recorder Recorder;

typedef struct RunState {
    struct RunState *next; // in a queue
    uint64_t tag;
    double *parameters;
    double *results;
    double *saved; // its record and states, while it waits for another method
    int pass;
    bool started; // in the present pass

    bool *holds;         // by event: its condition, while the run is in no lane
    Rearming *rearmings; // by switch
    bool armed;          // any of them
    EventHistory history;
    MethodRole next_method; // when it changes over
    bool series_failed;
    bool was_let_off; // its tolerance, as very stiff runs can be
    double stuck_at;  // when one method last gave up and the other took over

    double steps, stiff_steps, evaluations;
    double steps_on_entry; // to its lane
    DueMoment *due;        // still to come, the next one last
    int due_count;
    Text failure;
    Recorder *recorder; // only while tracing
} RunState;

#endif
