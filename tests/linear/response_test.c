// Each study states what mathematics gives as its own checks.
#include "linear/studies.h"

#include <criterion/criterion.h>

#define PLANT(equations)                                                                           \
    "[study]\nstop = 0\n[inputs]\nu = 0\n[define]\nis(a, b) = abs(a - b) <= 1e-11*abs(b)\n"        \
    "[equations]\n" equations "\n"
#define LOOP(equations) PLANT(equations) "[check]\n"

Test(response, a_third_order_lag_in_any_units) {
    expect_quiet_pass(PLANT(
        "y''' + 3*a*y'' + 3*a^2*y' + a^3*y = 2*a^3*u/s") "[parameters]\na = 1\ns = 1\n"
                                                         "[sweep]\na = 1e-6, 1, 1e7\ns = 1e-15, 1, "
                                                         "1e12\n[check]\n"
                                                         "gm = is(gain_margin(s*y, u), 4)\n"
                                                         "pm = is(phase_margin(s*y, u), pi - "
                                                         "3*atan(sqrt(2^(2/3) - 1)))\n"
                                                         "g = is(gain(y, u, 3*a), 2/10^1.5/s) and "
                                                         "is(gain(y, u, 1e8*a), 2e-24/s)\n"
                                                         "p = is(phase(y, u, 3*a), -3*atan(3))\n"
                                                         "band = is(bandwidth(y, u), "
                                                         "a*sqrt(2^(1/3) - 1))\n"
                                                         "there = is(gain(y, u, bandwidth(y, u)), "
                                                         "sqrt(2)/s)\n"
                                                         "peak = is(peak_gain(y, u), 2/s) and "
                                                         "is(growth(3), -a)\n");
}

Test(response, a_weak_link_is_not_a_missing_one) {
    expect_quiet_pass(
        LOOP("a' = u - a\nb' = 1e-18*a - b\nc' = 1e9*b - c") "gm = is(gain_margin(1e9*c, u), 8)\n");
}

static void expect_checks(const char *equations, const char *rest) {
    expect_quiet_pass(test_printf(PLANT("%s") "%s", equations, rest));
}

// Unity feedback round lags of 10 s and 25 s.
static const char FAST_SENSOR[] = "b'' + 0.2*b' + 0.01*b = 0.005*(u - y)\n"
                                  "c'' + 0.08*c' + 0.0016*c = 0.0016*b\n"
                                  "y'' + 1.4*w*y' + w^2*y = w^2*c";

Test(response, roots_that_rounding_has_blurred_are_an_error) {
    const Finished finished = RUN_STUDY(test_printf(
        PLANT("%s") "[parameters]\nw = 1e13\n[measure]\nm = gain_margin(y, u)\n", FAST_SENSOR));
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "rounding blurs the poles and zeros");
}

Test(response, a_fast_motion_costs_a_slow_one_no_digits) {
    expect_checks(FAST_SENSOR, "[parameters]\nw = 1\n[sweep]\nw = geomspace(1, 1e7, 8)\n"
                               "[check]\nrest = is(gain(y, u, 0), 1/3)\n");
    // (s + 1)^5 (s/1e5 + 1), multiplied out.
    expect_checks("y'''''' + 100005*y''''' + 500010*y'''' + 1000010*y''' + 1000005*y'' + "
                  "500001*y' + 1e5*y = 1e5*u",
                  "[check]\npeak = is(peak_gain(y, u), 1)\n"
                  "lag = is(phase(y, u, 1e-3), -5*atan(1e-3) - atan(1e-8))\n");
    // At rest only the first spring gives way to the first mass, however stiff the joint is.
    expect_checks("0.8*a'' = 800*(b - a) + 0.8*(b' - a') - 2*a - 10*a'\n"
                  "100*b'' = k*(c - b) + 0.1*(c' - b') - 800*(b - a) - 0.8*(b' - a')\n"
                  "0.01*c'' = 70*(d - c) + d' - c' - k*(c - b) - 0.1*(c' - b')\n"
                  "200*d'' = u - 70*(d - c) - d' + c'",
                  "[parameters]\nk = 1\n[sweep]\nk = 1e5, 1e7, 5e7\n"
                  "[check]\nrest = abs(gain(a, u, 0) - 0.5) < 1e-7\n");
    // 0.1/s (s + 1)^2 has its phase crossover at 1 rad/s; sampling adds a lag of some periods.
    expect_checks("a' = v - a\ny' = a - y",
                  "[parameters]\nT = 1\n[initial]\nsum = 0\nv = 0\nlate = 0\n"
                  "[events]\ntick = every T then sum = sum + 0.1*T*u, late = sum, v = late\n"
                  "[sweep]\nT = geomspace(1e-3, 1e-7, 5)\n"
                  "[check]\ngm = abs(gain_margin(y, u)/20 - 1) < 6*T\n");
}

Test(response, a_stiffness_that_is_only_rounding_is_none) {
    // An arm that is held level: its speed responds as 1/(0.05 s + b).
    expect_checks("0.05*th'' = u - b*th' - 4.9*sin(th)",
                  "[parameters]\nb = 1\n[sweep]\nb = 0.001, 0.02, 0.2\n"
                  "[linearize]\nth = pi/2\nu = 4.9\n[check]\n"
                  "lag = is(peak_gain(th', u), 1/b) and is(bandwidth(th', u), b/0.05)\n");
    expect_checks("x'' = u - 2*x' + (0.3 - 0.1*3)*x",
                  "[check]\npeak = is(peak_gain(x', u), 0.5)\n");
}

Test(response, the_far_zeros_of_a_long_chain_do_not_matter) {
    // At rest the first spring alone holds the force, and the others follow it.
    expect_quiet_pass("[study]\nstop = 0\naudit = 0\n[inputs]\nu = 0\n[define]\n"
                      "F(i) = if(i == 0, u - 100*x(1), if(i == 60, 0,\n"
                      "    100*(x(i) - x(i + 1)) + 0.05*(x(i)' - x(i + 1)')))\n"
                      "[equations]\nx(i)'' = F(i - 1) - F(i) for i in 1:60\n"
                      "[check]\nrest = close(gain(x(60), u, 0), 0.01, rtol = 1e-10)\n");
    // 20 cells, sampled so fast that the last one hardly feels the input within a period.
    expect_quiet_pass(
        "[study]\nstop = 0\naudit = 0\n[inputs]\nu = 0\n[equations]\n"
        "T(i)' = 400*(if(i == 1, h, T(i - 1)) - T(i) + if(i == 20, 0, T(i + 1) - T(i)))\n"
        "    for i in 1:20\n[initial]\nh = 0\n[events]\nk = every 1e-4 then h = u\n"
        "[check]\nrest = close(peak_gain(T(20), u), 1, rtol = 1e-10)\n");
}

// A consistent mass matrix lets the far end feel a force at once, if only faintly.
Test(response, a_faint_direct_path_hides_no_slow_zero) {
    // A cantilever, whose first joint bends by 24 u/1e8 at rest.
    expect_quiet_pass("[study]\nstop = 0\naudit = 0\n[inputs]\nu = 0\n[define]\n"
                      "p(i) = if(i < 1, 0, x(i) + x(i)'/1000)\n"
                      "a(i) = if(i < 1 or i > 24, 0, x(i)'')\n"
                      "M(i) = if(i >= 24, 0, 1e8*(p(i + 1) - 2*p(i) + p(i - 1)))\n[equations]\n"
                      "a(i - 1) + 4*a(i) + a(i + 1) = u*(i == 24) - M(i - 1) + 2*M(i) - M(i + 1)\n"
                      "    for i in 1:24\n"
                      "[check]\nslow = close(gain(x(1)'', u, 0.1), 24e-10, rtol = 1e-3)\n");
}

Test(response, a_free_body_does_not_show_in_the_stretch_of_a_stiff_joint) {
    // At rest the joint pulls the share 6/106.56 of the force.
    expect_checks("6*a'' = 5e7*(b - a) + 10*(b' - a')\n"
                  "0.06*b'' = 1e3*(c - b) + 0.1*(c' - b') - 5e7*(b - a) - 10*(b' - a')\n"
                  "100.5*c'' = u - 1e3*(c - b) - 0.1*(c' - b')",
                  "[check]\nrest = abs(gain(b - a, u, 0)*5e7*106.56/6 - 1) < 1e-4\n"
                  "peak = peak_gain(b - a, u) < 1e-5\n");
}

// 1/(s + 1), and beside it a resonance that adds almost nothing but within a hair of itself.
// Rounding moves a pole by 1e-16 of its size, which is the share 1e-16/z of its damping.
Test(response, no_resonance_is_too_sharp) {
    expect_quiet_pass(PLANT(
        "x' = u - x\ny'' + 2*z*777*y' + 777^2*y = 100*z*777^2*u") "[parameters]\nz = 1\n[sweep]\nz "
                                                                  "= 1e-4, 1e-7, 1e-10\n[check]\n"
                                                                  "alone = close(peak_gain(y, u), "
                                                                  "50/sqrt(1 - z^2), rtol = 1e-12 "
                                                                  "+ 1e-16/z)\n"
                                                                  "beside = close(peak_gain(x + y, "
                                                                  "u), 50, rtol = 1e-4)\n"
                                                                  "crosses = close(phase_margin(x "
                                                                  "+ y, u), asin(1/50), rtol = "
                                                                  "0.3)\n"
                                                                  "past = close(phase(y, u, 778), "
                                                                  "-pi, rtol = 0.03)\n");
}

Test(response, the_phase_is_continuous_from_low_frequencies) {
    expect_quiet_pass(LOOP(
        "y''' = u\na' = u - a\nb' = 2*a - u - b\nc' = c + u\ne'' + e = u") "integrators = "
                                                                           "is(phase(y, u, 5), "
                                                                           "-3*pi/2)\n"
                                                                           "undershoot = "
                                                                           "is(phase(b, u, 9), "
                                                                           "-3*atan(9))\n"
                                                                           "unstable = is(phase(c, "
                                                                           "u, 2), -pi + atan(2))\n"
                                                                           "negative = "
                                                                           "is(phase(-a, u, 2), pi "
                                                                           "- atan(2))\n"
                                                                           "undamped = is(phase(e, "
                                                                           "u, 2), -pi) and "
                                                                           "abs(phase(e, u, 0.5)) "
                                                                           "< 1e-14\n"
                                                                           "lead = is(phase(a', u, "
                                                                           "2), pi/2 - atan(2))\n");
}

Test(response, what_does_not_exist_is_missing) {
    expect_quiet_pass(
        LOOP("x' = u - x\ny'' + y' = u\nz' = -z") "lag = not exists(gain_margin(x, u)) and not "
                                                  "exists(phase_margin(x, u))\n"
                                                  "servo = not exists(gain_margin(y, u)) and not "
                                                  "exists(bandwidth(y, u))\n"
                                                  "far = is(phase_margin(1e-9*y, u), pi/2 - 1e-9)\n"
                                                  "apart = peak_gain(z, u) == 0 and not "
                                                  "exists(phase(z, u, 1))\n"
                                                  "direct = is(peak_gain(3*u, u), 3) and "
                                                  "is(peak_gain(x', u), 1)\n"
                                                  "unbounded = peak_gain(y, u) > 1e300\n");
}

Test(response, rounding_moves_no_pole_or_zero_off_the_origin) {
    expect_quiet_pass(PLANT(
        "y''' + a*y'' = u\nx''' + 90*x'' + a*x' + a/7*x = u") "[parameters]\na = 1\n[sweep]\na = "
                                                              "geomspace(0.3, 900, 60)\n[check]\n"
                                                              "poles = not exists(gain_margin(y' + "
                                                              "a*y/3, u)) and not "
                                                              "exists(bandwidth(y' + y/9, u))\n"
                                                              "zeros = gain(x'', u, 0) == 0 and "
                                                              "not exists(bandwidth(x'' + 3*x', "
                                                              "u))\n"
                                                              "small = close(gain(x' + 1e-4*x, u, "
                                                              "0), 7e-4/a)\n");
}

Test(response, of_several_crossings_the_nearest_to_instability_counts) {
    // k (s + 1)^2/(s^3 (s + 9)^2) has the phase -180 degrees at w = 4 -/+ sqrt(7).
    expect_quiet_pass(
        PLANT("y''''' + 18*y'''' + 81*y''' = k*u") "[parameters]\nk = 1\n[sweep]\nk = 50, 150, "
                                                   "500, 2000\n[define]\n"
                                                   "out = y'' + 2*y' + y\nmargin(w) = w^3*(w^2 + "
                                                   "81)/(k*(w^2 + 1))\n[check]\n"
                                                   "gm = is(gain_margin(out, u), margin(4 + if(k < "
                                                   "200, -1, 1)*sqrt(7)))\n");
    expect_quiet_pass(LOOP("x' = x + 3*u\ny'' = u") "at_rest = is(gain_margin(x, u), 1/3)\n"
                                                    "pm = is(phase_margin(x, u), atan(sqrt(8)))\n"
                                                    "marginal = is(gain_margin(y, u), 1) and "
                                                    "abs(phase_margin(y, u)) < 1e-14\n");
}

Test(response, a_motion_that_the_output_cannot_see_does_not_count) {
    expect_quiet_pass(LOOP(
        "x'' = u + y - x + y' - x'\ny'' = x - y + x' - y'") "twist = is(peak_gain(x - y, u), 0.5) "
                                                            "and is(gain(x - y, u, 0), 0.5)\n"
                                                            "band = is(bandwidth(x - y, u), "
                                                            "sqrt(2))\nfree = growth(1) == 0\n");
}

#define SAMPLED(equations, held, events)                                                           \
    PLANT(equations) "[parameters]\nT = 0.1\n[initial]\n" held "\n[events]\n" events "\n"

// Behind a hold, 1/(s + 1) is (1 - a)/(z - a) with a = exp(-T).
Test(response, a_sampled_lag) {
    expect_quiet_pass(SAMPLED(
        "y' = h - y", "h = 0",
        "tick = every T then h = u") "[sweep]\nT = 1e-4, 0.1, 3\n[define]\na = exp(-T)\n[check]\n"
                                     "gm = is(gain_margin(y, u), 1/tanh(T/2))\n"
                                     "g = close(gain(y, u, 1), (1 - a)/hypot(cos(T) - a, sin(T)), "
                                     "rtol = 1e-10)\n"
                                     "p = close(phase(y, u, 1), -atan2(sin(T), cos(T) - a), rtol = "
                                     "1e-10)\n"
                                     "one = is(pole(1), -1) and not exists(pole(2)) and is(gain(h, "
                                     "u, 1), 1)\n");
}

Test(response, delays_turn_the_phase_without_end) {
    expect_quiet_pass(SAMPLED(
        "y' = c", "a = 0\nb = 0\nc = 0",
        "tick = every T then a = u, b = a, c = b") "[check]\np = is(phase(y, u, 30), -pi/2 - "
                                                   "2.5*30*T)\n"
                                                   "gm = is(gain_margin(y, u), 2*sin(pi/10)/T)\n"
                                                   "pm = is(phase_margin(y, u), pi/2 - "
                                                   "5*asin(T/2))\n");
}

Test(response, a_sampled_loop_has_its_own_poles) {
    expect_quiet_pass(SAMPLED(
        "x' = x + h", "h = 0",
        "tick = every T then h = -3*x") "[sweep]\nT = 0.01, 0.5, 1\n[define]\nz = 3 - "
                                        "2*exp(T)\n[check]\n"
                                        "g = is(growth(1), log(abs(z))/T) and not "
                                        "exists(growth(2))\n"
                                        "p = is(pole(1), log(z)/T) where z > 0\n"
                                        "m = is(mode(1), hypot(log(-z), pi)/T) where z < 0\n");
    expect_quiet_pass(SAMPLED("x' = h", "h = 0",
                              "tick = every T then h = -x/T") "[check]\ndeadbeat = growth(1) < "
                                                              "-200 and not exists(pole(1))\n");
}

Test(response, clocks_act_in_order_over_their_common_period) {
    expect_quiet_pass(SAMPLED(
        "", "x = 0",
        "a = every 0.2 then x = x/2\nb = every 0.3, from = 0.05 then x = x/3") "[check]\ng = "
                                                                               "is(growth(1), "
                                                                               "log(1/72)/0.6)\n");
    // The measurement is half a period old, or a whole one.
    expect_quiet_pass(SAMPLED("x' = h", "h = 0\nseen = 0",
                              "act = every T then h = -seen\nlook = every T, from = T/2 then seen "
                              "= x") "[check]\nsum = is(exp(T*pole(1)) + exp(T*pole(2)), 1 - "
                                     "T/2)\n");
    expect_quiet_pass(SAMPLED(
        "x' = h", "h = 0\nseen = 0",
        "act = every T then h = -seen\nlook = every 0.3/3 then seen = x") "[check]\nproduct = "
                                                                          "is(exp(T*pole(1) + "
                                                                          "T*pole(2)), T)\n");
    EXPECT_CONTAINS(
        RUN_STUDY(
            SAMPLED(
                "", "x = 0",
                "a = every 1 then x = x/2\nb = every pi then x = x/3") "[measure]\ng = growth(1)\n")
            .out,
        "no common period");
}

Test(response, trim_finds_where_a_sampled_controller_settles) {
    const char *study =
        SAMPLED("x' = h - x^2", "h = 0\nsum = 0",
                "tick = every T then sum = sum + T*(2 - x), h = sum") "[measure]\ng = growth(1)\n";
    EXPECT_CONTAINS(RUN_STUDY(study).err, "a clock changes sum there");
    expect_quiet_pass(test_printf("%s[linearize]\nx = 1\ntrim = yes\n[check]\n"
                                  "x = is(jacobian(x', x), -4) and is(jacobian(h^2/2, h), 4)\n",
                                  study));
}

Test(response, misuse_is_refused_with_its_cause) {
    const char *cases[][2] = {
        {"gain(u, y, 1)", "not an entry of [inputs]"},
        {"gain(y, u, 5 [Hz])", "Hz"},
        {"gain(y, u, max(y))", "not those of the motion"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const Finished finished =
            RUN_STUDY(test_printf(PLANT("y' = u") "[measure]\nm = %s\n", cases[i][0]));
        ASSERT_STATUS(finished, 2);
        EXPECT_CONTAINS(finished.err, cases[i][1]);
    }
}
