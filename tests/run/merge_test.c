#include "common.h"

#include <stdio.h>
#include <unistd.h>

static void run_shard(const char *shard, const char *folder) {
    cr_assert_leq(RUN_SWEEP("s.ini", "--shard", shard, "--out", folder).status, 1);
}

static void expect_refusal(Finished merge, const char *message) {
    ASSERT_STATUS(merge, 2);
    EXPECT_CONTAINS(merge.err, message);
    cr_expect_not(scratch_exists("whole"));
}

Test(merge, refuses_missing_doubled_and_foreign_shards) {
    write_decay_study(MIXED_GRID);
    run_shard("1/2", "a");
    run_shard("2/2", "b");
    run_shard("2/3", "third");
    RUN_SWEEP("s.ini", "--shard", "2/2", "--out", "other", "--set", "b=1");
    expect_refusal(RUN_SWEEP("merge", "a", "-o", "whole"), "shard 2/2 is missing");
    expect_refusal(RUN_SWEEP("merge", "a", "b", "a", "-o", "whole"), "1/2 is given twice");
    expect_refusal(RUN_SWEEP("merge", "a", "third", "-o", "whole"), "numbers of shards differ");
    expect_refusal(RUN_SWEEP("merge", "a", "other", "-o", "whole"), "inputs differ");
    expect_refusal(RUN_SWEEP("merge", "a", ".", "-o", "whole"), "holds no shard");
    write_decay_study("rtol = 1e-5\n" MIXED_GRID);
    expect_refusal(RUN_SWEEP("merge", "a", "b", "-o", "whole"), "as it is now");
}

Test(merge, a_damaged_shard_is_refused_and_then_mended_by_resuming) {
    run_decay_study(MIXED_GRID, 1);
    run_shard("1/2", "a");
    run_shard("2/2", "b");
    FILE *journal = fopen(scratch_path("a/shard-1-of-2.journal"), "r+");
    fseek(journal, 9000, SEEK_SET);
    fputs("damage", journal);
    fclose(journal);
    cr_assert_eq(truncate(scratch_path("b/shard-2-of-2.journal"), 20001), 0);
    const Finished merge = RUN_SWEEP("merge", "a", "b", "-o", "whole");
    expect_refusal(merge, "--shard 1/2 --resume");
    expect_refusal(merge, "--shard 2/2 --resume");
    EXPECT_CONTAINS(RUN_SWEEP("s.ini", "--shard", "1/2", "-o", "a", "--resume").out, "resumed");
    EXPECT_CONTAINS(RUN_SWEEP("s.ini", "--shard", "2/2", "-o", "b", "--resume").out, "resumed");
    ASSERT_STATUS(RUN_SWEEP("merge", "a", "b", "-o", "whole"), 1);
    expect_same_file("results.csv", "out", "whole");
}

Test(merge, judges_a_check_that_applies_to_no_run) {
    write_decay_study("[sweep]\nk = 1, 2\n[check]\nnever = final(x) < 1 where k > 5\n");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--shard", "1/3"), 0);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--shard", "2/3"), 0);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--shard", "3/3"), 0);
    ASSERT_STATUS(RUN_SWEEP("merge", "report/s"), 1);
}

Test(merge, keeps_the_overrides_and_finds_a_study_that_has_moved) {
    write_decay_study(MIXED_GRID);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--set", "a=4", "--out", "out"), 1);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--set", "a=4", "--out", "a", "--shard", "1/1"), 1);
    cr_assert_eq(rename(scratch_path("s.ini"), scratch_path("a/s.ini")), 0);
    expect_refusal(RUN_SWEEP("merge", "a", "-o", "whole"), "--study FILE");
    ASSERT_STATUS(RUN_SWEEP("merge", "a", "-o", "whole", "--study", "a/s.ini"), 1);
    expect_same_file("results.csv", "out", "whole");
}

// The stored shard is never made again: a new format needs a new version, and a reader for this
// one.
Test(merge, opens_a_shard_in_the_first_format) {
    ASSERT_STATUS(RUN_SWEEP("merge", source_path("tests/run/format_1"), "-o", "whole", "--study",
                            source_path("tests/run/format_1/stored.ini")),
                  1);
    const CsvTable results = csv_table_read("whole/results.csv");
    cr_assert_eq(results.row_count, 2);
    cr_expect_float_eq(csv_table_number(&results, 0, "v"), 1.5, 1e-5);
    cr_expect_float_eq(csv_table_number(&results, 0, "last"), 1.5, 1e-5);
    cr_expect_str_eq(csv_table_text(&results, 0, "status"), "pass");
    cr_expect_str_eq(csv_table_text(&results, 1, "check:short"), "fail");
    EXPECT_CONTAINS(csv_table_text(&results, 1, "note"), "check 'short' failed");
}
