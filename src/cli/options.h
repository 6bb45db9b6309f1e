// The commands and their options, as tables that both the parser and --help read.
#ifndef SWEEP_CLI_OPTIONS_H
#define SWEEP_CLI_OPTIONS_H

#include "cli/arguments.h"

enum {
    FOR_RUN = 1,
    FOR_SHOW = 2,
    FOR_TRACE = 4,
    FOR_MERGE = 8,
    FOR_NEW = 16,
    FOR_REPORT = 32,
    FOR_COMPARE = 64,
    FOR_ALL = 127,
};

typedef struct Command {
    const char *name; // "" for running studies
    unsigned bit;
    CommandFunction function;
    const char *operand; // what it needs, for an error
    bool takes_several;
    const char *usage, *purpose, *examples;
} Command;

typedef enum OptionKind {
    OPTION_FLAG,    // a bool
    OPTION_TEXT,    // a const char *
    OPTION_COUNT,   // a uint64_t from 1
    OPTION_NUMBER,  // a const double *, to one that is not negative
    OPTION_THREADS, // an int
    OPTION_SHARD,
    OPTION_SET,
} OptionKind;

typedef struct Option {
    const char *name;
    const char *letter; // its short form, or NULL
    const char *value;  // as --help shows it; NULL for a flag
    OptionKind kind;
    unsigned commands;
    size_t field; // offset in Arguments
    const char *help;
} Option;

// Each ends in an entry without a name.
extern const Command COMMANDS[];
extern const Option OPTIONS[];

ExitStatus print_help(const Arguments *arguments);
ExitStatus print_version(const Arguments *arguments);

#endif
