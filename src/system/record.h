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
    RUN_BREVITY,         // steps in a row that an instant has cut to a fraction
    RUN_BREVITY_LIMIT,   // how many it takes to change to the short method
    RUN_SPAN,            // of the step, for the short series
    RUN_RADIUS,          // the last estimate of the Jacobian's spectral radius
    RUN_NEXT_MOMENT,     // the earliest time at which a value is still wanted
    RUN_NEXT_INSTANT,    // the next that is known beforehand; a step ends there
    RUN_LEAD,            // how far ahead of the present the switches of time are read
    RUN_CHANGED_AT,      // the last instant that changed what formulas give
    RUN_STILL,           // how long steps have been too short for the clock
    RUN_RTOL,
    RUN_SHIFT,  // 1/(gamma h), for the matrix of a Rosenbrock step
    RUN_ORIGIN, // see model/late_clock.h
    RUN_SLOTS
};

// Each guard has two slots. It is undefined, with a NaN signal, while the first is NaN.
enum { BOUND_LOWER, BOUND_UPPER, BOUND_SLOTS };

// Each clock has these. It next ticks at first + count*period.
enum { CLOCK_FIRST, CLOCK_PERIOD, CLOCK_COUNT, CLOCK_SLOTS };

// Each reducer has these. An edge of the window is infinite until its event fires.
enum {
    ACC_FROM,
    ACC_UNTIL,
    ACC_VALUE, // the greatest value, the drift, the integral, a count, or the firing awaited
    ACC_OTHER, // its time, its origin, the integral of its size, or the last crossing
    ACC_NOISE, // how far the tolerances of the states leave the signal uncertain
    ACC_SLOTS,
    ACC_KEPT = ACC_SLOTS, // the first of an observer's `reads`
};

// A timed maximum also keeps the value and the time of the first peak that is as high.
enum { ACC_FIRST_PEAK = ACC_SLOTS, ACC_TIMED_SLOTS = ACC_FIRST_PEAK + 2 };

// Those that look for crossings.
enum { MOST_CYCLES = 4, KEPT_CROSSINGS = 2 * MOST_CYCLES + 1 };
enum {
    ACC_BOUNDS = ACC_SLOTS,
    ACC_SETTLE_SLOTS = ACC_BOUNDS + BOUND_SLOTS,
    ACC_FIRST = ACC_SETTLE_SLOTS, // upward crossing, and the intervals between those
    ACC_SHORTEST,
    ACC_LONGEST,
    ACC_CROSSINGS, // in both directions, and their times from the latest back
    ACC_LATEST,
    ACC_CHANGES = ACC_LATEST + KEPT_CROSSINGS, // of the half cycles, over 1 to MOST_CYCLES cycles
    ACC_PERIOD_SLOTS = ACC_CHANGES + MOST_CYCLES
};

// Those that look for turns have a side for the peaks, and one for the troughs upside down.
enum {
    SIDE_COUNT,
    SIDE_FIRST, // time
    SIDE_TIME,  // and height of the last
    SIDE_HEIGHT,
    SIDE_SHORTEST, // interval
    SIDE_LONGEST,
    SIDE_RISES, // of the height, added up
    SIDE_FALLS,
    SIDE_SLOTS
};
enum {
    TURN_DEPTH = ACC_NOISE,
    TURN_DIRECTION = ACC_SLOTS, // 0 before the first value
    TURN_SWINGS,                // added up
    TURN_WIDEST,
    TURN_SIDES,
    ACC_TURN_SLOTS = TURN_SIDES + 2 * SIDE_SLOTS
};

#endif
