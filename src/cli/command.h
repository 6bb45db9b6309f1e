// What the commands of the program share.
#ifndef SWEEP_CLI_COMMAND_H
#define SWEEP_CLI_COMMAND_H

#include "run/execution.h"

typedef enum ExitStatus {
    EXIT_PASSED = 0,
    EXIT_FAILED = 1,    // a check failed, or a run could not be solved
    EXIT_BAD_INPUT = 2, // or bad usage
    EXIT_FAULT = 3,     // of the system, such as a full disk
} ExitStatus;

// The command line, parsed. Each option is a row of the table in cli/options.c.
typedef struct Arguments {
    const char *command_line; // quoted for a shell
    int command;              // its place in COMMANDS
    const char **operands;    // files, folders or a name; there are as many as the command takes
    int operand_count;
    const char *similar_command; // that the first operand may be a slip for, or NULL
    Overrides overrides;         // --set, --cases
    const char *out;             // NULL if not given, like the other texts
    int threads;                 // 0 to choose
    Shard shard;
    bool record, resume, dry_run, no_report, from_stdin, quiet, help, version;
    bool allow_fmu;
    bool latex;                // show
    bool json;                 // show
    const char *run;           // show, trace: see run/selection.h
    const char *step;          // trace
    const char *signals;       // trace: formulas separated by commas
    uint64_t points;           // trace; 0 if not given
    const char *from;          // new: the example to start from
    const char *study;         // merge: where the study file is now
    const double *rtol, *atol; // compare; NULL if not given
} Arguments;

ExitStatus command_run(const Arguments *arguments);
ExitStatus command_merge(const Arguments *arguments);
ExitStatus command_report(const Arguments *arguments);
ExitStatus command_compare(const Arguments *arguments);
ExitStatus command_show(const Arguments *arguments);
ExitStatus command_trace(const Arguments *arguments);
ExitStatus command_new(const Arguments *arguments);

// Prints the diagnostics to standard error and empties them. Gives the status that they call for:
// EXIT_PASSED if there was no error.
ExitStatus print_diagnostics(Diagnostics *diag);

// The study's path with the overrides, quoted for a shell: see Execution.study_arguments.
const char *quote_study_arguments(const char *path, const Overrides *overrides, Arena *arena);
const char *quote_command_line(int count, char **words, Arena *arena);

#endif
