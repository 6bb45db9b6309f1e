#include "solve/consistent_states.h"

#include "solve/dense/bounds.h"
#include "solve/failure.h"

#include <math.h>

enum { MOST_ITERATIONS = 400, MOST_HALVINGS = 60 };

// Newton's method ends at a step of this many tolerances, of at least the second.
static const double CONVERGED = 0.1;
static const double TIGHTEST_RTOL = 1e-13;
// An initial value that was typed may be so far from the consistent one.
static const double GIVEN_RTOL = 1e-6;
// Of a state that has been solved for.
static const double FEW_ROUNDINGS = 16 * DBL_EPSILON;

typedef struct Newton {
    const Lane *lane;
    const System *system;
    Scratch *scratch;
    Point at;
    double *point, *step, *trial_step;
    double *values; // the residuals, then the slopes
} Newton;

static void find_residuals(const Newton *newton, double share) {
    for (int k = 0; k < newton->system->algebraic.count; k++) {
        newton->scratch->states[newton->system->algebraic.states[k]] =
            newton->point[k] + (share == 0 ? 0 : share * newton->step[k]);
    }
    evaluate(newton->scratch, &newton->system->algebraic.residuals, &newton->at, newton->values);
}

// Newton's step for the residuals at hand, and its length in tolerances; NaN if there is none.
static double find_step(const Newton *newton, double *step) {
    const System *system = newton->system;
    bool exact = true;
    for (int k = 0; k < system->algebraic.count; k++) {
        step[k] = newton->values[k];
        exact = exact && step[k] == 0;
    }
    if (exact) return 0;
    sparse_system_solve(newton->scratch->newton, step);
    double sum = 0;
    for (int k = 0; k < system->algebraic.count; k++) {
        const int state = system->algebraic.states[k];
        const double rtol =
            fmax(*lane_slot(newton->lane, system->record.rtol + state), TIGHTEST_RTOL);
        sum += fabs(step[k]) / (*lane_slot(newton->lane, system->record.atol + state) +
                                rtol * fabs(newton->point[k]));
    }
    return sum;
}

// Damped until the next step, with the same matrix, is shorter (Deuflhard's natural monotonicity).
static bool iterate(const Newton *newton, bool polish) {
    const int count = newton->system->algebraic.count;
    for (int round = 0; round < MOST_ITERATIONS; round++) {
        find_residuals(newton, 0);
        sparse_system_factorise(newton->scratch->newton, newton->values + count);
        const double length = find_step(newton, newton->step);
        if (!isfinite(length)) return false;
        if (length <= CONVERGED && round == 0 && !polish) return true;
        double share = 1;
        for (int halvings = 0; length > CONVERGED; halvings++) {
            find_residuals(newton, share);
            if (find_step(newton, newton->trial_step) < length) break;
            if (halvings == MOST_HALVINGS) return false;
            share /= 2;
        }
        for (int k = 0; k < count; k++) {
            newton->point[k] += share * newton->step[k];
        }
        if (length <= CONVERGED) return true;
    }
    return false;
}

bool satisfy_constraints(const Lane *lane, bool polish) {
    // A guess of zero often makes the matrix singular, as for z^3 = x, so others are tried too.
    static const double NUDGES[] = {0, 1e-3, 1, -1, 100, -100};
    const System *system = lane->pool->system;
    Scratch *scratch = lane->pool->scratch;
    const int count = system->algebraic.count;
    if (!scratch->newton) {
        scratch->newton = sparse_system_new(scratch->arena, count, system->algebraic.slopes);
        scratch->newton_work =
            ARENA_NEW(scratch->arena, double, 4 * count + system->algebraic.slopes.count);
    }
    double *work = scratch->newton_work;
    const Newton newton = {lane, system,       scratch,          lane_point(lane),
                           work, work + count, work + 2 * count, work + 3 * count};
    for (size_t attempt = 0; attempt < sizeof NUDGES / sizeof *NUDGES; attempt++) {
        for (int k = 0; k < count; k++) {
            newton.point[k] =
                *lane_state(lane, 0, system->algebraic.states[k]) + NUDGES[attempt] * (1 + 0.1 * k);
        }
        if (!iterate(&newton, polish)) continue;
        for (int k = 0; k < count; k++) {
            *lane_state(lane, 0, system->algebraic.states[k]) = newton.point[k];
        }
        return true;
    }
    return false;
}

void keep_modes_within_rounding(const Lane *lane) {
    const System *system = lane->pool->system;
    const Point point = lane_point(lane);
    for (const Switch *own = system->switches; own < system->switches + system->switch_count;
         own++) {
        if (own->role != ROLE_JUMP || own->kind != SWITCH_SIGN || !own->in_equations) continue;
        const double signal = lane_value(lane, &own->channel.formula, &point);
        if (bounds_hold(lane_bounds(lane, own->bounds), signal)) continue;
        double rounding = 0;
        for (int k = 0; k < system->algebraic.count; k++) {
            double *state = &lane->pool->scratch->states[system->algebraic.states[k]];
            const double kept = *state;
            *state *= 1 + FEW_ROUNDINGS;
            rounding += fabs(lane_value(lane, &own->channel.formula, &point) - signal);
            *state = kept;
        }
        if (fabs(signal) < rounding) lane_loosen_bounds(lane, own->bounds, rounding);
    }
}

bool keeps_initial_values(const Lane *lane) {
    const System *system = lane->pool->system;
    Scratch *scratch = lane->pool->scratch;
    if (!system->algebraic.given) return !has_failed(lane->run);
    const Point start = {.parameter = lane->run->parameters, .result = lane->run->results};
    evaluate(scratch, &system->start, &start, scratch->record);
    for (int k = 0; k < system->algebraic.count; k++) {
        const int state = system->algebraic.states[k];
        if (!system->algebraic.given[k]) continue;
        const double given = scratch->record[system->record.size + state];
        const double needed = *lane_state(lane, 0, state);
        const double rtol = fmax(*lane_slot(lane, system->record.rtol + state), GIVEN_RTOL);
        if (fabs(given - needed) <=
            *lane_slot(lane, system->record.atol + state) + rtol * fabs(needed))
            continue;
        fail_run(
            lane,
            "the mass matrix is singular, so the equations tie the states together, and %s = %.9g "
            "breaks that at t = %s. Start it at %.9g, or check for equations that say the same",
            system->state_names[state], given, lane_now_text(lane).text, needed);
    }
    return !has_failed(lane->run);
}
