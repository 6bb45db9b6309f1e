// What clocks, cut loops and units can hide from linear and periodic measures.
#include "linear/studies.h"

#include <criterion/criterion.h>

static const char *sampled(const char *equations, const char *events, const char *rest) {
    return test_printf("[study]\nstop = 0\n[inputs]\nu = 0\n[equations]\n%s\n"
                       "[initial]\nh = 0\nn = 0\n[events]\n%s\n%s\n",
                       equations, events, rest);
}

static void expect_message(const char *study, const char *part) {
    EXPECT_CONTAINS(RUN_STUDY(study).err, part);
}

Test(doubts, a_sampled_response_ends_at_half_the_rate) {
    const char *checks = "[check]\nedge = close(gain(y, u, pi/0.1), tanh(0.05))\n"
                         "beyond = not exists(gain(y, u, 2*pi/0.1))\n"
                         "angle = not exists(phase(y, u, 40))";
    expect_quiet_pass(sampled("y' = h - y", "tick = every 0.1 then h = u, n = 0", checks));
}

Test(doubts, counters_and_toggles_are_no_poles) {
    const char *counters[] = {"n + 1", "1 - n", "mod(n + 1, 4)", "if(n > 2, 0, n + 1)"};
    const char *check = "[check]\ng = close(growth(1), log(3 - 2*exp(0.01))/0.01)\n";
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++) {
        const char *events =
            test_printf("a = every 0.01 then h = -3*x\nb = every pi then n = %s", counters[i]);
        expect_quiet_pass(sampled("x' = x + h", events, check));
    }
}

Test(doubts, a_clock_that_only_counts_or_drives_leaves_a_loop_continuous) {
    const char *checks = "[linearize]\ntrim = yes\n"
                         "[check]\ngm = close(gain_margin(y, u), 4) and growth(1) < 0";
    expect_quiet_pass(sampled("y''' + 3*y'' + 3*y' + y = 2*u + h",
                              "tick = every 1 then n = n + 1, h = 1 - h", checks));
}

// Acting at every other tick, this loop grows by |3 - 2 exp(0.8)| > 1.
Test(doubts, a_counter_that_switches_the_loop_does_not_pass_for_stable) {
    const char *events = "tick = every 0.4 then h = if(mod(n, 2) < 0.5, -3*x, h), n = n + 1";
    const Finished finished =
        RUN_STUDY(sampled("x' = x + h", events, "[check]\ng = growth(1) < 0"));
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.err, "the linearised model is that for n = 0");
}

Test(doubts, a_quantiser_opens_the_loop_if_it_is_in_it) {
    const char *logged = "tick = every 1 then n = round(1000*x), h = -x";
    const char *used = "tick = every 1 then n = round(1000*x), h = -n/1000";
    const char *check = "[check]\ng = close(growth(1), log(1 - 2/exp(1)))";
    expect_message(sampled("x' = h - x", used, check), "takes 'n' as a constant");
    expect_quiet_pass(sampled("x' = h - x", logged, check));
}

Test(doubts, a_mode_above_half_the_rate_is_an_alias) {
    const char *plant = "x'' + x' + 10000*x = h";
    const char *events = "tick = every 0.1 then h = u, n = 0";
    expect_message(sampled(plant, events, "[measure]\nw = mode(1)"), "a mode of 100 rad/s");
    expect_quiet_pass(sampled(plant, events, "[check]\ng = close(growth(1), -0.5)"));
}

Test(doubts, trim_says_that_it_held_a_cut_input) {
    const char *study =
        "[study]\nstop = 0\n[inputs]\nu = 7*(3 - x)\n[equations]\nx' = 1 + u - x^3\n"
        "[measure]\ng = gain(x, u, 0)\n[linearize]\nx = 1\ntrim = yes\n";
    expect_message(study, "trim held the input 'u' at 0, though its formula gives 14");
    expect_quiet_pass(test_printf("%su = 7\n[check]\nright = close(g, 1/12)\n", study));
}

Test(doubts, a_phase_is_not_compared_with_bare_degrees) {
    const char *study = "[study]\nstop = 0\n[inputs]\nu = 0\n[equations]\ny''' = u\n"
                        "[measure]\np = phase(y, u, 1)\n[check]\n";
    const char *slips[] = {"p > -180", "abs(p) < 135", "phase_margin(y, u) < 45"};
    for (size_t i = 0; i < sizeof slips / sizeof *slips; i++)
        expect_message(test_printf("%sc = %s\n", study, slips[i]), "looks like degrees");
    expect_quiet_pass(test_printf("%sa = close(p, -3*pi/2) and p > -4.72 and p < -3\n"
                                  "b = close(p*180/pi, -270) and close(p, -270 [deg])\n",
                                  study));
}

static const char *driven(const char *stop, const char *rate, const char *rest) {
    return test_printf("[study]\nstop = %s\n[equations]\nx' = %s\n[initial]\nx = periodic(0)\n%s\n",
                       stop, rate, rest);
}

Test(doubts, a_period_holds_whole_periods_of_the_drive) {
    expect_message(driven("5", "sin(t) - x", ""), "lasts 0.79577 periods");
    expect_message(driven("pi", "sin(t) - x", ""), "lasts 0.5 periods");
    expect_message(driven("1.5", "-x", "[events]\nkick = every 1 then x = x + 1"), "1.5 periods");
    expect_message("[study]\nstop = 2\n[equations]\nx'' + (1 + cos(2*t))*x = 0\n"
                   "[measure]\nm = floquet(1)\n",
                   "floquet() says nothing");
    expect_quiet_pass(driven("6.2832", "sin(t) + cos(3*t) - x", ""));
    expect_quiet_pass(
        driven("2*pi", "sin(t) - x", "n = 0\n[events]\nlog = every 1 then n = n + 1"));
    expect_quiet_pass(driven("1", "t*sin(t) - x", ""));
    expect_quiet_pass(driven("pi", "sin(t)^2 - x", "[check]\nx = close(final(x), 0.4)"));
}

Test(doubts, deviations_and_slopes_of_temperatures_are_differences) {
    scratch_write("cool.csv", "time [s],T [degC]\n1,50.1\n2,38.3\n3,31.3\n");
    const char *study = "[parameters]\nTa = 20 degC\nk = 1\n[equations]\n2 [s]*T' = k*(Ta - T)\n"
                        "[initial]\nT = 70 degC\n[sweep]\nTa = fit(0 degC, 40 degC)\n"
                        "[data]\na = cool.csv\n[measure]\n";
    expect_message(test_printf("%sd [degC] = deviation(Ta)\n", study), "use K");
    expect_message(test_printf("%sd [degC] = derivative(final(T), k)\n", study), "use K");
    expect_quiet_pass(test_printf("%slow [degC] = Ta - 2*deviation(Ta)\n[check]\n"
                                  "near = low > 19 [degC] and deviation(Ta) < 1 [K]\n"
                                  "slope = close(derivative(final(T), Ta), 1 - exp(-1.5))\n",
                                  study));
}

// Held over the slow clock's period, this loop of 100 Hz would show a gain margin of 0.2, not 20.
Test(doubts, a_loop_that_is_cut_between_the_slowest_ticks) {
    const char *fast = "a = every 0.01 then h = 10*u";
    const char *check = "[check]\ngm = close(gain_margin(y, u), 0.1/tanh(0.005))";
    expect_quiet_pass(sampled("y' = h - y", test_printf("%s, n = 0", fast), check));
    expect_message(sampled("y' = h - y", test_printf("%s\nb = every 1 then n = y", fast), check),
                   "held over the clocks' common period, 1 s");
    // Cut at the plant's input, which the clock holds anyway.
    expect_quiet_pass(sampled("y' = u - y", "a = every 0.01 then h = 10*y, n = 0",
                              "[check]\ngm = close(gain_margin(h, u), 0.1/tanh(0.005))"));
}

Test(doubts, what_cycles_with_time_is_not_in_the_matrices) {
    const char *growth = "[measure]\ng = growth(1)";
    expect_message(sampled("x' = if(abs(mod(t, 1) - 0.5) < abs(h), sign(h), 0) - x",
                           "tick = every 1 then h = -30*x, n = 0", growth),
                   "as PWM does");
    expect_message(sampled("x' = if(mod(t, 1) < 0.5, -1, 3)*x + h",
                           "tick = every 1 then h = -x, n = 0", growth),
                   "cycle with time");
    expect_message(sampled("x' = h", "tick = every 1 then h = -x*(1 + cos(pi*t))/2, n = 0", growth),
                   "cycle with time");
}

static const char *one_period(const char *rate, const char *event, const char *rest) {
    return test_printf("[study]\nstop = 1\n[parameters]\nw = 2*pi\n[equations]\nx' = %s\n"
                       "[initial]\nx = periodic(1)\nn = 0\n[events]\nkick = %s\n%s\n",
                       rate, event, rest);
}

Test(doubts, a_timed_event_at_both_ends_of_a_period_counts_once) {
    static const char *const KICKS[] = {"when mod(t, 1) < 0.5", "when t >= n", "when t >= 1"};
    for (size_t i = 0; i < sizeof KICKS / sizeof *KICKS; i++) {
        expect_quiet_pass(
            one_period("-x", test_printf("%s then x = x/2 + 1, n = n + 1", KICKS[i]),
                       "[check]\nmean = close(mean(x), (1 - exp(-1))/(1 - exp(-1)/2))\n"
                       "decay = close(floquet(1), exp(-1)/2)"));
    }
}

Test(doubts, a_run_that_later_periods_do_not_repeat) {
    static const char *const CASES[][4] = {
        {"-x", "when mod(t + 0.25, 1) < 0.5 then x = x/2 + 1, n = 0", "",
         "would not a period later"},
        {"1 - x", "every 1, from = 1.2 then x = x/2, n = 0", "", "sits out its first period"},
        {"(mod(1.3*t, 1) < 0.3) - x", "every 1 then n = 0", "", "lasts 1.3 periods"},
        {"n - x", "every 0.1 then n = sin(4*t)", "", "lasts 0.63662 periods"},
        {"sin(w*t) - x", "every 1 then n = 0", "[measure]\nd = derivative(max(x), w)",
         "only at this value of 'w'"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        expect_message(one_period(CASES[i][0], CASES[i][1], CASES[i][2]), CASES[i][3]);
}
