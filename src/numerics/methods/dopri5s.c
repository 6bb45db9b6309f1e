// Dormand and Prince's pair RK5(4)7S (1980), which gives up some accuracy for a long region of
// stability. The interpolant has order 4, and at each node the least error terms of order 5.
#include "numerics/methods/tableau.h"

static const double C[] = {0, 2.0 / 9, 1.0 / 3, 5.0 / 9, 2.0 / 3, 1, 1};

static const StageWeights A[7] = {
    [1] = {2.0 / 9},
    [2] = {1.0 / 12, 1.0 / 4},
    [3] = {55.0 / 324, -25.0 / 108, 50.0 / 81},
    [4] = {83.0 / 330, -13.0 / 22, 61.0 / 66, 9.0 / 110},
    [5] = {-19.0 / 28, 9.0 / 4, 1.0 / 7, -27.0 / 7, 22.0 / 7},
};

static const StageWeights B = {19.0 / 200, 0, 3.0 / 5, -243.0 / 400, 33.0 / 40, 7.0 / 80};

static const StageWeights ERROR = {0.0088, 0, -0.066, 0.1782, -0.132, -0.009, 0.02};

static const StageWeights DENSE[] = {
    {0.09003937564305207, 0.0, 0.21169593079448312, -0.30546902355617983, 0.1870775041448459,
     -0.005817158628592865, -0.004853463751598199},
    {0.0926148116730916, 0.0, 0.5827326624518054, -0.4975969386198791, 0.3451528249036141,
     -0.025294977847480294, 0.002391617438845875},
    {0.09564784830672157, 0.0, 0.5729458079495411, -0.42862489554249084, 0.5939406672207604,
     0.048226560850645896, -0.054809153431194135},
};

const Tableau DOPRI5S = {
    .step_stages = 7,
    .stages = 7,
    .end_stage = 6,
    .twin_stages = {5, 6},
    .stability = 5.7,
    .c = C,
    .a = A,
    .b = B,
    .error = ERROR,
    .dense = DENSE,
};
