// Collects the points of a trace.
#ifndef SWEEP_SOLVE_MEASURES_RECORDER_H
#define SWEEP_SOLVE_MEASURES_RECORDER_H

#include "solve/pool.h"
#include "system/trace.h"

// With given times, it starts with room for all their values, and keeps no times of its own.
typedef struct Track {
    double *times, *values;
    size_t count;
    bool ends_for_now; // the last point gives way to the next; it stays if the run fails there
} Track;

struct Recorder {
    Arena *arena;
    const double *times; // to sample at; NULL for the solver's own
    size_t count;
    bool after_jumps; // a given time on an instant belongs to the step after it
    double least_gap; // between given times
    int run_count;    // that are traced together
    Track *tracks;    // by signal
    TracedEvent *events;
    size_t event_count;
    TracedMark *marks;
    size_t mark_count;
};

// The observer's result is the index of its signal.
void record_step(const Lane *lane, const Observer *observer);
void record_moment(const Lane *lane, const Observer *observer, double value);
void record_event(const Lane *lane, int event);
void record_mark(const Lane *lane, const char *name);

#endif
