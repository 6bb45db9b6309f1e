// A run's record: with its states, all that the lanes know of it, so that it can move between lanes
// and methods. It is the kernels' frame, and begins with these slots; the modes follow.
#ifndef SWEEP_SYSTEM_RECORD_H
#define SWEEP_SYSTEM_RECORD_H

enum {
    RUN_TIME, // since RUN_ORIGIN, like all times in the solver
    RUN_STEP, // to try next; 0 to estimate it
    RUN_START,
    RUN_STOP,
    RUN_MAX_STEP, // or the fixed step
    RUN_STEPS,
    RUN_LOG_ERROR,       // of the last accepted step
    RUN_GROWTH,          // the most by which the next step may grow, as a power of two
    RUN_STIFFNESS,       // evidence that the other method of `auto` would do better
    RUN_STIFFNESS_LIMIT, // how much of that it takes to change
    RUN_RADIUS,          // the last estimate of the Jacobian's spectral radius
    RUN_NEXT_MOMENT,     // the earliest time at which a value is still wanted
    RUN_STILL,           // how long steps have been too short for the clock
    RUN_RTOL,
    RUN_SHIFT,  // 1/(gamma h), for the matrix of a Rosenbrock step
    RUN_ORIGIN, // see model/late_clock.h
    RUN_SLOTS
};

// Each guard has two slots. It is undefined, with a NaN signal, while the first is NaN.
enum { BOUND_LOWER, BOUND_UPPER, BOUND_SLOTS };

// Each reducer has these. An edge of the window is infinite until its event fires.
enum {
    ACC_FROM,
    ACC_UNTIL,
    ACC_VALUE, // the greatest value, the drift, the integral, a count, or the firing awaited
    ACC_OTHER, // its time, its origin, the integral of its size, or the last crossing
    ACC_NOISE, // how far the tolerances of the states leave the signal uncertain
    ACC_SLOTS,
    ACC_KEPT = ACC_SLOTS, // the first of an observer's `reads`
    // Only for those that look for crossings.
    ACC_BOUNDS = ACC_SLOTS,
    ACC_FIRST = ACC_BOUNDS + BOUND_SLOTS,
    ACC_SHORTEST,
    ACC_LONGEST,
    ACC_CROSSING_SLOTS
};

#endif
