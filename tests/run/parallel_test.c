#include "common.h"
#include "run/ledger.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *text;
    int status;
} STUDIES[] = {{MIXED_GRID, 1}, {SEARCHES, 1}, {SENSITIVITY, 0}};
enum { STUDY_COUNT = sizeof STUDIES / sizeof *STUDIES };

static void expect_same_output(const char *folder) {
    expect_same_file("results.csv", "out", folder);
    if (scratch_exists("out/sensitivity.csv")) expect_same_file("sensitivity.csv", "out", folder);
}

Test(parallel, threads_do_not_change_a_byte) {
    static const char *const THREADS[] = {"1", "2", "7"};
    for (int i = 0; i < STUDY_COUNT; i++) {
        run_decay_study(STUDIES[i].text, STUDIES[i].status);
        for (int k = 0; k < 3; k++) {
            ASSERT_STATUS(RUN_SWEEP("s.ini", "-o", "other", "-j", THREADS[k]), STUDIES[i].status);
            expect_same_output("other");
        }
    }
}

Test(parallel, shards_do_not_change_a_byte) {
    for (int i = 0; i < STUDY_COUNT; i++) {
        run_decay_study(STUDIES[i].text, STUDIES[i].status);
        cr_assert_leq(RUN_SWEEP("s.ini", "--out", "a", "--shard", "1/3").status, 1);
        cr_assert_leq(RUN_SWEEP("s.ini", "--out", "b", "--shard", "2/3").status, 1);
        cr_assert_leq(RUN_SWEEP("s.ini", "--out", "a", "--shard", "3/3").status, 1);
        cr_expect_not(scratch_exists("a/results.csv"));
        ASSERT_STATUS(RUN_SWEEP("merge", "b", "a", "--out", "merged"), STUDIES[i].status);
        expect_same_output("merged");
    }
}

// All on this machine, through shared memory. As settings, since Open MPI 5 refuses
// an option that it does not know.
#define MPIRUN                                                                                     \
    "ASAN_OPTIONS=detect_leaks=0", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", \
        "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo", "mpirun", \
        "--oversubscribe"

static void need_mpi(void) {
    if (access(test_printf("%s-mpi.so", sweep_binary()), F_OK) != 0) cr_skip_test("no MPI module");
}

Test(parallel, three_ranks_do_not_change_a_byte) {
    need_mpi();
    for (int i = 0; i < STUDY_COUNT; i++) {
        scratch_write(test_printf("s%d.ini", i), test_printf(DECAY_STUDY "%s", STUDIES[i].text));
    }
    ASSERT_STATUS(RUN_SWEEP("s0.ini", "s1.ini", "s2.ini", "--out", "alone"), 1);
    const Finished ranks =
        RUN(MPIRUN, "-n", "3", sweep_binary(), "s0.ini", "s1.ini", "s2.ini", "-o", "ranks", "-j2");
    ASSERT_STATUS(ranks, 1);
    EXPECT_CONTAINS(ranks.out, "on 3 ranks");
    expect_same_file("s0/results.csv", "alone", "ranks");
    expect_same_file("s1/results.csv", "alone", "ranks");
    expect_same_file("s2/sensitivity.csv", "alone", "ranks");
}

Test(parallel, a_rank_with_other_inputs_is_refused) {
    need_mpi();
    write_decay_study(SEARCHES);
    const Finished ranks = RUN(MPIRUN, "-n", "1", sweep_binary(), "s.ini", ":", "-n", "1",
                               sweep_binary(), "s.ini", "--set", "b=2");
    ASSERT_STATUS(ranks, 2);
    EXPECT_CONTAINS(ranks.err, "rank 1 cannot join");
    cr_expect_not(scratch_exists("report/s/results.csv"));
}

// A copy of the program has no module beside it.
Test(parallel, a_rank_without_mpi_is_a_fault_unless_it_is_to_work_alone) {
    write_decay_study("[check]\nnever = final(x) < 0\n");
    ASSERT_STATUS(RUN("install", sweep_binary(), "copy"), 0);
    setenv("OMPI_COMM_WORLD_RANK", "1", 1);
    setenv("OMPI_COMM_WORLD_SIZE", "2", 1);
    const Finished lost = RUN("./copy", "s.ini");
    ASSERT_STATUS(lost, 3);
    EXPECT_CONTAINS(lost.err, "SWEEP_MPI=0");
    ASSERT_STATUS(RUN("SWEEP_MPI=0", "./copy", "s.ini"), 1);
    ASSERT_STATUS(RUN("SWEEP_MPI=0", sweep_binary(), "s.ini"), 1);
}

Test(parallel, threads_that_cannot_be_started_are_a_fault) {
    if (!strstr(RUN("ldd", sweep_binary()).out, "libgomp")) cr_skip_test("only libgomp exits");
    write_decay_study(MIXED_GRID);
    const Finished starved = RUN("OMP_STACKSIZE=1000000G", sweep_binary(), "s.ini", "-j8");
    ASSERT_STATUS(starved, 3);
    EXPECT_CONTAINS(starved.err, "fewer threads");
}

// The setting makes glibc choose as it would on an older processor.
Test(parallel, unfused_arithmetic_is_the_same_on_any_processor) {
    write_decay_study("[sweep]\na = linspace(0.1, 9, 10000)\n[measure]\n"
                      "p = a^1.3 + exp(a)\ns = sin(a)*log(a)*atan(a)\n");
    setenv("SWEEP_ISA", "baseline", 1);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "-o", "new"), 0);
    ASSERT_STATUS(
        RUN("GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-AVX2", sweep_binary(), "s.ini", "-o", "old"), 0);
    expect_same_file("results.csv", "new", "old");
}

Test(parallel, every_run_is_in_exactly_one_shard) {
    static const uint64_t RUN_COUNTS[] = {1, 5, 640, 3344, 250001};
    for (size_t i = 0; i < sizeof RUN_COUNTS / sizeof *RUN_COUNTS; i++) {
        const uint64_t total = RUN_COUNTS[i];
        unsigned char *owners = ARENA_NEW(test_arena(), unsigned char, total + 1);
        for (Shard shard = {1, 7}; shard.index <= 7; shard.index++) {
            uint64_t count = 0;
            for (RunRange runs = shard_stretch(shard, total, 1); runs.count > 0;
                 runs = shard_stretch(shard, total, runs.first + runs.count)) {
                for (uint64_t k = 0; k < runs.count; k++)
                    owners[runs.first + k]++;
                count += runs.count;
            }
            cr_expect_eq(count, shard_run_count(shard, total));
        }
        cr_expect(owners[1] == 1 && memcmp(owners + 1, owners + 2, total - 1) == 0);
    }
}

Test(parallel, few_runs_are_spread_over_the_threads) {
    cr_expect_eq(ledger_share(&(Ledger){.unclaimed = 20}, 2), 10);
    cr_expect_eq(ledger_share(&(Ledger){.unclaimed = 100}, 2), 25);
    cr_expect_geq(ledger_share(&(Ledger){.unclaimed = 3344}, 2), 32);
}
