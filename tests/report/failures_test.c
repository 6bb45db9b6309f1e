// What the report says of the runs that fail.
#include "report/pages.h"

#include <criterion/criterion.h>
#include <string.h>

#define SQUARE "[sweep]\nv = 1:1:10 m/s\nu = 1:1:10 m/s\n"

Test(failures, opposite_corners_are_named_each) {
    const char *report =
        report_of(SQUARE "[check]\nalike = abs(v - u) < 7.5 [m/s]\n"
                         "quarters = (v - 5.5 [m/s])*(u - 5.5 [m/s]) < 0 [m^2/s^2]\n"
                         "half = v > u - 0.5 [m/s] and v < u + 9.5 [m/s] and v != u\n",
                  1);
    EXPECT_CONTAINS(report, "| v ≤ 2 m/s, u ≥ 9 m/s; or v ≥ 9 m/s, u ≤ 2 m/s |");
    EXPECT_CONTAINS(report, "| v ≤ 5 m/s, u ≤ 5 m/s; or v ≥ 6 m/s, u ≥ 6 m/s |");
    EXPECT_CONTAINS(report, "| over the whole range of each axis, but not everywhere |");
}

Test(failures, each_part_of_a_check_is_compared_in_its_own_unit) {
    const char *report = report_of(SQUARE "[check]\nboth = max(y) < 4 [m] and "
                                          "(flight < 3 [s] or close(v, 2 [m/s]))\n",
                                   1);
    EXPECT_CONTAINS(report, "| -25 % | 5 against 4 m; 2 against 3 s; 10 against 2 m/s |");
}

Test(failures, a_huge_margin_is_not_spelt_out) {
    EXPECT_CONTAINS(report_of("[check]\nlow = apex < 1e-9 [m]\n", 1), "| &lt; -10,000 % |");
}

Test(failures, a_check_is_drawn_against_the_axis_that_breaks_it) {
    report_of(SQUARE "[check]\nc = close(apex, v^2/(2*g)*(1 + 1e-7*(u/1 [m/s])^2))\n", 1);
    const char *picture = scratch_read("out/check-c.svg");
    const char *first = strstr(picture, "class=\"mid\">u [m/s]<");
    cr_assert(first);
    cr_expect(strstr(first + 1, "class=\"mid\">u [m/s]<"));
    cr_expect_null(strstr(picture, "class=\"mid\">v [m/s]<"));
}

Test(failures, beyond_the_limit_the_page_still_holds_the_worst) {
    scratch_write("s.ini", "[parameters]\na = 1\n[equations]\nx' = 1\n"
                           "[study]\nstop = 1\nmethod = rk4\nstep = 1\naudit = 0\n"
                           "[sweep]\na = 1:1:30000\n[check]\naway = abs(a - 29004) > 20000\n");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 1);
    const char *page = scratch_read("out/report.html");
    EXPECT_CONTAINS(page, "\"failed\":20997,");
    EXPECT_CONTAINS(page, ",29004]},\n{\"label\":\"a\"");
    cr_expect_null(strstr(page, ",25001,25002,"));
}

Test(report, sensitivity_describes_its_parameters) {
    const char *report = report_of("samples = 16\nsensitivity = yes\n"
                                   "[parameters]\nk = 1 # front damper\n"
                                   "[sweep]\nk = uniform(1, 2)\nv = uniform(1 m/s, 2 m/s)\n",
                                   0);
    EXPECT_CONTAINS(report, "| k: front damper |");
    EXPECT_CONTAINS(scratch_read("out/sensitivity.svg"), ">k: front damper<");
}
