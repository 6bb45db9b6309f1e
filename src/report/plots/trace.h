// One run's trajectory as files: STEM.csv, STEM.svg, and STEM-NAME.svg for each motion of [plot].
#ifndef SWEEP_REPORT_PLOTS_TRACE_H
#define SWEEP_REPORT_PLOTS_TRACE_H

#include "report/report.h"

typedef struct TraceOrder {
    const Study *study;
    Solver *solver;
    const Row *row;
    const Signal *signals; // besides the states
    int signal_count;
    size_t points;
    const char *stem;
} TraceOrder;

// False if the row has no parameters to trace, as when a search found none.
bool can_trace(const Study *study, const Row *row);
// Gives the trace, in `arena`. False after a fault.
bool trace_write(const TraceOrder *order, const FileSink *sink, Trace *trace, Arena *arena);

#endif
