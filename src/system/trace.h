// One run's motion, as points.
#ifndef SWEEP_SYSTEM_TRACE_H
#define SWEEP_SYSTEM_TRACE_H

#include <stddef.h>

typedef struct TracedEvent {
    int event;
    double time;
} TracedEvent;

// A contact sticks, or lets go.
typedef struct TracedMark {
    const char *name; // the same pointer each time
    double time;
} TracedMark;

typedef struct Trace {
    size_t count;
    double *times;   // never decreasing; an action gives two points at one time
    double **values; // by signal, then point; SI
    TracedEvent *events;
    size_t event_count;
    TracedMark *marks;
    size_t mark_count;
    const double *results; // the same bits as in the study
    const char *failure;   // the trace then reaches as far as the run did
} Trace;

#endif
