// [overall]: checks of the whole study, made of statistics over its runs.
#ifndef SWEEP_STUDY_OVERALL_H
#define SWEEP_STUDY_OVERALL_H

#include "study/study.h"

typedef enum AggregateKind {
    AGGREGATE_SHARE,
    AGGREGATE_MEAN,
    AGGREGATE_SD,
    AGGREGATE_QUANTILE,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
} AggregateKind;

// One statistic, such as mean(m).
typedef struct Aggregate {
    AggregateKind kind;
    const char *text;
    ExprId argument; // of one run
    double level;    // of a quantile
    Unit unit;
    int result; // stands for it in the check
} Aggregate;

typedef struct OverallCheck {
    // Its `where` is of one run, and chooses those that count. The rest is of the aggregates.
    Check check;
    Aggregate *aggregates;
    int aggregate_count;
} OverallCheck;

// A formula of one run is made of what its row holds: parameters, the outcome, measures and
// results.
typedef struct Overall {
    OverallCheck *checks;
    int check_count;
    int first_measure; // the result that stands for the first measure, which the others follow
    int *results;      // the solver's results that the formulas need besides
    int result_count;
} Overall;

#endif
