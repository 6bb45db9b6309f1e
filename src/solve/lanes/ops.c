#include "solve/gsl_stepper.h"
#include "solve/lanes/common.h"

static void attempt_with_gsl(Pool *pool) {
    const bool disturbed = pool->stale_slopes != 0;
    refresh_slopes(pool);
    plan_step(pool);
    gsl_stepper_attempt(pool, disturbed);
}

static const Stepper GSL_STEPPER = {.attempt = attempt_with_gsl};

extern const LaneOps LANE_OPS PER_TARGET(LANE_OPS);
const LaneOps LANE_OPS = {
    .steppers = {[FAMILY_EXPLICIT] = &EXPLICIT_STEPPER,
                 [FAMILY_TAYLOR] = &TAYLOR_STEPPER,
                 [FAMILY_ROSENBROCK] = &ROSENBROCK_STEPPER,
                 [FAMILY_COLLOCATION] = &COLLOCATION_STEPPER,
                 [FAMILY_GSL] = &GSL_STEPPER},
    .judge = judge_step,
    .advance = advance_lanes,
    .sample = sample_nodes,
    .screen_guard = screen_guard,
    .screen_watch = screen_watch,
    .interpolate = interpolate_lane,
    .load_probe = load_probe,
    .factorise_mass = factorise_mass,
};
