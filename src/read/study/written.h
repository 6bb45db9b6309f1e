// A study's model as a reader wants it: with its parameters' names, which loading folds away.
#ifndef SWEEP_READ_STUDY_WRITTEN_H
#define SWEEP_READ_STUDY_WRITTEN_H

#include "study/study.h"
#include "syntax/tree.h"

typedef struct Coordinate {
    int velocity;           // its state
    ExprId unforced;        // Lagrange's equation without the force
    const Tree *force_tree; // NULL if it has no entry in [forces]
    ExprId force;
} Coordinate;

typedef struct WrittenEquation {
    const Tree *left, *right;
} WrittenEquation;

typedef struct WrittenModel {
    Model *model; // in which parameter i is the leaf PARAMETER i; NULL without [energy]
    Coordinate *coordinates;
    int coordinate_count;
    bool failed;                // with names for numbers, the energies pass some limit on size
    WrittenEquation *equations; // those of [equations]
    int equation_count;
} WrittenModel;

// The caller frees the model's graph.
WrittenModel study_written_model(const Study *study, Arena *arena);

#endif
