// Each study states what mathematics gives as its own checks.
#include "linear/studies.h"

#include <criterion/criterion.h>
#include <string.h>

#define PENDULUM                                                                                   \
    "[study]\nstop = 2\nrtol = 1e-11\natol = 1e-13\n[parameters]\nL = 0.5\ng = 9.81\nguess = 0\n"  \
    "[inputs]\ntorque = 0\n[equations]\nL*theta'' + g*sin(theta) = torque/L\n"

Test(analysis, the_carts_matrices_come_through_its_mass_matrix) {
    expect_quiet_pass(test_printf("[study]\nmodel = %s\nstop = 0.1\n"
                                  "[sweep]\nm1 = 0.3, 2\nm2 = 0.7, 5\nl = 0.4, 3\n[check]\n"
                                  "a12 = jacobian(z', z') == 1\n"
                                  "a23 = close(jacobian(z'', theta), m2*g/m1, rtol = 1e-13)\n"
                                  "b4 = close(jacobian(theta'', u), -1/(m1*l), rtol = 1e-13)\n"
                                  "c = close(jacobian(x, theta), l, rtol = 1e-13)\n"
                                  "d = close(jacobian(x'', u), 0, atol = 1e-13)\n"
                                  "w = close(mode(1), sqrt(g*(m1 + m2)/(m1*l)), rtol = 1e-13)\n"
                                  "only = not exists(mode(2)) and not exists(pole(1))\n",
                                  source_path("studies/models/cart_pendulum.ini")));
}

Test(analysis, modes_turn_into_poles_past_critical_damping) {
    expect_quiet_pass("[study]\nstop = 0.1\n[parameters]\nzeta = 0\n[sweep]\nzeta = 0:0.25:2\n"
                      "[equations]\nx'' + 6*zeta*x' + 9*x = 0\n[check]\n"
                      "w = close(mode(1), 3, rtol = 1e-14) where zeta < 1\n"
                      "z = close(damping(1), zeta, rtol = 1e-14) where zeta < 1\n"
                      "none = not exists(mode(1)) where zeta >= 1\n"
                      "slow = close(pole(1), -3*(zeta - sqrt(zeta^2 - 1))) where zeta >= 1\n");
}

Test(analysis, trim_goes_to_the_nearest_equilibrium) {
    expect_quiet_pass(PENDULUM
                      "[sweep]\nguess = linspace(-3, 3, 61)\n"
                      "[linearize]\ntheta = guess\ntrim = yes\n[check]\n"
                      "down = abs(jacobian(theta^2, theta)) < 1e-12 where abs(guess) < pi/2\n"
                      "up = close(jacobian(theta^2, theta), 2*pi*sign(guess), rtol = 1e-12) "
                      "where abs(guess) > pi/2\n"
                      "falls = close(pole(2), sqrt(g/L)) where abs(guess) > pi/2\n");
}

Test(analysis, trim_keeps_the_inputs_and_fails_without_an_equilibrium) {
    const Finished finished = RUN_STUDY(
        PENDULUM "[sweep]\nguess = 0.5, 1.5\n[linearize]\ntorque = guess*g*L\ntrim = yes\n"
                 "[check]\nw = close(mode(1), sqrt(g/L*cos(pi/6)), rtol = 1e-12)\n");
    ASSERT_STATUS(finished, 1);
    const CsvTable table = csv_table_read("out/results.csv");
    cr_expect_str_eq(csv_table_text(&table, 0, "status"), "pass");
    cr_expect_str_eq(csv_table_text(&table, 1, "status"), "error");
    EXPECT_CONTAINS(csv_table_text(&table, 1, "note"), "trim found no equilibrium");
}

Test(analysis, a_point_that_is_no_equilibrium_draws_a_warning) {
    const Finished finished =
        RUN_STUDY(PENDULUM "[sweep]\nguess = 0, 0.5\n[linearize]\ntheta = guess\n"
                           "[check]\na = close(jacobian(theta'', theta), -g/L*cos(guess))\n");
    ASSERT_STATUS(finished, 0);
    EXPECT_CONTAINS(finished.err, "run 2 (guess = 0.5), the operating point is no equilibrium");
    expect_quiet_pass(PENDULUM "[linearize]\ntheta = pi\n[check]\nup = pole(1) < 0\n");
}

// Away from equilibrium the mass matrix's own derivative, times the acceleration, counts too.
Test(analysis, trim_is_not_misled_by_small_rates) {
    expect_quiet_pass("[study]\nstop = 1\n[equations]\nx' = 1e-16*(8 - x^3)\n"
                      "[linearize]\nx = 1\ntrim = yes\n"
                      "[check]\nat_two = close(pole(1), -12e-16, rtol = 1e-10)\n");
    const Finished finished = RUN_STUDY("[study]\nstop = 1\n[equations]\nx' = exp(-x)\n"
                                        "[linearize]\ntrim = yes\n[measure]\np = pole(1)\n");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "trim found no equilibrium");
}

#define SPRING_WITH(force)                                                                         \
    "[study]\nstop = 0\n[equations]\nx'' = -x - " force "\n[measure]\nz = damping(1)\n"

Test(analysis, a_point_on_a_jump_or_a_corner_draws_a_warning) {
    static const char *const ROUGH[] = {SPRING_WITH("0.1*sign(x')"), SPRING_WITH("max(x, 0)"),
                                        SPRING_WITH("abs(x)*sign(x)"), SPRING_WITH("min(x', 0)")};
    for (size_t i = 0; i < sizeof ROUGH / sizeof *ROUGH; i++) {
        EXPECT_CONTAINS(RUN_STUDY(ROUGH[i]).err,
                        "a corner at the operating point (the equation of line 4)");
    }
    expect_quiet_pass(SPRING_WITH("1e6*x'*abs(x')"));
    expect_quiet_pass(SPRING_WITH("0.1*tanh(x'/1e-6)"));
    expect_quiet_pass(SPRING_WITH("max(x - 1e-6, 0)"));
}

Test(analysis, a_varying_mass_is_differentiated) {
    ASSERT_STATUS(
        RUN_STUDY("[study]\nstop = 0.1\n[equations]\n(1 + x^2)*x' = 1\n[linearize]\nx = 2\n"
                  "[check]\na = close(jacobian(x', x), -4/25, rtol = 1e-14)\n"),
        0);
}

Test(analysis, algebraic_states_are_eliminated_and_held_ones_are_constants) {
    expect_quiet_pass("[study]\nstop = 0.1\n[equations]\nx' = gain*(1 - y)\n0 = y^3 + y - x\n"
                      "[initial]\ngain = 3\n[events]\nshift = when t > 1 then gain = 4\n"
                      "[linearize]\nx = 2\ngain = 3\n[check]\n"
                      "p = close(pole(1), -3/4, rtol = 1e-12) and not exists(pole(2))\n"
                      "c = close(jacobian(y, x), 1/4, rtol = 1e-12)\n");
}

Test(analysis, linear_follows_the_linearised_model_and_leaves_other_columns_alone) {
    const char *study = PENDULUM "[initial]\ntheta = 1\n[measure]\nlast = final(theta)\n";
    expect_quiet_pass(study);
    const CsvTable alone = csv_table_read("out/results.csv");
    expect_quiet_pass(
        test_printf("%s[check]\nswing = max(abs(linear(theta) - cos(sqrt(g/L)*t))) < 1e-9\n"
                    "output = max(abs(linear(2 + sin(theta)) - 2 - linear(theta))) < 1e-14\n"
                    "rate = close(initial(linear(theta'')), -g/L)\napart = max(abs(theta - "
                    "linear(theta))) > 0.1\n",
                    study));
    const CsvTable beside = csv_table_read("out/results.csv");
    cr_expect_str_eq(csv_table_text(&alone, 0, "last"), csv_table_text(&beside, 0, "last"));
}

Test(analysis, a_linear_system_is_its_own_linearisation_at_any_point) {
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 5\nrtol = 1e-10\n[inputs]\nu = sin(3*t) - 2*x'\n"
                            "[equations]\n2*x'' + 5*x = u + cos(t) + 1\n[initial]\nx = 0.3\n"
                            "[linearize]\nx = 7\nu = -2\n"
                            "[check]\nsame = max(abs(linear(x) - x)) < 1e-9\n"),
                  0);
}

Test(analysis, a_singular_point_is_an_error_row) {
    ASSERT_STATUS(RUN_STUDY("[study]\nstop = 0.1\n[equations]\nx*x' = 1 - x\n[initial]\nx = 1\n"
                            "[measure]\np = pole(1)\n"),
                  1);
    EXPECT_CONTAINS(scratch_read("out/results.csv"), "singular at the operating point");
}

Test(analysis, misuse_is_refused_with_its_cause) {
    const char *cases[][2] = {
        {"[measure]\nw = mode(0)\n", "whole numbers from 1"},
        {"[measure]\nw = jacobian(theta'', L)\n", "neither a state nor"},
        {"[measure]\nw = linear(theta)\n", "max(linear(theta))"},
        {"[measure]\nw = max(linear(theta)')\n", "linear("},
        {"[linearize]\ntrimm = yes\n", "did you mean 'trim'"},
        {"[linearize]\nthetaa = 1\n", "did you mean 'theta'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const Finished finished = RUN_STUDY(test_printf(PENDULUM "%s", cases[i][0]));
        ASSERT_STATUS(finished, 2);
        EXPECT_CONTAINS(finished.err, cases[i][1]);
    }
}

// The values come from iterating the statics of the two axles.
Test(analysis, trim_finds_the_cars_sag) {
    expect_quiet_pass(test_printf(
        "[study]\nmodel = %s\nstop = 0 s\n[parameters]\nv_set = 0 m/s\nv_out = 0 m/s\n"
        "T_amb = 70 degC\nh_B = 0 W/K\n"
        "[linearize]\nQ_B = Q_0\nT_B = T_amb\nu2 = 0.068 [m]\nu3 = 0.01 [m]\nu4 = 0.01 [m]\n"
        "E = 1 [m]\ntrim = yes\n[check]\n"
        "height = close(jacobian(u2^2/2, u2), 0.0689888288 [m], rtol = 1e-9)\n"
        "pitch = close(jacobian(phi^2/2, phi), -1.97387763e-4, rtol = 1e-8)\n",
        source_path("studies/models/rc_car.ini")));
}

Test(analysis, a_held_state_that_closes_a_loop_draws_a_warning) {
    static const char *const EVENTS[] = {
        "tick = when t > next then u = -3*x, seen = 1, next = next + 0.1",
        "high = when x > 1 then u = -2, seen = 1, next = 1",
        "tick = when t > next then u = seen, seen = -3*x, next = next + 0.1",
    };
    for (size_t i = 0; i < sizeof EVENTS / sizeof *EVENTS; i++) {
        EXPECT_CONTAINS(RUN_STUDY(test_printf("[study]\nstop = 0\n[equations]\nx' = x + u\n"
                                              "[initial]\nu = 0\nnext = 0\nseen = 0\n[events]\n%s\n"
                                              "[measure]\np = pole(1)\n",
                                              EVENTS[i]))
                            .err,
                        "takes 'u' as a constant");
    }
}

Test(analysis, any_number_of_threads_gives_the_same_bytes) {
    const char *study = "[study]\nstop = 0\n[parameters]\nk = 5\n[sweep]\nk = 0.5:0.5:400\n"
                        "[equations]\nx'' = -x + k*(y + z - 2*x)\ny'' = -y + k*(x + z - 2*y)\n"
                        "z'' = -z + k*(x + y - 2*z)\n[measure]\nw = mode(3)\n"
                        "[check]\ndouble = close(mode(2), sqrt(1 + 3*k), rtol = 1e-13)\n";
    ASSERT_STATUS(RUN_STUDY(study, "-j", "1"), 0);
    const char *alone = scratch_read("out/results.csv");
    ASSERT_STATUS(RUN_STUDY(study, "-j", "5"), 0);
    cr_expect_str_eq(scratch_read("out/results.csv"), alone);
}
