// What can be said of all the rows of a study, gathered one row at a time in bounded memory.
#ifndef SWEEP_VERIFY_STATISTICS_H
#define SWEEP_VERIFY_STATISTICS_H

#include "results/row.h"

typedef struct Interval {
    double low, high;
} Interval;

enum { QUANTILE_COUNT = 5, NOTE_LIMIT = 8 };
extern const double QUANTILE_LEVELS[QUANTILE_COUNT]; // 5 %, 25 %, 50 %, 75 %, 95 %

// One column, in its own unit, over the runs that have a value. NaN if `count` is 0.
typedef struct ColumnStatistics {
    uint64_t count;
    double min, max;
    uint64_t min_run, max_run; // the first that reaches it
    double mean, deviation;
    double quantiles[QUANTILE_COUNT]; // of `Statistics.sample`
} ColumnStatistics;

// Some of the runs, and where in the design they lie.
typedef struct Region {
    uint64_t count;
    uint64_t first_run;
    Interval *axes;
} Region;

typedef struct CheckStatistics {
    uint64_t applied;
    Region failed;
    // The failing run with the least margin or, if none fails, the run nearest to failing.
    // 0 if the check applied to no run.
    uint64_t worst_run;
    CheckResult worst;
} CheckStatistics;

// Runs that could not be solved, whose notes differ only in their numbers.
typedef struct NoteStatistics {
    const char *note; // of the first
    uint64_t count, first_run;
} NoteStatistics;

// The searches along one axis.
typedef struct SearchStatistics {
    uint64_t by_verdict[SEARCH_VERDICT_COUNT];
    uint64_t several; // searches whose scan saw more than one change or optimum
    int scanned;      // points of a scan
    uint64_t runs;
    double widest_bracket;
} SearchStatistics;

// Copies of rows, in run order.
typedef struct KeptRows {
    Row *rows;
    size_t count;
} KeptRows;

// NULL if that run was not kept.
const Row *kept_row(const KeptRows *kept, uint64_t run);

typedef struct Accumulator Accumulator;

typedef struct Statistics {
    const Design *design;
    uint64_t runs;
    uint64_t by_status[3];
    uint64_t steps, stiff_steps;
    ColumnStatistics *axes;
    ColumnStatistics *measures;
    CheckStatistics *checks;
    Region *outcomes; // of solved runs, by Row.outcome + 1
    Region errors;
    NoteStatistics notes[NOTE_LIMIT];
    int note_count;
    SearchStatistics *searches; // one for each of Design.searched

    // The share of runs that pass, and its 95 % interval from so many independent draws.
    // Without sampled axes there are no draws, and the interval is the share itself.
    uint64_t draws;
    double pass_share;
    Interval pass_interval;

    KeptRows sample; // every row, or some 30,000 spread at random if there are more
    // For pictures: every row or, of a larger design, a coarser grid that keeps each extent's ends.
    KeptRows drawn;

    Accumulator *accumulator;
} Statistics;

// Everything lives in `arena`.
Statistics *statistics_new(const Design *design, Arena *arena);
// Rows come in run order.
void statistics_add(Statistics *statistics, const Row *row);
// Call once, after the last row and before reading anything.
void statistics_finish(Statistics *statistics, int threads);

// The 95 % interval of a share that was seen among `runs` of the study's runs.
Interval share_interval(const Statistics *statistics, double share, uint64_t runs);

// Wilson's 95 % interval for a share seen in independent trials.
Interval wilson_interval(double share, uint64_t trials);

#endif
