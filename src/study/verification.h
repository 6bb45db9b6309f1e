// What a study is compared with: [baseline], [trajectory] and [convergence].
#ifndef SWEEP_STUDY_VERIFICATION_H
#define SWEEP_STUDY_VERIFICATION_H

#include "expr/graph.h"

#include <stdbool.h>
#include <stdint.h>

// |value - reference| <= atol + rtol*|reference|, in SI.
typedef struct Allowance {
    double rtol, atol;
    bool ignored;
} Allowance;

typedef struct BaselinePlan {
    const char *path;
    Allowance *measures; // by measure
    Allowance *axes;     // by axis; only those that are searched are compared
} BaselinePlan;

typedef struct TrajectoryPlan {
    const char *name;
    const char *path;
    Allowance allowance; // rtol is of the column's largest magnitude
    double time;         // how early or late a value may come
    uint64_t run;
} TrajectoryPlan;

typedef struct ConvergencePlan {
    double accuracy;
    double *settings; // loosest first; none to let the study choose
    int setting_count;
    bool by_step; // the settings are steps, not tolerances
    int runs;
} ConvergencePlan;

typedef struct Verification {
    BaselinePlan *baseline; // NULL if there is none, like `convergence`
    ConvergencePlan *convergence;
    TrajectoryPlan *trajectories;
    int trajectory_count;
    // The model's definitions, then its inputs, as trajectories see them: NaN outside a table.
    ExprId *signals;
} Verification;

#endif
