// A run's Taylor series as formulas, by the usual recurrences on the graph. Loops that are built
// ahead of time are half as fast.
#ifndef SWEEP_COMPILE_TAYLOR_SERIES_H
#define SWEEP_COMPILE_TAYLOR_SERIES_H

#include "mass/mass.h"

// Laid out as a SeriesPlan's output. A square root must not touch zero within a step, and an
// exponential must not leap, so those bound it.
typedef struct TaylorSeries {
    int order;
    int row_size;
    ExprId *terms; // order + 1 rows; NULL if there is no series
} TaylorSeries;

// There is none for equations that are not smooth, or that would take more nodes than allowed.
TaylorSeries taylor_series(Graph *graph, Arena *arena, const MassSystem *system, int order,
                           int most_nodes);
// The states after a step of `span`, and then a number above 0 if the series' slope there is too
// far from the `rates`. `tolerances` are each state's atol, and then each one's rtol.
ExprId *taylor_step(Graph *graph, Arena *arena, const TaylorSeries *series, const ExprId *rates,
                    int size, ExprId span, const ExprId *tolerances);

#endif
