// Hashes of what a study's formulas compute, whatever their place in the graph and their names.
// They tell whether a number that was stored for one reading of a study serves for another.
#ifndef SWEEP_STUDY_IDENTITY_H
#define SWEEP_STUDY_IDENTITY_H

#include "study/study.h"

typedef struct FormulaHasher FormulaHasher;

// `wording` stands for the text of the measures. It identifies the results whose origin is neither
// a reducer nor a linear query.
FormulaHasher *formula_hasher_new(const Study *study, uint64_t wording, Arena *arena);

// Of the axes, the equations, the events and the solver's settings. The others assume it.
uint64_t hash_of_motion(FormulaHasher *hasher);
uint64_t hash_of_result(const FormulaHasher *hasher, int result);
uint64_t hash_of_measure(FormulaHasher *hasher, const Measure *measure);
uint64_t hash_of_check(FormulaHasher *hasher, const Check *check);

// A row keeps its results if they are no more than this.
enum { KEPT_RESULT_LIMIT = 255 };

// The results that the measures and checks are made of, in increasing order.
int *judged_results(const Study *study, Arena *arena, int *count);

#endif
