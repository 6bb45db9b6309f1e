#include "solve/hidden_state.h"

#include "solve/failure.h"
#include "solve/lane_ops.h"

#include <math.h>

enum { MOST_EXCHANGES = 100 }; // between the model and the study's events, at one instant

static void take_changes(const Lane *lane, const Present *present) {
    for (int i = RUN_SLOTS; i < lane->pool->system->record.first_mode; i++) {
        *lane_slot(lane, i) = present->record[i];
    }
    for (int i = 0; i < lane->pool->size; i++) {
        *lane_state(lane, 0, i) = present->states[i];
    }
}

// Gives whether the run goes on.
static bool accept_step(const Lane *lane) {
    const HiddenState *hidden = &lane->pool->system->hidden;
    const Scratch *scratch = lane->pool->scratch;
    bool at_event =
        (lane->pool->step.at_event | lane->pool->step.at_instant) & lane_bit(lane->index);
    for (int exchange = 0; exchange < MOST_EXCHANGES; exchange++) {
        const Present present = {lane_point(lane), scratch->record, scratch->states, at_event};
        if (!hidden->accept(hidden->context, &present)) return true;
        take_changes(lane, &present);
        lane_disturb(lane);
        const bool goes_on = !lane->pool->ops->next_instant(lane->pool, lane_bit(lane->index));
        *lane_slot(lane, RUN_CHANGED_AT) = *lane_slot(lane, RUN_TIME);
        if (!goes_on) return false;
        at_event = false;
    }
    fail_run(lane, "the FMU and the study's events set each other off without end at t = %.9g",
             *lane_slot(lane, RUN_TIME));
    return false;
}

LaneSet accept_hidden_steps(Pool *pool, LaneSet lanes) {
    const HiddenState *hidden = &pool->system->hidden;
    LaneSet ended = 0;
    while (lanes) {
        const Lane lane = pool_lane(pool, take_lane(&lanes));
        if (!has_failed(lane.run) && !accept_step(&lane)) ended |= lane_bit(lane.index);
        double *step = lane_slot(&lane, RUN_STEP);
        if (hidden->longest_step) *step = fmin(*step, hidden->longest_step(hidden->context));
    }
    return ended;
}
