// All that a study's runs depend on, piece by piece, so that an edit can be named.
#ifndef SWEEP_READ_STUDY_PREMISES_H
#define SWEEP_READ_STUDY_PREMISES_H

#include "study/identity.h"

typedef struct Premise {
    const char *name; // "'k' in [parameters]", "the file 'road.csv'"; several may share one
    uint64_t hash;
} Premise;

typedef struct Premises {
    Premise *items;
    int count;
    FormulaHasher *hasher;
} Premises;

// Every entry counts, unless it is known to matter only once the runs are solved.
Premises study_premises(const Study *study, Arena *arena);

// NULL if they are the same, in any order. Else the first difference: "'k' in [sweep] is new".
const char *premises_difference(const Premises *old, const Premises *new, Arena *arena);

#endif
