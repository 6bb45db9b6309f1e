// What a study asks about the runs beside each of its own: those with a parameter or the initial
// state changed a little. The answers are results that are known before the first pass.
#ifndef SWEEP_STUDY_VARIATION_H
#define SWEEP_STUDY_VARIATION_H

#include "model/model.h"

struct Study;

typedef struct DerivativeQuery {
    ExprId formula;   // of parameters and results
    ExprId parameter; // its value
    int axis;         // that moves it, in the widened study
    int order;        // 1 more than that of any derivative in the formula
    const char *formula_text, *parameter_name;
    int result;
} DerivativeQuery;

typedef struct FloquetQuery {
    ExprId nth; // of parameters
    int result;
} FloquetQuery;

typedef struct Variations {
    DerivativeQuery *derivatives;
    int derivative_count;
    // A parameter that no axis varies is folded into the formulas. So derivatives are taken in the
    // study as read once more, with a further axis that is added to each such parameter. That has
    // the same queries, in its own graph and results, and is its own widened study.
    struct Study *widened;
    FloquetQuery *multipliers;
    int multiplier_count;
    bool is_periodic; // some state is declared so
} Variations;

// Marks the results that the formulas need, at once or through other results, beside those that
// are marked already.
void mark_needed_results(const struct Study *study, const ExprId *formulas, int count,
                         bool *needed);

#endif
