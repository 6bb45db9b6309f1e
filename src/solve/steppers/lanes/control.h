// What all steppers share: planning a step, weighing its error, and judging it.
#ifndef SWEEP_SOLVE_STEPPERS_LANES_CONTROL_H
#define SWEEP_SOLVE_STEPPERS_LANES_CONTROL_H

#include "solve/dense/lanes/sample.h"

// One over the tolerance of a state that goes from `from` to `to`.
LANES_INLINE Lanes weight_of(const Pool *pool, const Lanes *record, int state, Lanes from,
                             Lanes to) {
    const Lanes size = lanes_higher(lanes_abs(from), lanes_abs(to));
    return 1.0 / lanes_fma(size, record[pool->system->record.rtol + state],
                           record[pool->system->record.atol + state]);
}

// The error is a mean square, but a fault in one state is never spread over more than this many.
LANES_INLINE double error_share(const Pool *pool) {
    enum { MOST_SHARING = 16 };
    return 1.0 / (pool->size > MOST_SHARING ? MOST_SHARING : pool->size + (pool->size == 0));
}

// Sets `stiffness` from two points near the step's end, and the rates there.
void compare_twins(Pool *pool, const Lanes *const points[2], const Lanes *const slopes[2],
                   const Lanes *weights, double least_distance) PER_TARGET(compare_twins);
// Puts the inner nodes of these lanes on the straight line from the first to the last.
void straighten_nodes(Pool *pool, LaneSet lanes) PER_TARGET(straighten_nodes);
// Gives a step to the lanes of a vector that have none yet.
void estimate_first_step(const Pool *pool, int v, const Lanes *rates)
    PER_TARGET(estimate_first_step);
// Sets end and span.
void plan_end(Pool *pool) PER_TARGET(plan_end);
// The error of a fixed step: none, unless its result is not finite or it was abandoned.
void require_finite(Pool *pool) PER_TARGET(require_finite);
void judge_step(Pool *pool) PER_TARGET(judge_step);
void advance_lanes(Pool *pool) PER_TARGET(advance_lanes);

extern const Stepper EXPLICIT_STEPPER PER_TARGET(EXPLICIT_STEPPER);
extern const Stepper TAYLOR_STEPPER PER_TARGET(TAYLOR_STEPPER);
extern const Stepper SHORT_SERIES_STEPPER PER_TARGET(SHORT_SERIES_STEPPER);
extern const Stepper ROSENBROCK_STEPPER PER_TARGET(ROSENBROCK_STEPPER);
extern const Stepper COLLOCATION_STEPPER PER_TARGET(COLLOCATION_STEPPER);
extern const Stepper GSL_STEPPER PER_TARGET(GSL_STEPPER);
extern const Stepper COSIMULATION_STEPPER PER_TARGET(COSIMULATION_STEPPER);

#endif
