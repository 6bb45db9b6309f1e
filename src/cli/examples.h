// The example studies that are installed with the program.
#ifndef SWEEP_CLI_EXAMPLES_H
#define SWEEP_CLI_EXAMPLES_H

#include "base/arena.h"
#include "base/diagnostics.h"

// The path of the example of this name. NULL after an error, which lists the examples.
const char *example_find(Arena *arena, const char *name, Diagnostics *diag);

#endif
