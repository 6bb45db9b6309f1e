// A model's energies and equations, simplified as one would write them by hand.
#ifndef SWEEP_REPORT_ALGEBRA_EQUATIONS_H
#define SWEEP_REPORT_ALGEBRA_EQUATIONS_H

#include "report/algebra/notation.h"
#include "study/study.h"

typedef struct FormulaList {
    Formula *items;
    int count;
} FormulaList;

typedef struct PartEquations {
    const char *title; // its entry in [parts]
    FormulaList formulas;
} PartEquations;

typedef struct Equations {
    FormulaList energies; // kinetic and potential, if the model has them
    FormulaList motion;   // one for each equation, but for those that only say x' is the rate of x
    FormulaList constraints;
    FormulaList
        solved; // for the highest derivatives, where `motion` is not and the result is short
    PartEquations *parts;
    int part_count;
    int left_out; // equations too long or too many to be of use to a reader
} Equations;

// Parameters and definitions keep their names. `longest` bounds one formula's text, in bytes, and
// `most` the number of equations of motion. It does not change the study.
Equations equations_describe(const Study *study, size_t longest, int most, Arena *arena);

#endif
