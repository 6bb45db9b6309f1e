// An FMU, read as a model file that declares its parameters, its inputs and its default experiment.
#ifndef SWEEP_READ_FMU_FMU_FILE_H
#define SWEEP_READ_FMU_FMU_FILE_H

#include "fmu/binding.h"
#include "read/formula/lower.h"

// What that file calls the condition of the FMU having ended the run.
#define FMU_HAS_TERMINATED "the FMU has terminated"

// Makes it the FMU of the lowerer's model. NULL after an error.
const Source *fmu_file_read(Lowerer *lowerer, const char *path, Span named_at);

// Whether the file declares it, as a parameter or as an input.
bool fmu_file_declares(const FmuVariable *variable);
// As a formula writes it: in backquotes unless it is a plain name, or several with dots.
const char *fmu_spelling(Arena *arena, const FmuVariable *variable);
// Exporters write a huge number for a range without an end.
bool fmu_is_limit(double end);
// One of its numbers, in the unit that a study knows it by.
double fmu_in_unit(const FmuVariable *variable, double value);
// The same as text: "9.81 m/s^2" or, if `bracketed`, "9.81 [m/s^2]".
const char *fmu_quantity(Arena *arena, const FmuVariable *variable, double value, bool bracketed);

#endif
