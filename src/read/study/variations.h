// derivative(), floquet() and periodic(): what is found from the runs beside a run.
#ifndef SWEEP_READ_STUDY_VARIATIONS_H
#define SWEEP_READ_STUDY_VARIATIONS_H

#include "read/study/reader.h"

Value lower_derivative(Reader *reader, const Scope *scope, const Tree *call);
Value lower_floquet(Reader *reader, const Scope *scope, const Tree *call);
// Once the model is built: gives each periodic state the result that it starts from.
void add_periodic_results(Reader *reader);

// For a widened study: once its parameters are declared, and when it has been read.
void shift_parameters(Reader *reader);
void add_shifting_axes(Reader *reader);

#endif
