// Every expected value is a closed form of the mass on its spring.
#include "fmu/common.h"

#include <math.h>
#include <string.h>

#define SWINGS                                                                                     \
    "stop = 7 s\n[sweep]\nk = 4, 9\nbody.m = 0.5 kg, 1 kg\n[define]\nrate = sqrt(k/body.m)\n"      \
    "[check]\nlast = close(final(x), cos(rate*7 [s])*1 [m], atol = 1e-6)\n"                        \
    "calculated = close(final(omega), rate)\nfound = final(resource) == 42\n"                      \
    "kept = conserved(stored, rtol = 1e-6)\n"

Test(exchange, measures_the_continuous_motion_and_is_audited) {
    expect_to_pass(OF_PLANT SWINGS
                   "swing = close(period(x), 2*pi/rate, rtol = 1e-7)\n"
                   "fastest = close(max(x'), rate*1 [m], rtol = 1e-7)\n"
                   "hardest = close(max(`der(body.v)`), rate^2*1 [m], rtol = 1e-7)\n");
    EXPECT_CONTAINS(scratch_read("out/report.md"), "4 of 4 runs solved again");
}

Test(cosimulation, samples_the_motion_and_says_so) {
    expect_to_pass(
        COSIMULATED SWINGS
        "point = close(at(x, 0.5 [s]), cos(rate*0.5 [s])*1 [m], atol = 1e-9)\n"
        "between = close(at(x, 0.505 [s]), (cos(rate*0.5 [s]) + cos(rate*0.51 [s]))/2*1 [m])\n");
    EXPECT_CONTAINS(scratch_read("out/report.md"), "sampled at the communication points");
    EXPECT_CONTAINS(scratch_read("out/report.md"), "own error is not audited");
}

Test(exchange, locates_state_events_and_keeps_time_events) {
    expect_to_pass(OF_PLANT
                   "stop = 2.25 s\n[parameters]\nk = 0\ng = 2\nfloor = 0\nperiod = 0.3\n"
                   "[events]\nthird = when ticks == 3\nimpact = when x < 1e-12 [m]\n[check]\n"
                   "bounced = final(bounces) == 2 and final(ticks) == 7\n"
                   "apex = close(max(x, from = 1 [s]), 0.25 [m], rtol = 1e-9)\n"
                   "on_time = time(third) == 3*0.3 [s]\n"
                   "before = close(at(`der(x)`, impact, -1), -1 [m/s], rtol = 1e-9)\n"
                   "after = close(max(body.v), 1 [m/s], rtol = 1e-9)\n");
}

Test(exchange, turns_to_an_implicit_method_with_a_jacobian_by_differences) {
    static const char STIFF[] =
        "stop = 1 s\n[parameters]\nk = 1e6\nc = 1000001\n[inputs]\nF = 1e6 [N/s]*t\n[check]\n"
        "slow = close(final(x), (-1e-6 + 2.000002*exp(-1))*1 [m], rtol = 1e-5)\n";
    expect_to_pass(test_printf(OF_PLANT "max_steps = 2000\n%s", STIFF));
    expect_to_pass(test_printf(OF_PLANT "method = gsl:msbdf\n%s", STIFF));
}

#define DRIVEN                                                                                     \
    "[parameters]\ndoubled = 1\n[initial]\nx = 0\n[tables]\nspare = (0, 0), (9, 9)\n[inputs]\n"    \
    "F = if(t > 0.3 [s], 2 [N], 0)\ngear = floor(t/(0.6 [s]))\n[check]\n"                          \
    "pushed = close(final(x), (1 - cos(2*1.7))*1 [m], rtol = 1e-7)\nshifted = final(shifts) == "   \
    "3\n"

Test(inputs, jump_at_their_times) {
    expect_to_pass(OF_PLANT DRIVEN);
    expect_to_pass(COSIMULATED "step = 0.1\n" DRIVEN);
}

// On a free mass, the speed is the impulse.
Test(inputs, give_their_whole_impulse_whatever_the_communication_step) {
    static const char *const FORCES[] = {"if(t > 0, 1, 0)", "if(t > t0 and t < t0 + 1e-3, 1e3, 0)",
                                         "if(mod(t, 0.25) < 0.025, 10, 0)", "pulse(t)"};
    sample_fmu_write("plant.fmu", 2);
    for (int i = 0; i < 4; i++) {
        ASSERT_STATUS(
            RUN_FMU(test_printf(COSIMULATED
                                "stop = 1\nstep = 0.1\n[parameters]\nk = 0\nt0 = 0\n[sweep]\n"
                                "t0 = 0, 0.3, 0.333\n[tables]\npulse = (0, 0), (t0 + 0.01, 50), "
                                "(t0 + 0.03, 0), (2, 0), interpolation = step\n[inputs]\nF = %s\n"
                                "[check]\nwhole = close(final(body.v), 1 [m/s], rtol = 1e-9)\n",
                                FORCES[i]),
                    "--no-report"),
            0);
    }
}

Test(inputs, switch_on_the_motion) {
    expect_to_pass(OF_PLANT "stop = pi\n[inputs]\nF = -sign(body.v)*0.4 [N]\n[check]\n"
                            "braked = close(final(x), 0.6 [m], rtol = 1e-7)\n");
}

Test(inputs, close_loops) {
    expect_to_pass(OF_PLANT "[inputs]\nF = -5 [N/m]*x\n[check]\n"
                            "stiffer = close(final(x), cos(6)*1 [m], rtol = 1e-7)\n");
    expect_to_pass(OF_PLANT "method = rodas5p\n[inputs]\nF = stored/(1 [m])\n[parameters]\nk = 0\n"
                            "[initial]\nbody.v = 0.5 m/s\n[equations]\npath' = body.v\n[check]\n"
                            "faster = close(final(body.v), 1 [m/s], rtol = 1e-6)\n"
                            "own = close(final(path), 2*log(2)*1 [m], rtol = 1e-6)\n");
    static const char SAMPLED[] =
        "[parameters]\nk = 0\n[initial]\nu = 0 N\n[inputs]\nF = u\n[events]\n"
        "tick = every 1 s then u = -1 [N/m]*x\n[check]\nheld = close(final(x), -0.75 [m])\n";
    expect_to_pass(test_printf(OF_PLANT "%s", SAMPLED));
    expect_to_pass(test_printf(COSIMULATED "%s", SAMPLED));
}

#define ENDINGS                                                                                    \
    "[parameters]\nperiod = 0.1\n[sweep]\nend_at = 0.555, 9\n[events]\nlow = when x < 0 then "     \
    "stop\n"                                                                                       \
    "[check]\nby_itself = outcome == terminated and close(final(t), end_at) where end_at < 1 "     \
    "[s]\n"                                                                                        \
    "there = close(final(x), cos(1.11)*1 [m]) where end_at < 1 [s]\n"                              \
    "by_event = outcome == low and close(final(t), pi/4*1 [s], rtol = 1e-5) where end_at > 1 "     \
    "[s]\n"

Test(runs, end_when_the_fmu_or_an_event_says_so) {
    expect_to_pass(OF_PLANT ENDINGS);
    expect_to_pass(COSIMULATED ENDINGS
                   "counted = at(ticks, 0.3 [s]) == 3 and at(ticks, 0.295 [s]) == 2\n");
}

Test(cosimulation, takes_a_last_step_in_full_if_it_must) {
    ZipMember *members = sample_fmu_members(2);
    member_replace(members, "StepSize='true'", "StepSize='false'");
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    ASSERT_STATUS(RUN_FMU_PLAINLY(COSIMULATED "stop = 0.25\nstep = 0.1\n[check]\nhalfway = "
                                              "close(final(x), (cos(0.4) + cos(0.6))/2*1 [m])\n"),
                  0);
}

Test(variables, keep_their_names_and_units) {
    expect_to_pass(OF_PLANT "[parameters]\ntilt = 1 rad\n[sweep]\n`w[2]` = 5, 7\n[measure]\n"
                            "turned [deg] = final(slope)\nsum = final(weighted)\n[check]\n"
                            "in_si = close(turned, 2 [rad])\nelement = sum == 301 + 10*`w[2]`\n");
    const CsvTable results = csv_table_read("out/results.csv");
    cr_expect_float_eq(csv_table_number(&results, 0, "turned [deg]"), 360 / M_PI, 1e-9);
}

Test(variables, with_indices_are_read_back_from_results) {
    static const char STUDY[] = OF_PLANT "[sweep]\n`w[1]` = 1, 2\n`w[2]` = 3\n[measure]\nsum = "
                                         "final(weighted)\n[baseline]\nfile = known.csv\n";
    sample_fmu_write("plant.fmu", 3);
    ASSERT_STATUS(RUN_FMU(STUDY, "--record"), 0);
    expect_to_pass(STUDY);
    ASSERT_STATUS(
        RUN_SWEEP("study.ini", "--allow-fmu", "--cases", "out/results.csv", "--out", "again"), 0);
    cr_expect_str_eq(scratch_read("again/results.csv"), scratch_read("out/results.csv"));
}

Test(designs, search_fit_and_differentiate) {
    expect_to_pass(OF_PLANT "stop = 1 s\n[sweep]\nk = boundary(1, 4, final(x) > 0)\n[check]\n"
                            "quarter = close(k, (pi/2)^2*1 [N/m], rtol = 1e-5)\n");
    expect_to_pass(OF_PLANT "stop = 1 s\n[measure]\nchange = derivative(final(x), k)\n[check]\n"
                            "exact = close(change, -sin(2)/4*1 [m^2/N], rtol = 1e-5)\n");
    scratch_write("bench.csv", test_printf("t,x\n0.2,%.12f\n0.4,%.12f\n0.6,%.12f\n", cos(0.6),
                                           cos(1.2), cos(1.8)));
    expect_to_pass(COSIMULATED "[sweep]\nk = fit(5, 12)\n[data]\nbench = bench.csv\n[check]\n"
                               "found = close(k, 9 [N/m], rtol = 1e-5)\n");
}

Test(traces, show_outputs_and_any_other_variable) {
    sample_fmu_write("plant.fmu", 3);
    static const char *const STUDIES[] = {OF_PLANT, COSIMULATED};
    for (int i = 0; i < 2; i++) {
        scratch_write("study.ini", test_printf("%s[sweep]\nk = 1, 9\n", STUDIES[i]));
        ASSERT_STATUS(RUN_SWEEP("trace", "study.ini", "--run", "all", "--step", "0.5", "--signals",
                                "clearance, shifts", "--out", "out", "--allow-fmu"),
                      0);
        const CsvTable traces = csv_table_read("out/traces.csv");
        cr_assert_eq(traces.row_count, 10);
        cr_expect_float_eq(csv_table_number(&traces, 8, "x"), cos(4.5), 1e-6);
        cr_expect_float_eq(csv_table_number(&traces, 8, "clearance"), 10 + cos(4.5), 1e-6);
        cr_expect_float_eq(csv_table_number(&traces, 8, "stored"), 4.5, 1e-6);
    }
}

Test(axes, that_change_no_measure_draw_a_warning) {
    sample_fmu_write("plant.fmu", 2);
    static const char *const DESIGNS[] = {"k = 1, 2\nignored = 1, 2, 3",
                                          "k = uniform(1, 2)\nignored = uniform(1, 2)"};
    for (int i = 0; i < 2; i++) {
        const Finished finished = RUN_FMU_PLAINLY(test_printf(
            OF_PLANT "samples = 8\n[measure]\nlast = final(x)\n[sweep]\n%s\n", DESIGNS[i]));
        const char *said = test_printf("%s%s", finished.out, finished.err);
        EXPECT_CONTAINS(said, "the axis 'ignored' changes no measure");
        cr_expect_null(strstr(said, "the axis 'k'"));
    }
}

Test(cosimulation, integrates_its_straight_lines) {
    expect_to_pass(
        COSIMULATED
        "stop = 1 s\nstep = 0.5\n[parameters]\nk = 0\n[initial]\nbody.v = 1 m/s\n[check]\n"
        "timed = close(integral(x*t), 5/6*1 [m*s^2], rtol = 1e-12)\n"
        "running = close(max(integral(x) - 1.6 [m/s]*t*1 [s] + 1 [m*s], from = 0.1 [s]), 0.945 "
        "[m*s])\n");
}

// Beside the terms that cancel in it, the difference between the two methods is nothing.
Test(exchange, audits_a_measure_that_cancels) {
    expect_to_pass(OF_PLANT
                   "[initial]\nn = 0\n[events]\nlow = when clearance < 10 [m] then n = n + "
                   "1\n[measure]\nlost = final(stored) - initial(stored)\n"
                   "lows = count(low)\n[check]\nlittle = abs(lost) < 1e-6 [J] and lows == 1\n");
}

Test(exchange, audits_single_precision_no_more_finely_than_it_is) {
    ZipMember *members = sample_fmu_members(3);
    member_replace(members, "<Float64 name='stored'", "<Float32 name='stored'");
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    ASSERT_STATUS(RUN_FMU_PLAINLY(OF_PLANT
                                  "[parameters]\nc = 1\nk = 0\n[initial]\nbody.v = 1 m/s\n[check]\n"
                                  "faded = close(integral(stored), (1 - exp(-4))/4*1 [J*s])\n"),
                  0);
    EXPECT_CONTAINS(scratch_read("out/report.md"), "cannot be tightened");
    ASSERT_STATUS(RUN_FMU_PLAINLY(OF_PLANT "[measure]\nlast = final(x)\n"), 0);
    EXPECT_CONTAINS(scratch_read("out/report.md"), "0.0001 times the study's tolerances");
}

// The mass rests, so nothing but the indicator keeps the steps short.
Test(exchange, loses_no_event_of_a_fast_indicator) {
    static const char *const METHODS[] = {"auto", "tsit5", "rodas5p", "gsl:rk8pd"};
    sample_fmu_write("plant.fmu", 2);
    for (int i = 0; i < 4; i++) {
        ASSERT_STATUS(
            RUN_FMU(test_printf(OF_PLANT "stop = 100\naudit = 0\nmethod = %s\n[parameters]\nk = 0\n"
                                         "hum = 50\n[sweep]\nlevel = 0.01, 0.99\nsquared = 0, 1\n"
                                         "[check]\nall = final(cycles) == 5000\n",
                                METHODS[i]),
                    "--no-report"),
            0);
    }
}

static void write_changed(const char *old, const char *fresh) {
    ZipMember *members = sample_fmu_members(2);
    member_replace(members, old, fresh);
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
}

Test(variables, that_are_derivatives_have_the_units_of_their_states) {
    ZipMember *members = sample_fmu_members(2);
    member_replace(members, "unit='m/s' start='0'", "unit='mm/s' start='0'");
    member_replace(members, "unit='m/s2' derivative", "derivative");
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    ASSERT_STATUS(
        RUN_FMU_PLAINLY(OF_PLANT "[check]\nsmall = close(initial(`der(body.v)`), -4 [mm/s^2])\n"),
        0);
}

Test(variables, that_are_differences_take_no_absolute_temperature) {
    static const char *const CASES[] = {"[parameters]\ntilt = 10 degC",
                                        "[parameters]\ntilt [degC] = 10",
                                        "[sweep]\ntilt = 5 K, 10 degC",
                                        "[check]\nlow = tilt < 3 [degC]",
                                        "[check]\nlow = max(slope) < 3 [degC]",
                                        "[measure]\nlast [degC] = final(slope)",
                                        "[inputs]\nF = 10 [degC]",
                                        "cases = cases.csv",
                                        "[sweep]\nk = fit(1, 2)\n[data]\nbench = bench.csv"};
    ZipMember *members = sample_fmu_members(2);
    member_replace(members, "unit='deg'", "unit='degC' relativeQuantity='true'");
    member_replace(members, "unit='deg'", "unit='K' relativeQuantity='true'");
    member_replace(members, "unit='N'", "unit='degC' relativeQuantity='true'");
    zip_write("plant.fmu", members, SAMPLE_MEMBERS);
    scratch_write("cases.csv", "tilt [degC]\n10\n");
    scratch_write("bench.csv", "t,slope [degC]\n1,10\n2,20\n");
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        expect_refusal(test_printf(OF_PLANT "%s\n", CASES[i]), "difference of temperatures; use K");
    }
    ASSERT_STATUS(RUN_FMU_PLAINLY(
                      OF_PLANT
                      "[parameters]\ntilt = 10 K\n[check]\nrisen = close(final(slope), 20 [K])\n"),
                  0);
    write_changed("unit='N'", "unit='degC'");
    expect_refusal(OF_PLANT "[inputs]\nF = 30\n", "write 30 [degC] or 30 [K]");
}

static void expect_error(const char *study, const char *note) {
    ASSERT_STATUS(RUN_FMU_PLAINLY(study), 1);
    EXPECT_CONTAINS(scratch_read("out/results.csv"), note);
}

Test(runs, fail_if_the_fmu_drops_a_start_that_is_no_guess) {
    sample_fmu_write("plant.fmu", 3);
    expect_error(OF_PLANT "[parameters]\nhabit = 1\n[initial]\nx = 5\n",
                 "starts 'x' at 0, not at the 5");
    expect_to_pass(
        COSIMULATED
        "[parameters]\nhabit = 1\n[initial]\nx = guess(5 [m])\n[check]\nown = initial(x) == 0\n");
}

Test(inputs, stay_in_their_declared_ranges) {
    write_changed("unit='N'", "unit='N' min='0' max='1'");
    expect_error(OF_PLANT "[inputs]\nF = 1 [N/s]*t\n", "beyond the FMU's max of 1");
    expect_error(COSIMULATED "[inputs]\nF = -1 [N/s]*t\n", "beyond the FMU's min of 0");
    ASSERT_STATUS(RUN_FMU_PLAINLY(OF_PLANT "[inputs]\nF = min(1 [N/s]*t, 1 [N])\n"), 0);
}

Test(exchange, follows_a_state_as_small_as_its_nominal_value) {
    write_changed("declaredType='Length' start='1'", "unit='m' nominal='1e-12' start='1'");
    ASSERT_STATUS(RUN_FMU_PLAINLY(OF_PLANT "stop = 50\n[initial]\nx = 1e-12 m\n[check]\nlast = "
                                           "close(final(x), cos(100)*1e-12 [m], rtol = 1e-5)\n"),
                  0);
}

Test(cosimulation, warns_of_data_between_its_points_but_not_of_its_step) {
    sample_fmu_write("plant.fmu", 2);
    scratch_write("bench.csv", test_printf("t,x\n0.2,%.12f\n0.5,%.12f\n", cos(0.6), cos(1.5)));
    EXPECT_CONTAINS(
        RUN_FMU_PLAINLY(COSIMULATED
                        "step = 0.2\n[sweep]\nk = fit(5, 12)\n[data]\nbench = bench.csv\n")
            .err,
        "the time 0.5 lies between communication points");
    const Finished finished =
        RUN_FMU_PLAINLY(COSIMULATED "step = dt\n[parameters]\ndt = 1\n[sweep]\ndt = 0.1, "
                                    "0.2\n[measure]\nseen = final(resource)\n");
    ASSERT_STATUS(finished, 0);
    cr_expect_null(strstr(test_printf("%s%s", finished.out, finished.err), "exporters"));
}

// So far from 0, the state is exactly on the floor for many ticks of the clock.
Test(exchange, asks_again_when_an_indicator_leaves_zero) {
    expect_to_pass(OF_PLANT "[parameters]\nhabit = 6\nk = 0\nfloor = 1e6 m\n[initial]\n"
                            "x = floor + 1 [m]\nbody.v = -1 m/s\n[check]\n"
                            "back = close(final(x) - floor, 0.5 [m])\n");
}

Test(exchange, has_a_time_event_that_is_announced_for_the_present) {
    expect_to_pass(OF_PLANT "[parameters]\nhabit = 7\nk = 0\nfloor = 0\n[initial]\n"
                            "body.v = -1 m/s\n[check]\nat_once = at(ticks, 1.000001 [s]) == 1 and "
                            "close(integral(ticks), 1 [s])\n");
}

Test(exchange, has_a_time_event_that_is_a_rounding_after_the_stop) {
    expect_to_pass(OF_PLANT
                   "stop = 0.3\n[parameters]\nperiod = 0.1\n[check]\nall = final(ticks) == 3\n");
}

// Now and then the sine is exactly at the level by one way of rounding, and above it by another.
Test(exchange, is_never_late_for_the_threshold_of_an_input) {
    expect_to_pass(OF_PLANT "stop = 100\naudit = 0\n[parameters]\nhabit = 8\nk = 0\nlevel = 0.5\n"
                            "squared = 1\n[inputs]\nF = 1 [N]*sin(2*pi*50*t/1 [s])\n[check]\n"
                            "third = close(final(x), (1 + 100/3)*1 [m], rtol = 1e-9)\n");
}

// The capacitor of a rectifier stays below the peak of its supply.
Test(exchange, repeats_a_step_whose_interpolant_lands_in_a_pulse) {
    static const char *const METHODS[] = {"vern7", "vern8", "vern9"};
    sample_fmu_write("plant.fmu", 2);
    for (int i = 0; i < 3; i++) {
        ASSERT_STATUS(
            RUN_FMU(test_printf(OF_PLANT "stop = 1\naudit = 0\nmethod = %s\n[parameters]\n"
                                         "habit = 9\nc = 0.001\n[inputs]\n"
                                         "F = 10 [N]*sin(2*pi*50*t/1 [s])\n[sweep]\n"
                                         "body.m = geomspace(0.01, 0.1, 8)\n[check]\n"
                                         "below = max(abs(body.v)) < 10.01 [m/s]\n",
                                METHODS[i]),
                    "--no-report"),
            0);
    }
}
