// Gauss-Legendre collocation with one and two stages: symplectic and symmetric, of orders 2 and 4.
#include "numerics/methods/tableau.h"

static const double MIDPOINT_C[] = {0.5};
static const StageWeights MIDPOINT_A[] = {{0.5}};
static const StageWeights MIDPOINT_B = {1};

const Tableau MIDPOINT = {
    .step_stages = 1, .stages = 1, .c = MIDPOINT_C, .a = MIDPOINT_A, .b = MIDPOINT_B};

// sqrt(3)/6, rounded so that the sums below are exact and the method stays exactly symplectic.
#define SPREAD ((1 + 0.28867513459481288) - 1)
static const double GAUSS4_C[] = {0.5 - SPREAD, 0.5 + SPREAD};
static const StageWeights GAUSS4_A[] = {{0.25, 0.25 - SPREAD}, {0.25 + SPREAD, 0.25}};
static const StageWeights GAUSS4_B = {0.5, 0.5};

const Tableau GAUSS4 = {.step_stages = 2, .stages = 2, .c = GAUSS4_C, .a = GAUSS4_A, .b = GAUSS4_B};
