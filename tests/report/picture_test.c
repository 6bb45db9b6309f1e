// The pictures that come by themselves must neither hide nor suggest anything.
#include "report/pages.h"

#include <criterion/criterion.h>
#include <string.h>

Test(picture, curves_that_coincide_are_drawn_once_and_say_so) {
    report_of("[sweep]\nv = 2:2:12 m/s\nu = 1:1:5 m/s\n[measure]\nreach [m] = final(x)\n", 0);
    EXPECT_CONTAINS(scratch_read("out/measure-apex.svg"), ">apex against v<");
    EXPECT_CONTAINS(scratch_read("out/measure-apex.svg"), "u makes no visible difference");
    EXPECT_CONTAINS(scratch_read("out/measure-reach.svg"), ">reach against v and u<");
}

Test(picture, a_slice_goes_where_the_measure_exists) {
    report_of("[sweep]\nv = 2:2:10 m/s\ng = 10:5:30 m/s^2\nu = 1, 2, 3 m/s\n"
              "[events]\nfar = when x > 2.9 [m/s]*t + 0.001 [m]\n"
              "[measure]\nlate [m] = apex*time(far)/1 [s]\n",
              0);
    EXPECT_CONTAINS(scratch_read("out/measure-late.svg"), "Held at u = 3 m/s");
}

Test(picture, the_map_of_failures_has_the_slice_that_fails) {
    report_of("[sweep]\nv = 1:1:4 m/s\ng = 10:1:13 m/s^2\nu = 1:1:9 m/s\n"
              "[check]\nc = not (v > 3.5 [m/s] and g < 10.5 [m/s^2] and u == 2 [m/s])\n",
              1);
    EXPECT_CONTAINS(scratch_read("out/status.svg"), ">fail<");
}

Test(picture, a_thinned_scatter_keeps_a_rare_failure) {
    report_of("samples = 16384\naudit = 0\n[sweep]\nv = uniform(0 m/s, 1 m/s)\n"
              "[check]\nc = v < 16383/16384*1 [m/s]\n",
              1);
    EXPECT_CONTAINS(scratch_read("out/measures-scatter.svg"), ">fail<");
}

Test(picture, every_case_is_named) {
    const char *table = "case,v [m/s]\n";
    for (int i = 1; i <= 12; i++) {
        table = test_printf("%sthrow no. %d,%d\n", table, i, i);
    }
    scratch_write("cases.csv", table);
    report_of("cases = cases.csv\n", 0);
    for (int i = 1; i <= 12; i++) {
        EXPECT_CONTAINS(scratch_read("out/measures.svg"), test_printf(">throw no. %d<", i));
    }
}

Test(picture, of_many_states_shows_those_that_are_measured) {
    const char *text = "[study]\nstop = 1\n[measure]\nlast = final(x20)\n[equations]\nstill' = 0\n";
    for (int i = 1; i <= 20; i++) {
        text = test_printf("%sx%d' = %d\n", text, i, i);
    }
    scratch_write("s.ini", text);
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 0);
    EXPECT_CONTAINS(scratch_read("out/motion.svg"), ">x20<");
    cr_expect_null(strstr(scratch_read("out/motion.svg"), ">still<"));
}

Test(picture, the_rate_of_an_angle_is_in_radians) {
    scratch_write("s.ini",
                  "[study]\nstop = 1 s\n[equations]\na'' = -a/1 [s^2]\n[initial]\na = 5 deg\n");
    ASSERT_STATUS(RUN_SWEEP("s.ini", "--out", "out"), 0);
    EXPECT_CONTAINS(scratch_read("out/motion.svg"), ">a' [rad/s]<");
}
