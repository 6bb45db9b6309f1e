// One run's motion, as points.
#ifndef SWEEP_SYSTEM_TRACE_H
#define SWEEP_SYSTEM_TRACE_H

#include <stddef.h>

typedef struct TracedEvent {
    int event;
    double time;
} TracedEvent;

typedef struct Trace {
    size_t count;
    double *times;   // never decreasing; an action gives two points at one time
    double **values; // by signal, then point; SI
    TracedEvent *events;
    size_t event_count;
    const double *results; // the same bits as in the study
    const char *failure;   // the trace then reaches as far as the run did
} Trace;

#endif
