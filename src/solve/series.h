// A run's Taylor series as formulas, by the usual recurrences on the graph.
#ifndef SWEEP_SOLVE_SERIES_H
#define SWEEP_SOLVE_SERIES_H

#include "solve/mass.h"

// Row k holds the k-th terms of the states, and then those of the leashed formulas.
//
// A leashed formula may move only so far in a step for the series to be trusted: a square root must
// not touch zero, and an exponential must not leap. Row 0 holds how far.
typedef struct TaylorSeries {
    int order;
    int row_size;
    ExprId *terms; // order + 1 rows; NULL if there is no series
} TaylorSeries;

// There is none for equations that are not smooth, or that would take more nodes than allowed.
TaylorSeries taylor_series(Graph *graph, Arena *arena, const MassSystem *system, int order,
                           int most_nodes);

#endif
