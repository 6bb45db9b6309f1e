// Holds an accepted step against the model's switches: it may be cut short, or taken again.
#ifndef SWEEP_SOLVE_EVENTS_LOCATE_H
#define SWEEP_SOLVE_EVENTS_LOCATE_H

#include "solve/pool.h"

// For a lane in which the screen has flagged a switch. Marks it as cut, or as no longer accepted.
// Gives whether its step was shortened, and so must be sampled again.
bool locate_first_event(const Lane *lane);

// No step can reach an event at the edge of the equations' domain, as when a tank with the outflow
// sqrt(h) runs empty. Moves a lane that is stuck within its tolerances of one across, if it is.
bool slide_onto_event(const Lane *lane);

#endif
