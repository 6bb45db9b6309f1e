// The shipped checks bite: each fault, planted in a copy of a model, fails the named check.
#include "support/csv_table.h"
#include "support/files.h"
#include "support/process.h"

#include <criterion/criterion.h>
#include <string.h>

// Replaces text that occurs once in a file of the copy, so that no fault can silently miss.
static void plant(const char *file, const char *right, const char *wrong) {
    if (!scratch_exists("studies")) {
        ASSERT_STATUS(RUN("cp", "-R", source_path("studies"), source_path("reference"), "."), 0);
    }
    const char *path = test_printf("studies/%s.ini", file);
    const char *text = scratch_read(path);
    const char *place = strstr(text, right);
    cr_assert(place && !strstr(place + 1, right), "'%s' is not once in %s", right, path);
    scratch_write(path,
                  test_printf("%.*s%s%s", (int)(place - text), text, wrong, place + strlen(right)));
}

static void expect_failed(Finished finished, const char *check) {
    ASSERT_STATUS(finished, 1);
    const CsvTable results = csv_table_read("out/results.csv");
    cr_expect_eq(csv_table_count(&results, "status", "error"), 0, "%s", finished.out);
    cr_expect_gt(csv_table_count(&results, test_printf("check:%s", check), "fail"), 0, "%s",
                 finished.out);
}

// The check of dimensions would refuse some of these faults before any run.
static void expect_caught(const char *study, const char *check) {
    expect_failed(RUN_SWEEP(test_printf("studies/%s.ini", study), "--set", "study.units=warn",
                            "--set", "study.audit=0", "--out", "out"),
                  check);
}

static void expect_caught_in_one_jump(const char *check) {
    const char *one = scratch_write("one.csv", "ramp_height [m]\n0.4\n");
    expect_failed(RUN_SWEEP("studies/jump_ramp.ini", "--cases", one, "--set", "study.audit=0",
                            "--out", "out"),
                  check);
}

static void plant_misprinted_a23(void) {
    plant("models/cart_pendulum",
          "[energy]\ncoordinates = z, theta\nkinetic = m1*z'^2/2 + m2*(x'^2 + y'^2)/2\n"
          "potential = m2*g*y\n\n[forces]\nz = u\n",
          "[equations]\nz'' = m2*g*theta + u/m1\n"
          "theta'' = -g*(m1 + m2)/(m1*l)*theta - u/(m1*l)\n");
}

Test(planted_faults, misprinted_a23) {
    plant_misprinted_a23();
    expect_caught("cart_matrices", "A23");
}

Test(planted_faults, misprinted_a23_has_the_wrong_dimension) {
    plant_misprinted_a23();
    const Finished finished = RUN_SWEEP("studies/cart_matrices.ini", "--out", "out");
    ASSERT_STATUS(finished, 2);
    EXPECT_CONTAINS(finished.err, "m2*g*theta");
}

Test(planted_faults, squared_bracket) {
    plant("models/cart_pendulum", "(x'^2 + y'^2)", "(x'^2 + y'^2)^2");
    const Finished refused = RUN_SWEEP("studies/cart_driven.ini", "--out", "out");
    ASSERT_STATUS(refused, 2);
    EXPECT_CONTAINS(refused.err, "kinetic");
    // At rest the bob would have no inertia at all.
    const Finished finished =
        RUN_SWEEP("studies/cart_matrices.ini", "--set", "study.units=warn", "--out", "out");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "singular");
}

Test(planted_faults, force_on_the_wrong_coordinate) {
    plant("models/cart_pendulum", "\nz = u", "\ntheta = u*l");
    expect_caught("cart_driven", "impulse");
}

Test(planted_faults, spring_a_thousandth_stiffer) {
    plant("models/spring_mass", "k*x^2/2", "1.001*k*x^2/2");
    expect_caught("spring_mass", "exact_period");
}

Test(planted_faults, small_angle_potential) {
    plant("models/pendulum", "(1 - cos(theta))", "theta^2/2");
    expect_caught("pendulum", "exact_period");
}

Test(planted_faults, disc_that_only_spins) {
    plant("models/rolling_disc", "(m*r^2 + J)", "J");
    expect_caught("rolling_disc", "eigenvalue");
}

Test(planted_faults, bearing_friction_with_the_wrong_sign) {
    plant("models/car/motor", "I_M - B*w_rel", "I_M + B*w_rel");
    expect_caught_in_one_jump("energy");
}

Test(planted_faults, frozen_mass_matrix) {
    plant("models/car/body", "M15 = -m2*(ry1 + ry2)", "M15 = 2*m2*a3");
    expect_caught("car_flight", "forward");
}

Test(planted_faults, no_coriolis_term) {
    plant("models/car/body", "h_pitch = 2*", "h_pitch = 0*");
    expect_caught("car_flight", "spin");
}

Test(planted_faults, motor_without_reaction) {
    plant("models/car/body", "ry2*Fx2 + M_W", "ry2*Fx2 - M_W");
    expect_caught("car_flight", "spin");
}

Test(planted_faults, dropped_loss) {
    plant("models/car/body", " + rear.Pt", "");
    expect_caught_in_one_jump("energy");
}

Test(planted_faults, traction_torque_on_the_body) {
    plant("models/car/body", "ry2*Fx2 + M_W", "ry2*Fx2 + M_W + front.Mt");
    expect_caught_in_one_jump("energy");
}

Test(planted_faults, car_spring_a_thousandth_stiffer) {
    plant("models/car/body", "strut(u3, v3, k1, b1)", "strut(u3, v3, 1.001*k1, b1)");
    expect_caught("car_sag", "front_spring");
}

Test(planted_faults, rotor_inertia_not_geared) {
    plant("models/car/motor", "J2 + n_G^2*J3", "J2 + n_G*J3");
    expect_caught("car_modes", "pitch");
}

Test(planted_faults, charge_drawn_too_slowly) {
    plant("models/car/battery", "= -alpha*beta*I_B", "= -beta*I_B");
    expect_caught_in_one_jump("charge");
}

Test(planted_faults, unheated_rc_branch) {
    plant("models/car/battery", " + U_B2^2/R_2", "");
    expect_caught("car_battery", "temperature");
}

// No balance notices a driver who behaves differently; only the baseline does.
Test(planted_faults, slower_anti_windup) {
    plant("models/car/driver", "(K_I*t_aw)", "(K_I*t_aw*1.01)");
    const Finished finished =
        RUN_SWEEP("studies/jump_reference.ini", "--set", "study.audit=0", "--out", "out");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(scratch_read("out/report.md"), "E_end");
}
