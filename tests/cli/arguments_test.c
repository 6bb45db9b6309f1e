#include "cli/options.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "support/sample_study.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <string.h>

static void expect_usage_error(Finished finished, const char *message) {
    ASSERT_STATUS(finished, 2);
    EXPECT_CONTAINS(finished.err, message);
    cr_expect_str_empty(finished.out);
    cr_expect_not(scratch_exists("report"));
}

Test(arguments, mistakes_are_named) {
    write_decay_study("");
    expect_usage_error(RUN(sweep_binary()), "Usage:");
    expect_usage_error(RUN_SWEEP("s.ini", "--thread", "2"), "did you mean '--threads'");
    expect_usage_error(RUN_SWEEP("s.ini", "--threads", "2x"), "whole number");
    expect_usage_error(RUN_SWEEP("s.ini", "--threads=0"), "whole number");
    expect_usage_error(RUN_SWEEP("s.ini", "--out", "--resume"), "--out needs a value");
    expect_usage_error(RUN_SWEEP("s.ini", "--shard", "0/2"), "I from 1");
    expect_usage_error(RUN_SWEEP("s.ini", "--shard", "3/2"), "I from 1");
    expect_usage_error(RUN_SWEEP("s.ini", "--latex"), "sweep show");
    expect_usage_error(RUN_SWEEP("s.ini", "--record", "--set", "k=2"), "cannot go with --set");
    expect_usage_error(RUN_SWEEP("s.ini", "--record", "--shard", "1/2"), "cannot go with --shard");
    expect_usage_error(RUN_SWEEP("s.ini", "other/s.ini"), "same name");
    expect_usage_error(RUN_SWEEP("mrege", "a"), "did you mean 'merge'");
    expect_usage_error(RUN_SWEEP("run", "s.ini"), "needs no command");
    expect_usage_error(RUN_SWEEP("."), "sweep ./*.ini");
    expect_usage_error(RUN_SWEEP("s"), "did you mean 's.ini'");
    expect_usage_error(RUN_SWEEP("show", "s.ini", "s.ini"), "too many");
}

Test(arguments, help_and_the_manual_list_every_option) {
    const char *manual = scratch_read(source_path("docs/command-line.md"));
    for (const Command *command = COMMANDS; command->name; command++) {
        const Finished help = *command->name ? RUN_SWEEP(command->name, "-h") : RUN_SWEEP("--help");
        ASSERT_STATUS(help, 0);
        for (const Option *option = OPTIONS; option->name; option++) {
            if (option->commands & command->bit) EXPECT_CONTAINS(help.out, option->name);
            EXPECT_CONTAINS(manual, option->name);
        }
    }
    cr_expect_str_eq(RUN_SWEEP("--version").out, "sweep " SWEEP_VERSION "\n");
}

Test(arguments, a_dry_run_counts_and_writes_nothing) {
    write_decay_study("[sweep]\nk = 1:1:1000\na = 1, 2, 3\n");
    const Finished finished = RUN_SWEEP("--dry-run", "s.ini");
    ASSERT_STATUS(finished, 0);
    EXPECT_CONTAINS(finished.out, "3,000 runs");
    cr_expect_not(scratch_exists("report"));
}

Test(arguments, several_studies_end_in_one_table_and_the_worst_status) {
    scratch_write("good.ini", DECAY_STUDY);
    scratch_write("failing.ini", DECAY_STUDY "[check]\ngrows = final(x) > 1\n");
    scratch_write("bad.ini", "[study]\nstpo = 1\n");
    ASSERT_STATUS(RUN_SWEEP("failing.ini", "good.ini"), 1);
    cr_expect(scratch_exists("report/failing/results.csv"));
    const Finished finished = RUN_SWEEP("bad.ini", "failing.ini", "good.ini", "--out", "all/");
    ASSERT_STATUS(finished, 2);
    EXPECT_CONTAINS(finished.out, "1 of 3 studies passed");
    cr_expect(scratch_exists("all/good/results.csv"));
}

Test(arguments, a_pipe_gets_no_colour_and_quiet_gets_nothing) {
    write_decay_study("");
    const Finished plain = RUN_SWEEP("s.ini");
    cr_expect_null(strchr(plain.out, '\033'));
    cr_expect_str_empty(plain.err);
    cr_expect_str_empty(RUN_SWEEP("s.ini", "-q").out);
}

Test(terminal, has_colour_unless_it_is_refused) {
    write_decay_study("");
    const char *command = test_printf("'%s' s.ini", sweep_binary());
    EXPECT_CONTAINS(RUN("TERM=xterm", "NO_COLOR=", "script", "-qec", command, "/dev/null").out,
                    "\033[1;32mPASS");
    const Finished plain = RUN("TERM=xterm", "NO_COLOR=1", "script", "-qec", command, "/dev/null");
    EXPECT_CONTAINS(plain.out, "PASS s");
    cr_expect_null(strstr(plain.out, "\033[1;"));
}

Test(arguments, commands_are_quoted_for_a_shell) {
    const Overrides overrides = {.sets = COMMAND("x'=1 m"), .set_count = 1, .cases = "c.csv"};
    cr_expect_str_eq(quote_study_arguments("my study.ini", &overrides, test_arena()),
                     "'my study.ini' --set 'x'\\''=1 m' --cases c.csv");
}

Test(terminal, progress_has_a_rate_and_the_time_left, .init = cr_redirect_stderr) {
    Progress progress = {.started = clock_seconds() - 10000, .resumed = 1000};
    progress_show(&progress, 6000, 12000);
    fflush(stderr);
    cr_expect_stderr_eq_str(
        "\r[============            ]  50%  6,000/12,000  0.5 runs/s  3 h 20 min left\033[K");
}
