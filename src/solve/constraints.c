#include "solve/constraints.h"

#include "solve/notes.h"

#include <math.h>

enum { MOST_ITERATIONS = 400, MOST_HALVINGS = 60 };

typedef struct Newton {
    const Lane *lane;
    const Problem *problem;
    Formulas *formulas;
    Leaves leaves;
    double *point, *step, *trial_step;
    double *values; // the residuals, then the slopes
} Newton;

static void evaluate(const Newton *newton, double share) {
    for (int k = 0; k < newton->problem->algebraic_count; k++) {
        newton->formulas->states[newton->problem->algebraic[k]] =
            newton->point[k] + (share == 0 ? 0 : share * newton->step[k]);
    }
    evaluator_run(newton->formulas->constraints, &newton->leaves, newton->values);
}

// Newton's step for the residuals at hand, and its length in tolerances; NaN if there is none.
static double find_step(const Newton *newton, double *step) {
    const Problem *problem = newton->problem;
    bool exact = true;
    for (int k = 0; k < problem->algebraic_count; k++) {
        step[k] = newton->values[k];
        exact = exact && step[k] == 0;
    }
    if (exact) return 0;
    sparse_system_solve(newton->formulas->newton, step);
    double sum = 0;
    for (int k = 0; k < problem->algebraic_count; k++) {
        const int state = problem->algebraic[k];
        const double rtol = fmax(*lane_slot(newton->lane, problem->rtol + state), 1e-13);
        sum += fabs(step[k]) /
               (*lane_slot(newton->lane, problem->atol + state) + rtol * fabs(newton->point[k]));
    }
    return sum;
}

// Damped until the next step, with the same matrix, is shorter (Deuflhard's natural monotonicity).
static bool iterate(const Newton *newton) {
    const int count = newton->problem->algebraic_count;
    for (int round = 0; round < MOST_ITERATIONS; round++) {
        evaluate(newton, 0);
        sparse_system_factorise(newton->formulas->newton, newton->values + count);
        const double length = find_step(newton, newton->step);
        if (!isfinite(length)) return false;
        // Polishing a state that has just crossed a switch could carry it back.
        if (length <= 0.1 && round == 0 && *lane_slot(newton->lane, RUN_STEPS) > 0) return true;
        double share = 1;
        for (int halvings = 0; length > 0.1; halvings++) {
            evaluate(newton, share);
            if (find_step(newton, newton->trial_step) < length) break;
            if (halvings == MOST_HALVINGS) return false;
            share /= 2;
        }
        for (int k = 0; k < count; k++) {
            newton->point[k] += share * newton->step[k];
        }
        if (length <= 0.1) return true;
    }
    return false;
}

bool satisfy_constraints(const Lane *lane) {
    // A guess of zero often makes the matrix singular, as for z^3 = x, so others are tried too.
    static const double NUDGES[] = {0, 1e-3, 1, -1, 100, -100};
    const Problem *problem = lane->pool->problem;
    Formulas *formulas = lane->pool->formulas;
    const int count = problem->algebraic_count;
    if (!formulas->newton) {
        formulas->newton = sparse_system_new(formulas->arena, count, problem->constraint_slopes);
        formulas->newton_work =
            ARENA_NEW(formulas->arena, double, 4 * count + problem->constraint_slopes.count);
    }
    double *work = formulas->newton_work;
    const Newton newton = {lane, problem,      formulas,         lane_leaves(lane),
                           work, work + count, work + 2 * count, work + 3 * count};
    for (size_t attempt = 0; attempt < sizeof NUDGES / sizeof *NUDGES; attempt++) {
        for (int k = 0; k < count; k++) {
            newton.point[k] =
                *lane_state(lane, 0, problem->algebraic[k]) + NUDGES[attempt] * (1 + 0.1 * k);
        }
        if (!iterate(&newton)) continue;
        for (int k = 0; k < count; k++) {
            *lane_state(lane, 0, problem->algebraic[k]) = newton.point[k];
        }
        return true;
    }
    return false;
}

bool keeps_initial_values(const Lane *lane) {
    const Problem *problem = lane->pool->problem;
    const Model *written = problem->study->passes[lane->job->pass].model;
    for (int k = 0; k < problem->algebraic_count && problem->model != written; k++) {
        const int state = problem->algebraic[k];
        if (written->states[problem->state_of[state]].kind == STATE_ALGEBRAIC) continue;
        const double given = expr_evaluate(problem->graph, problem->initial_states[state],
                                           &(Leaves){.parameter = lane->job->parameters});
        const double needed = *lane_state(lane, 0, state);
        const double rtol = fmax(*lane_slot(lane, problem->rtol + state), 1e-6);
        if (fabs(given - needed) <= *lane_slot(lane, problem->atol + state) + rtol * fabs(needed))
            continue;
        fail_run(
            lane,
            "the mass matrix is singular, so the equations tie the states together, and %s = %.9g "
            "breaks that at t = %.9g. Start it at %.9g, or check for equations that say the same",
            state_name(problem, state), given, *lane_slot(lane, RUN_TIME), needed);
    }
    return !has_failed(lane->job);
}
