// Conditions in place of events, in measures.
#include "support/loading.h"
#include "support/study_run.h"

#include <criterion/criterion.h>

Test(conditions, stand_wherever_a_measure_takes_an_event) {
    ASSERT_STATUS(
        RUN_STUDY(
            "[study]\nstop = 30\n[parameters]\nr = 1\n[define]\nhigh = y > 0.5\n"
            "[equations]\nx' = r - x\ny'' = -y\n[initial]\ny' = 1\n[sweep]\nr = 1, 2\n[check]\n"
            "rise = close(time(x > 0.9*r) - time(x > 0.1*r), log(9))\n"
            "often = count(high) == 5 and count(y > 2) == 0 and not exists(time(y > 2))\n"
            "last = close(time(high, -1), 8*pi + pi/6)\n"
            "speed = close(at(y', y < -0.5, 2), -sqrt(3)/2)\n"
            "window = close(integral(1, from = high, until = y < 0), 5*pi/6)\n"
            "twinned = close(max(linear(y), from = high), 1) and "
            "close(max(linear(y), from = t > 29.5), sin(29.5))\n"),
        0);
}

Test(conditions, may_build_on_results_of_the_run) {
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 2\n[equations]\nx' = 2*t\n[check]\n"
                            "half = close(time(x > final(x)/2), sqrt(2))\n"
                            "counted = count(abs(x - final(x)/2) < 1) == 1\n"
                            "never = not exists(time(x > time(x > 100)))\n"),
                  0);
}

Test(conditions, give_the_bytes_of_an_event_without_actions) {
    const char *model = "[study]\nstop = 2\n[equations]\nx' = cos(x)\n[measure]\nlast = final(x)\n";
    ASSERT_STATUS(RUN_STUDY(test_printf("%sT = time(x > 1)\n", model)), 0);
    const char *direct = scratch_read("out/results.csv");
    ASSERT_STATUS(RUN_STUDY(test_printf("%sT = time(e)\n[events]\ne = when x > 1\n", model)), 0);
    cr_expect_str_eq(scratch_read("out/results.csv"), direct);
}

Test(conditions, that_cannot_be_watched_are_refused) {
    const BadInput inputs[] = {
        {"[equations]\nx' = 1\n[measure]\nT = time(x)\n", "or a condition on the motion"},
        {"[equations]\nx' = 1\n[measure]\nT = time(x == 1)\n", "cannot catch"},
        {"[equations]\nx' = 1\n[measure]\nT = time(integral(x) > 1)\n", "running integral"},
    };
    EXPECT_REFUSED(inputs);
}
