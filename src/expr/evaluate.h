// Formulas evaluated one number at a time, for whatever happens once a run.
#ifndef SWEEP_EXPR_EVALUATE_H
#define SWEEP_EXPR_EVALUATE_H

#include "base/missing.h"
#include "expr/graph.h"

// The leaves' values by index. Kinds that the formulas do not use may be NULL.
typedef struct Leaves {
    const double *parameter;
    const double *result;
    double time;
    const double *state;
    const double *rate;
    const double *input;
    const double *integral;
    const double *mode;
} Leaves;

// Holds its own working space, so each thread makes its own. Making one only reads the graph.
typedef struct Evaluator Evaluator;

// A root that is EXPR_NONE evaluates to missing.
Evaluator *evaluator_new(const Graph *graph, Arena *arena, const ExprId *roots, int count);
// Working space for another thread, for formulas without routines.
Evaluator *evaluator_copy(const Evaluator *evaluator, Arena *arena);
void evaluator_run(Evaluator *evaluator, const Leaves *leaves, double *values);
// The same with an error of some ulps, which `seed` chooses, in each operation that rounds.
void evaluator_run_shaken(Evaluator *evaluator, const Leaves *leaves, unsigned seed,
                          double *values);

// For a formula that is needed once.
double expr_evaluate(const Graph *graph, ExprId id, const Leaves *leaves);

// Values for leaves, between 0.2 and 0.8, at which formulas are unlikely to agree by chance.
double *arbitrary_values(Arena *arena, int count);

#endif
