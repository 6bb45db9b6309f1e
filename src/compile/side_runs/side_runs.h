// Derivatives, periodic states and Floquet multipliers. They come from runs beside a study's own,
// at tighter tolerances and by solvers of their own, so they hold across whatever a run can do and
// change no other result. A feed's runs are taken in batches, whose side runs share the lanes.
#ifndef SWEEP_COMPILE_SIDE_RUNS_SIDE_RUNS_H
#define SWEEP_COMPILE_SIDE_RUNS_SIDE_RUNS_H

#include "compile/side_runs/map_study.h"
#include "compile/side_runs/run_formulas.h"

typedef struct SideSolvers {
    const Study *study;
    const MapStudy *map_study;
    Solver *map, *widened;  // NULL where there is no such study
    double tolerance_scale; // of both
    SolveNeeded solve;
} SideSolvers;

SolverSettings side_settings(const Study *study, const SolverSettings *own);

// One thread's working space.
typedef struct SideRuns SideRuns;
// NULL if the study has no side runs.
SideRuns *side_runs_new(const SideSolvers *solvers, const Feed *feed, const bool *needed);
void side_runs_free(SideRuns *side);
// The feed's runs, each prepared with the results of its side runs.
Feed side_runs_feed(SideRuns *side);

#endif
