// Holds an accepted step against the model's switches: it may be cut short, or taken again.
#ifndef SWEEP_SOLVE_EVENTS_LOCATE_H
#define SWEEP_SOLVE_EVENTS_LOCATE_H

#include "solve/pool.h"

// A step that may not be cut is still cut within this share of its ends.
#define NEAR_AN_END 2e-3
// A repeated step is aimed this share past its crossing.
#define JUST_PAST (0.1 * NEAR_AN_END)
// A signal that moves this many times its noise in a step is no ripple.
#define ABOVE_NOISE 100.0
// A signal this many times as far inside as its bound was loosened is well clear of it.
#define WELL_CLEAR 16.0
// Past its switch a formula may run away, and the tolerance with it. A step in which a state has
// grown so many times by its end is not cut, but repeated. An interpolant of low order
// is as far off early in its step as late.
static inline double most_growth(const Pool *pool) {
    return pool->method->order > 5 ? 100 : 10;
}

// Has the step taken again to end at `time`. False if the clock cannot tell that from its ends.
bool repeat_step(const Lane *lane, double time);
bool may_need_repeating(const Pool *pool, const Switch *own);
// Has the step repeated to end just past a crossing at `time`, if it must not be cut there.
bool repeat_to_end_at(const Lane *lane, const Switch *own, double time);

// For a lane in which the screen has flagged a switch. Marks it as cut, or as no longer accepted.
// Gives whether its step was shortened, and so must be sampled again.
bool locate_first_event(const Lane *lane);

// No step can reach an event at the edge of the equations' domain, as when a tank with the outflow
// sqrt(h) runs empty. Moves a lane that is stuck within its tolerances of one across, if it is.
bool slide_onto_event(const Lane *lane);

#endif
