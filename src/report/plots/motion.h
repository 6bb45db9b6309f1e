// The motion of single runs, traced and drawn.
#ifndef SWEEP_REPORT_PLOTS_MOTION_H
#define SWEEP_REPORT_PLOTS_MOTION_H

#include "compile/solver.h"
#include "report/chart/chart.h"
#include "results/row.h"
#include "study/plot.h"

// A trace costs many ordinary runs, so one holds some signals of its own and then every plot's.
typedef struct Motion {
    const Row *row;
    const char *label;
    const double *parameters; // SI
    Solver *solver;           // to sample it again at other times
    const Signal *signals;
    int own_count;
    Trace trace;
} Motion;

typedef struct MotionRequest {
    const Signal *own;
    int own_count;
    size_t points;
    bool without_plots;
} MotionRequest;

// Completes motions of which the rows are given, solving them together.
void motions_trace(const Study *study, Solver *solver, Motion *motions, int count,
                   MotionRequest request, Arena *arena);

typedef struct TimeSpan {
    double from, until;
} TimeSpan;

// The part of a traced run that a plot shows. Unless `from <= until`, there is none.
TimeSpan plot_span(const Study *study, const Plot *plot, const Motion *motion);
Scale signal_scale(const Signal *signal, Arena *arena);

// A panel for each own signal that is `shown`, with the runs laid over each other.
Chart chart_signals(const Study *study, const Motion *motions, int count, const bool *shown,
                    Arena *arena);
// A motion or a path of [plot], with the runs side by side.
Chart chart_motion_plot(const Study *study, const Plot *plot, const Motion *motions, int count,
                        Arena *arena);

#endif
