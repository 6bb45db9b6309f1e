// sweep trace of several runs, or with --step: traces.csv.
#ifndef SWEEP_CLI_TRACES_H
#define SWEEP_CLI_TRACES_H

#include "cli/command.h"
#include "run/traces.h"

// The request has its design, solver, runs, points and further signals. Gives EXIT_FAILED if a run
// did not pass; an error is left in `diag`.
ExitStatus write_traces(const Arguments *arguments, TracesRequest request, Arena *arena,
                        Diagnostics *diag);

#endif
