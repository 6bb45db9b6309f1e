// One row of a design on its own.
#ifndef SWEEP_RUN_SINGLE_H
#define SWEEP_RUN_SINGLE_H

#include "compile/solver.h"
#include "results/row.h"

// Solves the run, or does its whole search, on the calling thread. With the study's own solver the
// row is the one in results.csv. Threads may call it at once, each with its own arena.
Row *solve_row(const Design *design, Solver *solver, uint64_t run, Arena *arena);

#endif
