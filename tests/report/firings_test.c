// The values are read from what the page shows on hover: [x, y, label, value, label, value].
#include "report/pages.h"

#include <criterion/criterion.h>
#include <string.h>

// It first lands after 1 s at 10 m/s, and each bounce keeps the share e of that.
static const char *bounces(const char *rest) {
    scratch_write("s.ini", test_printf("[parameters]\ne = 0.8\ng = 10 m/s^2\n[study]\nstop = 4 s\n"
                                       "[equations]\ny'' = -g\n[initial]\ny = 5 [m]\n"
                                       "[events]\nbounce = when y < 0 then y' = -e*y'\n%s",
                                       rest));
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 0);
    check_pictures();
    return scratch_read("out/report.html");
}

Test(firings, points_are_taken_before_the_actions_and_within_the_window) {
    const char *page = bounces("[plot]\np = points(y', at = bounce, from = 2 [s])\n"
                               "q = points(2*y', -y', at = bounce, until = 2 [s])\n");
    EXPECT_CONTAINS(page, ",0,2.6,1,-8]");
    EXPECT_CONTAINS(page, ",0,3.88,1,-6.4]");
    cr_expect_null(strstr(page, ",0,1,1,-10]"));
    EXPECT_CONTAINS(page, ",0,-20,1,10]");
}

Test(firings, against_an_axis_every_run_along_it_is_drawn) {
    const char *page = bounces("[sweep]\ne = 0.7:0.01:0.9\ng = 0.1, 10, 11, 12 m/s^2\n[plot]\n"
                               "p = points(-y', at = bounce, against = e, through = 2)\n"
                               "q = points(y', at = bounce, against = g)\n");
    EXPECT_CONTAINS(scratch_read("out/plot-p.svg"), "Held at g = 10 m/s^2.");
    EXPECT_CONTAINS(page, ",0,0.7,1,7]");
    EXPECT_CONTAINS(page, ",0,0.7,1,4.9]");
    EXPECT_CONTAINS(page, ",0,0.79,1,7.9]");
    EXPECT_CONTAINS(page, ",0,0.9,1,9]");
    EXPECT_CONTAINS(scratch_read("out/plot-q.svg"), ">no firing<");
    const char *picture = scratch_read("out/plot-p.svg");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out", "--threads", "1"), 0);
    cr_expect(strcmp(scratch_read("out/plot-p.svg"), picture) == 0);
    ASSERT_STATUS(RUN_SWEEP("trace", "s.ini", "--run", "2", "--out", "out"), 0);
    EXPECT_CONTAINS(scratch_read("out/trace-2-p.svg"), ">t [s]<");
}

Test(firings, a_diagram_of_many_runs_says_what_it_leaves_out) {
    bounces("[sweep]\ne = uniform(0.7, 0.9)\n[plot]\np = points(y', at = bounce, against = e)\n");
    EXPECT_CONTAINS(scratch_read("out/plot-p.svg"), "Drawn from 800 of the 1,024 runs.");
}
