// What differs between the outputs of two studies.
#ifndef SWEEP_VERIFY_COMPARE_OUTPUTS_H
#define SWEEP_VERIFY_COMPARE_OUTPUTS_H

#include "run/stored/saved.h"
#include "study/verification.h"
#include "syntax/unit.h"

enum { BEFORE, AFTER, SIDE_COUNT };

// The rows of one run in the two tables.
typedef struct RunPair {
    size_t rows[SIDE_COUNT];
} RunPair;

typedef enum ColumnRole {
    COLUMN_KEY,    // an axis, by which runs are matched
    COLUMN_NUMBER, // a measure, or an axis that is searched
    COLUMN_WORD,   // a check, the outcome or the status
} ColumnRole;

typedef struct PairedColumn {
    const char *name;
    ColumnRole role;
    Unit unit;
    const SheetColumn *sides[SIDE_COUNT]; // NULL where one output lacks it
    const double *numbers[SIDE_COUNT];    // by row, both in `unit`
    size_t moved;                         // pairs that differ beyond the allowance
    size_t appeared, vanished;            // of those, with a number on one side only
    size_t worst;         // the pair with the largest relative change, or else the first that moved
    double largest_share; // that change; 0 if there is none
} PairedColumn;

// An entry of [overall] in the two summaries; NULL where one lacks it.
typedef struct PairedVerdict {
    const cJSON *sides[SIDE_COUNT];
} PairedVerdict;

typedef struct OutputComparison {
    const SavedOutput *outputs[SIDE_COUNT];
    Allowance allowance;
    PairedColumn *columns;
    int column_count;
    RunPair *pairs;
    size_t pair_count;
    size_t unmatched[SIDE_COUNT];
    size_t first_unmatched[SIDE_COUNT]; // a row
    size_t moved_pairs;
    PairedVerdict *overall; // those that have turned, or that only one side has
    int overall_count;
    bool verdict_turned; // of the study as a whole
    bool same;           // nothing moved or turned, no run is unmatched, and no column was lost
} OutputComparison;

// Give it the outputs and the allowance. False after an error: the runs cannot be matched.
bool compare_outputs(OutputComparison *comparison, Arena *arena, Diagnostics *diag);

bool column_is_compared(const PairedColumn *column);
bool pair_moved(const OutputComparison *comparison, const PairedColumn *column, RunPair pair);
// (after - before)/|before|
double relative_change(const PairedColumn *column, RunPair pair);

#endif
