// One pass of a study, turned into a System.
#ifndef SWEEP_COMPILE_COMPILE_H
#define SWEEP_COMPILE_COMPILE_H

#include "compile/builder.h"

// NULL after an error.
SystemBuilder *compile_pass(const Setup *setup, int pass, Diagnostics *diag);
// The same system with observers that record `signals`. It shares the kernels that take steps, and
// has a graph of its own, which the caller frees. Unless it is lasting, its own are only
// interpreted.
SystemBuilder *compile_for_trace(const SystemBuilder *builder, Arena *arena, int pass,
                                 const Signal *signals, int count, bool is_lasting);
void close_kernels(const System *system);

#endif
