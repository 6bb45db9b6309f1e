// The integration methods, by name.
#ifndef SWEEP_NUMERICS_METHODS_METHOD_H
#define SWEEP_NUMERICS_METHODS_METHOD_H

#include "numerics/methods/tableau.h"

#include <stdbool.h>

typedef enum Family {
    FAMILY_EXPLICIT,
    FAMILY_TAYLOR,
    FAMILY_SHORT_SERIES,
    FAMILY_ROSENBROCK,
    FAMILY_COLLOCATION,
    FAMILY_GSL,
    FAMILY_COSIMULATION,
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
    int nodes;          // at which a step gives its dense output: 5 or 9
    bool keeps_history; // of earlier steps, which a change of the states would contradict
    bool fixed_step;
    bool needs_jacobian, needs_series;
    bool stiffly_accurate; // it solves algebraic equations, and ends a step on the slow course
    // Its estimate is blind at one unstable value of h*lambda. A limit on the step must not hold it
    // there while the mode grows, so every other step stops short of the limit. Each step is also
    // held against its twin points, in case a kink has thrown it there.
    bool has_blind_spot;
    // Its estimate can all but vanish in a step that is far too long, as one after a switch may be.
    bool has_faint_estimate;
    // The tighter the tolerance, the less of a state one step covers, and the more tolerances its
    // interpolant's slope is off by. Where the estimate leaves no room for that, the safety falls
    // with this power of rtol, below the default one.
    double caution;
    Controller controller;
    const Tableau *tableau;
    const Rosenbrock *rosenbrock;
} Method;

// A run that starts on its Taylor series changes to the plain method for good if that fails. Under
// `auto` it also changes to the stiff one for as long as that is the faster, and to the short one
// for as long as one step of that leads from each known instant to the next.
typedef enum MethodRole {
    METHOD_PLAIN,
    METHOD_STIFF,
    METHOD_SERIES,
    METHOD_SHORT,
    METHOD_ROLES
} MethodRole;

extern const Method METHODS[];
extern const int METHOD_COUNT;
// For a model that takes its own steps. No study can name it.
extern const Method COSIMULATION;

// NULL if there is none.
const Method *method_named(const char *name);

// An explicit method is stable for h*lambda from minus this to 0.
double method_stability(const Method *method);

typedef enum Smoothness {
    SMOOTHNESS_KINKED,
    SMOOTHNESS_DOUBTFUL, // with functions that can turn sharply, such as 1/x, sqrt and tanh
    SMOOTHNESS_SURE,     // sums, products, sines and cosines
} Smoothness;

// What `auto` starts a run with, and what it changes to when the run turns out stiff.
const Method *method_for_tolerance(double rtol, Smoothness smoothness);
const Method *method_for_stiffness(void);
// With the order that suits the tolerance.
Method method_taylor(double rtol);
Method method_short_series(double rtol);

#endif
