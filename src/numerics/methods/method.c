#include "numerics/methods/method.h"

#include <math.h>
#include <stddef.h>
#include <strings.h>

// For GSL the controller sizes the stretch that one polynomial spans; GSL chooses its own steps.
#define GSL_STEPPER(stepper, its_order, ...)                                                       \
    {                                                                                              \
        "gsl:" stepper, FAMILY_GSL, its_order, 9, .needs_jacobian = __VA_ARGS__, .controller = {   \
            0.8,                                                                                   \
            0.125,                                                                                 \
            0                                                                                      \
        }                                                                                          \
    }

const Method METHODS[] = {
    {"tsit5", FAMILY_EXPLICIT, 5, 5, .caution = 0.05, .controller = {0.9, 0.17, 0.04},
     .tableau = &TSIT5},
    {"dopri5s", FAMILY_EXPLICIT, 5, 5, .has_blind_spot = true, .controller = {0.86, 0.19, 0.1},
     .tableau = &DOPRI5S},
    {"vern7", FAMILY_EXPLICIT, 7, 9, .controller = {0.85, 0.13, 0.02}, .tableau = &VERN7},
    {"vern8", FAMILY_EXPLICIT, 8, 9, .has_faint_estimate = true, .controller = {0.75, 0.125, 0.01},
     .tableau = &VERN8},
    {"vern9", FAMILY_EXPLICIT, 9, 9, .controller = {0.78, 0.11, 0.01}, .tableau = &VERN9},
    {"taylor", FAMILY_TAYLOR, 12, 9, .needs_series = true, .controller = {0.9, 0.06, 0}},
    {"rodas5p", FAMILY_ROSENBROCK, 5, 5, .needs_jacobian = true, .stiffly_accurate = true,
     .controller = {0.78, 0.22, 0}, .rosenbrock = &RODAS5P},
    {"rk4", FAMILY_EXPLICIT, 4, 5, .fixed_step = true, .tableau = &RK4},
    {"gauss4", FAMILY_COLLOCATION, 4, 5, .fixed_step = true, .tableau = &GAUSS4},
    {"midpoint", FAMILY_COLLOCATION, 2, 5, .fixed_step = true, .tableau = &MIDPOINT},
    GSL_STEPPER("rk2", 2, false),
    GSL_STEPPER("rk4", 4, false),
    GSL_STEPPER("rkf45", 5, false),
    GSL_STEPPER("rkck", 5, false),
    GSL_STEPPER("rk8pd", 8, false),
    GSL_STEPPER("msadams", 12, false, .keeps_history = true),
    GSL_STEPPER("rk1imp", 1, true),
    GSL_STEPPER("rk2imp", 2, true),
    GSL_STEPPER("rk4imp", 4, true),
    GSL_STEPPER("bsimp", 12, true),
    GSL_STEPPER("msbdf", 5, true, .keeps_history = true),
};

const int METHOD_COUNT = (int)(sizeof METHODS / sizeof *METHODS);

const Method COSIMULATION = {"co-simulation", FAMILY_COSIMULATION, 1, 5, .fixed_step = true};

const Method *method_named(const char *name) {
    for (int i = 0; i < METHOD_COUNT; i++) {
        if (strcasecmp(METHODS[i].name, name) == 0) return &METHODS[i];
    }
    return NULL;
}

// The limits are where the work-precision lines cross. A kink costs a high order its advantage,
// and comes with contacts, whose fast modes call for a long region of stability.
// vern8 is the fastest pair, but its estimate sees as little as a thousandth of a sharp turn's
// error, where the others see a fiftieth or more.
const Method *method_for_tolerance(double rtol, Smoothness smoothness) {
    if (smoothness == SMOOTHNESS_KINKED) return method_named(rtol >= 1e-10 ? "dopri5s" : "vern7");
    if (rtol >= 1e-3) return method_named("tsit5");
    if (smoothness == SMOOTHNESS_SURE && rtol >= 1e-12) return method_named("vern8");
    return method_named(rtol >= 1e-6 ? "vern7" : "vern9");
}

const Method *method_for_stiffness(void) {
    return method_named("rodas5p");
}

Method method_taylor(double rtol) {
    Method method = *method_named("taylor");
    const double digits = -log10(rtol);
    method.order = (int)fmin(fmax(6 + 1.2 * digits, method.order), 22);
    return method;
}

Method method_short_series(double rtol) {
    Method method = *method_named("taylor");
    method.family = FAMILY_SHORT_SERIES;
    method.order = (int)fmin(fmax(2.5 - 0.5 * log10(rtol), 4), 9);
    method.nodes = method.order > 6 ? 9 : 5;
    return method;
}

double method_stability(const Method *method) {
    return method->tableau ? method->tableau->stability : 1.4 + 0.37 * method->order;
}
