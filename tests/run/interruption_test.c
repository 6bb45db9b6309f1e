#include "common.h"

#include <signal.h>
#include <sys/stat.h>

#define JOURNAL "out/unfinished.journal"
#define LONG_RUN sweep_binary(), "s.ini", "--out", "out"

// The journal must also have grown: until the study is under way, a signal simply ends it.
static Finished interrupt_at(const char *const *command, long journal_size, int signal) {
    struct stat before;
    if (stat(scratch_path(JOURNAL), &before) == 0 && before.st_size >= journal_size)
        journal_size = before.st_size + 1;
    const Process process = process_start(command);
    cr_assert(await_size(process, JOURNAL, journal_size), "the study ended too soon");
    kill(process.id, signal);
    return process_wait(process);
}

Test(interruption, killed_again_and_again_it_ends_with_the_same_bytes) {
    static const int SIGNALS[] = {SIGKILL, SIGINT, SIGKILL, SIGTERM, SIGKILL};
    write_long_study();
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "unbroken"), 1);
    // The moments are random: the threads write on while the signal is on its way.
    for (int i = 0; i < 5; i++) {
        const Finished stopped = interrupt_at(
            COMMAND(LONG_RUN, "--resume", "-j", i % 2 ? "1" : "3"), 1 + 700000L * i, SIGNALS[i]);
        ASSERT_STATUS(stopped, 128 + SIGNALS[i]);
        if (SIGNALS[i] != SIGKILL) EXPECT_CONTAINS(stopped.err, "--resume");
        cr_expect_not(scratch_exists("out/results.csv"));
    }
    const Finished resumed = RUN(LONG_RUN, "--resume");
    ASSERT_STATUS(resumed, 1);
    EXPECT_CONTAINS(resumed.out, "resumed after");
    expect_same_file("results.csv", "out", "unbroken");
    cr_expect_not(scratch_exists(JOURNAL));
}

Test(interruption, the_last_output_survives_and_changed_inputs_are_refused) {
    run_decay_study("", 0);
    const char *before = scratch_read("out/results.csv");
    write_long_study();
    interrupt_at(COMMAND(LONG_RUN), 100000, SIGTERM);
    const Finished refused = RUN(LONG_RUN, "--resume", "--set", "b=1");
    ASSERT_STATUS(refused, 2);
    EXPECT_CONTAINS(refused.err, "inputs differ");
    cr_expect(scratch_exists(JOURNAL));
    cr_expect_str_eq(scratch_read("out/results.csv"), before);
}

Test(interruption, forgetting_to_resume_loses_nothing) {
    write_long_study();
    interrupt_at(COMMAND(LONG_RUN), 100000, SIGTERM);
    // The limit ends this attempt before it has saved a row.
    const Finished afresh = RUN("prlimit", "--fsize=1100", LONG_RUN);
    EXPECT_CONTAINS(afresh.err, "starting afresh");
    EXPECT_CONTAINS(RUN(LONG_RUN, "--resume").out, "resumed after");
}

Test(interruption, a_write_that_fails_is_a_fault_and_can_be_resumed) {
    run_decay_study("", 0);
    const char *before = scratch_read("out/results.csv");
    write_long_study();
    const Finished full = RUN("prlimit", "--fsize=2500000", LONG_RUN);
    ASSERT_STATUS(full, 3);
    EXPECT_CONTAINS(full.err, "cannot write 'out/");
    cr_expect_str_eq(scratch_read("out/results.csv"), before);
    EXPECT_CONTAINS(RUN(LONG_RUN, "--resume").out, "resumed after");
    cr_expect_eq(csv_table_read("out/results.csv").row_count, 80000);
}

Test(interruption, a_second_study_is_kept_out_of_the_folder) {
    write_long_study();
    const Process first = process_start(COMMAND(LONG_RUN));
    cr_assert(await_size(first, JOURNAL, 1));
    kill(first.id, SIGSTOP);
    const Finished second = RUN(LONG_RUN, "--set", "a=1");
    const Finished shard = RUN(LONG_RUN, "--shard", "1/2");
    kill(first.id, SIGKILL);
    process_wait(first);
    ASSERT_STATUS(second, 3);
    ASSERT_STATUS(shard, 3);
    EXPECT_CONTAINS(second.err, "in use");
    ASSERT_STATUS(RUN(LONG_RUN, "--set", "a=1"), 1);
}
