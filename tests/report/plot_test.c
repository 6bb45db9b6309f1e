#include "report/pages.h"

#include <criterion/criterion.h>
#include <string.h>

#define GRID "[sweep]\nv = 2:2:12 m/s\ng = 5, 10, 20 m/s^2\nu = 1, 2, 3 m/s\n"

Test(plot, every_kind_is_drawn_and_none_changes_the_results) {
    report_of(GRID, 0);
    const char *results = scratch_read("out/results.csv");
    report_of(GRID "[tables]\nground = (0 [m], 0 [m]), (3*u*1 [s], -1 [m]), outside = hold\n"
                   "[plot]\n"
                   "a = curves(apex, against = v, by = g, through = nearest(u = 3 [m/s]))\n"
                   "b = map(outcome, against = v, by = g)   # How they end\n"
                   "c = curves(apex, against = flight, by = outcome)\n"
                   "d [cm] = motion(y, y - final(y), y', runs = (7, highest(apex)), until = top)\n"
                   "e = path(x, y, backdrop = ground, pose = circle(x, y, 0.1 [m]),\n"
                   "    runs = typical(end))\n",
              0);
    cr_expect_str_eq(scratch_read("out/results.csv"), results);
    EXPECT_CONTAINS(scratch_read("out/plot-a.svg"), "Held at u = 3 m/s");
    EXPECT_CONTAINS(scratch_read("out/plot-b.svg"), ">How they end<");
    EXPECT_CONTAINS(scratch_read("out/plot-c.svg"), ">flight [s]<");
    EXPECT_CONTAINS(scratch_read("out/plot-d.svg"), "run 7: v = 2 m/s, g = 20 m/s^2");
    EXPECT_CONTAINS(scratch_read("out/plot-d.svg"), "highest apex, run 4");
    // Runs 46 to 48 rise to 14.4 m.
    EXPECT_CONTAINS(scratch_read("out/plot-d.svg"), ">1000<");
    EXPECT_CONTAINS(scratch_read("out/plot-e.svg"), ">ground<");
    check_pictures();
}

Test(plot, a_model_may_have_plots_and_a_study_may_remove_them) {
    scratch_write("m.ini", "[equations]\nx' = 1\n[plot]\nkept = motion(x)\ngone = motion(x')\n");
    scratch_write("s.ini", "[study]\nmodel = m.ini\nstop = 1\n[plot]\ngone = none\n");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 0);
    cr_expect(scratch_exists("out/plot-kept.svg"));
    cr_expect_not(scratch_exists("out/plot-gone.svg"));
}

Test(plot, fixing_its_axis_is_no_error) {
    write_throw(GRID "[plot]\na = curves(apex, against = v)\n"
                     "b = motion(y, runs = nearest(v = 2 [m/s]))\n");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out", "--set", "v=3m/s"), 0);
    EXPECT_CONTAINS(scratch_read("out/report.md"), "a is not drawn");
    cr_expect(scratch_exists("out/plot-b.svg"));
}

Test(plot, mistakes_are_refused_with_their_cause) {
    static const char *const CASES[][2] = {
        {"p = curve(apex, against = v)", "did you mean 'curves'"},
        {"p = curves(apx, against = v)", "did you mean 'apex'"},
        {"p = curves(y, against = v)", "motion(...) draws"},
        {"p = curves(2*apex, against = v)", "give a formula a name"},
        {"p = map(apex, against = v)", "'by = NAME'"},
        {"p = map(apex, against = v, by = v)", "must differ"},
        {"p = motion(y, runs = 0)", "whole number"},
        {"p = motion(y, runs = nearest(3))", "nearest(PARAMETER = VALUE"},
        {"p = motion(y, runs = nearest(v = 3 [kg]))", "kg"},
        {"p = motion(y, backdrop = v)", "[tables]"},
        {"p [kg] = motion(y)", "can be shown in kg"},
        {"p = points(y)", "'at = EVENT'"},
        {"p = points(y, at = tip)", "did you mean 'top'"},
        {"p = points(x, y, at = top, against = v)", "one of the two ways"},
        {"p = points(y, at = top, against = v, runs = 1)", "'through = RUN'"},
        {"p = pareto(apex, -flight)", "highest(NAME)"},
        {"p = pareto(apex, highest(apex))", "two different aims"},
        {"p = path(x, y')", "one dimension"},
        {"p = path(x, y, pose = line(x, y, 0))", "a pose is made of"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        write_throw(test_printf(GRID "[plot]\n%s\n", CASES[i][0]));
        const Finished finished = RUN_SWEEP("s.ini", "--out", "out");
        ASSERT_STATUS(finished, 2);
        EXPECT_CONTAINS(finished.err, "s.ini:23:");
        EXPECT_CONTAINS(finished.err, CASES[i][1]);
    }
}
