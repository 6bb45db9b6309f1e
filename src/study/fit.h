// Measured data, and what a fit to it needs to know.
#ifndef SWEEP_STUDY_FIT_H
#define SWEEP_STUDY_FIT_H

#include "study/reducer.h"

typedef struct Observation {
    size_t time;  // its place in DataSet.times
    double value; // SI
} Observation;

typedef struct DataColumn {
    Observation *observations; // in order of time
    size_t count;
    double sigma; // SI; 1 if none is given
    bool has_sigma;
    bool has_dimension; // that of its signal's unit
} DataColumn;

// The table of one experiment.
typedef struct DataSet {
    const char *name, *text; // of its entry
    const char *path;
    uint64_t hash; // of the file
    double *times; // increasing
    size_t time_count;
    Signal *signals; // what the model says of each column, with the unit to show both in
    DataColumn *columns;
    int column_count;
} DataSet;

typedef struct FitPlan {
    // The study read once more for each entry of [data]: with that entry's parameters and table,
    // the same axes, and nothing to measure.
    struct Study **experiments;
    int experiment_count;
    // Results that the fit fills in, not the solver: from `deviations` on, one for each axis.
    int rss, deviations;
    int first_measure; // of those that show them, which come last: each fit axis's, then the sum
} FitPlan;

#endif
