// One row of a design on its own.
#ifndef SWEEP_RUN_SINGLE_H
#define SWEEP_RUN_SINGLE_H

#include "design/fit/fit.h"
#include "results/row.h"

// Solves the run, or does its whole search, on the calling thread. With the study's own solver the
// row is the one in results.csv. Threads may call it at once, each with its own arena.
Row *solve_row(const Design *design, Solver *solver, uint64_t run, Arena *arena);

// Searches or fits one row after another, each with all the lanes and threads that `pace` gives.
// Start it zeroed but for the first three.
typedef struct LoneSearch {
    const Design *design;
    Solver *solver;
    Pace pace;
    Fitter *fitter;
} LoneSearch;

// NULL if the pace said to stop.
Row *lone_search_row(LoneSearch *search, uint64_t run, Arena *arena);
void lone_search_free(LoneSearch *search);

#endif
