// Where a count such as N is swept, runs differ in their states and equations. The study is then
// read once for each shape that its model takes, always with the same axes.
//
// The largest shape stands for the whole study. Its measures, checks and objectives choose those of
// the run's shape, whose results they read, and its events include every other shape's.
#ifndef SWEEP_STUDY_SHAPES_H
#define SWEEP_STUDY_SHAPES_H

#include "base/names.h"
#include "study/study.h"

typedef struct ModelShape {
    Study *study;
    uint64_t key;    // see shape_key
    int *events;     // by its own: the whole study's event of that name
    NameMap signals; // of Signal: what can be traced
    // As they were read, before the first shape's came to stand for all.
    const Measure *measures;
    const Check *checks;
    int measure_count, check_count;
} ModelShape;

typedef struct ModelShapes {
    int *axes; // those that shape the model
    int axis_count;
    ModelShape *items; // the first is the whole study
    int count;
} ModelShapes;

// Stands for the values (SI, by axis) that a run gives the shaping axes.
uint64_t shape_key(const ModelShapes *shapes, const double *parameters);
// -1 if no run of the design has these values.
int shape_of_run(const ModelShapes *shapes, const double *parameters);
// The study whose model, reducers and states are those of this run. Any study may be asked.
Study *study_of_run(const Study *study, const double *parameters);
// Notes what can be traced in a shape: all that its study names, or some more signals.
void shape_list_signals(ModelShape *shape);
void shape_add_signals(ModelShape *shape, const Signal *signals, int count);

#endif
