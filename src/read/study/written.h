// A study's model as a reader wants it: with its parameters' names, which loading folds away.
#ifndef SWEEP_READ_STUDY_WRITTEN_H
#define SWEEP_READ_STUDY_WRITTEN_H

#include "study/study.h"
#include "syntax/tree.h"

typedef struct Coordinate {
    int velocity;    // its state
    ExprId unforced; // Lagrange's equation with the reactions, but without the force
    const char *name;
    const Tree *force_tree; // NULL unless an entry of [forces] is its own, word for word
    ExprId force;
} Coordinate;

typedef struct WrittenEquation {
    const Tree *left, *right;
    const char *loop;   // "for i in 1:N", or NULL
    const char *part;   // the entry of [parts] that it belongs to, or NULL
    bool is_constraint; // then `left` is its name
} WrittenEquation;

typedef struct WrittenModel {
    Model *model; // in which parameter i is the leaf PARAMETER i; NULL without [energy]
    Coordinate *coordinates;
    int coordinate_count;
    bool failed;                // with names for numbers, the energies pass some limit on size
    WrittenEquation *equations; // [equations], [constraints] and the parts' energies, each once
    int equation_count;
    WrittenEquation *energies; // the study's own, if its coordinates have indices
    int energy_count;
    bool has_indices, parts_have_energy;
} WrittenModel;

// The caller frees the model's graph.
WrittenModel study_written_model(const Study *study, Arena *arena);

#endif
