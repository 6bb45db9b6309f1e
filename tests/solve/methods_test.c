// What every method must do alike.
#include "numerics/methods/method.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

// A mass on a spring rebounds from a wall at half its speed; a square pulse charges q meanwhile.
// The mass matrix is not the identity, so the steppers that take a Jacobian get it through a solve.
static const char REBOUNDS[] =
    "[study]\nstop = 20\nrtol = 1e-9\natol = 1e-11\nstep = 1e-3\naudit = 0\n"
    "[parameters]\nx0 = 1\n[sweep]\nx0 = 1, 2\n"
    "[equations]\n2*x'' + 2*x = 0\nq' = if(t > 1 and t < 1.001, 1000, 0) - q\n[initial]\nx = x0\n"
    "[events]\nwall = when x < 0 then x' = -x'/2\nslow = when x < 0 and x' > 0 and x' < x0/5 then "
    "stop\n"
    "[measure]\nhits = count(wall)\nsecond = time(wall, 2)\nspeed = at(x', wall, 2)/x0\n"
    "top = max(x, from = wall)/x0\nwhen_top = argmax(x, from = wall)\narea = integral(x)/x0\n"
    "charge = at(q, 2)\nlast = final(t)\n";

Test(methods, all_find_events_switches_and_measures) {
    const struct {
        const char *column;
        double value;
    } expected[] = {{"hits", 3},          {"second", 1.5 * M_PI},
                    {"speed", -0.5},      {"top", 0.5},
                    {"when_top", M_PI},   {"area", 2.5},
                    {"last", 2.5 * M_PI}, {"charge", 1000 * (exp(-0.999) - exp(-1))}};
    for (int i = 0; i < METHOD_COUNT; i++) {
        const char *name = METHODS[i].name;
        const bool crude = METHODS[i].order <= 2;
        const double allowed = crude ? 3e-3 : 1e-6;
        ASSERT_STATUS(RUN_STUDY(REBOUNDS, "--set", test_printf("study.method=%s", name), "--set",
                                crude ? "study.rtol=1e-7" : "study.rtol=1e-9"),
                      0);
        const CsvTable results = csv_table_read("out/results.csv");
        cr_expect_eq(csv_table_count(&results, "outcome", "slow"), 2, "%s", name);
        for (size_t k = 0; k < 2 * sizeof expected / sizeof *expected; k++) {
            const double value = csv_table_number(&results, k % 2, expected[k / 2].column);
            cr_expect(fabs(value - expected[k / 2].value) < allowed, "%s: %s is %.12g, not %.12g",
                      name, expected[k / 2].column, value, expected[k / 2].value);
        }
    }
}

Test(methods, none_takes_nan_or_a_blow_up_for_an_answer) {
    static const char STUDY[] = "[study]\nstop = 2\nstep = 1e-3\nrtol = 1e-5\naudit = 0\n"
                                "max_steps = 100000\n"
                                "[parameters]\nk = 0\n[sweep]\nk = 0:2\n[initial]\nx = 1\n"
                                "[equations]\nx' = if(k == 0, x^2, if(k == 1, sqrt(1 - t), -x))\n"
                                "[measure]\nlast = final(x)\n";
    for (int i = 0; i < METHOD_COUNT; i++) {
        const char *name = METHODS[i].name;
        ASSERT_STATUS(RUN_STUDY(STUDY, "--set", test_printf("study.method=%s", name)), 1);
        const CsvTable results = csv_table_read("out/results.csv");
        for (size_t row = 0; row < 2; row++) {
            cr_expect_str_eq(csv_table_text(&results, row, "status"), "error", "%s", name);
            EXPECT_CONTAINS(csv_table_text(&results, row, "note"), "t = ");
        }
        cr_expect_float_eq(csv_table_number(&results, 2, "last"), exp(-2), 1e-3, "%s", name);
    }
}

Test(methods, implicit_ones_cross_a_stiff_run_in_few_steps) {
    static const char STUDY[] = "[study]\nstop = 10\nrtol = 1e-6\nmax_steps = 50000\naudit = 0\n"
                                "[equations]\nx' = -1e7*(x - y) - y\ny' = -y\n[initial]\ny = 1\n"
                                "[check]\nright = close(at(x, 1), exp(-1), rtol = 2e-3)\n";
    ASSERT_STATUS(RUN_STUDY(STUDY), 0);
    for (int i = 0; i < METHOD_COUNT; i++) {
        if (!METHODS[i].needs_jacobian) continue;
        ASSERT_STATUS(RUN_STUDY(STUDY, "--set", test_printf("study.method=%s", METHODS[i].name)),
                      0);
    }
    const Finished explicit = RUN_STUDY(STUDY, "--set", "study.method=tsit5");
    ASSERT_STATUS(explicit, 1);
    EXPECT_CONTAINS(explicit.out, "use method = auto");
}

// The error in a state of 1e-15 or less, relative to its size.
static double error_of_small_state(const char *method, const char *rest) {
    ASSERT_STATUS(
        RUN_STUDY(test_printf("[study]\nstop = 10\nrtol = 1e-9\naudit = 0\nmethod = %s\n"
                              "[equations]\nbig' = 1\nq' = 5e-15*cos(5*t) - q + 1e-15*sin(5*t)\n"
                              "[measure]\nerror = abs(final(q)/1e-15 - sin(50))\n%s",
                              method, rest)),
        0);
    const CsvTable results = csv_table_read("out/results.csv");
    return csv_table_number(&results, 0, "error");
}

Test(methods, honour_the_tolerances_of_single_states) {
    static const char *const NAMES[] = {"auto", "tsit5", "rodas5p", "gsl:rkck"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        cr_expect_lt(error_of_small_state(NAMES[i], "[tolerances]\nq = atol(1e-24)\n"), 1e-7);
        cr_expect_lt(error_of_small_state(NAMES[i], "[tolerances]\nq = scale(1e-15)\n"), 1e-7);
    }
    cr_expect_gt(error_of_small_state("tsit5", ""), 1e-5);
    cr_expect_gt(error_of_small_state("tsit5", "[tolerances]\nq = atol(1e-24), rtol(1e-3)\n"),
                 1e-7);
}
