// Reading the command line.
#ifndef SWEEP_CLI_ARGUMENTS_H
#define SWEEP_CLI_ARGUMENTS_H

#include "cli/command.h"

typedef ExitStatus (*CommandFunction)(const Arguments *arguments);

// Gives what to do, which for --help and --version is to print them. NULL after an error.
CommandFunction parse_arguments(int count, char **words, Arguments *arguments, Arena *arena,
                                Diagnostics *diag);

#endif
