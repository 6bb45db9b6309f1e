// The values are read from the pictures' words, and from what the page shows on hover.
#include "report/pages.h"

#include <criterion/criterion.h>
#include <string.h>

static const char *plots_of(const char *equations, const char *rest) {
    scratch_write("s.ini", test_printf("[study]\nstop = 0\n[parameters]\nk = 2\n[inputs]\nu = 0\n"
                                       "[equations]\n%s\n%s",
                                       equations, rest));
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 0);
    check_pictures();
    return scratch_read("out/report.md");
}

// k/(s + 1)^3 has the gain margin 8/k at sqrt(3).
Test(bode, names_the_margins_of_each_run) {
    const char *page = plots_of("y''' + 3*y'' + 3*y' + y = k*u\nz' = -z",
                                "[sweep]\nk = 0.5, 2\n[plot]\np = bode(y, u)\n"
                                "q = bode(y, u, margins = no, runs = 2)\nr = bode(z, u)\n");
    const char *picture = scratch_read("out/plot-p.svg");
    EXPECT_CONTAINS(picture, "k = 0.5; gain margin 16 (24.1 dB) at 1.73, no phase margin");
    EXPECT_CONTAINS(picture, "gain margin 4 (12 dB) at 1.73, phase margin 67.6 deg at 0.766");
    EXPECT_CONTAINS(picture, ">-180<");
    cr_expect_null(strstr(scratch_read("out/plot-q.svg"), "margin"));
    EXPECT_CONTAINS(page, "r is not drawn: its output does not respond to its input");
}

Test(bode, draws_loops_without_damping_or_without_states) {
    plots_of("y'' + k*y = u + 1",
             "[plot]\np = bode(y, u)\nq = bode(-3*u, u)\nr = bode(-y''/2, u)\n");
    EXPECT_CONTAINS(scratch_read("out/plot-p.svg"), "no equilibrium");
    EXPECT_CONTAINS(scratch_read("out/plot-q.svg"), "gain margin 0.333");
}

Test(poles, lie_along_the_axis_and_may_be_counted) {
    plots_of(
        "y'' + 2*y' + k*y = u\nz' = -1000*z",
        "[sweep]\nk = -3, 10\n[plot]\np = poles(against = k)\nq = poles(against = k, count = 1)\n");
    EXPECT_CONTAINS(scratch_read("out/plot-p.svg"), ">-1000<");
    const char *few = scratch_read("out/plot-q.svg");
    cr_expect_null(strstr(few, ">-1000<"));
    EXPECT_CONTAINS(few, ">-3<"); // -1 -/+ 3i, of which neither is left out
    EXPECT_CONTAINS(few, ">3<");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "fixed", "--set", "k=1"), 0);
    EXPECT_CONTAINS(scratch_read("fixed/report.md"), "p is not drawn");
}

Test(poles, mark_half_the_sampling_rate_where_they_reach_it) {
    plots_of("y' = h", "[initial]\nh = 0\n[events]\ntick = every 1 then h = -k*y\n"
                       "[sweep]\nk = 0.5, 1.5\n[plot]\np = poles(against = k)\n");
    EXPECT_CONTAINS(scratch_read("out/plot-p.svg"), "half the sampling rate");
}
