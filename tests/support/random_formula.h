// Seeded random formulas of a, b and c, with their values by libm, apart from the engine.
#ifndef SWEEP_TESTS_SUPPORT_RANDOM_FORMULA_H
#define SWEEP_TESTS_SUPPORT_RANDOM_FORMULA_H

#include <stdint.h>

enum { FORMULA_VARIABLES = 3 };

typedef struct RandomFormula RandomFormula;

// Evenly spread from `low` to `high`. Advances `seed`.
double random_between(uint64_t *seed, double low, double high);

// Each of the language's operators and functions in turn, by `number`, on random operands.
const RandomFormula *random_formula(uint64_t *seed, int number, int depth);
const char *formula_text(const RandomFormula *formula);
double formula_value(const RandomFormula *formula, const double *point);
// How far a few roundings in each operation can move the value. NaN if it is not finite there.
double formula_rounding(const RandomFormula *formula, const double *point);

#endif
