// One row of results, and reading them back in the design's order.
#ifndef SWEEP_RESULTS_ROW_H
#define SWEEP_RESULTS_ROW_H

#include "design/design.h"
#include "design/search.h"
#include "study/identity.h"
#include "system/feed.h"

typedef enum Status { STATUS_PASS, STATUS_FAIL, STATUS_ERROR } Status;
typedef enum Verdict { VERDICT_NONE, VERDICT_PASS, VERDICT_FAIL } Verdict;

typedef struct CheckResult {
    Verdict verdict;
    double margin, value, reference; // as in Check, SI; NaN where there is none
} CheckResult;

// The row of a search is the run at the values it found. One that found none is an unsolved row,
// and its searched parameters are NaN.
typedef struct Row {
    uint64_t run; // from 1
    const char *case_name;
    double *parameters; // by axis, in the axis's unit
    double *measures;   // in the measure's unit; NaN where missing
    CheckResult *checks;
    int outcome; // an event's index, or -1 for the end and for an unsolved run
    Status status;
    bool solved;      // if not, it is an error without measures, verdicts or outcome
    const char *note; // "" if there is nothing to say
    uint64_t steps, stiff_steps;
    const SearchResult *searches; // one for each of Design.searched; NULL if there are none
    const double *results;        // those of kept_results(), so that it can be judged again
    int result_count;             // 0 if it has none
} Row;

// The results that the measures and checks are made of. None if they are too many to keep.
const int *kept_results(const Study *study, Arena *arena, int *count);

// "pass", "fail" or "error".
const char *status_name(Status status);
// An event's name, "end", or "" for an unsolved run.
const char *row_outcome_name(const Study *study, const Row *row);
Row *row_copy(const Study *study, const Row *row, Arena *arena);

// Enough digits to tell the two sides of a check apart.
int telling_digits(double value, double reference);

// Turns solutions into rows: measures, verdicts, status and note. One for each thread.
typedef struct Judge Judge;
Judge *judge_new(const Study *study, Arena *arena);
// The row is valid until the next call. `parameters` are in the axes' units.
Row *judge_solution(Judge *judge, uint64_t run, const double *parameters, const Solution *solution);
// The same for the end of a search, with what it has to say added to the note.
Row *judge_search(Judge *judge, const SearchEnd *end);

// All the rows of a finished study, on disk.
typedef struct Rows Rows;
typedef void (*RowVisitor)(void *context, const Row *row);
// Visits every row in run order, in bounded memory. False after a fault.
// Any number of threads may read at once, each with its own `diag`.
bool rows_visit(Rows *rows, RowVisitor visit, void *context, Diagnostics *diag);
// One row, copied into `arena`. NULL after a fault.
Row *rows_get(Rows *rows, uint64_t run, Arena *arena, Diagnostics *diag);

#endif
