#include "solve/events/lanes/events.h"
#include "solve/lanes/projection.h"
#include "solve/measures/lanes/screen.h"
#include "solve/steppers/lanes/control.h"

extern const LaneOps LANE_OPS PER_TARGET(LANE_OPS);
const LaneOps LANE_OPS = {
    .steppers = {[FAMILY_EXPLICIT] = &EXPLICIT_STEPPER,
                 [FAMILY_TAYLOR] = &TAYLOR_STEPPER,
                 [FAMILY_SHORT_SERIES] = &SHORT_SERIES_STEPPER,
                 [FAMILY_ROSENBROCK] = &ROSENBROCK_STEPPER,
                 [FAMILY_COLLOCATION] = &COLLOCATION_STEPPER,
                 [FAMILY_GSL] = &GSL_STEPPER,
                 [FAMILY_COSIMULATION] = &COSIMULATION_STEPPER},
    .judge = judge_step,
    .advance = advance_lanes,
    .project = project_lanes,
    .sample = sample_nodes,
    .screen_guards = screen_guards,
    .observe = observe_level,
    .note_firing = note_firing,
    .load_probe = load_probe,
    .resolve = resolve_features,
    .locate = locate_in_lanes,
    .evaluate = evaluate_present,
    .first_instant = first_instant,
    .next_instant = next_instant,
};
