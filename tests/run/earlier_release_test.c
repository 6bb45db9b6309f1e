// The stored files are never made again. They are in unfused arithmetic, which every x86-64 has.
#include "common.h"

#include <stdlib.h>
#include <string.h>

#define STORED(name) source_path("tests/run/format_1/" name)
#define BOTH "2 releases of sweep, 0.1.0 and " SWEEP_VERSION

static void start_from(const char *journal, const char *copy) {
    setenv("SWEEP_ISA", "baseline", 1);
    ASSERT_STATUS(RUN("install", "-D", "-m644", journal, copy), 0);
    ASSERT_STATUS(RUN_SWEEP(STORED("ramp.ini"), "-o", "fresh"), 0);
    if (!strstr(scratch_read("fresh/summary.json"), "unfused")) cr_skip_test("always fused here");
}

static void expect_rows_of_both(void) {
    const CsvTable results = csv_table_read("out/results.csv");
    cr_assert_eq(results.row_count, 200);
    for (size_t i = 0; i < 200; i++)
        cr_expect_float_eq(csv_table_number(&results, i, "last"), 2 * (double)(i + 1), 1e-9);
    EXPECT_CONTAINS(scratch_read("out/report.md"), BOTH);
    EXPECT_CONTAINS(scratch_read("out/summary.json"), BOTH);
    cr_expect_null(strstr(scratch_read("fresh/summary.json"), "release"));
}

Test(earlier_release, its_unfinished_study_is_resumed) {
    start_from(STORED("unfinished.journal"), "out/unfinished.journal");
    const Finished resumed = RUN_SWEEP(STORED("ramp.ini"), "-o", "out", "--resume");
    ASSERT_STATUS(resumed, 0);
    EXPECT_CONTAINS(resumed.out, "resumed after");
    expect_rows_of_both();
}

Test(earlier_release, its_unfinished_shard_is_resumed_and_merged) {
    start_from(STORED("unfinished-shard.journal"), "part/shard-1-of-1.journal");
    ASSERT_STATUS(RUN_SWEEP(STORED("ramp.ini"), "-o", "part", "--shard", "1/1", "--resume"), 0);
    ASSERT_STATUS(RUN_SWEEP("merge", "part", "-o", "out", "--study", STORED("ramp.ini")), 0);
    expect_rows_of_both();
}
