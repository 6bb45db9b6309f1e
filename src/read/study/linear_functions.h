// [linearize], and the measure functions that use the linearised model.
#ifndef SWEEP_READ_STUDY_LINEAR_FUNCTIONS_H
#define SWEEP_READ_STUDY_LINEAR_FUNCTIONS_H

#include "read/study/reader.h"

// Before any measure.
void read_linearize(Reader *reader, Entries entries);
// After the last formula has been lowered.
void finish_linearization(Reader *reader);

Value lower_mode(Reader *reader, const Scope *scope, const Tree *call);
Value lower_damping(Reader *reader, const Scope *scope, const Tree *call);
Value lower_pole(Reader *reader, const Scope *scope, const Tree *call);
Value lower_jacobian(Reader *reader, const Scope *scope, const Tree *call);
Value lower_linear(Reader *reader, const Scope *scope, const Tree *call);

#endif
