// Each study states what mathematics gives as its own checks. jacobian(x^2/2, x) is x at the point.
#include "linear/studies.h"

#include <criterion/criterion.h>
#include <string.h>

#define TRIMMED(equations, point)                                                                  \
    "[study]\nstop = 0\n[equations]\n" equations "\n[linearize]\ntrim = yes\n" point "\n[check]\n"
#define AT(state, value)                                                                           \
    "at_" state " = close(jacobian(" state "^2/2, " state "), " value                              \
    ", rtol = 1e-10, atol = 1e-14)\n"

Test(trim, keeps_the_totals_of_a_reaction) {
    expect_quiet_pass(TRIMMED("A' = C - 2*A*B\nB' = C - 2*A*B\nC' = 2*A*B - C", "A = 3\nB = 1")
                          AT("A", "(3 + sqrt(33))/4") "p = close(pole(1), -sqrt(33))\n");
    expect_quiet_pass(TRIMMED("A' = -3*A\nB' = 6*A", "A = 3\nB = 1") AT("B", "7"));
}

Test(trim, keeps_heat_charge_and_momentum_in_any_units) {
    expect_quiet_pass(TRIMMED("4e6*a' = 1e-8*(b^4 - a^4)\n1e6*b' = 1e-8*(a^4 - b^4)",
                              "a = 300\nb = 800") AT("b", "400"));
    expect_quiet_pass(TRIMMED("1e-12*a' = -i\nb' = i/3e-12\n0 = 1e3*i - (a - b)", "a = 8")
                          AT("b", "2"));
    expect_quiet_pass(TRIMMED("x'' = y - x\n3*y'' = x - y",
                              "x' = 8\nx = 1") "v = close(jacobian(y'^2/2, y'), 2)\n");
}

Test(trim, a_slow_leak_is_no_conservation) {
    expect_quiet_pass(TRIMMED("a' = b - a\nb' = a - b + 1e-6*(5 - b)",
                              "a = 1") "b = close(jacobian(b^2/2, b), 5)\n");
}

Test(trim, leaves_a_coasting_coordinate_where_it_is) {
    expect_quiet_pass(TRIMMED("x'' = -x'", "x = 2\nx' = 5") AT("x", "2"));
}

Test(trim, accepts_steady_motion) {
    expect_quiet_pass(TRIMMED("0.5*a'' = 8 - 0.02*a'^2", "a' = 15\na = 1")
                          AT("a", "1") "p = close(pole(1), -1.6)\n");
    expect_quiet_pass(TRIMMED("a' = w\nw' = 8 - 2*w", "") AT("w", "4"));
    // Through a gear of ratio 3 and a shaft that twists.
    expect_quiet_pass(TRIMMED("a'' = 2 - 300*(a/3 - b)/3\n5*b'' = 300*(a/3 - b) - 1.5*b'^2",
                              "b' = 1") "w = close(jacobian(a'^2/2, a'), 6)\n"
                                        "twist = close(jacobian((a/3 - b)^2/2, b), -0.02)\n");
    expect_quiet_pass("[study]\nstop = 0\n[equations]\na'' = 4 - a'^2\n[linearize]\na' = 2\n"
                      "[check]\np = close(pole(1), -4)\n");
}

Test(trim, takes_the_nearest_from_beside_a_crest) {
    expect_quiet_pass(TRIMMED(
        "x'' = -sin(x) - 0.1*x'\n[parameters]\na = 0\n[sweep]\na = linspace(1.4, 1.75, 500)",
        "x = a") AT("x", "if(a < pi/2, 0, pi)"));
    expect_quiet_pass(
        TRIMMED("x' = x - x^3\n[parameters]\na = 0\n[sweep]\na = linspace(0.3, 0.7, 100)", "x = a")
            AT("x", "if(a < 0.5, 0, 1)"));
}

Test(trim, a_degenerate_equilibrium_is_not_silently_stable) {
    expect_quiet_pass(TRIMMED("x' = x^2", "x = -1") "zero = growth(1) == 0\n");
    const Finished finished =
        RUN_STUDY(TRIMMED("x' = (x - 1)^2", "x = -1") "small = abs(growth(1)) < 1e-6\n");
    EXPECT_CONTAINS(finished.err, "degenerate equilibrium");
}

Test(trim, fails_where_there_is_no_equilibrium) {
    static const char *const EQUATIONS[] = {
        "x'' = -1/x^2",
        "x' = 1 - tanh(x)",
        "x' = 1 - x/(1 + x)",
        "x' = pi/2 - atan(x)",
        "x' = exp(-x^2)",
        "x'' = -9.81",
        "x' = 1 + (x - 1)^2",
        "x' = 1/x^6",
        "x' = 2 - y\ny' = clamp(x, -1, 1) - y",
        "x'' = x*f'^2 - 3/x^2\n(x^2*(f' + 0))' = 0",
    };
    for (size_t i = 0; i < sizeof EQUATIONS / sizeof *EQUATIONS; i++) {
        const Finished finished =
            RUN_STUDY(test_printf(TRIMMED("%s", "x = 1\n%s") "p = exists(pole(1))\n", EQUATIONS[i],
                                  strstr(EQUATIONS[i], "f'") ? "f' = 1" : ""));
        cr_expect(strstr(finished.out, "trim found no equilibrium"), "%s: %s%s", EQUATIONS[i],
                  finished.out, finished.err);
    }
}

Test(trim, reaches_a_root_that_is_flat_or_far_down_an_exponential) {
    expect_quiet_pass(TRIMMED("v' = 1e-3 - 1e-12*exp(v/0.025)", "v = 1.5")
                          AT("v", "0.025*log(1e9)"));
    expect_quiet_pass(TRIMMED("x' = -x^3", "x = 1") "x = abs(jacobian(x^2/2, x)) < 1e-12\n");
}

Test(trim, warns_when_it_has_chosen_among_many) {
    EXPECT_CONTAINS(
        RUN_STUDY(TRIMMED("a' = (b - a)/a\nb' = (a - b)/b^2", "a = 1\nb = 3") "p = pole(1) < 0\n")
            .err,
        "a family of equilibria");
}
