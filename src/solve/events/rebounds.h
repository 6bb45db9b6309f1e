// An action may turn the motion back at the switch that set it off, or halt it there. The event
// must then fire again if the signal goes any deeper: nothing falls through a floor.
#ifndef SWEEP_SOLVE_EVENTS_REBOUNDS_H
#define SWEEP_SOLVE_EVENTS_REBOUNDS_H

#include "solve/pool.h"

typedef struct Impact {
    int index; // of the switch
    double mode, depth;
} Impact;

typedef struct Impacts {
    int event;
    LaneSet lanes;
    Impact in_lane[MOST_LANES];
    double approach[MOST_LANES];
} Impacts;

// Before the event acts. False if no lane has just crossed a switch of its condition.
bool note_impacts(Pool *pool, int event, LaneSet lanes, Impacts *impacts);
// After it. Gives the lanes that have come to rest.
LaneSet follow_impacts(Pool *pool, const Impacts *impacts, LaneSet lanes);
// Once an instant's events have fired. A signal that is on its way out is only a rounding deep, and
// to search for that crossing would cost a step. So its switch takes the outer mode now, with
// bounds that reach as far as the signal. Gives the lanes in which any did.
LaneSet turn_switches_back(Pool *pool, LaneSet lanes);

// Before an instant's events. Gives whether a halted motion has gone deeper.
bool check_rearmings(const Lane *lane);
// After them.
void lay_rearmings(const Lane *lane);

#endif
