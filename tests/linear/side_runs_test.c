// Each study states what mathematics gives as its own checks.
#include "linear/studies.h"

#include <criterion/criterion.h>

#define STUDY(stop) "[define]\nis(a, b) = abs(a - b) <= 1e-7*abs(b)\n[study]\nstop = " stop "\n"
#define BALL                                                                                       \
    "[parameters]\nH = 10\ng = 9.8\ne = 0.9\n[equations]\nh'' = -g\n[initial]\nh = H\n"            \
    "[events]\nbounce = when h < 0 then h' = -e*h'\n"

Test(derivative, follows_the_moment_of_an_event) {
    expect_quiet_pass(STUDY("3") BALL
                      "[sweep]\ne = 0.7, 0.9\n[define]\nT = sqrt(2*H/g)\n[check]\n"
                      "last = is(derivative(final(h), e), g*T*(3 - T))\n"
                      "moment = is(derivative(time(bounce), H), T/(2*H))\n"
                      "apex = is(derivative(max(h, from = bounce), H), e^2)\n"
                      "later = is(derivative(argmax(h, from = bounce), g), -(1 + e)*T/(2*g))\n"
                      "none = derivative(count(bounce), H) == 0 and derivative(max(h), e) == 0\n"
                      "gone = not exists(derivative(time(bounce, 5), H))\n"
                      "second = close(derivative(derivative(time(bounce), H), H), -T/(4*H^2), "
                      "rtol = 1e-5)\n");
}

Test(derivative, is_not_misled_by_an_event_close_to_the_end) {
    expect_quiet_pass(STUDY("10/7 + late") BALL
                      "[parameters]\nlate = 0\n[sweep]\nlate = -1e-5, 1e-5\n[check]\n"
                      "v = abs(derivative(final(h'), H) - if(late < 0, 0, 1.9*0.7)) < 1e-5\n");
}

Test(derivative, finds_its_step_at_any_scale) {
    expect_quiet_pass(STUDY("1") "[parameters]\np = 1\nq = 0\n[equations]\nx' = 1 + p + q*x\n"
                                 "[sweep]\np = -1e-12, 0, 1e-20, 1e9\n[check]\n"
                                 "p = is(derivative(final(x), p), 1)\n"
                                 "q = is(derivative(final(x), q), (1 + p)/2)\n");
    expect_quiet_pass(STUDY("1") "[parameters]\nw = 1\n[equations]\nx' = 0\n"
                                 "[sweep]\nw = linspace(1000, 100000, 200)\n[check]\n"
                                 "fast = abs(derivative(sin(w), w) - cos(w)) < 1e-6\n");
}

Test(derivative, nests_at_a_tiny_parameter) {
    expect_quiet_pass(
        STUDY("1") "[parameters]\np = 1\n[equations]\nx' = 1\n"
                   "[sweep]\np = geomspace(1e-15, 1e-5, 41)\n[check]\n"
                   "two = abs(derivative(derivative(final(x) + p^2, p), p) - 2) < 1e-3\n"
                   "flat = derivative(derivative(max(p - 2e-5, 0)^2, p), p) == 0\n"
                   "own = abs(1e-24*derivative(derivative(1e24*p^3, p), p)/p - 6) < 1e-3\n");
}

Test(derivative, carries_along_all_that_follows_the_parameter) {
    expect_quiet_pass(STUDY("2/w") "[parameters]\nk = 4\nw = sqrt(k)\nc = 0\n[inputs]\nu = 0\n"
                                   "[equations]\nx'' + k*x = u\n[initial]\nx = c + 1\n"
                                   "[sweep]\nc = linspace(0, k, 3)\n[check]\n"
                                   "ending = is(derivative(final(x'), k), -(c + 1)*sin(2)/(2*w))\n"
                                   "derived = is(derivative(final(t), w), -2/k)\n"
                                   "mode = is(derivative(mode(1), k), 1/(2*w))\n"
                                   "gain = is(derivative(gain(x, u, 1), k), -1/9)\n"
                                   "inner = is(max(x*derivative(final(t), w)^2), (c + 1)/4)\n");
}

Test(derivative, stays_where_the_model_is_valid) {
    const char *study = STUDY("1") "[parameters]\nc = 0\n[equations]\nx' = abs(c)\n"
                                   "[check]\nc = is(derivative(final(x), c), 1)\n";
    expect_quiet_pass(test_printf("%s[valid]\nc = c >= 0\n", study));
    const Finished corner = RUN_STUDY(study);
    ASSERT_STATUS(corner, 1);
    EXPECT_CONTAINS(corner.out, "its slope is -1 below and 1 above");
}

Test(derivative, of_chaos_is_an_error) {
    EXPECT_CONTAINS(RUN_STUDY(STUDY("60") "[parameters]\nr = 28\n[equations]\nx' = 10*(y - x)\n"
                                          "y' = x*(r - z) - y\nz' = x*y - 8*z/3\n[initial]\nx = 1\n"
                                          "[measure]\nd = derivative(final(x), r)\n")
                        .out,
                    "no derivative by 'r'");
}

Test(floquet, of_a_linear_flow_and_across_impacts) {
    expect_quiet_pass(STUDY("2") "[parameters]\ns = 1\n[equations]\nx' = (cos(pi*t) - 1)*x + y/s\n"
                                 "y' = y/2\n[initial]\ny = s\n[sweep]\ns = 1e-3, 1, 1e8\n[check]\n"
                                 "both = is(floquet(1), exp(1)) and is(floquet(2), exp(-2))\n"
                                 "more = not exists(floquet(3))\n");
    expect_quiet_pass(STUDY("3") BALL "[check]\narea = is(floquet(1)*floquet(2), e^2)\n");
}

Test(floquet, is_right_or_missing_beside_a_huge_one) {
    expect_quiet_pass(
        STUDY("2*pi") "audit = 0\n[parameters]\na = 1\n[sweep]\na = 1:9\n"
                      "[equations]\nx' = a*x + y\ny' = 0.1*y\n[check]\n"
                      "z = if(exists(floquet(2)), is(floquet(2), exp(0.2*pi)), a > 4)\n");
    expect_quiet_pass(STUDY(
        "2*pi") "audit = 0\n[parameters]\na = 1\n[sweep]\na = 1, 2, 5, 9, 50\n"
                "[equations]\nx'' = (a + 0.1*cos(t))*x\n[check]\n"
                "area = if(exists(floquet(2)), abs(floquet(1)*floquet(2) - 1) < 0.01, a > 2)\n");
}

Test(floquet, counts_a_tick_at_both_ends_once) {
    expect_quiet_pass(STUDY(
        "0.3") "[parameters]\nlag = 0\n[sweep]\nlag = 0, 0.03, 0.1\n"
               "[equations]\nx' = x + u\n[initial]\nu = 0\nsum = 0\n[events]\n"
               "tick = every 0.1, from = lag then sum = sum + 0.1*x, u = -3*x - sum\n[check]\n"
               "z = is(floquet(1), exp(0.3*growth(1))) and is(floquet(2), exp(0.3*growth(2)))\n");
    expect_quiet_pass(STUDY("2") "[initial]\nx = periodic(0.9)\n[events]\n"
                                 "tick = every 1 then x = 3.2*x*(1 - x)\n[check]\n"
                                 "cycle = is(floquet(1), 4 + 2*3.2 - 3.2^2)\n");
}

// The floor gives the ball the speed that it has lost, and the run ends at the next impact.
Test(floquet, of_a_map_that_starts_on_its_section) {
    expect_quiet_pass(STUDY("10") "[equations]\nh'' = -10\n[initial]\nh' = periodic(1)\nn = 0\n"
                                  "[events]\nkick = when h < 0 then h' = 2 - h'/2, n = n + 1\n"
                                  "done = when n == 1 then stop\n[check]\n"
                                  "v = is(initial(h'), 4) and is(final(t), 0.8)\n"
                                  "z = is(floquet(1), 0.5) and floquet(2) == 0\n");
    expect_quiet_pass(
        STUDY("10") "[equations]\nx' = s - x\n[initial]\nx = periodic(0)\ns = 1\n"
                    "[events]\nup = when x > 0.2 then s = -1\ndown = when x < -0.2 then stop\n"
                    "[check]\nrelay = is(final(t), 2*log(1.5)) and floquet(1) == 0\n");
}

Test(periodic, finds_a_sharp_resonance_and_an_unstable_orbit) {
    expect_quiet_pass(
        STUDY("2*pi/w") "[parameters]\nw = 1\nc = 1\n[equations]\nx'' + c*x' + x = sin(w*t)\n"
                        "[initial]\nx = periodic(0)\nx' = periodic(0)\n"
                        "[sweep]\nw = 0.7, 1\nc = -0.2, 1e-3, 0.5\n"
                        "[define]\nA = 1/hypot(1 - w^2, c*w)\n[check]\n"
                        "size = close(max(x), A) and close(floquet(1), exp(-pi*c/w))\n"
                        "slope = close(derivative(rms(x), c), -A^3*c*w^2/sqrt(2), rtol = 1e-4)\n"
                        "z = close(derivative(floquet(1), c), -pi/w*exp(-pi*c/w), rtol = 1e-5)\n"
                        "twin = close(max(linear(x)), A)\n");
}

Test(periodic, finds_a_limit_cycle_from_afar) {
    expect_quiet_pass(STUDY("20") "[parameters]\nx0 = 1\n[define]\npull = (4 - x^2 - y^2)/20\n"
                                  "[equations]\nx' = pull*x - y\ny' = pull*y + x\n"
                                  "[initial]\nx = periodic(x0)\n[sweep]\nx0 = 1.2, 2, 50\n"
                                  "[events]\naround = when y > 0 and t > 4 then stop\n[check]\n"
                                  "r = is(initial(x), 2) and is(floquet(1), exp(-0.8*pi))\n");
}

Test(periodic, sees_a_state_that_hardly_moves_in_a_period) {
    expect_quiet_pass(STUDY("1e-5") "[equations]\n1e-5*i' = if(t < 5e-6, 1, 0) - i\n"
                                    "100*T' = 100*i - (T - 300)\n"
                                    "[initial]\ni = periodic(0)\nT = periodic(300)\n[check]\n"
                                    "i = is(initial(i), 1/(1 + exp(0.5)))\n"
                                    "T = abs(initial(T) - 350) < 0.01\n");
}

Test(periodic, closes_a_violently_unstable_orbit) {
    expect_quiet_pass(STUDY("2*pi") "[equations]\nx'' = 20*x + sin(t)\n[initial]\nx = periodic(0)\n"
                                    "x' = periodic(0)\n[check]\nv = is(initial(x'), -1/21)\n");
}

// Newton's method leads from the guess to below the floor.
Test(periodic, finds_an_orbit_that_attracts_the_guess) {
    expect_quiet_pass(
        STUDY("10") "[parameters]\ne = 1\n[sweep]\ne = 0.8, 0.9, 0.95\n"
                    "[equations]\nh'' = -10\n[initial]\nh = periodic(1)\nn = 0\n[events]\n"
                    "kick = when h < 0 then h' = 1 - e*h', n = 1\n"
                    "top = when h' < 0 and n > 0 then stop\n"
                    "[check]\nh = is(initial(h), 1/(20*(1 - e)^2))\n");
}

Test(periodic, says_why_there_is_none) {
    const char *cases[][2] = {
        {"x' = 1", "'x' still goes from"},
        {"x' = 1/(1 + x^2)", "no single periodic state"},
        {"x' = 50*x + sin(1 + 2*pi*t)", "too unstable"},
        {"x' = cos(2*pi*t)", "no single periodic state"},
        {"x' = 1\n[events]\nnow = when x > 0 then stop", "ends where it begins"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const Finished finished = RUN_STUDY(
            test_printf(STUDY("1") "[initial]\nx = periodic(1)\n[equations]\n%s\n", cases[i][0]));
        ASSERT_STATUS(finished, 1);
        EXPECT_CONTAINS(finished.out, cases[i][1]);
    }
}

Test(side_runs, change_no_other_column_on_any_threads) {
    const char *study =
        STUDY("3") BALL "[sweep]\nH = linspace(5, 15, 140)\n[measure]\nv = rms(h')\n";
    scratch_write("a.ini", study);
    scratch_write("b.ini", test_printf("%sd = derivative(v, g)\nz = floquet(1)\n", study));
    ASSERT_STATUS(RUN_SWEEP("a.ini", "--out", "a"), 0);
    ASSERT_STATUS(RUN_SWEEP("b.ini", "--out", "b", "--threads", "1"), 0);
    ASSERT_STATUS(RUN_SWEEP("b.ini", "--out", "c", "--threads", "3"), 0);
    cr_expect_str_eq(scratch_read("b/results.csv"), scratch_read("c/results.csv"));
    const CsvTable alone = csv_table_read("a/results.csv");
    const CsvTable beside = csv_table_read("b/results.csv");
    for (size_t row = 0; row < 140; row++)
        cr_expect_eq(csv_table_number(&alone, row, "v"), csv_table_number(&beside, row, "v"));
}

Test(side_runs, misuse_is_refused_with_its_cause) {
    const char *cases[][2] = {
        {"[measure]\nm = derivative(final(h), h)", "a state, not a parameter"},
        {"[measure]\nm = derivative(h, g)", "changes with time"},
        {"[measure]\nm = derivative(final(h), 2*g)", "the name of a parameter"},
        {"[measure]\nm = derivative(derivative(derivative(derivative(g, g), g), g), g)", "order 3"},
        {"[measure]\nm = floquet(0)", "whole numbers"},
        {"[equations]\n0 = a - h\n[initial]\na = periodic(1)", "is algebraic"},
        {"[initial]\nh' = 2*periodic(1)", "x = periodic(GUESS)"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const Finished finished = RUN_STUDY(test_printf(STUDY("1") BALL "%s\n", cases[i][0]));
        ASSERT_STATUS(finished, 2);
        EXPECT_CONTAINS(finished.err, cases[i][1]);
    }
}

Test(derivative, by_a_tiny_quantity_that_is_zero) {
    expect_quiet_pass("[study]\nstop = 1 us\n[parameters]\nR = 1 kohm\nC = 100 pF\nCp = 0 pF\n"
                      "[equations]\nR*(C + Cp)*v' = 1 [V] - v\n[initial]\nv = 0 V\n[check]\n"
                      "d = close(derivative(at(v, R*C), Cp), -exp(-1)*1 [V]/C, rtol = 1e-5)\n");
}

Test(derivative, by_a_huge_quantity_that_is_small) {
    expect_quiet_pass("[study]\nstop = 1\n[parameters]\nstress = 0\n[sweep]\nstress = 0, 1, 1e6\n"
                      "[equations]\nx' = 1 + stress/2e11 - x\n[initial]\nx = 1\n[check]\n"
                      "d = close(derivative(final(x), stress), (1 - exp(-1))/2e11)\n");
}
