#include "solve/lanes/projection.h"

#include "solve/failure.h"

// A step that ends on a switch stays there. The slopes and samples of the step's end are kept,
// since the states move by less than the step's error.
LaneSet project_lanes(Pool *pool) {
    const ConstraintPart *constraints = &pool->system->constraints;
    const LaneSet lanes = pool->step.accepted;
    Lanes *y = as_lanes(pool->step.y[0]);
    Lanes *projected = as_lanes(pool->step.projected);
    const int stride = constraints->count + 1;
    call_kernel(pool, constraints->projection, lanes, pool->step.end, y, projected, stride);
    LaneSet broken = 0;
    for (int v = 0; v < pool->batch.vectors; v++, y += pool->size, projected += stride) {
        const Mask moves =
            mask_of(pool->method->keeps_history ? 0 : lanes & ~pool->step.at_event, v);
        for (int k = 0; k < constraints->count; k++) {
            y[constraints->states[k]] =
                lanes_choose(moves, projected[k], y[constraints->states[k]]);
        }
        broken |= set_of((Mask)(projected[constraints->count] != 0), v) & lanes;
    }
    for (LaneSet left = broken; left;) {
        const Lane lane = pool_lane(pool, take_lane(&left));
        const double number = *lane_entry(&lane, pool->step.projected, stride, constraints->count);
        fail_run(&lane,
                 "the constraint '%s' no longer holds at t = %s. Check whether the mechanism locks "
                 "there, or is made to jump; if not, take shorter steps",
                 constraints->names[number >= 1 ? (int)number - 1 : 0], lane_now_text(&lane).text);
    }
    return broken;
}
