// All that is known about a study as a whole, once its runs are done: what the terminal, the
// reports and the exit status are made from.
#ifndef SWEEP_VERIFY_FINDINGS_H
#define SWEEP_VERIFY_FINDINGS_H

#include "compile/solver.h"
#include "results/row.h"
#include "study/overall.h"

typedef struct Statistics Statistics;

typedef enum Grade { GRADE_PASS, GRADE_FAIL, GRADE_SKIPPED } Grade;

typedef struct CheckTally {
    Grade grade; // a check that applied to no run fails, or is skipped if the design was changed
    uint64_t passed, failed;
    // The failing run with the least margin or, if none failed, the run nearest to failing.
    // NULL if the check applied to no run.
    const Row *worst;
    const char *message; // one sentence: "failed in 3 of 300 runs; worst is run 17 (...)"
} CheckTally;

typedef struct AggregateValue {
    double value;  // SI. Unless it is a share, it is missing if any run is undecided
    uint64_t runs; // that the check applies to
    uint64_t undecided, first_undecided; // of those, the ones that lack a value
    const char *message;                 // "mean(m) is 1.2 kg"
} AggregateValue;

typedef struct OverallTally {
    const OverallCheck *check;
    Grade grade;
    double margin, value, reference; // as in CheckResult
    AggregateValue *aggregates;      // as the check's
    const char *message;             // one sentence
} OverallTally;

typedef struct OutcomeTally {
    const char *name;
    int outcome; // as in Row
    uint64_t count;
    uint64_t first_run;
} OutcomeTally;

// The largest difference seen in the audited runs: a sample, never a bound.
typedef struct AuditedMeasure {
    size_t compared;   // runs in which both solutions have it; if 0, it was not audited
    double difference; // in the measure's unit
    uint64_t run;      // where `difference` was seen
    double relative;   // the largest difference over the value; 0 for a `negligible` measure
    bool negligible;   // zero but for the solver's error, so that it has no digits to compare
    bool doubtful;     // not even two digits agree, or it exists in one solution only
} AuditedMeasure;

// How far a boundary moves when its search is repeated at the audit's tolerance, or how far from an
// optimum the formula is worse by more than the study's error in it.
typedef struct AuditedSearch {
    int axis;
    size_t compared; // searches; if 0, its accuracy is not known
    double shift;    // the largest, in the axis's unit
    bool at_least;   // not even at `shift` did the condition change, or the formula worsen
    bool no_digits;  // an optimum's value is not confirmed, so that it was not looked for again
    bool doubtful;   // either, or a boundary moved by a hundredth of its range
    uint64_t run;
} AuditedSearch;

typedef struct Audit {
    size_t run_count; // solved again; 0 if there was no audit
    const uint64_t *runs;
    size_t unsolved; // further runs that the second method could not finish
    const char *method;
    double tolerance_scale;
    AuditedMeasure *measures; // by measure
    size_t outcome_changes, verdict_changes;
    AuditedSearch *searches; // as Design.searched
    int search_count;
    const char *message; // one sentence: what was done, or why it was not audited
    double seconds;
} Audit;

// A comparison with stored numbers: the baseline, or a reference trajectory.
typedef struct Comparison {
    const char *name; // "baseline", "trajectory NAME"
    const char *path;
    Grade grade;
    const char *message;  // one sentence
    const char **details; // what moved and by how much, worst first; a few at most
    int detail_count;
} Comparison;

typedef struct ConvergenceLevel {
    double setting;            // rtol, or the step in seconds
    const char *method;        // `auto` chooses by the tolerance
    double error;              // the largest relative error of any measure; NaN if a run failed
    int worst_measure;         // -1 if there is none
    double steps, evaluations; // mean for a run
    double order;              // from the level before; NaN for the first
} ConvergenceLevel;

typedef struct Convergence {
    const char *setting; // "rtol" or "step"
    const char *method;
    size_t run_count;
    ConvergenceLevel *levels; // loosest first
    int level_count;
    double order;    // observed, by a fit over the levels; NaN if unknown
    double accuracy; // wanted
    int loosest;     // the first level from which on all meet it, or -1
    const char *message;
} Convergence;

// A share of a measure's variance, with its 95 % interval.
typedef struct SobolIndex {
    double value, low, high;
} SobolIndex;

typedef struct MeasureSensitivity {
    int measure;
    const char *point;         // the other axes' values, "L = 0.5 m"; "" if there are none
    SobolIndex *first, *total; // by entry of Sensitivity.axes; NULL if they could not be found
    const char *remark;        // does not vary, runs failed, too few samples; or ""
} MeasureSensitivity;

typedef struct Sensitivity {
    int *axes; // the sampled ones
    int axis_count;
    MeasureSensitivity *measures;
    int measure_count;
} Sensitivity;

typedef struct Findings {
    bool passed; // the exit status is 0 if so, else 1
    uint64_t runs, passed_runs, failed_runs, error_runs;
    uint64_t steps, stiff_steps;
    const char **releases; // of sweep, that solved the rows
    int release_count;
    const Row *first_error; // NULL if every run was solved
    CheckTally *checks;     // by check
    OverallTally *overall;
    int overall_count;
    OutcomeTally *outcomes; // of solved runs, most frequent first
    int outcome_count;
    Statistics *statistics;
    Audit audit;
    Comparison *comparisons; // the baseline first, if the study has one
    int comparison_count;
    Convergence *convergence; // NULL unless asked for
    Sensitivity *sensitivity; // NULL unless asked for
    const char **warnings;    // for the terminal and the report; they do not fail the study
    int warning_count;
} Findings;

typedef struct FindingsRequest {
    const Study *study;
    const Design *design; // must last as long as the findings
    Solver *solver;       // the study's own
    Rows *rows;
    int threads;
    bool record; // write the baseline instead of comparing with it
} FindingsRequest;

// In `arena`. NULL after a fault.
Findings *findings_gather(const FindingsRequest *request, Arena *arena, Diagnostics *diag);

// "theta0 = 45 deg, L = 0.5 m": a run's place in the design.
const char *describe_parameters(const Study *study, const Row *row, Arena *arena);

#endif
