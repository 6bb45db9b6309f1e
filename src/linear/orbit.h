// A run as a map from its initial states to its final ones: the map's fixed points and multipliers.
#ifndef SWEEP_LINEAR_ORBIT_H
#define SWEEP_LINEAR_ORBIT_H

#include "base/arena.h"
#include "numerics/differences.h"

typedef struct PeriodMap {
    // Its last inputs are the initial states. It gives the final ones, then how far each has
    // strayed from its start, and then the length of the run.
    BatchFunction function;
    int order;
    const char **names;
    const bool *periodic; // the states that are solved for
} PeriodMap;

typedef struct Orbit {
    double *point;
    double rtol;
    const double *least_sizes; // by state: below this its tolerance is absolute
    double *multipliers;       // their moduli, greatest first; missing where not resolved
    const char *failure;       // an orbit that has one is passed over
} Orbit;

// Moves each point's periodic states to where the run brings them back.
void close_orbits(const PeriodMap *map, Orbit *orbits, int count, Arena *arena);
void find_multipliers(const PeriodMap *map, Orbit *orbits, int count, Arena *arena);

#endif
