// The classical method of order 4, with Hermite's cubic as its interpolant.
#include "numerics/methods/tableau.h"

#include "numerics/nodes.h"

static const double C[] = {0, 0.5, 0.5, 1, 1};
static const StageWeights A[5] = {{0}, {0.5}, {0, 0.5}, {0, 0, 1}};
static const StageWeights B = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};

#define RISE(s) ((s) * (s) * (3 - 2 * (s)))
#define HERMITE(s)                                                                                 \
    {                                                                                              \
        RISE(s) / 6 + (s) * (1 - (s)) * (1 - (s)), RISE(s) / 3, RISE(s) / 3, RISE(s) / 6,          \
            (s) * (s) * ((s)-1)                                                                    \
    }
static const StageWeights DENSE[] = {HERMITE(SECOND_OF_FIVE_NODES), HERMITE(0.5),
                                     HERMITE(1 - SECOND_OF_FIVE_NODES)};

const Tableau RK4 = {
    .step_stages = 4,
    .stages = 5,
    .end_stage = 4,
    .c = C,
    .a = A,
    .b = B,
    .dense = DENSE,
};
