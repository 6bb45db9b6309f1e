// Halving the step must divide the error by 2^order, at the end of a run and within its steps.
#include "base/text.h"
#include "numerics/methods/method.h"
#include "support/study_run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

// Nonlinear and forced, with the solution (cos(t), sin(t)). Tolerances so wide leave an adaptive
// method at its longest step.
static const char STEPS_OF_H[] = "rtol = 0.9\natol = 1e6\nstep = h\nmax_step = h\n";
static const char CIRCLE[] = "[study]\nstop = 96\naudit = 0\n[parameters]\nh = 1\n"
                             "[define]\nr2 = x^2 + y^2\nerror = hypot(x - cos(t), y - sin(t))\n"
                             "[initial]\nx = 1\n[measure]\nat_end = final(error)\n";
static const char DIFFERENTIAL[] = "[equations]\nx' = -y*r2 + 0.3*(cos(t) - x)\n"
                                   "y' = x*r2 + 0.3*(sin(t) - y)\n";
static const char LINEAR[] = "[equations]\nx' = -y + 0.3*(cos(t) - x)\ny' = x + 0.3*(sin(t) - y)\n";
static const char ALGEBRAIC[] =
    "[equations]\n(2 + y)*x' = (2 + y)*(-y*r2 + 0.3*(cos(t) - x))\n"
    "y' = x*z + 0.3*(sin(t) - y)\n0 = z^3 + z - 2*r2\n[initial]\nz = 1\n";

static const char *const COLUMNS[] = {"at_end", "within"};

// `settings` use h, which takes the values.
static CsvTable errors_of(const char *method, const char *equations, const char *settings,
                          const char *values) {
    enum { INNER_TIMES = 40 };
    Text study = {0};
    text_printf(&study, "%s%s[study]\nmethod = %s\n%s[sweep]\nh = %s\n[measure]\nwithin = 0",
                CIRCLE, equations, method, settings, values);
    for (int i = 1; i <= INNER_TIMES; i++) {
        text_printf(&study, " + at(error, %.9f)", 50 + i * M_SQRT1_2);
    }
    ASSERT_STATUS(RUN_STUDY(text_string(&study)), 0);
    text_free(&study);
    return csv_table_read("out/results.csv");
}

static void expect_order(const char *method, const char *equations, int order, double longest) {
    const CsvTable results =
        errors_of(method, equations, STEPS_OF_H, test_printf("%g, %g", longest, longest / 2));
    for (int i = 0; i < 2; i++) {
        const double fine = csv_table_number(&results, 1, COLUMNS[i]);
        const double shown = log2(csv_table_number(&results, 0, COLUMNS[i]) / fine);
        // Verner made his leading terms so small that later ones rule until rounding does.
        cr_expect(shown > order - 0.35 && (order > 5 || shown < order + 1.2),
                  "%s, %s: order %.2f, not %d, down to an error of %.2g", method, COLUMNS[i], shown,
                  order, fine);
    }
}

// Short enough for the leading term to rule, and long enough to stay clear of rounding. GSL takes a
// step from each node to the next.
static double longest_step(const Method *method) {
    if (method->family == FAMILY_GSL && method->order > 5) return 4;
    return method->order > 9 ? 2 : method->order > 5 ? 0.5 : 0.03125;
}

static bool chooses_its_order(const Method *method) {
    return strncmp(method->name, "gsl:ms", 6) == 0 || strcmp(method->name, "gsl:bsimp") == 0;
}

Test(order, of_every_method_and_of_its_dense_output) {
    for (int i = 0; i < METHOD_COUNT; i++) {
        const Method *method = &METHODS[i];
        if (chooses_its_order(method)) continue;
        // GSL ends Newton's method at the tolerance, so here after one round. That is enough for
        // order 4 only where the equations are linear.
        const char *equations = strcmp(method->name, "gsl:rk4imp") == 0 ? LINEAR : DIFFERENTIAL;
        expect_order(method->name, equations, method->order, longest_step(method));
    }
}

// These cannot be held to one step and one order. Their errors must fall with the number of steps
// as those of order 5 or more, which is the highest that all of them have, or be down to rounding.
Test(order, of_the_methods_that_choose_their_own) {
    for (int i = 0; i < METHOD_COUNT; i++) {
        const Method *method = &METHODS[i];
        if (!chooses_its_order(method)) continue;
        CsvTable results[2];
        double steps[2];
        for (int k = 0; k < 2; k++) {
            results[k] =
                errors_of(method->name, DIFFERENTIAL, "rtol = h\natol = h\n", k ? "1e-12" : "1e-7");
            steps[k] = SUMMARY_NUMBER("steps");
        }
        for (int k = 0; k < 2; k++) {
            const double gain = csv_table_number(&results[0], 0, COLUMNS[k]) /
                                csv_table_number(&results[1], 0, COLUMNS[k]);
            const double shown = log(gain) / log(steps[1] / steps[0]);
            cr_expect(shown > 5 || csv_table_number(&results[0], 0, COLUMNS[k]) < 1e-11,
                      "%s, %s: order %.2f", method->name, COLUMNS[k], shown);
        }
    }
}

Test(order, of_the_stiff_method_with_a_mass_matrix_and_an_algebraic_state) {
    const Method *method = method_for_stiffness();
    expect_order(method->name, ALGEBRAIC, method->order, longest_step(method));
}
