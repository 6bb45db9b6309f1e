#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

// A fall from the height h, which the highest drop does not finish.
static const char *fall(const char *gravity, const char *heights, const char *more) {
    return test_printf("[study]\nstop = 1\n[parameters]\nh = 1 m\ng = %s\n[equations]\ny'' = -g\n"
                       "[initial]\ny = h\n[events]\nlanded = when y < 0 then stop\n"
                       "[sweep]\nh = %s\n[measure]\nflight [ms] = time(landed)\n"
                       "[baseline]\nfile = reference/fall.csv\n%s",
                       gravity, heights, more);
}

static void record(void) {
    ASSERT_STATUS(RUN_STUDY(fall("10", "1, 2, 6 m", ""), "--record"), 0);
}

static void expect_failure(Finished finished, const char *reason) {
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(test_printf("%s%s", finished.out, finished.err), reason);
    EXPECT_CONTAINS(scratch_read("out/junit.xml"), "<failure");
}

Test(baseline, runs_are_matched_by_their_parameters_in_any_order_and_unit) {
    record();
    ASSERT_STATUS(RUN_STUDY(fall("10", "600, 100, 200 cm", "")), 0);
    EXPECT_CONTAINS(SUMMARY_TEXT("comparisons", "message"), "matches in 3 runs");
}

Test(baseline, a_small_change_says_what_moved_and_by_how_much) {
    record();
    expect_failure(RUN_STUDY(fall("10.01", "1, 2, 6 m", "")), "'flight' moved in 2 of 3 runs");
    EXPECT_CONTAINS(SUMMARY_TEXT("comparisons", "message"), "relative 0.0005");
    ASSERT_STATUS(RUN_STUDY(fall("10.01", "1, 2, 6 m", "flight = rtol(1e-3)\n")), 0);
    ASSERT_STATUS(RUN_STUDY(fall("10.01", "1, 2, 6 m", "flight = atol(0.4 ms)\n")), 0);
    ASSERT_STATUS(RUN_STUDY(fall("10.01", "1, 2, 6 m", "flight = atol(0.2 ms)\n")), 1);
}

Test(baseline, whatever_is_missing_fails) {
    expect_failure(RUN_STUDY(fall("10", "1, 2, 6 m", "")), "--record writes it");
    record();
    expect_failure(RUN_STUDY(fall("10", "1, 6 m", "")), "1 run of the baseline is missing");
    expect_failure(RUN_STUDY(fall("10", "1, 2, 3, 6 m", "")), "row is missing in run 3 (h = 3 m)");
    expect_failure(RUN_STUDY(fall("10", "1, 1, 2, 6 m", "")), "row is missing in run 2");
    expect_failure(RUN_STUDY(fall("10", "1, 2, 6 m", "[measure]\ntop = max(y)\n")),
                   "'top' is missing from");
    expect_failure(RUN_STUDY(fall("13", "1, 2, 6 m", "flight = ignore\n")),
                   "outcome changed in run 3 (h = 6 m): from 'end' to 'landed'");
}

Test(baseline, a_damaged_file_never_passes) {
    const char *files[][2] = {
        {"h [m],flight [ms],outcome\n6,nan,end\n", "no number"},
        {"h [m],flight [ms],outcome\n6,5,end\n", "from 5 ms to missing"},
        {"h [m],flight [kg],outcome\n6,,end\n", "does not convert"},
        {"h [m],flight [ms],apex,outcome\n6,,1,end\n", "'apex' is in"},
        {"flight [ms],outcome\n1,end\n", "'h' is missing"},
        {"", "fall.csv"},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        scratch_write("reference/fall.csv", files[i][0]);
        expect_failure(RUN_STUDY(fall("10", "6 m", "")), files[i][1]);
    }
}

Test(baseline, errors_are_not_recorded) {
    record();
    const char *before = scratch_read("reference/fall.csv");
    const char *study = fall("10", "1, 2, 6 m", "[measure]\nbad = sqrt(3 - initial(y)/1 [m])\n");
    expect_failure(RUN_STUDY(study, "--record"), "not recorded");
    cr_expect_str_eq(scratch_read("reference/fall.csv"), before);
}

Test(baseline, it_is_skipped_for_a_changed_design_and_kept_for_a_changed_setting) {
    record();
    const char *study = fall("11", "1, 2, 6 m", "");
    ASSERT_STATUS(RUN_STUDY(study, "--set", "h=4"), 0);
    EXPECT_CONTAINS(scratch_read("out/junit.xml"), "<skipped");
    ASSERT_STATUS(RUN_STUDY(study, "--set", "study.rtol=1e-9"), 1);
}

Test(baseline, one_run_without_axes_and_a_boundary_are_compared_too) {
    const char *designs[] = {"", "[sweep]\nk = boundary(0, 3, final(x) < 0.5)\n"};
    for (int i = 0; i < 2; i++) {
        const char *rest =
            test_printf("[study]\nstop = 1\n[parameters]\nk = 1\n[initial]\nx = 1\n%s"
                        "[measure]\nlast = final(x)\n[baseline]\nfile = b.csv\n",
                        designs[i]);
        ASSERT_STATUS(RUN_STUDY(test_printf("%s[equations]\nx' = -k*x\n", rest), "--record"), 0);
        ASSERT_STATUS(RUN_STUDY(test_printf("%s[equations]\nx' = -k*x\n", rest)), 0);
        expect_failure(RUN_STUDY(test_printf("%s[equations]\nx' = -1.001*k*x\n", rest)),
                       i == 0 ? "'last' moved" : "'k' moved");
    }
}

static Finished compare_with_sine(double delay, const char *options) {
    const char *table = "t [ms],x [mm],x'\n";
    for (int i = 0; i <= 30; i++) {
        const double t = 0.1 * i - delay;
        table = test_printf("%s%d,%.12g,%.12g\n", table, 100 * i, 1000 * sin(t), cos(t));
    }
    scratch_write("sine.csv", table);
    return RUN_STUDY(test_printf("[study]\nstop = 3\n[equations]\nx'' = -x\n[initial]\nx' = 1\n"
                                 "[trajectory]\nsine = sine.csv%s\n",
                                 options));
}

Test(trajectory, it_is_held_to_its_tolerances_in_value_and_in_time) {
    ASSERT_STATUS(compare_with_sine(0, ""), 0);
    EXPECT_CONTAINS(SUMMARY_TEXT("comparisons", "message"), "62 values");
    expect_failure(compare_with_sine(1e-3, ""), "'x' is off");
    ASSERT_STATUS(compare_with_sine(1e-3, ", atol = 1.1e-3"), 0);
    // The first row lies before the run's start, which no shift in time can reach.
    expect_failure(compare_with_sine(1e-3, ", time = 2 ms"), "'x' is off at 1 of 31 times");
    expect_failure(compare_with_sine(1e-3, ", time = 0.5 ms"), "'x' is off at 31 of 31");
}

Test(trajectory, what_cannot_be_compared_fails) {
    const char *files[][2] = {{"t,x\n0,0\n5,5\n", "no value"},
                              {"t,xx\n0,0\n", "did you mean 'x'"},
                              {"t,x\n0,0\n1,nan\n", "no number"}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        scratch_write("line.csv", files[i][0]);
        expect_failure(
            RUN_STUDY("[study]\nstop = 1\n[equations]\nx' = 1\n[trajectory]\na = line.csv\n"),
            files[i][1]);
    }
}

#define BALL                                                                                       \
    "[study]\nstop = 3\n[equations]\ny'' = -10\n[initial]\ny = 1\n"                                \
    "[events]\nbounce = when y < 0 then y' = -0.9*y'\n"

Test(trajectory, a_trace_serves_as_a_reference_across_its_jumps) {
    scratch_write("ball.ini", BALL);
    ASSERT_STATUS(RUN_SWEEP("trace", "ball.ini", "--run", "1", "--out", "."), 0);
    const char *same = BALL "[trajectory]\nown = trace-1.csv, time = 1e-6\n";
    ASSERT_STATUS(RUN_STUDY(same, "--set", "study.rtol=1e-11"), 0);
    ASSERT_STATUS(RUN_STUDY(test_printf("%s[initial]\ny' = 1e-3\n", same)), 1);
}

Test(trajectory, a_table_that_starts_with_a_state_is_not_read_as_times) {
    scratch_write("phase.csv", "y,y'\n0,0\n");
    const Finished finished = RUN_STUDY(BALL "[trajectory]\nphase = phase.csv\n");
    ASSERT_STATUS(finished, 1);
    EXPECT_CONTAINS(finished.out, "must be time, not 'y'");
}

#define LINE "[study]\nstop = 2\n[equations]\nx' = 1\n[measure]\nlast = final(x)\n"

Test(trajectory, a_signal_outside_its_table_has_no_value) {
    scratch_write("reference.csv", "t,y\n0.5,0.5\n1.5,1\n");
    const char *study = LINE "[define]\ny = ramp(x)\n[trajectory]\nown = reference.csv\n"
                             "[tables]\nramp = (0, 0), (1, 1)";
    expect_failure(RUN_STUDY(study), "no value against 1");
    ASSERT_STATUS(RUN_STUDY(test_printf("%s, outside = hold\n", study)), 0);
}

static void expect_spared(Finished finished, const char *path, const char *content) {
    ASSERT_STATUS(finished, 2);
    EXPECT_CONTAINS(finished.err, "would replace it");
    cr_expect_str_eq(scratch_read(path), content);
}

Test(inputs, no_output_replaces_one) {
    ASSERT_STATUS(RUN_STUDY(LINE), 0);
    const char *results = scratch_read("out/results.csv");
    expect_spared(RUN_STUDY(LINE "[baseline]\nfile = ./out/../out/results.csv\n"),
                  "out/results.csv", results);
    expect_spared(RUN_STUDY(LINE, "--cases", "out/results.csv"), "out/results.csv", results);

    const char *table = "t,x\n0,0\n1,1\n";
    scratch_write("out/trace.csv", table);
    const char *study = LINE "[trajectory]\nown = out/trace.csv\n";
    ASSERT_STATUS(RUN_STUDY(study), 0);
    expect_spared(RUN_SWEEP("trace", "study.ini", "--out", "out"), "out/trace.csv", table);
    expect_spared(RUN_STUDY(test_printf("%s[baseline]\nfile = out/trace.csv\n", study), "--record"),
                  "out/trace.csv", table);
}
