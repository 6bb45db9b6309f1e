#include "cli/options.h"

#include <stdio.h>

const Command COMMANDS[] = {
    {"", FOR_RUN, command_run, "a study file", true, "sweep STUDY.ini... [OPTION]...",
     "Run studies, check every run, and write results and a report.",
     "  sweep new demo && sweep demo.ini        write a small study, and run it\n"
     "  sweep studies/*.ini --out results       run many, with one exit status\n"
     "  sweep study.ini --set k=3               fix a parameter, removing its axis\n"
     "  sweep study.ini --set study.rtol=1e-10  change a [study] key\n"
     "  sweep study.ini --resume                go on after Ctrl-C or a crash\n"
     "  mpirun -n 4 sweep study.ini             share the runs among four processes\n"},
    {"show", FOR_SHOW, command_show, "a study or model file", false, "sweep show FILE",
     "Print the derived equations, A, B, C, D and the modes.",
     "  sweep show studies/models/cart_pendulum.ini\n"
     "  sweep show studies/models/pendulum.ini --set L=2 --latex\n"},
    {"trace", FOR_TRACE, command_trace, "a study file", false, "sweep trace STUDY.ini --run N",
     "Write one run's trajectory with pictures, or many as one table.",
     "  sweep trace studies/jump_ramp.ini --run 17\n"
     "  sweep trace studies/pendulum.ini --run all --step 10ms\n"
     "  sweep trace studies/pendulum.ini --set theta0=90deg --signals energy\n"},
    {"report", FOR_REPORT, command_report, "a study file", false, "sweep report STUDY.ini",
     "Judge and draw the stored results again, without solving them.",
     "  sweep report study.ini              after an edit of checks, plots or titles\n"
     "  sweep report study.ini --out tight  if that is where the results are\n"},
    {"compare", FOR_COMPARE, command_compare, "two output folders", true, "sweep compare DIR DIR",
     "Say what moved between two outputs, and by how much.",
     "  sweep compare yesterday report/study\n"
     "  sweep compare yesterday report/study --rtol 1e-3 --out changes\n"},
    {"merge", FOR_MERGE, command_merge, "the folders of the shards", true,
     "sweep merge DIR... --out DIR", "Join shards into the output of the whole study.",
     "  sweep study.ini --shard 1/2 --out part1\n"
     "  sweep study.ini --shard 2/2 --out part2\n"
     "  sweep merge part1 part2 --out whole\n"},
    {"new", FOR_NEW, command_new, "a name for the study", false, "sweep new NAME",
     "Write a small commented study, NAME.ini, to start from.",
     "  sweep new demo\n  sweep new jump --from jump_ramp\n"},
    {0},
};

#define FIELD(name) offsetof(Arguments, name)

const Option OPTIONS[] = {
    {"--out", "-o", "DIR", OPTION_TEXT, FOR_RUN | FOR_TRACE | FOR_MERGE, FIELD(out),
     "write into DIR instead of report/STUDY"},
    {"--out", "-o", "DIR", OPTION_TEXT, FOR_REPORT, FIELD(out),
     "the results are in DIR instead of report/STUDY"},
    {"--out", "-o", "DIR", OPTION_TEXT, FOR_COMPARE, FIELD(out),
     "write into DIR instead of report/compare"},
    {"--set", NULL, "NAME=VALUE", OPTION_SET, FOR_RUN | FOR_SHOW | FOR_TRACE | FOR_REPORT,
     FIELD(overrides), "fix a parameter, or with study.KEY set a [study] key"},
    {"--cases", NULL, "TABLE", OPTION_TEXT, FOR_RUN | FOR_SHOW | FOR_TRACE | FOR_REPORT,
     FIELD(overrides.cases), "replace the design by the table's rows"},
    {"--stdin", NULL, NULL, OPTION_FLAG, FOR_RUN | FOR_SHOW | FOR_TRACE | FOR_REPORT,
     FIELD(from_stdin), "read the named file's text from standard input"},
    {"--threads", "-j", "N", OPTION_THREADS, FOR_RUN | FOR_MERGE | FOR_REPORT | FOR_TRACE,
     FIELD(threads), "use N threads instead of all processors"},
    {"--record", NULL, NULL, OPTION_FLAG, FOR_RUN | FOR_MERGE, FIELD(record),
     "write the baseline instead of comparing with it"},
    {"--resume", NULL, NULL, OPTION_FLAG, FOR_RUN, FIELD(resume),
     "go on with a study that was interrupted"},
    {"--shard", NULL, "I/N", OPTION_SHARD, FOR_RUN, FIELD(shard),
     "run part I of N, counted from 1, for sweep merge"},
    {"--dry-run", "-n", NULL, OPTION_FLAG, FOR_RUN, FIELD(dry_run),
     "check the input and count the runs; write nothing"},
    {"--no-report", NULL, NULL, OPTION_FLAG, FOR_RUN | FOR_MERGE, FIELD(no_report),
     "leave out the report and its pictures"},
    {"--allow-fmu", NULL, NULL, OPTION_FLAG,
     FOR_RUN | FOR_SHOW | FOR_TRACE | FOR_MERGE | FOR_REPORT, FIELD(allow_fmu),
     "let a model that is an FMU run its code"},
    {"--quiet", "-q", NULL, OPTION_FLAG, FOR_RUN | FOR_MERGE | FOR_REPORT | FOR_COMPARE,
     FIELD(quiet), "print only warnings, errors and studies that fail"},
    {"--study", NULL, "FILE", OPTION_TEXT, FOR_MERGE, FIELD(study),
     "the study file, if it is not where the shards saw it"},
    {"--run", NULL, "N", OPTION_TEXT, FOR_SHOW, FIELD(run),
     "take the parameters of run N of results.csv"},
    {"--run", NULL, "RUNS", OPTION_TEXT, FOR_TRACE, FIELD(run),
     "a run of results.csv, a list such as 1,4,10-20, or all"},
    {"--step", NULL, "DT", OPTION_TEXT, FOR_TRACE, FIELD(step),
     "write traces.csv, with a line every DT"},
    {"--json", NULL, NULL, OPTION_FLAG, FOR_SHOW, FIELD(json),
     "print the parameters and A, B, C, D as JSON"},
    {"--dry-run", "-n", NULL, OPTION_FLAG, FOR_SHOW, FIELD(dry_run),
     "with --json: check the design too, and do not linearise"},
    {"--latex", NULL, NULL, OPTION_FLAG, FOR_SHOW, FIELD(latex), "print LaTeX instead of text"},
    {"--signals", NULL, "LIST", OPTION_TEXT, FOR_TRACE, FIELD(signals),
     "trace these formulas too, separated by commas"},
    {"--points", NULL, "N", OPTION_COUNT, FOR_TRACE, FIELD(points), "write about N points"},
    {"--rtol", NULL, "SHARE", OPTION_NUMBER, FOR_COMPARE, FIELD(rtol),
     "allow this share of the first value; the default is 1e-6"},
    {"--atol", NULL, "AMOUNT", OPTION_NUMBER, FOR_COMPARE, FIELD(atol),
     "allow this much more, in SI; the default is 0"},
    {"--from", NULL, "EXAMPLE", OPTION_TEXT, FOR_NEW, FIELD(from),
     "start from one of the shipped studies, or an FMU"},
    {"--help", "-h", NULL, OPTION_FLAG, FOR_ALL, FIELD(help), "print this help"},
    {"--version", NULL, NULL, OPTION_FLAG, FOR_ALL, FIELD(version), "print the version"},
    {0},
};

ExitStatus print_help(const Arguments *arguments) {
    const Command *command = &COMMANDS[arguments->command];
    printf("Usage: %s\n%s\n\nOptions:\n", command->usage, command->purpose);
    for (const Option *option = OPTIONS; option->name; option++) {
        if (!(option->commands & command->bit)) continue;
        const int width =
            printf("  %2s%c %s %s", option->letter ? option->letter : "",
                   option->letter ? ',' : ' ', option->name, option->value ? option->value : "");
        printf("%*s%s\n", 24 - width, "", option->help);
    }
    printf("\nExamples:\n%s", command->examples);
    if (command != COMMANDS) return EXIT_PASSED;
    printf("\nOther commands, each with its own --help:\n");
    for (command++; command->name; command++) {
        printf("  sweep %-9s%s\n", command->name, command->purpose);
    }
    printf("\nExit status: 0 all passed; 1 a check failed or a run could not be solved;\n"
           "2 bad input or usage; 3 a fault of the system, such as a full disk.\n");
    return EXIT_PASSED;
}

ExitStatus print_version(const Arguments *arguments) {
    (void)arguments;
    puts("sweep " SWEEP_VERSION);
    return EXIT_PASSED;
}
