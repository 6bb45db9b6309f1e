// What the commands promise of any model holds with constraints too.
#include "support/study_run.h"

#include <criterion/criterion.h>

static const char PARALLELOGRAM[] =
    "[study]\nstop = 10\naudit = 0\n"
    "[energy]\ncoordinates = a, b, c\nkinetic = (a'^2 + b'^2 + c'^2)/2\npotential = 10*sin(a)\n"
    "[constraints]\n"
    "loop = rotate(vec(1, 0), a) + rotate(vec(2, 0), b) == vec(2, 0) + rotate(vec(1, 0), c)\n"
    "[initial]\na = 1\nb = guess(0)\nc = guess(1)\n[measure]\nlast = final(a)\n";

static const char *first_column(void) {
    return RUN("cut", "-d,", "-f2", "out/results.csv").out;
}

Test(mechanism, a_measure_changes_no_other_column) {
    ASSERT_STATUS(RUN_STUDY(PARALLELOGRAM), 0);
    const char *alone = first_column();
    EXPECT_CONTAINS(alone, "0.79135");
    ASSERT_STATUS(RUN_STUDY(test_printf("%stilt = max(abs(b))\n", PARALLELOGRAM)), 0);
    cr_expect_str_eq(first_column(), alone);
}

static const char DRIVEN[] = "[study]\nstop = 2\n[inputs]\nu = max(t - 1, 0)\n"
                             "[energy]\ncoordinates = a, b\nkinetic = (a'^2 + b'^2)/2\n"
                             "potential = 50*(a - b)^2\n[constraints]\ndrive = a == u\n";

Test(mechanism, a_driving_input_has_no_column_but_leaves_the_modes) {
    ASSERT_STATUS(RUN_STUDY(test_printf("%s[check]\nw = close(mode(1), 10)\n", DRIVEN)), 0);
    const Finished shown = RUN_SWEEP("show", "study.ini", "--json");
    EXPECT_CONTAINS(shown.err, "B and D lack its column");
    EXPECT_CONTAINS(shown.out, "null");
}

Test(mechanism, a_peak_that_an_impulse_leaves_missing_is_explained) {
    const Finished finished =
        RUN_STUDY(test_printf("%s[check]\ngentle = max(reaction(drive)) < 1e6\n", DRIVEN));
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.err, "check 'gentle' lacks a value where a reaction has an impulse");
}
