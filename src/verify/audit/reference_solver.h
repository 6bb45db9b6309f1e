// Runs solved again, by another method and far more tightly than the study does.
#ifndef SWEEP_VERIFY_AUDIT_REFERENCE_SOLVER_H
#define SWEEP_VERIFY_AUDIT_REFERENCE_SOLVER_H

#include "verify/context.h"

// A run solved once more, with what its row leaves out.
typedef struct Rerun {
    const Row *row;
    const double *parameters; // SI
    const double *results;
    uint64_t evaluations;
    double effort; // in explicit evaluations, with those of methods that failed
    const char *method;
    Solver *solver;    // of that method
    bool breaks_limit; // of a search's `where`
} Rerun;

// `values` are by axis, in the axes' units. A fit's own measures are taken from `like`. Threads may
// call it at once, each with its own arena.
Rerun rerun(const Design *design, Solver *solver, const Row *like, const double *values,
            Arena *arena);

// A formula of parameters, such as the study's rtol, for one row.
double setting_for(const Design *design, ExprId formula, const Row *row);

enum { OPINION_METHODS = 5 };

typedef struct ReferenceSolver {
    const Design *design;
    Solver *own; // the study's
    SolverSettings settings;
    bool frugal;                      // leaves out GSL, which takes several times the evaluations
    Solver *solvers[OPINION_METHODS]; // each made when first needed
    bool tried[OPINION_METHODS];
} ReferenceSolver;

// For the given rows, whose steps bound its own. Its tolerances are the study's times
// `tolerance_scale`, or as near to that as doubles can give.
ReferenceSolver reference_solver_new(const Verifier *verifier, const KeptRows *rows,
                                     double tolerance_scale);
void reference_solver_free(ReferenceSolver *opinion);

// Solves at `values` by a method that suits the run `like`. Threads may call it at once.
Rerun reference_solver_solve(ReferenceSolver *opinion, const Row *like, const double *values,
                             Arena *arena);

// Whether a measure of a rerun is too small for even this solution to tell it from zero, beside
// `size`, the size of the terms that it is made of.
bool reference_solver_is_noise(const ReferenceSolver *opinion, const Rerun *again, int measure,
                               double size);
// Whether it and its difference from the study's are so far below atol that no model means them.
bool reference_solver_is_nothing(const ReferenceSolver *opinion, const Rerun *again, int measure,
                                 double difference);

#endif
