// The study whose runs are a study's map from initial to final states.
#ifndef SWEEP_COMPILE_SIDE_RUNS_MAP_STUDY_H
#define SWEEP_COMPILE_SIDE_RUNS_MAP_STUDY_H

#include "study/study.h"

typedef struct MapStudy {
    // It takes the initial values of the mapped states from the results that follow the outcome.
    Study study;
    int *states; // the mapped ones
    int order;
    const char **names;
    bool *periodic;
    ExprId *outputs; // as a PeriodMap has them
} MapStudy;

// NULL if the study has neither floquet() nor periodic(). The caller frees its model's graph.
MapStudy *map_study_new(const Study *study, Arena *arena);

#endif
