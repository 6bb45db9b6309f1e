// The integration methods, by name.
#ifndef SWEEP_SOLVE_METHOD_H
#define SWEEP_SOLVE_METHOD_H

#include "solve/tableau.h"

#include <stdbool.h>

typedef enum Family {
    FAMILY_EXPLICIT,
    FAMILY_ROSENBROCK,
    FAMILY_COLLOCATION,
    FAMILY_GSL,
    FAMILY_COUNT
} Family;

// The next step is h * safety * error^-now * previous_error^before.
typedef struct Controller {
    double safety, now, before;
} Controller;

typedef struct Method {
    const char *name;
    Family family;
    int order;
    int nodes; // at which a step gives its dense output: 5 or 9
    bool fixed_step;
    bool needs_jacobian;
    Controller controller;
    const Tableau *tableau;
    const Rosenbrock *rosenbrock;
} Method;

extern const Method METHODS[];
extern const int METHOD_COUNT;

// NULL if there is none.
const Method *method_named(const char *name);

// For the counters: evaluations of the rates in a step, where that is fixed, and terms in its sums.
int method_evaluations(const Method *method, bool with_dense_output);
int method_terms(const Method *method);

// What `auto` starts a run with, and what it changes to when the run turns out stiff.
const Method *method_for_tolerance(double rtol, bool has_kinks);
const Method *method_for_stiffness(void);

#endif
