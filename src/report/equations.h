// A model's energies and equations, simplified as one would write them by hand.
#ifndef SWEEP_REPORT_EQUATIONS_H
#define SWEEP_REPORT_EQUATIONS_H

#include "algebra/notation.h"
#include "study/study.h"

typedef struct Formulas {
    Formula *items;
    int count;
} Formulas;

typedef struct Equations {
    Formulas energies; // kinetic and potential, if the model has them
    Formulas motion;   // one for each equation, but for those that only say x' is the rate of x
    Formulas solved;   // for the highest derivatives, where `motion` is not and the result is short
    int left_out;      // equations too long or too many to be of use to a reader
} Equations;

// Parameters and definitions keep their names. `longest` bounds one formula's text, in bytes, and
// `most` the number of equations of motion. It does not change the study.
Equations equations_describe(const Study *study, size_t longest, int most, Arena *arena);

#endif
