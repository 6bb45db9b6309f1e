#include "solve/events/poles.h"

#include "solve/dense/bounds.h"
#include "solve/failure.h"

#include <math.h>

// Before a pole, a formula is this much larger a thousand times nearer; sin(x)/x is not.
static const double SOARING = 100;
static const double FARTHER = 1e3;
// The nearer look, as shares of the step and of the time (hard/failures/weak_pole).
static const double GAP_OF_STEP = 1e-9;
static const double GAP_OF_TIME = 1e-12;

// Only the time and the divisor's own states go back, and in a straight line: the step may be far
// shorter than `lead`, and the other states far from smooth.
static Point point_before(const Lane *lane, const Switch *divisor, double time, double lead) {
    const Pool *pool = lane->pool;
    Point point = probe_point(lane, time);
    point.time -= lead;
    for (int k = 0; k < divisor->state_count; k++) {
        const int i = divisor->states[k];
        const double rise =
            *lane_state(lane, pool->step.nodes.count - 1, i) - *lane_state(lane, 0, i);
        pool->scratch->states[i] -= lead * rise / pool->step.span[lane->index];
    }
    return point;
}

// The first of a function's values that soars towards the divisor's zero at `time`, or -1.
static int first_to_soar(const Lane *lane, const Switch *divisor, const RunFunction *function,
                         int count, double time, double gap) {
    Arena arena = {0};
    double *values = ARENA_NEW(&arena, double, 2 * count);
    for (int k = 0; k < 2; k++) {
        const Point point = point_before(lane, divisor, time, k == 0 ? FARTHER * gap : gap);
        evaluate(lane->pool->scratch, function, &point, values + k * count);
    }
    int found = -1;
    for (int i = count - 1; i >= 0; i--) {
        if (fabs(values[count + i]) > SOARING * fabs(values[i])) found = i;
    }
    arena_free(&arena);
    return found;
}

static bool passes_zero(const Lane *lane, const Switch *divisor) {
    const double first = *lane_sample(lane, 0, divisor->channel.sample);
    for (int node = 1; node < lane->pool->step.nodes.count; node++) {
        if ((*lane_sample(lane, node, divisor->channel.sample) < 0) != (first < 0)) return true;
    }
    return false;
}

static void examine_divisor(const Lane *lane, int index) {
    const Pool *pool = lane->pool;
    const double until = pool->step.end[lane->index];
    const System *system = pool->system;
    const Switch *own = &system->switches[index];
    const double begin = pool->step.begin[lane->index];
    const double gap = GAP_OF_STEP * pool->step.span[lane->index] + GAP_OF_TIME * fabs(until);
    Crossing zero;
    if (!first_crossing(LANE_SIGNAL(lane, &own->channel),
                        bounds_of_sign(*lane_sample(lane, 0, own->channel.sample)), begin, until,
                        &zero))
        return;
    const bool is_cut = (pool->step.at_event | pool->step.at_instant) & lane_bit(lane->index);
    if (is_cut && zero.outside > until - gap) return;
    // A stiff state's rate is noisy, so the quotient itself must soar too.
    if (own->quotient.evaluate && first_to_soar(lane, own, &own->quotient, 1, zero.inside, gap) < 0)
        return;
    const int state = first_to_soar(lane, own, &system->run_rates, system->size, zero.inside, gap);
    if (state >= 0) explain_pole(lane, index, state, zero.outside);
}

bool fails_at_a_pole(const Lane *lane) {
    const System *system = lane->pool->system;
    for (int i = 0; i < system->switch_count; i++) {
        if (system->switches[i].is_divisor && passes_zero(lane, &system->switches[i]))
            examine_divisor(lane, i);
    }
    return has_failed(lane->run);
}
