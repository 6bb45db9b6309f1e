// A run's result depends on its parameters alone: not on threads, neighbours, kernel or lane width.
#include "support/study_run.h"
#include "support/variants.h"

#include <criterion/criterion.h>
#include <string.h>

// From soft to stiff, with bounces, a pulse and a relay. Some runs blow up, and some meet a NaN.
static const char MIXED_MODEL[] =
    "[study]\nstop = 6\nrtol = 1e-7\n[parameters]\nk = 1\nfault = 0\n"
    "[equations]\nh'' = -10 + if(t > 1 and t < 1.01, 50, 0) - 0.1*h'*abs(h')\n"
    "s' = k*(sin(h) - s) + if(h > 1, 1, 0)\nw' = if(fault == 1, w^2, if(fault == 2, log(2 - t), "
    "0))\n"
    "[initial]\nh = 2\nw = 1\nn = 0\n"
    "[events]\nbounce = when h < 0 then h' = -0.9*h', n = n + 1\nenough = when n >= 4 then stop\n"
    "[measure]\nlast = final(s)\nsecond = time(bounce, 2)\n";
static const char MORE_MEASURES[] = "[measure]\ntop = max(s)\narea = integral(abs(s - 0.3))\n"
                                    "early = at(h, 0.4)\nspread = rms(s - mean(s))\n";
static const char MIXED_AXES[] = "[sweep]\nk = geomspace(0.1, 1e9, 23)\nfault = 0:2\n";

static CsvTable expect_same_bytes(const char *study, int status) {
    scratch_write("s.ini", study);
    CsvTable results = {0};
    for (int set = 0; instruction_set(set); set++) {
        results = solve_every_way("s.ini", set, status);
    }
    return results;
}

static CsvTable results_of(const char *study) {
    cr_assert_leq(RUN_STUDY(study, "--set", "study.audit=0").status, 1);
    return csv_table_read("out/results.csv");
}

Test(same_bytes, with_events_stiffness_and_failing_runs) {
    const CsvTable results =
        expect_same_bytes(test_printf("%s%s%s", MIXED_MODEL, MORE_MEASURES, MIXED_AXES), 1);
    cr_expect_eq(csv_table_count(&results, "status", "pass"), 23);
}

Test(same_bytes, with_algebraic_equations) {
    expect_same_bytes("[study]\nstop = 3\n[parameters]\nR = 1\n[sweep]\nR = geomspace(1, 1e4, 37)\n"
                      "[equations]\n1e-3*u' = i - u/R\n"
                      "0 = 1e-9*(exp((5*sin(6*t) - u - i)/0.05) - 1) - i\n"
                      "[measure]\ntop = max(i)\nlevel = mean(u)\n",
                      0);
}

// A moving mass matrix, a long table, time, and a pivot that is poor in some runs.
Test(same_bytes, with_a_stiff_step_compiled_as_a_whole) {
    expect_same_bytes("[study]\nstop = 2\nmethod = rodas5p\n[parameters]\nm = 1\n"
                      "[sweep]\nm = geomspace(1e-14, 1, 29)\n"
                      "[tables]\nbend = (-3, 0), (-2, 1), (-1, 1), (0, 0), (0.2, 1), (0.4, 1.5), "
                      "(0.6, 1), (0.8, 2), (1, 2), (9, 3)\n"
                      "[equations]\nm*x' + (2 + sin(x))*y' = -1e3*(y - cos(t))\n"
                      "x' + m*y' = 1 - 0.2*bend(x) + sqrt(t)/9\n"
                      "[measure]\ntop = max(y)\nlast = final(x)\n",
                      0);
}

Test(same_bytes, with_the_car) {
    expect_same_bytes(test_printf("[study]\nmodel = %s\nstop = 10 s\nrtol = 1e-6\nmax_step = 5 ms\n"
                                  "[sweep]\nramp_height = linspace(0.1 m, 1 m, 5)\n"
                                  "m_chassis = 0.8, 1.8 kg\n[measure]\nlanding = time(touchdown)\n"
                                  "peak = max(S1)\nloss = integral(P_loss)\n",
                                  source_path("studies/models/rc_car.ini")),
                      0);
}

// Compiled code keeps what it looks up, for up to four rounds of a loop. Here some take more.
Test(same_bytes, with_loops_over_a_long_table) {
    const char *rows = "(-1, 0)";
    for (int i = 0; i < 60; i++) {
        rows = test_printf("%s, (%g, %d*h)", rows, 0.001 * i * i, i % 3);
    }
    expect_same_bytes(
        test_printf("[study]\nstop = 3\nmax_step = 0.01\n[parameters]\nh = 1\nv = 1\n"
                    "[sweep]\nh = 0.1, 0.3, 1\nv = linspace(0.5, 1.5, 7)\n"
                    "[tables]\nbumps = %s, outside = hold\n[define]\n"
                    "push = sum(Y*max(0.04 - (x - X)^2, 0)^2 for (X, Y) in rows(bumps, x, 0.2))\n"
                    "[equations]\nx' = v + 10*push\n"
                    "[measure]\ntop = max(push)\nunder = integral(bumps(x))\nlast = final(x)\n",
                    rows),
        0);
}

Test(same_bytes, with_a_rate_that_is_nothing_but_a_look_up) {
    const CsvTable results = expect_same_bytes(
        "[study]\nstop = T\n[parameters]\nT = 1\n[sweep]\nT = 1:10\n[tables]\n"
        "odd = (0, 1), (1, 3), (2, 5), (3, 7), (4, 9), (5, 11), (6, 13), (7, 15), (8, 17), "
        "(9, 19), (11, 21), interpolation = step\n"
        "[equations]\nx' = odd(t)\n[check]\nsquare = close(final(x), T^2)\n",
        0);
    cr_expect_eq(csv_table_count(&results, "status", "pass"), 10);
}

Test(same_bytes, whatever_runs_in_the_other_lanes_and_whatever_else_is_measured) {
    const CsvTable all = results_of(test_printf("%s%s%s", MIXED_MODEL, MORE_MEASURES, MIXED_AXES));
    for (size_t row = 0; row < all.row_count; row += 6) {
        const CsvTable alone = results_of(test_printf("%s[sweep]\nk = %s, 1\nfault = 0, 0\n",
                                                      MIXED_MODEL, csv_table_text(&all, row, "k")));
        cr_expect_str_eq(csv_table_text(&alone, 0, "last"), csv_table_text(&all, row, "last"));
        cr_expect_str_eq(csv_table_text(&alone, 0, "second"), csv_table_text(&all, row, "second"));
    }
}

// Among many measures, each is looked at closely with only its own part of the kernel.
Test(same_bytes, for_measures_alone_and_among_many) {
    static const char FEW[] =
        "[study]\nstop = 40\n[parameters]\nc = 1\n[sweep]\nc = linspace(0, 0.5, 11)\n"
        "[equations]\nx'' = u - c*x' - sin(x)\n[initial]\nx = 1\nu = 0\n"
        "[events]\ntick = every 0.3 then u = 0.01*c*x\n"
        "[measure]\nT = period(x)\nfirst = argmax(abs(x'))\ncorner = max(min(x, c + x'))\n"
        "area = integral(abs(x - c))\nfar = max(x - integral(c*x))\nlast = at(x, tick, -1)\n";
    const CsvTable few = expect_same_bytes(FEW, 0);
    const CsvTable many = results_of(
        test_printf("%sothers = max(sum(sin(i*x)*cos(i*x') for i in 1:30) + integral(x))\n", FEW));
    static const char *const NAMES[] = {"T", "first", "corner", "area", "far", "last"};
    for (size_t i = 0; i < few.row_count * 6; i++) {
        cr_expect_str_eq(csv_table_text(&many, i / 6, NAMES[i % 6]),
                         csv_table_text(&few, i / 6, NAMES[i % 6]));
    }
}
