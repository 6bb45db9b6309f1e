// Formulas that differ only in an index, written once: x(i)'' = x(i + 1) - x(i) for i in 2:9.
#ifndef SWEEP_REPORT_ALGEBRA_FAMILIES_H
#define SWEEP_REPORT_ALGEBRA_FAMILIES_H

#include "report/algebra/equations.h"

// `names` has what each formula is about, such as "x(3)".
FormulaList families_fold(FormulaList formulas, const char *const *names, Arena *arena);
// The name without the numbers of its indices: "cell().T()".
const char *family_outline(const char *name, Arena *arena);

#endif
