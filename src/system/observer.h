// What is taken from a run's motion as it goes. A trace is a further set of observers.
#ifndef SWEEP_SYSTEM_OBSERVER_H
#define SWEEP_SYSTEM_OBSERVER_H

#include "system/events.h"
#include "system/reduction.h"

// An end of an observer's window. Its time is in the accumulator.
typedef struct WindowEdge {
    MomentKind kind;
    int event;
} WindowEdge;

typedef struct Observer {
    ReducerKind kind;
    const char *owner; // for notes: "measure 'apex'"
    int result;
    int event; // that it counts
    WindowEdge from, until;
    Channel channel;    // its sample is -1 if the signal is not followed
    int accumulator;    // its slots in the record
    int running;        // where its running integral is among the samples; -1 if none is kept
    int integral;       // and where among a point's
    bool has_integrals; // running ones, in its signal
    int *guards;        // the jumps in its signal
    int guard_count;
    bool of_size; // the maximum of abs(x), taken as those of x and -x, which have no kink
    bool timed;   // the time of its maximum is wanted
    bool sharp;   // its signal has kinks that matter
    int sides;    // the sample that changes at each of them; -1 if there is none
    int *needs;   // slots of the record that must not be missing
    int need_count;
    // All that its signal reads, to be kept at each firing that may be the last. Without them, the
    // value is taken every time.
    StatePlace *reads;
    int read_count;
} Observer;

// The part of a level's kernel that gives one sample, with all that it reads.
typedef struct Excerpt {
    struct Kernel *kernel; // NULL if it would save little
    int *states, *slots;   // the latter of the record
    int *integrals;        // the observers that keep them
    int state_count, slot_count, integral_count;
} Excerpt;

// A signal that contains running integrals can be sampled only after them, so kernels come in
// levels. Level 0 also hands on the parts of later signals that need no integral.
typedef struct SamplePlan {
    struct Kernel **kernels; // by level
    int level_count;
    int trace_level; // if not 0, a level that needs nothing from those below it
    int count;
    Excerpt *excerpts; // by sample
    int excerpt_count;
} SamplePlan;

#endif
