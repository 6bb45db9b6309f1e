// Decides at an instant which contacts stick, and to which side the others move.
#ifndef SWEEP_SOLVE_EVENTS_CONTACTS_H
#define SWEEP_SOLVE_EVENTS_CONTACTS_H

#include "solve/pool.h"

// Before the first instant's switches take their modes.
void start_contacts(const Lane *lane);
// Before anything changes at a later one.
void note_contacts(Pool *pool, LaneSet lanes);
// Once the switches have their modes. Gives the lanes in which it changed a side or a state.
LaneSet revise_contacts(Pool *pool, LaneSet lanes);

// After an event's actions on the lanes that have just struck the switch `floor`. Lays those to
// rest that are still on it, and whose further bounces would be lost in the tolerance. Gives them.
// `approach` is by lane.
LaneSet come_to_rest(Pool *pool, int event, int floor, LaneSet lanes, const double *approach);
bool rests_on(const Lane *lane, int floor);

#endif
