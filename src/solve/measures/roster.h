// A system's observers by what concerns them, so that nothing has to look through all of them.
#ifndef SWEEP_SOLVE_MEASURES_ROSTER_H
#define SWEEP_SOLVE_MEASURES_ROSTER_H

#include "system/system.h"

typedef struct ObserverList {
    const Observer **items;
    int count;
} ObserverList;

typedef struct Roster {
    ObserverList *by_event; // that count it, or have it as an edge
    ObserverList *by_level; // that follow a signal there
    ObserverList running;   // that keep a running integral
    ObserverList timed;     // that take a value at a given time
} Roster;

Roster roster_new(const System *system, Arena *arena);

#endif
