// The runs of a study: how many there are, and the parameter values of each.
#ifndef SWEEP_DESIGN_DESIGN_H
#define SWEEP_DESIGN_DESIGN_H

#include "design/distributions.h"
#include "design/sampler.h"
#include "study/study.h"

#define DESIGN_RUN_LIMIT UINT64_C(4000000000)

typedef enum ExtentKind {
    EXTENT_CASES,   // the rows of the cases table
    EXTENT_VALUES,  // one list or range
    EXTENT_SAMPLES, // all sampled axes, which stand where the first of them is written
} ExtentKind;

// One direction of the grid. Runs are numbered from 1, the first extent varying slowest.
typedef struct Extent {
    ExtentKind kind;
    int axis; // the first axis that moves along it; -1 for a cases table with no such column
    uint64_t count;
    uint64_t stride; // the difference in run number between neighbours
} Extent;

// Read-only once made, so threads share it.
typedef struct Design {
    const Study *study;
    uint64_t run_count; // rows of results; a whole search is one
    Extent *extents;
    int extent_count;
    int *extent_of; // by axis; -1 for an axis that is searched
    int *sampled;   // the sampled axes, in order
    int sampled_count;
    int *searched; // the boundary, maximize, minimize and fit axes, in order
    int searched_count;
    // Runs for each sample: 1, or sampled_count + 2 under `sensitivity = yes`. See SampleRole.
    int runs_per_sample;
    Sampler sampler;
    Copula copula;
} Design;

// NULL after an error: too many runs, or a run outside the model's valid ranges.
Design *design_new(const Study *study, Arena *arena, Diagnostics *diag);

bool axis_is_searched(const Axis *axis);
// Then all its searched axes are fitted.
bool design_is_fit(const Design *design);

// A run's values by axis, each in its axis's unit. A searched axis is missing: see Row.
void design_values(const Design *design, uint64_t run, double *values);
// The same values as the solver takes them. `si` may be `values`.
void design_to_si(const Design *design, const double *values, double *si);
// NULL if the cases have no names.
const char *design_case_name(const Design *design, uint64_t run);

// A run's place along one extent, from 0; and the run at the given place along each.
uint64_t design_place(const Design *design, uint64_t run, int extent);
uint64_t design_run_at(const Design *design, const uint64_t *places);

// Saltelli's layout. Along the extent of samples, place = sample*runs_per_sample + role.
// A and B are independent draws; SAMPLE_AB + i is A with the axis sampled[i] taken from B.
// Without sensitivity every run is an A. Only A and B runs are independent samples.
typedef enum SampleRole { SAMPLE_A, SAMPLE_B, SAMPLE_AB } SampleRole;

#endif
