// Subnormal numbers count as zero while a run is solved, and nowhere else.
#include "support/study_run.h"
#include "support/variants.h"

#include <criterion/criterion.h>
#include <math.h>

static const char FADING[] = "[study]\nstop = 1\n[parameters]\nsmall = 1e-300\n"
                             "[sweep]\nsmall = 1e-310, 1e-300\n"
                             "[equations]\nx' = -23*x\n[initial]\nx = 1\n"
                             "[measure]\nfaded = final(small*x)\nafter = small*final(x)\n";

static CsvTable results_with(const char *tolerance) {
    ASSERT_STATUS(RUN_STUDY(FADING, "--set", tolerance), 0);
    return csv_table_read("out/results.csv");
}

Test(underflow, ends_in_zero_within_the_solver_alone) {
    const CsvTable results = results_with("study.atol=1e-20");
    cr_expect_eq(csv_table_number(&results, 1, "faded"), 0);
    cr_expect_eq(csv_table_number(&results, 0, "small"), 1e-310);
    cr_expect_float_eq(csv_table_number(&results, 1, "after"), 1e-300 * exp(-23), 1e-316);
}

Test(underflow, is_gradual_under_a_tolerance_that_comes_near) {
    const CsvTable results = results_with("study.atol=1e-200");
    cr_expect_float_eq(csv_table_number(&results, 1, "faded"), 1e-300 * exp(-23), 1e-316);
}

Test(underflow, gives_the_same_bytes_every_way) {
    scratch_write("s.ini", "[study]\nstop = 40\n[parameters]\nk = 1\n"
                           "[sweep]\nk = geomspace(10, 1e5, 21)\n"
                           "[equations]\na' = -k*a\nx'' = -x + a + exp(-(t - 5)^2)\n"
                           "[initial]\na = 1\n[measure]\nleft = final(a)\ntop = max(x)\n");
    for (int set = 0; instruction_set(set); set++) {
        solve_every_way("s.ini", set, 0);
    }
}
